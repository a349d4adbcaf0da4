"""The phases of a run, who owns each, and which may follow which."""

from collections.abc import Mapping
from enum import StrEnum


class Role(StrEnum):
    ARCHITECT = "architect"
    EXECUTOR = "executor"
    AUDITOR = "auditor"
    HUMAN = "human"


class Phase(StrEnum):
    PLANNING = "planning"
    EXECUTING = "executing"
    REVIEW = "review"
    BLOCKED = "blocked"
    DONE = "done"


NEXT: Mapping[Phase, frozenset[Phase]] = {
    Phase.PLANNING: frozenset({Phase.EXECUTING, Phase.BLOCKED}),
    Phase.EXECUTING: frozenset({Phase.REVIEW, Phase.BLOCKED}),
    Phase.REVIEW: frozenset({Phase.EXECUTING, Phase.DONE, Phase.BLOCKED}),
    Phase.BLOCKED: frozenset({Phase.PLANNING, Phase.EXECUTING, Phase.REVIEW}),
    Phase.DONE: frozenset(),  # Only a person's follow-up reopens a run, as if it had been blocked.
}

OWNER: Mapping[Phase, Role] = {
    Phase.PLANNING: Role.ARCHITECT,
    Phase.EXECUTING: Role.EXECUTOR,
    Phase.REVIEW: Role.AUDITOR,
    Phase.BLOCKED: Role.HUMAN,
    Phase.DONE: Role.HUMAN,
}

"""What the check of one claim is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gema0.core.sections import Item
from gema0.core.text import format_duration
from gema0.proof.change.delta import Delta
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.workspace import clock


@dataclass(frozen=True)
class Trial:
    """One claim about one change, on whose head the checks pass. The tree has the head's packages."""

    subject: str
    checker: Checker
    delta: Delta
    base: (
        SuiteRun  # The checks on each side. Those on the head have recorded the changed lines that they ran.
    )
    head: SuiteRun
    deadline: float  # On `clock.now()`.

    @property
    def suite(self) -> Suite:
        return self.checker.suite

    @property
    def time_left(self) -> float:
        return self.deadline - clock.now()

    @property
    def more_time(self) -> str:
        return f"Make it quicker, or raise `claim_timeout` from {format_duration(self.checker.policy.claim_timeout)}"


class UndecidedError(Exception):
    """Ends the check of a claim from deep within. The message says why it cannot be decided."""


@dataclass(frozen=True)
class Ruling:
    holds: bool | None  # None when it cannot be decided.
    summary: str  # Begins in lower case, and has no full stop.
    proves: bool = False  # Whether it is evidence about the change itself. Ignored unless it holds.
    details: Sequence[Item] = ()  # One with a path and a line is among the lines to read first.
    files: Mapping[str, bytes] = field(default_factory=dict)  # They become attachments, by name.
    unproven: Sequence[str] = ()  # Sentences on what a claim that holds leaves open.
    ran: Mapping[str, list[int]] = field(default_factory=dict)  # The changed lines that it ran, by file.
    scripts: Sequence[str] = ()  # The changed files of which both sides had one version.
    flaky: frozenset[str] = frozenset()  # Tests of the base that, as they were written, fail at random.
    # The changed files that planted faults have pinned. It `proves` only if the claims together pin them all.
    pinned: frozenset[str] = frozenset()
    seconds: float = 0  # How long its check took.

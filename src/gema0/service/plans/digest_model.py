"""What a plan's digest holds."""

from typing import Literal

from gema0.core.auto_land import AutoLanding
from gema0.core.causes import Cause
from gema0.core.frozen import Frozen
from gema0.core.sections import Section
from gema0.core.verdict import Assurance
from gema0.service.plans.issues.standing import LabelStanding


class DigestEntry(Frozen):
    item_id: str
    title: str
    run_id: str | None
    reason: str | None = None
    detail: str | None = None
    cause: Cause | None = None
    cost_usd: float | None = None
    # Of finished work. The summary is the agent's word.
    summary: str | None = None
    is_answer: bool = False
    assurance: Assurance | None = None
    headline: str | None = None
    size: str | None = None
    needs_person: list[Section] = []
    auto_land: AutoLanding | None = None
    accepted_into: str | None = None
    is_reverted: bool = False
    pull_request: str | None = None


class Digest(Frozen):
    id: str | None
    project_id: str
    # `done` when no approved item is left, and `blocked` when the plan has ended with some left.
    status: Literal["idle", "running", "done", "blocked", "accepted"]
    # Whether a live process is working on it.
    is_held: bool = False
    halt: str | None = None
    halt_cause: Cause | None = None
    # Whether an ended plan goes on by itself once its wait is over, while a server or a supervisor runs.
    may_go_on: bool = False
    # What it was started with, and keeps when it goes on.
    agent: str | None = None
    fallback: list[str] = []
    branch: str | None = None
    head: str | None = None  # The tip of that branch, in the first repository.
    squash: bool = False
    pull_requests: list[str] = []
    repos: list[str] = []
    parallel: int | None = None
    max_cost: float | None = None
    max_time: float | None = None
    # What counts against those limits: the work since a person last started the plan.
    seconds: float = 0
    spent_usd: float = 0
    cost_usd: float | None = None  # In all.
    # What the plan's branch holds, even if its item has been deleted or moved since.
    done: list[DigestEntry]
    running: list[DigestEntry]
    blocked: list[DigestEntry]
    waiting: list[DigestEntry]
    proposed: list[DigestEntry]
    # Done by a run of its own, which nobody has accepted. The plan's branch does not hold that work.
    unmerged: list[DigestEntry] = []
    # What went out by `[auto_land]`, with no review. The lists above may have it too.
    landed: list[DigestEntry] = []
    # Finished issues that went their own way: while their pull request is open, and for a day after that.
    issues: list[DigestEntry] = []
    # About work that the lists above leave out.
    warnings: list[str] = []
    labels: list[LabelStanding] = []  # Those whose issues have been imported.
    decisions: list[str] = []
    text: str = ""

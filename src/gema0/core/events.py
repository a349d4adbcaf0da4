"""What can happen to a run. Each action of the loop ends in exactly one event."""

from dataclasses import dataclass, field

from gema0.core.agent import Outcome, Usage
from gema0.core.phases import Phase, Reason
from gema0.core.report import Report
from gema0.core.verdict import Verdict


@dataclass(frozen=True, kw_only=True)
class Happened:
    at: float = 0
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Prepared(Happened):
    baseline: Verdict
    tree: str


@dataclass(frozen=True)
class Planned(Happened):
    steps: tuple[str, ...]
    advice: str = ""
    tests_commit: str | None = None


@dataclass(frozen=True)
class Instructed(Happened):
    text: str
    stale_report: str | None = None
    proposals: tuple[int, ...] = ()  # Those that the text holds.


@dataclass(frozen=True)
class TurnEnded(Happened):
    outcome: Outcome
    report: Report | None = None
    report_problem: str | None = None
    report_stamp: str | None = None


@dataclass(frozen=True)
class Saved(Happened):
    head: str
    tree: str


@dataclass(frozen=True)
class Checked(Happened):
    verdict: Verdict


@dataclass(frozen=True)
class Audited(Happened):
    approves: bool | None  # None when the answer could not be read, which is no approval.
    advice: str = ""


@dataclass(frozen=True)
class Sealed(Happened):
    receipt: str


@dataclass(frozen=True)
class Throttled(Happened):
    """The agent of any role hit a rate limit."""

    retry_after: float | None = None


@dataclass(frozen=True)
class Halted(Happened):
    """Something outside the rules stopped the action: a person, the kill switch, a broken tool."""

    reason: Reason
    cause: str
    head: str | None = None  # Where unfinished work was saved.


@dataclass(frozen=True)
class Resumed(Happened):
    message: str | None = None
    approve: bool = False
    max_iterations: int | None = None
    max_time: float | None = None
    max_cost: float | None = None


@dataclass(frozen=True)
class TakenOver(Happened):
    """A new holder goes on. The time for which nobody held the run is not charged to it."""

    head: str | None = None
    # The last turn's edits are on a machine that is gone, so it is taken again.
    is_turn_lost: bool = False


@dataclass(frozen=True)
class PhaseRequested(Happened):
    """A person asks for a phase by name."""

    phase: Phase


Event = (
    Prepared
    | Planned
    | Instructed
    | TurnEnded
    | Saved
    | Checked
    | Audited
    | Sealed
    | Throttled
    | Halted
    | Resumed
    | TakenOver
    | PhaseRequested
)

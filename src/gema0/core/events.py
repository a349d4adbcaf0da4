"""What can happen to a run. Each action of the loop ends in exactly one event."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gema0.core.agent import Outcome, Usage
from gema0.core.audit import AuditResult, Counterexamples
from gema0.core.auto_land import Hold
from gema0.core.causes import Cause
from gema0.core.phases import Phase
from gema0.core.report import Report
from gema0.core.sections import Attachment
from gema0.core.text import counted
from gema0.core.verdict import Verdict


@dataclass(frozen=True, kw_only=True)
class BaseEvent:
    at: float = 0
    suspended: float = 0  # Of the seconds since the last event, those in which the process did not run.
    usage: Usage = field(default_factory=Usage)
    rivals_cost: float = 0  # What the other runs of its race have cost in all.


@dataclass(frozen=True)
class Prepared(BaseEvent):
    baseline: Verdict
    tree: str


@dataclass(frozen=True)
class Planned(BaseEvent):
    steps: tuple[str, ...]
    advice: str = ""
    tests_commit: str | None = None


@dataclass(frozen=True)
class Instructed(BaseEvent):
    text: str
    stale_report: str | None = None
    proposals: tuple[int, ...] = ()  # Those that the text holds.


@dataclass(frozen=True)
class TurnEnded(BaseEvent):
    outcome: Outcome
    report: Report | None = None
    report_problem: str | None = None
    report_stamp: str | None = None
    attachments: tuple[Attachment, ...] = ()  # All that the executor has left so far.


@dataclass(frozen=True)
class Saved(BaseEvent):
    head: str
    tree: str
    commit_message: str = ""  # Of a commit that the agent made itself.
    is_unchanged: bool = False  # The tree is the base's.


@dataclass(frozen=True)
class Checked(BaseEvent):
    verdict: Verdict


@dataclass(frozen=True)
class Audited(BaseEvent):
    result: AuditResult
    counterexamples: Counterexamples | None = None  # None leaves them as they were.


@dataclass(frozen=True)
class Sealed(BaseEvent):
    receipt: str | None  # An answer has none.
    held_back: tuple[Hold, ...] = ()  # From landing by itself.


@dataclass(frozen=True)
class Throttled(BaseEvent):
    """The agent of any role hit a rate limit."""

    retry_after: float | None = None


@dataclass(frozen=True)
class Halted(BaseEvent):
    """Something outside the rules stopped the action: a person, autonomy being off, a broken tool."""

    cause: Cause
    head: str | None = None  # Where unfinished work was saved.


@dataclass(frozen=True)
class Messaged(BaseEvent):
    """A person wrote to the run while it was at work."""

    texts: tuple[str, ...]
    ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Amendment:
    """A person's change of the run's rules or agents."""

    changes: Mapping[str, object]  # By field of the spec.
    text: str


@dataclass(frozen=True)
class Update:
    """A branch has been merged into the run's own, and is its base from now on."""

    branch: str
    base: str
    proof_base: str
    conflicts: tuple[str, ...] = ()
    # Conflicts that git cannot mark, with the object that the merge kept; none for a deletion.
    unmarked: Mapping[str, str] = field(default_factory=dict)
    # The work was moved onto that branch instead, and so left commits behind that were not its own.
    moved_to: str | None = None
    left_out: int = 0

    @property
    def note(self) -> str:
        """What the executor is told of it."""
        branch = self.branch
        note = f"{branch} has moved on, and was merged into this work."
        if self.moved_to:
            note = f"This work was moved onto {branch}, without {counted(self.left_out, 'commit')} that {branch} lacks."
        if self.conflicts:
            note += (
                f" It conflicts in: {', '.join(self.conflicts)}. "
                "Resolve each so that what both sides meant still works, and leave no conflict marker. "
                f"The markers call your side `this-run`, and that of {branch} `target`."
            )
        if self.unmarked:
            note += (
                f" Git cannot mark the conflict in {', '.join(self.unmarked)}: a binary file, or one that a side "
                f"deleted. `git show {self.base[:12]}:PATH` gives the version of {branch}."
            )
        return note


@dataclass(frozen=True)
class Resumed(BaseEvent):
    message: str | None = None
    approve: bool = False
    max_iterations: int | None = None
    max_time: float | None = None
    max_cost: float | None = None
    keys: tuple[str, ...] = ()  # Findings that are approved by name.
    by: str = ""
    amendment: Amendment | None = None
    update: Update | None = None
    remember: tuple[str, ...] = ()  # The person's own words, which become invariants of the project.

    @property
    def reopens(self) -> bool:
        """True if this request gives a finished run more to do."""
        return bool(self.message or self.amendment or self.update)


@dataclass(frozen=True)
class Unpaused(BaseEvent):
    """The cause of a pause is gone. Unlike a person's `Resumed`, this grants nothing."""


@dataclass(frozen=True)
class TakenOver(BaseEvent):
    """A new holder goes on. The time for which nobody held the run is not charged to it."""

    head: str | None = None
    # The last turn's edits are on a machine that is gone, so it is taken again.
    is_turn_lost: bool = False


@dataclass(frozen=True)
class PhaseRequested(BaseEvent):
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
    | Messaged
    | Resumed
    | Unpaused
    | TakenOver
    | PhaseRequested
)

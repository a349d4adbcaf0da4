"""The git bus: tasks that a server and its runners pass through a branch."""

from typing import Annotated, Literal

from gema0.core.causes import Cause, Reason
from gema0.core.fields import AnyCase, Record
from gema0.core.findings import Finding
from gema0.core.frozen import Frozen, derived_field
from gema0.core.project import Priority
from gema0.core.run import Iteration

BRANCH = "gema0-automation"
# Raise it with any change to what crosses the branch, receipts included. Both sides must have the same number.
PROTOCOL = 5
# A `pending` task is planned, and not yet on the branch.
TaskStatus = Annotated[
    Literal["planning", "pending", "queued", "running", "blocked", "done", "cancelled"], AnyCase
]


class ResumeCommand(Frozen):
    """The last `resume` that a person gave."""

    number: int = 0
    at: float = 0
    message: str | None = None
    approve: bool = False
    keys: tuple[str, ...] = ()  # Of the findings that are approved.
    by: str = ""


class TaskEntry(Frozen):
    id: str
    runner: str | None = None
    order: ResumeCommand = ResumeCommand()


class TaskList(Frozen):
    """The open tasks of a bus, the most urgent first. A task that has left the list is over."""

    serial: int
    autonomy: bool
    tasks: list[TaskEntry]


class Assignment(Frozen):
    """A task as a runner gets it. It is text alone, and can name no agent, check or command."""

    goal: str
    steps: list[str]
    advice: str
    invariants: list[str]
    base: str | None

    @property
    def text(self) -> str:
        steps = "\n".join(
            f"{number}. " + step.replace("\n", "\n   ") for number, step in enumerate(self.steps, 1)
        )
        plan = f"### Plan\n\n{steps}" if self.steps != [self.goal] else ""
        return "\n\n".join(filter(None, [self.goal, plan, self.advice]))


class Dispute(Frozen):
    """What a person must see before they approve."""

    findings: list[Finding]
    diff: str
    agent_reason: str | None = None
    opinion: str | None = None  # The auditor's.


class Progress(Frozen):
    """A runner's claim on a task, and how far it has come."""

    runner: str
    runner_id: str  # Of its home folder. Names need not differ.
    runner_key: str  # The one that signs its receipts.
    generation: int  # One more with each takeover.
    at: float
    lease_seconds: float
    obeyed: int  # The number of the last resume command that it has followed.
    status: Literal["running", "blocked", "done"] = "running"
    run_id: str | None = None
    phase: str | None = None
    detail: str | None = None
    cause: Cause | None = None
    dispute: Dispute | None = None
    iteration: int = 0
    history: list[Iteration] = []
    cost_usd: float | None = None
    # The work that is on the remote.
    branch: str | None = None
    base: str | None = None
    head: str | None = None
    owes_pull_request: bool = False
    pull_request: str | None = None

    def is_after(self, other: "Progress") -> bool:
        return (self.generation, self.at) > (other.generation, other.at)


class Bus(Record):
    """One project's connection to the runners of one repository."""

    project_id: str
    url: str
    agent: str | None = None  # Whose SSH key is used.
    architect: str | None = None
    by_operator: bool = False  # An admin or a lead connected it, so it has their keys.
    # Public halves.
    server_key: str
    runners_key: str
    # Why the last exchange failed. It is tried again by itself.
    error: str | None = None


class Task(Record):
    project_id: str
    bus_id: str
    goal: str
    base: str | None = None
    priority: Priority = "medium"
    runner: str | None = None
    architect: str | None = None
    idempotency_key: str | None = None
    status: TaskStatus = "planning"
    detail: str | None = None
    cause: Cause | None = None
    steps: list[str] = []
    advice: str = ""
    order: ResumeCommand = ResumeCommand()
    progress: Progress | None = None

    @derived_field
    def reason(self) -> Reason | None:
        return self.cause.reason if self.cause else None


def is_free(entry: TaskEntry, claim: Progress | None, now: float) -> bool:
    """True if another runner may take a task: its holder is silent, or has left a `resume` unanswered."""
    if claim is None:
        return True
    if claim.status == "blocked":
        return entry.order.number > claim.obeyed and now > entry.order.at + claim.lease_seconds
    return claim.status == "running" and now > claim.at + claim.lease_seconds

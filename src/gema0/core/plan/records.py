"""What is stored of the work on a plan. All else is derived, in `state.py`."""

from typing import Any, Literal

from gema0.core.causes import Cause
from gema0.core.fields import Record
from gema0.core.frozen import Frozen
from gema0.core.notify import Notify
from gema0.core.run import PullRequest


class IntegrationBranch(Frozen):
    """The integration branch in one repository."""

    repo: str
    base: str
    tip: str
    rules: dict[str, Any]  # The configuration, as it was when the plan last started.
    base_branch: str | None = None  # The branch that it began on, or the one that accepted it.
    is_base_fetched: bool = False  # The base is that branch's upstream, which was ahead of it.
    update_runs: list[str] = []  # Each merges the user's newer commits into it, as it was then.


class PlanRun(Record):
    """The work on one integration branch, until that is accepted. The next plan run takes over what is left."""

    project_id: str
    status: Literal["running", "ended", "accepted"] = "running"
    parallel: int
    # The budget counts from the last start by a person, and its time only while a process runs the plan.
    max_cost: float | None = None
    max_time: float | None = None
    cost_before: float = 0
    seconds: float = 0
    # A person's stop, or the pause that the plan's holder last saw.
    halt_cause: Cause | None = None
    rewind_failure: Cause | None = None  # Why discarded work could not be taken off a branch.
    # The items for which the plan goes on by itself once it has ended. One that is added later waits for a person.
    item_ids: list[str] = []
    flags: dict[str, Any] = {}
    notify: Notify = Notify()
    integration_branches: dict[str, IntegrationBranch] = {}
    pull_requests: dict[str, PullRequest] = {}  # By repository.

    @property
    def source(self) -> str:
        """The `source` of the plan's runs in the queue."""
        return f"plan/{self.project_id}"

    @property
    def branch(self) -> str:
        return f"gema0/plan-{self.id[-8:]}"


class Landing(Frozen):
    """One move of the integration branches. It is recorded before they move, so no crash can hide what they hold."""

    number: int  # Its place among the landings of its plan run.
    # The tips, by repository.
    before: dict[str, str]
    after: dict[str, str]
    head: str | None = None  # The run's commit that it holds. None while the branches may be at either tip.


class Attempt(Record):
    """One run for one item. It counts for the item only while the item names that run."""

    plan_run_id: str
    item_id: str
    run_id: str | None = None  # None when the item could not be started.
    repo: str = ""  # Where its checks run: its repository, or the folder that several share.
    # What proves the item itself. A run that mends a merge has more checks than these.
    checks: list[str] = []
    # For a run that mends a merge: the runs whose work it holds, and how many in a row have tried on this tip.
    earlier_runs: list[str] = []
    follow_up: int = 0
    conflicts: list[str] = []
    landings: list[Landing] = []  # More than one if a person followed the run up.
    # The landing that a rewind took off the branch, until the work has been merged again.
    requeued: Landing | None = None
    # The run's commit that was accepted with an earlier plan run, while its follow-up went on.
    accepted_head: str | None = None
    # Why it could not start or merge. The next `plan run` tries again.
    cause: Cause | None = None

    @property
    def run_ids(self) -> list[str]:
        return [*self.earlier_runs, *filter(None, [self.run_id])]

    @property
    def landed_head(self) -> str | None:
        """The run's newest commit that the integration branches hold."""
        return next((landing.head for landing in reversed(self.landings) if landing.head), None)

"""The work on a whole plan, from its first `plan run` until its integration branch is accepted."""

from collections.abc import Iterable
from typing import Any, Literal

from gema0.core.causes import Cause
from gema0.core.fields import Record
from gema0.core.frozen import Frozen
from gema0.core.notify import Notify
from gema0.core.project import RANK, PlanItem
from gema0.core.run import PullRequest

# How many runs in a row may try to mend a merge onto the same tip.
MOST_FOLLOW_UPS = 3


class IntegrationBranch(Frozen):
    """The integration branch in one repository."""

    repo: str
    base: str
    tip: str
    rules: dict[str, Any]  # The configuration, as it was when the plan last started.
    base_branch: str | None = None
    update_run: str | None = None  # The run that merges the user's newer commits into it.


class PlanRun(Record):
    project_id: str
    status: Literal["running", "ended", "accepted"] = "running"
    parallel: int
    max_cost: float | None = None
    max_time: float | None = None
    # The budget counts from the last start by a person.
    started_at: float
    cost_before: float = 0
    ended_at: float | None = None
    # Why nothing more is started, once something has said so.
    halt_cause: Cause | None = None
    # Whether an ended plan goes on by itself, and the items that waited for others when it ended.
    may_go_on: bool = False
    waiting_items: list[str] = []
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


class Attempt(Record):
    """One run for one item. An item has at most one that is `open` or `stuck`."""

    plan_run_id: str
    item_id: str
    run_id: str | None = None  # None when the item could not be started.
    repo: str = ""  # Where its checks run: its repository, or the folder that several share.
    state: Literal["open", "stuck", "landed", "closed"] = "open"
    # What proves the item itself. A follow-up run has more checks than these.
    checks: list[str] = []
    follow_up: int = 0
    conflicts: list[str] = []
    landed_at: dict[str, str] = {}  # By repository, the integration branch's tip once it had landed.
    # For a stuck one, which a new `plan run` tries again.
    cause: Cause | None = None


def ready(plan: Iterable[PlanItem]) -> list[PlanItem]:
    """The items that can start now, the most urgent first. An item is as urgent as any that waits for it."""
    items = {item.id: item for item in plan}
    rank: dict[str, int] = {}
    for item in sorted(items.values(), key=lambda item: RANK[item.priority]):
        needed = [item.id] if item.status == "todo" else []
        while needed:
            if (key := needed.pop()) in items and key not in rank:
                rank[key] = RANK[item.priority]
                needed += items[key].depends_on
    unfinished = {item.id for item in items.values() if item.status != "done"}
    free = [i for i in items.values() if i.status == "todo" and unfinished.isdisjoint(i.depends_on)]
    return sorted(free, key=lambda item: (rank[item.id], item.id))

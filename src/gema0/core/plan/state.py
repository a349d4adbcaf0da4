"""Where a plan and each of its items stand. It follows from the stored records and from the items' runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from gema0.core.causes import Cause, CauseKind, Remedy
from gema0.core.phases import Phase
from gema0.core.plan.records import Attempt, Landing, PlanRun
from gema0.core.project import Completion, ItemStatus, PlanItem
from gema0.core.run import Action
from gema0.core.text import listed, one_line


@dataclass(frozen=True)
class RunFacts:
    """What a plan's rules need to know of a run."""

    id: str
    head: str
    phase: Phase = Phase.PLANNING
    pending: Action | None = Action.PREPARE
    cause: Cause | None = None
    cost: float = 0  # With what its turn under way has reported.
    is_answered: bool = False
    accepted_into: str | None = None
    is_discarded: bool = False
    accepted_as: str | None = None  # The user's commit with which it landed alone, by rule or by hand.

    @property
    def is_paused(self) -> bool:
        return self.cause is not None and self.cause.is_pause


@dataclass(frozen=True)
class IssueFacts:
    """What a plan's rules need to know of the issue that an item came from."""

    is_followed: bool
    is_withdrawn: bool  # It was closed, or has lost its label.


@dataclass(frozen=True)
class PlanState:
    run: PlanRun | None  # The project's newest.
    # The items as stored. A stored status is a person's word, and counts only while the item has no run.
    stored: Mapping[str, PlanItem]
    attempts: Mapping[str, Attempt]  # Those of `run`, oldest first.
    runs: Mapping[str, RunFacts]
    issues: Mapping[str, IssueFacts] = field(default_factory=dict)  # By item.

    def with_run(self, **changes: object) -> Self:
        assert self.run
        return replace(self, run=self.run.replace(**changes))

    @property
    def is_running(self) -> bool:
        return self.run is not None and self.run.status == "running"

    @property
    def is_open(self) -> bool:
        """True from a plan run's start until it is accepted."""
        return self.run is not None and self.run.status != "accepted"

    @cached_property
    def items(self) -> dict[str, PlanItem]:
        """The items as people see them: each with its status, where its work is, and why it waits."""
        return {key: self._shown(item) for key, item in self.stored.items()}

    @cached_property
    def current(self) -> dict[str, Attempt]:
        """By item, the attempt that counts for it."""
        return {
            attempt.item_id: attempt
            for attempt in self.attempts.values()
            if (item := self.stored.get(attempt.item_id)) and item.run_id == attempt.run_id
        }

    @cached_property
    def finished(self) -> set[str]:
        """The ids of the items that are done."""
        return {key for key, item in self.stored.items() if self._is_finished(item)}

    @cached_property
    def active(self) -> list[tuple[Attempt, RunFacts]]:
        """The runs whose work has yet to land, unless their merge is stuck."""
        return [
            (attempt, run)
            for key, attempt in self.current.items()
            if (run := self.runs.get(attempt.run_id or ""))
            and key not in self.finished
            and not (attempt.cause and run.phase is Phase.DONE)
        ]

    @cached_property
    def landed(self) -> list[Attempt]:
        """The attempts whose work is the plan's result, even if their item has been deleted or moved since."""
        return [each for each in self.attempts.values() if each.landed_head and not self.is_withdrawn(each)]

    @cached_property
    def landed_alone(self) -> list[Attempt]:
        """Those of `landed` that have reached the plan's target one by one. They may have been reverted there."""
        branches = self.run.integration_branches if self.run else {}
        return [
            each
            for each in self.landed
            if (branch := branches.get(each.repo))
            and any(
                (run := self.runs.get(key)) and run.accepted_as and run.accepted_into == branch.base_branch
                for key in each.run_ids
            )
        ]

    @cached_property
    def to_take_out(self) -> list[Attempt]:
        """The attempts with discarded work that an integration branch may still hold."""
        if not self.is_open:
            return []
        return [each for each in self.attempts.values() if each.landings and self.is_withdrawn(each)]

    @property
    def rewind_failure(self) -> Cause | None:
        return self.run.rewind_failure if self.run and self.to_take_out else None

    @property
    def landings(self) -> list[tuple[Attempt, Landing]]:
        pairs = ((attempt, landing) for attempt in self.attempts.values() for landing in attempt.landings)
        return sorted(pairs, key=lambda pair: pair[1].number)

    @cached_property
    def to_merge(self) -> list[Attempt]:
        """The merge queue. What a rewind took off the branch comes first, in its former order."""
        done = [attempt for attempt, run in self.active if run.phase is Phase.DONE]
        done += [each for each in self.attempts.values() if each.requeued and not self.is_current(each)]
        free = (attempt for attempt in done if not self.obstacle(attempt))
        return sorted(free, key=lambda attempt: attempt.requeued.number if attempt.requeued else math.inf)

    def head_to_merge(self, attempt: Attempt) -> str:
        """The run's commit. For work whose item has been deleted or moved, it is the one that had landed."""
        former = attempt.requeued.head if attempt.requeued and not self.is_current(attempt) else None
        return former or self.runs[attempt.run_id or ""].head

    @cached_property
    def is_rebuilding(self) -> bool:
        """True from a discard of landed work until the rest has been merged again. That needs no agent."""
        if self.to_take_out:
            return self.rewind_failure is None
        return self.is_open and any(attempt.requeued for attempt in self.to_merge)

    @cached_property
    def cost(self) -> float:
        ids = {attempt.run_id for attempt in self.attempts.values()}
        return sum(run.cost for key, run in self.runs.items() if key in ids)

    @property
    def spent(self) -> float:
        """What counts against `max_cost`."""
        return round(self.cost - self.run.cost_before, 9) if self.run else 0

    @cached_property
    def limit_reached(self) -> Cause | None:
        if (run := self.run) and run.max_time and run.seconds >= run.max_time:
            return Cause.of(CauseKind.PLAN_MAX_TIME, limit=run.max_time)
        if run and run.max_cost and self.spent >= run.max_cost:
            return Cause.of(CauseKind.PLAN_MAX_COST, used=self.spent, limit=run.max_cost)
        return None

    @cached_property
    def halt(self) -> Cause | None:
        """Why nothing more is started."""
        stored = self.run.halt_cause if self.run else None
        final = stored if stored and not stored.is_pause else None
        return self.rewind_failure or final or self.limit_reached or stored

    @cached_property
    def left(self) -> set[str]:
        """The ids of the unfinished items that the plan run was started for."""
        known = (key for key in (self.run.item_ids if self.run else ()) if key in self.stored)
        return {
            key
            for key in known
            if key not in self.finished
            and self.stored[key].status != "proposed"
            and not self.is_apart(self.stored[key])
        }

    @property
    def may_go_on(self) -> bool:
        """True if the plan has ended, and goes on by itself once its wait is over."""
        return not self.is_running and bool(self.left) and (self.halt is None or self.halt.is_pause)

    @property
    def can_stop(self) -> bool:
        return self.may_go_on or self.is_rebuilding or self.is_running

    @property
    def is_over(self) -> bool:
        """True if the next start begins afresh, and keeps no option."""
        return self.run is None or (self.run.status == "accepted" and not self.left)

    def is_followed(self, item: PlanItem) -> bool:
        """True if a followed label starts the item, within its daily limit, and the plan does not."""
        issue = self.issues.get(item.id)
        return bool(issue and issue.is_followed and not item.depends_on and item.id not in self.current)

    def is_apart(self, item: PlanItem) -> bool:
        """True if the plan is done without this item, whose fate is its issue's."""
        return self.is_followed(item) or (item.id in self.issues and self.issues[item.id].is_withdrawn)

    def is_current(self, attempt: Attempt) -> bool:
        return (current := self.current.get(attempt.item_id)) is not None and current.id == attempt.id

    def is_withdrawn(self, attempt: Attempt) -> bool:
        return not self._withdrawn.isdisjoint(attempt.run_ids)

    def obstacle(self, attempt: Attempt) -> Cause | None:
        """Why an attempt's work cannot land now, so that no turn may be paid for it."""
        if self.is_withdrawn(attempt):
            return Cause.of(CauseKind.WORK_DISCARDED)
        needed = item.depends_on if (item := self.stored.get(attempt.item_id)) else []
        return self._awaiting(key for key in needed if key not in self._available)

    def hold_on(self, run_id: str) -> Cause | None:
        """Why a run may not start a turn, whoever drives it."""
        attempt = next((attempt for attempt, run in self.active if run.id == run_id), None)
        if attempt is None:
            return None
        return self.obstacle(attempt) or (self.limit_reached and halted(self.limit_reached))

    def share_of_budget(self, run_id: str) -> float | None:
        """An equal share of what is left of the cost limit, for a run that works for the plan."""
        if not (self.run and self.run.max_cost and any(run.id == run_id for _, run in self.active)):
            return None
        return (self.run.max_cost - self.spent) / max(1, sum(1 for _, run in self.active if run.pending))

    def discarded_since(self, earlier: "PlanState") -> list[str]:
        gone = (run.id for run in self.runs.values() if run.is_discarded)
        return [key for key in gone if key in earlier.runs and not earlier.runs[key].is_discarded]

    def dependants_of(self, item_id: str) -> list[PlanItem]:
        """The items that wait for this one, directly or through others."""
        after = defaultdict[str, list[str]](list)
        for item in self.stored.values():
            for key in item.depends_on:
                after[key].append(item.id)
        found, unseen = set[str](), [item_id]
        while unseen:
            new = [key for key in after[unseen.pop()] if key not in found]
            found.update(new)
            unseen += new
        return [item for key, item in self.stored.items() if key in found]

    @cached_property
    def _available(self) -> set[str]:
        """The items whose work a dependant can count on. One that is being followed up has landed before."""
        return self.finished | {attempt.item_id for attempt in self.landed}

    @cached_property
    def _withdrawn(self) -> set[str]:
        """The runs that are discarded. One that mends a merge and those before it are one work, and go together."""
        chains = (attempt.run_ids for attempt in self.attempts.values())
        return {key for chain in chains if any(map(self._is_discarded, chain)) for key in chain}

    def _is_discarded(self, run_id: str) -> bool:
        return (run := self.runs.get(run_id)) is not None and run.is_discarded and not run.accepted_into

    def _is_finished(self, item: PlanItem) -> bool:
        if (run := self.runs.get(item.run_id or "")) is None:
            return item.status == "done"
        if (attempt := self._for_branch(item)) is None:  # It ran alone, or an earlier plan run landed it.
            return run.phase is Phase.DONE and not self._is_discarded(run.id)
        return run.phase is Phase.DONE and attempt.landed_head == run.head and not self.is_withdrawn(attempt)

    def _for_branch(self, item: PlanItem) -> Attempt | None:
        """The item's attempt, if its work is for the plan's branch. An issue's is only where other items need that."""
        attempt = self.current.get(item.id)
        is_apart = item.issue and attempt and not (item.depends_on or attempt.landings or attempt.requeued)
        return None if is_apart and item.id not in self._needed else attempt

    @cached_property
    def _needed(self) -> set[str]:
        return {key for item in self.stored.values() for key in item.depends_on}

    def _shown(self, item: PlanItem) -> PlanItem:
        run, attempt = self.runs.get(item.run_id or ""), self.current.get(item.id)
        if item.id in self.finished:
            return item.replace(status="done", completion=_completion(run, self._for_branch(item)))
        if (issue := self.issues.get(item.id)) and issue.is_withdrawn and not (run and run.pending):
            return item.replace(
                status="blocked", cause=Cause.of(CauseKind.ISSUE_WITHDRAWN).replace(remedies=())
            )
        status, cause = self._with_run(run, attempt) if run else self._without_run(item, attempt)
        return item.replace(status=status, cause=cause)

    def _without_run(self, item: PlanItem, attempt: Attempt | None) -> tuple[ItemStatus, Cause | None]:
        if attempt and attempt.cause:
            return "blocked", attempt.cause
        if item.status == "todo" and self.is_followed(item):
            return "todo", Cause.of(CauseKind.AWAITS_LABEL).replace(remedies=())
        if item.status == "todo":
            awaiting = self._awaiting(key for key in item.depends_on if key not in self.finished)
            return "todo", awaiting or self._before_its_turn(item.id)
        return item.status, Cause.of(CauseKind.BLOCKED_OUTSIDE_PLAN) if item.status == "blocked" else None

    def _with_run(self, run: RunFacts, attempt: Attempt | None) -> tuple[ItemStatus, Cause | None]:
        if attempt is None:
            cause = Cause.of(CauseKind.WORK_DISCARDED) if self._is_discarded(run.id) else run.cause
        elif obstacle := self.obstacle(attempt):
            cause = obstacle
        elif run.phase is Phase.DONE:
            is_queued = self.is_running or (self.is_rebuilding and attempt.requeued is not None)
            cause = attempt.cause or (None if is_queued else self.halt or Cause.of(CauseKind.AWAITS_PLAN))
        elif run.cause and (run.cause.kind in _HELD_BY_PLAN or (run.is_paused and self.halt)):
            cause = self._before_its_turn(attempt.item_id)
        else:
            cause = run.cause
        return "blocked" if cause else "running", cause

    def _awaiting(self, keys: Iterable[str]) -> Cause | None:
        titles = [quoted(self.stored[key]) for key in keys if key in self.stored]
        return Cause.of(CauseKind.AWAITS_ITEMS, listed(titles)).replace(remedies=()) if titles else None

    def _before_its_turn(self, item_id: str) -> Cause:
        """Why the plan does not take up an item that needs nothing more."""
        if not (self.is_running or item_id in self.left):
            return Cause.of(CauseKind.PLAN_NOT_RUNNING)
        if self.halt:
            return self.halt
        if self.is_running:
            return Cause.of(CauseKind.AWAITS_PLACE).replace(remedies=())
        return Cause.of(CauseKind.PLAN_NOT_RUNNING)


_HELD_BY_PLAN = (CauseKind.PLAN_HALTED, CauseKind.AWAITS_ITEMS, CauseKind.WORK_DISCARDED)


def halted(halt: Cause) -> Cause:
    """The cause for a run that its plan's stop or limit holds. It is a pause, so the next `plan run` lifts it."""
    return Cause.of(CauseKind.PLAN_HALTED, halt.message).replace(remedies=(Remedy.RUN_PLAN,))


def quoted(item: PlanItem) -> str:
    return f'"{one_line(item.title, 60)}"'


def _completion(run: RunFacts | None, attempt: Attempt | None) -> Completion:
    if run is None:
        return "by_hand"
    if run.is_answered:
        return "answered"
    return "merged" if run.accepted_into else "on_plan_branch" if attempt else "not_merged"

"""Every rule about how a plan changes. Nothing else writes a plan run's status, an attempt, or an item's run."""

from collections.abc import Iterable
from dataclasses import replace
from typing import assert_never

from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError
from gema0.core.phases import Phase
from gema0.core.plan import events
from gema0.core.plan.records import Attempt, IntegrationBranch, Landing, PlanRun
from gema0.core.plan.state import PlanState, RunFacts, quoted
from gema0.core.project import ItemStatus, PlanItem


def decide(plan: PlanState, event: events.Event) -> PlanState:  # noqa: C901 - one case for each event
    """Returns the plan after an event. Raises ConflictError for a person's request that its state does not allow."""
    match event:
        case events.Started(run, last):
            return _started(_running(plan, run, last))
        case events.Stopped():
            return _stopped(plan)
        case events.Approved(item_ids):
            approved = {key: plan.stored[key].replace(status="todo") for key in item_ids}
            return replace(plan, stored={**plan.stored, **approved})
        case events.Marked(item_id, status):
            return _marked(plan, plan.items[item_id], status)
        case events.Deleted(item_id):
            return _deleted(_released(plan, item_id), item_id)
        case events.StartedAlone(item_id, run):
            return _started_alone(plan, item_id, run)
        case events.Accepted():
            return _accepted(plan, event)
        case events.WentOn(run, last):
            return _running(plan, run, last) if plan.may_go_on else plan
        case events.Observed(seconds, pause):
            return _observed(plan, seconds, pause)
        case events.BranchAdded(branch):
            return _with_branches(plan, [branch])
        case events.Updating():
            return _updating(plan, event)
        case events.Published(requests):
            return plan.with_run(pull_requests=requests)
        case events.Began(attempt, run):
            return _began(plan, attempt, run)
        case events.Failed(attempt, cause):
            return _failed(plan, attempt, cause)
        case events.LeftOut(attempt_id):
            return _with_attempts(plan, [plan.attempts[attempt_id].replace(requeued=None)])
        case events.RewindFailed(cause):
            return plan.with_run(rewind_failure=cause)
        case events.Merging():
            return _merging(plan, event)
        case events.Merged(attempt_id, head):
            return _merged(plan, plan.attempts[attempt_id], head)
        case events.Rewinding(numbers):
            return _rewinding(plan, numbers)
        case events.Rewound(numbers):
            return _rewound(plan, numbers)
        case events.Ended():
            return plan.with_run(status="ended", item_ids=_covered(plan))
        case _:
            assert_never(event)


def _started(plan: PlanState) -> PlanState:
    retried = {key: a.replace(cause=None, follow_up=0) if a.cause else a for key, a in plan.attempts.items()}
    plan = replace(plan, attempts={key: attempt for key, attempt in retried.items() if attempt.run_id})
    return plan.with_run(seconds=0, cost_before=plan.cost)


def _running(plan: PlanState, run: PlanRun, last: PlanRun | None) -> PlanState:
    """Sets the plan running. A new plan run takes over the unfinished attempts, and what has been spent."""
    if plan.run != last:
        raise ConflictError("The plan's run changed just now. Try again.")
    after = replace(plan, run=run.replace(status="running", halt_cause=None, rewind_failure=None))
    if plan.run is None or plan.run.id == run.id:
        return after
    carried = [
        attempt.replace(
            plan_run_id=run.id, landings=[], accepted_head=attempt.landed_head or attempt.accepted_head
        )
        for key, attempt in plan.current.items()
        if key not in plan.finished
    ]
    after = replace(after, attempts={attempt.id: attempt for attempt in carried})
    return after.with_run(seconds=plan.run.seconds, cost_before=after.cost - plan.spent)


def _stopped(plan: PlanState) -> PlanState:
    if not plan.can_stop:
        raise ConflictError(
            "The plan is not running, so there is nothing to stop.",
            advice="`gema0 plan status` shows where it stands.",
        )
    return plan.with_run(halt_cause=Cause.of(CauseKind.PLAN_STOPPED))


def _observed(plan: PlanState, seconds: float, pause: Cause | None) -> PlanState:
    if (run := plan.run) is None or run.status != "running":
        return plan
    # A person has followed up a run whose merge was stuck, so that is worth another try.
    plan = _with_attempts(
        plan, (a.replace(cause=None) for a, each in plan.active if a.cause and each.pending)
    )
    is_stopped = run.halt_cause and not run.halt_cause.is_pause
    return plan.with_run(seconds=run.seconds + seconds, halt_cause=run.halt_cause if is_stopped else pause)


def _covered(plan: PlanState) -> list[str]:
    return [
        key
        for key, item in plan.items.items()
        if item.status not in ("done", "proposed") or key in plan.current
    ]


def _marked(plan: PlanState, item: PlanItem, status: ItemStatus) -> PlanState:
    if item.status == status:
        return plan
    if item.run_id and (item.status, status) == ("running", "blocked"):
        raise ConflictError(
            f"The run of {quoted(item)} is done, and is being merged. Stop the plan to hold it."
        )
    return _with_item(_released(plan, item.id), item.id, status=status)


def _released(plan: PlanState, item_id: str) -> PlanState:
    """Parts an item from its run. Work that has not landed is discarded, so that nothing is asked or paid for it."""
    item, attempt = plan.stored[item_id], plan.current.get(item_id)
    if item_id not in plan.finished:
        ids = attempt.run_ids if attempt else [*filter(None, [item.run_id])]
        if plan.is_open and any(each.run_id in ids for each in plan.landed):
            raise ConflictError(
                f"{quoted(item)} is on the plan's branch, and its follow-up is not. Let that finish, or discard "
                f"the run {item.run_id} to take all of it out."
            )
        plan = _discarded(plan, ids)
    if attempt and attempt.run_id is None:
        plan = replace(plan, attempts={key: each for key, each in plan.attempts.items() if key != attempt.id})
    elif attempt and not attempt.landings:
        plan = _with_attempts(plan, [attempt.replace(requeued=None, cause=None)])
    return _with_item(plan, item_id, run_id=None)


def _deleted(plan: PlanState, item_id: str) -> PlanState:
    stored = {
        key: item.replace(depends_on=[other for other in item.depends_on if other != item_id])
        for key, item in plan.stored.items()
        if key != item_id
    }
    return replace(plan, stored=stored)


def _started_alone(plan: PlanState, item_id: str, run: RunFacts) -> PlanState:
    if (item := plan.items[item_id]).run_id and item.status == "running":
        raise ConflictError(f"{quoted(item)} is being worked on by the run {item.run_id}. Stop that first.")
    return _with_run(_released(plan, item_id), item_id, run)


def _accepted(plan: PlanState, event: events.Accepted) -> PlanState:
    # A run that has gone on since it landed has work that the person has not taken.
    whole = [each for each in event.landed if _rests_at(plan.runs.get(each.run_id or ""), each.landed_head)]
    whole = [each for each in whole if each not in plan.landed_alone]
    into, ids = next(iter(event.into.values())), (key for attempt in whole for key in attempt.run_ids)
    taken = {key: replace(plan.runs[key], accepted_into=into) for key in ids if key in plan.runs}
    plan = replace(plan, runs={**plan.runs, **taken})
    if (run := plan.run) is None or run.status != "ended" or plan.landed != event.landed or plan.to_take_out:
        return plan  # It has gone on meanwhile, and its branch holds something else.
    known = run.integration_branches
    plan = _with_branches(plan, (known[repo].replace(base_branch=name) for repo, name in event.into.items()))
    return plan.with_run(status="accepted", item_ids=[key for key in run.item_ids if key in plan.left])


def _updating(plan: PlanState, event: events.Updating) -> PlanState:
    branch = plan.run.integration_branches.get(event.repo) if plan.run else None
    if branch is None or branch.tip != event.tip or plan.to_take_out:
        raise ConflictError("The plan's branch changed just now. Try again.")
    return _with_branches(plan, [branch.replace(update_runs=[*branch.update_runs, event.run_id])])


def _began(plan: PlanState, attempt: Attempt, run: RunFacts) -> PlanState:
    item = plan.items.get(attempt.item_id)
    if item is None or plan.is_withdrawn(attempt):
        return plan
    if attempt.earlier_runs:
        replaced = next((each for each in plan.to_merge if each.run_id == item.run_id), None)
        if replaced is None or replaced.run_id != attempt.earlier_runs[-1]:
            return plan
        plan = _with_attempts(plan, [replaced.replace(requeued=None)])
    elif item.id in plan.current or (item.run_id != run.id if item.run_id else item.status != "todo"):
        return plan
    elif plan.run and (alone := plan.runs.get(run.id)):  # What it cost was not the plan's to allow.
        plan = plan.with_run(cost_before=plan.run.cost_before + alone.cost)
    return _with_attempts(_with_run(plan, item.id, run), [attempt])


def _failed(plan: PlanState, attempt: Attempt, cause: Cause) -> PlanState:
    if known := plan.attempts.get(attempt.id):
        return _with_attempts(plan, [known.replace(cause=cause, requeued=None)])
    item = plan.items.get(attempt.item_id)
    return _with_attempts(plan, [attempt.replace(cause=cause)]) if item and item.status == "todo" else plan


def _merging(plan: PlanState, event: events.Merging) -> PlanState:
    attempt = next((each for each in plan.to_merge if each.id == event.attempt_id), None)
    if attempt is None or plan.to_take_out or plan.head_to_merge(attempt) != event.head:
        return plan
    number = 1 + max((landing.number for _, landing in plan.landings), default=0)
    landing = Landing(number=number, before=event.before, after=event.after)
    return _with_attempts(plan, [attempt.replace(landings=[*attempt.landings, landing])])


def _merged(plan: PlanState, attempt: Attempt, head: str) -> PlanState:
    *earlier, last = attempt.landings
    landed = attempt.replace(landings=[*earlier, last.replace(head=head)], requeued=None)
    return _with_branches(_with_attempts(plan, [landed]), _moved(plan, last.after))


def _rewinding(plan: PlanState, numbers: frozenset[int]) -> PlanState:
    """Puts the work back in the merge queue. The queue passes over what is discarded, until that is undone."""
    changed = [
        attempt.replace(
            landings=[
                each.replace(head=None) if each.number in numbers else each for each in attempt.landings
            ],
            requeued=lost[0].replace(head=lost[-1].head),
        )
        for attempt in plan.attempts.values()
        if (lost := [each for each in attempt.landings if each.number in numbers and each.head])
    ]
    return _with_attempts(plan, changed)


def _rewound(plan: PlanState, numbers: frozenset[int]) -> PlanState:
    assert plan.run
    branches = plan.run.integration_branches
    tips = {
        repo: branches[repo].base
        for _, each in plan.landings
        if each.number in numbers
        for repo in each.before
    }
    for _, kept in plan.landings:
        if kept.head and kept.number not in numbers:
            tips |= {repo: tip for repo, tip in kept.after.items() if repo in tips}
    changed = [
        attempt.replace(landings=left)
        for attempt in plan.attempts.values()
        if (left := [each for each in attempt.landings if each.number not in numbers]) != attempt.landings
    ]
    # An update was made from an old tip, so it may hold the discarded work too.
    plan = _discarded(
        _with_attempts(plan, changed), (key for repo in tips for key in branches[repo].update_runs)
    )
    plan = _with_branches(plan, (branch.replace(update_runs=[]) for branch in _moved(plan, tips)))
    return plan.with_run(rewind_failure=None)


def _rests_at(run: RunFacts | None, head: str | None) -> bool:
    return run is not None and run.phase is Phase.DONE and run.head == head


def _moved(plan: PlanState, tips: dict[str, str]) -> list[IntegrationBranch]:
    assert plan.run
    return [plan.run.integration_branches[repo].replace(tip=tip) for repo, tip in tips.items()]


def _discarded(plan: PlanState, run_ids: Iterable[str]) -> PlanState:
    found = (run for key in run_ids if (run := plan.runs.get(key)) and not run.accepted_into)
    return replace(plan, runs={**plan.runs, **{run.id: replace(run, is_discarded=True) for run in found}})


def _with_run(plan: PlanState, item_id: str, run: RunFacts) -> PlanState:
    plan = replace(plan, runs={run.id: run, **plan.runs})
    return _with_item(plan, item_id, status="todo", run_id=run.id)


def _with_item(plan: PlanState, item_id: str, **changes: object) -> PlanState:
    return replace(plan, stored={**plan.stored, item_id: plan.stored[item_id].replace(**changes)})


def _with_attempts(plan: PlanState, attempts: Iterable[Attempt]) -> PlanState:
    return replace(plan, attempts={**plan.attempts, **{attempt.id: attempt for attempt in attempts}})


def _with_branches(plan: PlanState, branches: Iterable[IntegrationBranch]) -> PlanState:
    assert plan.run
    changed = {branch.repo: branch for branch in branches}
    return plan.with_run(integration_branches=plan.run.integration_branches | changed)

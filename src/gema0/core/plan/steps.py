"""What a plan's holder does next, and when a plan that has ended goes on by itself."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field

from gema0.core.causes import Cause, CauseKind
from gema0.core.phases import Phase
from gema0.core.plan.records import Attempt, Landing
from gema0.core.plan.state import PlanState, halted
from gema0.core.project import RANK, PlanItem
from gema0.core.run import Action

# What is paid for already is still judged and landed when the budget is gone.
_FREE = (Action.SAVE, Action.VERIFY, Action.SEAL)
_NO_MERGES = (CauseKind.PLAN_STOPPED, CauseKind.KILL_SWITCH, CauseKind.AUTONOMY_VARIABLE)


@dataclass(frozen=True)
class Steps:
    # The landings to take off the branches. Nothing else is done until they are.
    rewind: list[tuple[Attempt, Landing]] = field(default_factory=list)
    may_merge: bool = False  # If not, a merge that is under way is given up.
    merge: Attempt | None = None
    # By run: to put in the queue; to let it finish what is paid for; and to stop at once.
    submit: list[str] = field(default_factory=list)
    pause: Mapping[str, Cause] = field(default_factory=dict)
    stop: Mapping[str, Cause] = field(default_factory=dict)
    start: list[PlanItem] = field(default_factory=list)  # The first of them that can.
    is_working: bool = False  # If not, and nothing starts or merges, the plan has ended.


def next_steps(plan: PlanState, blocked_by_file: Set[str] = frozenset()) -> Steps:
    """`blocked_by_file` are paused runs with a HANDOFF_BLOCK.md of their own. They wait in the queue, with no place."""
    if plan.to_take_out and plan.is_rebuilding:
        return Steps(rewind=_to_rewind(plan))
    if plan.run is None or plan.run.status != "running":
        return Steps(may_merge=True, merge=plan.to_merge[0] if plan.is_rebuilding else None)
    halt, seen = plan.halt, plan.run.halt_cause
    may_merge = not (plan.to_take_out or (seen and seen.kind in _NO_MERGES))
    pause, stop = _holds(plan)
    free = [run for attempt, run in plan.active if not (halt or plan.obstacle(attempt))]
    room = 0 if halt else plan.run.parallel - sum(run.phase is not Phase.BLOCKED for run in free)
    # Paused runs come before new items.
    unpaused = [run.id for run in free if run.is_paused and run.id not in blocked_by_file][: max(room, 0)]
    startable = ready(plan.items.values()) if room > len(unpaused) else []
    return Steps(
        may_merge=may_merge,
        merge=plan.to_merge[0] if may_merge and plan.to_merge else None,
        submit=[*(run.id for run in free if run.pending or run.id in blocked_by_file), *unpaused],
        pause=pause,
        stop=stop,
        start=[item for item in startable if not plan.is_followed(item)],
        is_working=bool(unpaused) or any(run.pending for _, run in plan.active),
    )


def is_wait_over(plan: PlanState, pause: Cause | None, blocked_by_file: Set[str] = frozenset()) -> bool:
    """True if a plan that has ended should run again now. `pause` is what holds all work at present."""
    if not (plan.run and plan.may_go_on) or plan.is_rebuilding:
        return False
    if plan.run.halt_cause:
        return pause is None
    # Even under a pause: the plan then ends again, and says that the pause holds it.
    steps = next_steps(plan.with_run(status="running"), blocked_by_file)
    submitted = set(steps.submit) - blocked_by_file
    concerned = {
        *(attempt.item_id for attempt, run in plan.active if run.id in submitted),
        *(attempt.item_id for attempt in plan.to_merge),
        *(item.id for item in steps.start),
    }
    return not plan.left.isdisjoint(concerned)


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


def _holds(plan: PlanState) -> tuple[dict[str, Cause], dict[str, Cause]]:
    """Returns the runs to pause, and those of them to stop at once."""
    pause, stop, halt = dict[str, Cause](), dict[str, Cause](), plan.halt
    for attempt, run in plan.active:
        obstacle = plan.obstacle(attempt)
        cause = obstacle or (halt and (halt if halt.is_pause else halted(halt)))
        if cause and (run.pending or run.is_paused) and not run.is_discarded:
            pause[run.id] = cause
            is_stopped = halt is not None and halt.kind is CauseKind.PLAN_STOPPED
            would_spend = run.pending not in _FREE and (obstacle or (halt and not halt.is_pause))
            if run.pending and (is_stopped or would_spend):
                stop[run.id] = cause
    return pause, stop


def _to_rewind(plan: PlanState) -> list[tuple[Attempt, Landing]]:
    """The discarded landings, and each later one that depends on a lost one or shares a repository with it."""
    discarded, found = {each.id for each in plan.to_take_out}, []
    items = {item.id for each in plan.to_take_out for item in plan.dependants_of(each.item_id)}
    # Landings that share a number were stored by a release that kept no order, so they go together.
    first, repos = min(landing.number for each in plan.to_take_out for landing in each.landings), set[str]()
    for attempt, landing in (pair for pair in plan.landings if pair[1].number >= first):
        item = plan.stored.get(attempt.item_id)
        rests_on_lost = repos.intersection(landing.before) or (item and items & {item.id, *item.depends_on})
        if attempt.id in discarded or landing.number == first or rests_on_lost:
            repos.update(landing.before)
            items.add(attempt.item_id)
            found.append((attempt, landing))
    return found

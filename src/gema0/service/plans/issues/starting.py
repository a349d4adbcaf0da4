"""Makes and records the run for an issue of a followed label. It runs alone, whether or not the plan does."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from gema0.core.backlog import Charge
from gema0.core.options import Place, given_in
from gema0.core.plan import events
from gema0.core.plan.state import RunFacts
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.service import config
from gema0.service.accounts import access
from gema0.service.plans.issues.tracker import Tracker
from gema0.service.runs import launch, submit
from gema0.service.scheduler import placement
from gema0.store import backlog, plans


async def run_for(tracker: Tracker, item: PlanItem, max_cost: float | None) -> tuple[RunState, list[str]]:
    """Returns the run, and the notices for its log."""
    start, notices = await tracker.start(), list[str]()
    flags = config.flags_layer(given_in(item, Place.ITEM) | ({"max_cost": max_cost} if max_cost else {}))
    request = launch.RunRequest(
        item.goal,
        tracker.remotes.repo.root,
        flags,
        project_id=item.project_id,
        base=start.commit,
        is_base_by_choice=True,
        issue=item.issue,
    )
    spec = start.given_to(await launch.specify(tracker.app.for_queue, request, notices.append))
    run = RunState.new(spec.replace(plan_item_id=item.id), time.time())
    return await placement.placed(tracker.app, run, notices.append, may_stay=False), notices


def record(tx: Connection, tracker: Tracker, run: RunState, notices: Sequence[str]) -> bool:
    """Records the run with its item and its charge, or nothing if the item has changed meanwhile."""
    plan = plans.read(tx, tracker.project.id)
    item = plan.items.get(run.spec.plan_item_id or "")
    if item is None or item.status != "todo" or not plan.is_followed(item):
        return False
    plans.record(tx, item.project_id, events.StartedAlone(item.id, RunFacts(run.id, run.head)))
    submit.enqueue(tx, run, notices)
    backlog.charge(tx, tracker.label.id, Charge(run_id=run.id, at=time.time()))
    access.announce(tx, tracker.user, "run.created", item.project_id, id=run.id, goal=one_line(run.spec.goal))
    return True

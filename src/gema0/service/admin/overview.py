"""What a caller's projects add up to: their cost, and the digests of their plans."""

import time
from itertools import islice

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.agent import Usage
from gema0.core.fields import Page
from gema0.core.frozen import Frozen
from gema0.core.phases import Phase
from gema0.core.plan.state import PlanState
from gema0.service.installation import Installation
from gema0.service.plans import digest
from gema0.service.plans.digest_model import Digest
from gema0.store import plans, projects, runs
from gema0.store.backlog import labels
from gema0.store.plan_runs import IS_NEWEST, plan_runs

_DAY = 86400
MOST_COUNTED, _MOST_DIGESTS = 5000, 20


class RunTotals(Frozen):
    runs: int
    verified: int
    # Of the runs whose agent reports a price. Null when none does.
    cost_usd: float | None
    unmeasured: int


class Spending(Frozen):
    day: RunTotals
    week: RunTotals


async def spending(app: Installation, caller: User) -> Spending:
    column, now = runs.runs.c, time.time()

    def read(tx: Connection, days: int) -> RunTotals:
        is_recent = column.created_at > now - days * _DAY
        where = is_recent, projects.seen_by(caller, column.project_id)
        found = runs.page(tx, None, MOST_COUNTED, *where, runs.IS_LISTED)
        # What a discarded run cost is still spent.
        spent = [*found, *runs.page(tx, None, MOST_COUNTED, *where, ~runs.IS_LISTED)]
        return RunTotals(
            runs=len(found),
            verified=sum(run.phase is Phase.DONE and not run.is_answered for run in found),
            cost_usd=sum((run.usage for run in spent), Usage()).cost_usd,
            unmeasured=sum(run.usage.cost_usd is None for run in found),
        )

    return Spending(day=await app.db.read(read, 1), week=await app.db.read(read, 7))


async def digests(app: Installation, caller: User) -> Page[Digest]:
    def read(tx: Connection) -> Page[Digest]:
        where = IS_NEWEST, projects.seen_by(caller, plan_runs.c.project_id)
        followed = labels.all(tx, labels.c.is_followed, projects.seen_by(caller, labels.c.project_id))
        following = dict.fromkeys(label.project_id for label in followed)
        planned = (run.project_id for run in plan_runs.all(tx, *where, newest_first=True))
        states = ((key, plans.read(tx, key)) for key in dict.fromkeys([*planned, *following]))
        shown = ((key, plan) for key, plan in states if key in following or _is_unfinished(plan))
        return Page(items=[digest.of(tx, key, plan) for key, plan in islice(shown, _MOST_DIGESTS)])

    return await app.db.read(read)


def _is_unfinished(plan: PlanState) -> bool:
    is_left = any(item.status not in ("done", "proposed") for item in plan.items.values())
    return is_left or plan.is_open

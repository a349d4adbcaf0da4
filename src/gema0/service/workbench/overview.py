"""What a caller's projects add up to: their cost, and the digests of their plans."""

import time

from sqlalchemy import Connection

from gema0.core.agent import Usage
from gema0.core.fields import Page
from gema0.core.frozen import Frozen
from gema0.core.people import User
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.service.installation import Installation
from gema0.service.plans import digest
from gema0.store import projects, runs
from gema0.store.plan_runs import plan_runs

_DAY = 86400
MOST_COUNTED, _MOST_DIGESTS = 5000, 20


class Tally(Frozen):
    runs: int
    verified: int
    # Of the runs whose agent reports a price. Null when none does.
    cost_usd: float | None
    unmeasured: int


class Spending(Frozen):
    day: Tally
    week: Tally


async def spending(app: Installation, caller: User) -> Spending:
    column, now = runs.runs.c, time.time()

    def read(tx: Connection, days: int) -> Tally:
        is_recent = column.created_at > now - days * _DAY
        return _tally(
            runs.page(tx, None, MOST_COUNTED, is_recent, projects.seen_by(caller, column.project_id))
        )

    return Spending(day=await app.db.read(read, 1), week=await app.db.read(read, 7))


async def digests(app: Installation, caller: User) -> Page[digest.Digest]:
    def read(tx: Connection) -> Page[digest.Digest]:
        where = plan_runs.c.status != "accepted", projects.seen_by(caller, plan_runs.c.project_id)
        found = plan_runs.all(tx, *where, newest_first=True, limit=_MOST_DIGESTS)
        return Page(items=[digest.read(tx, key) for key in dict.fromkeys(run.project_id for run in found)])

    return await app.db.read(read)


def _tally(found: list[RunState]) -> Tally:
    return Tally(
        runs=len(found),
        verified=sum(run.phase is Phase.DONE for run in found),
        cost_usd=sum((run.usage for run in found), Usage()).cost_usd,
        unmeasured=sum(run.usage.cost_usd is None for run in found),
    )

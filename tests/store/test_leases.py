import time
from functools import partial

import pytest
from sqlalchemy import select, update

from gema0.core.errors import LeaseLostError
from gema0.core.plan.records import PlanRun
from gema0.service.accounts import login
from gema0.service.installation import open_installation
from gema0.service.projects import projects
from gema0.service.sessions import sessions
from gema0.store import leases, plan_runs, runs
from gema0.store.sessions import sessions as session_records
from tests.core.test_decide import new_run

pytestmark = pytest.mark.both_databases


@pytest.fixture
async def app():
    async with open_installation() as installation:
        yield installation


@pytest.fixture(params=["run", "plan", "session"])
async def row(app, request):
    """A table, and the key of a row in it that can be leased."""
    admin = await login.operator(app)
    if request.param == "run":
        await app.db.write(runs.create, new_run())
        return runs.runs, "r"
    if request.param == "session":
        return session_records.table, (await sessions.create(app, admin, sessions.SessionChange())).id
    project = await projects.create(app, admin, projects.NewProject(name="App"))
    plan = PlanRun(project_id=project.id, parallel=1)
    await app.db.write(plan_runs.plan_runs.add, plan)
    return plan_runs.plan_runs.table, plan.id


async def pretend(app, table, **columns):
    await app.db.write(lambda tx: tx.execute(update(table).values(columns)))


@pytest.mark.parametrize("holder", [{}, {"holder": "another-machine 1 1.0"}])
async def test_a_live_lease_cannot_be_taken(app, holder):
    await app.db.write(runs.create, new_run())
    await app.db.write(runs.acquire, "r")
    await pretend(app, runs.runs, lease_until=time.time() + 600, **holder)
    with pytest.raises(leases.HeldError, match="gema0 stop r"):
        await app.db.write(runs.acquire, "r")


async def test_an_expired_lease_is_taken_and_its_holder_can_neither_write_nor_release(app, row):
    table, key = row
    old = await app.db.write(leases.acquire, table, key)
    await pretend(app, table, lease_until=time.time() - 100)
    await app.db.write(leases.acquire, table, key)
    with pytest.raises(LeaseLostError):
        await app.db.write(partial(leases.renew, holder="the old one"), old)
    await app.db.write(leases.release, old)
    assert await app.db.read(lambda tx: tx.scalar(select(table.c.holder))) not in (None, "the old one")

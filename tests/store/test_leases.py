import time

import pytest
from sqlalchemy import update

from gema0.core.errors import LeaseLostError
from gema0.service.installation import open_installation
from gema0.store import leases, runs
from tests.core.test_decide import new_run


@pytest.fixture
async def db():
    async with open_installation() as app:
        await app.db.write(runs.create, new_run())
        yield app.db


async def pretend(db, **columns):
    await db.write(lambda tx: tx.execute(update(runs.runs).values(columns)))


@pytest.mark.parametrize("holder", [{}, {"holder": "another-machine 1 1.0"}])
async def test_a_live_lease_cannot_be_taken(db, holder):
    await db.write(leases.acquire, "r")
    await pretend(db, lease_until=time.time() + 600, **holder)
    with pytest.raises(leases.HeldError, match="gema0 stop r"):
        await db.write(leases.acquire, "r")


async def test_an_expired_lease_is_taken_and_its_holder_cannot_write(db):
    old = await db.write(leases.acquire, "r")
    await pretend(db, lease_until=time.time() - 1)
    await db.write(leases.acquire, "r")
    with pytest.raises(LeaseLostError):
        await db.write(leases.save, old, new_run().replace(iteration=9))
    await db.write(leases.release, old)
    assert (await db.read(runs.get, "r")).iteration == 0
    assert await db.read(leases.holder_of, "r")

"""One holder per row: of a run, a plan run, a session, or a task that is being planned.

Every write names its generation, so a holder that was presumed dead cannot write.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from sqlalchemy import Column, ColumnElement, Connection, Double, Integer, Row, Table, case, select, update

from gema0.core.errors import ConflictError, LeaseLostError, NotFoundError
from gema0.store import clock
from gema0.store.database import Database, DatabaseUnavailableError
from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import optional, required
from gema0.workspace import holder
from gema0.workspace.cancelling import first_of
from gema0.workspace.clock import recent_suspension

T = TypeVar("T")
SECONDS = 30.0
RELEASE_TOPIC = "releases"


class HeldError(ConflictError):
    pass


@dataclass(frozen=True)
class Lease:
    table: Table
    key: str
    generation: int
    seconds: float
    # The holder before never let go: it died, or fell silent.
    is_takeover: bool = False

    @property
    def is_current(self) -> ColumnElement[bool]:
        return (self.table.c.id == self.key) & (self.table.c.generation == self.generation)


def columns() -> list[Column[Any]]:
    return [required("generation", Integer, default=0), optional("holder"), optional("lease_until", Double)]


def live_holder(tx: Connection, table: Table) -> ColumnElement[str]:
    """The holder whose lease has not run out. Pass the rows that select it to `unheld`."""
    # A holder that slept with this process gets a moment to renew.
    is_valid = table.c.lease_until >= clock.now(tx) - recent_suspension()
    return case((is_valid, table.c.holder)).label("live_holder")


def unheld(rows: Sequence[Row[*tuple[Any, ...]]]) -> list[Row[*tuple[Any, ...]]]:
    """Returns the rows that have no live holder. One that has died on this machine loses its lease at once."""
    alive = {each for each in {row.live_holder for row in rows} if each and not holder.is_dead(each)}
    return [row for row in rows if row.live_holder not in alive]


def free(tx: Connection, table: Table, *where: ColumnElement[bool]) -> list[str]:
    query = select(table.c.id, live_holder(tx, table)).where(*where).order_by(table.c.id)
    return [row.id for row in unheld(tx.execute(query).all())]


def holder_of(tx: Connection, table: Table, key: str) -> str | None:
    """The live holder, described for a person."""
    found = tx.scalar(select(live_holder(tx, table)).where(table.c.id == key))
    return None if found is None or holder.is_dead(found) else holder.describe(found)


def acquire(tx: Connection, table: Table, key: str, seconds: float = SECONDS) -> Lease:
    # The row lock orders this with a renewal, which on Postgres waits for no writer.
    generation = tx.scalar(select(table.c.generation).where(table.c.id == key).with_for_update())
    if generation is None:
        raise NotFoundError(f"{key} has been deleted.")
    if live := holder_of(tx, table, key):
        raise HeldError(f"It is held by {live}.")
    is_takeover = tx.scalar(select(table.c.holder).where(table.c.id == key)) is not None
    taken = {
        "generation": generation + 1,
        "holder": holder.this_process(),
        "lease_until": clock.now(tx) + seconds,
    }
    tx.execute(update(table).where(table.c.id == key).values(taken))
    return Lease(table, key, generation + 1, seconds, is_takeover)


def renew(tx: Connection, lease: Lease, /, **values: object) -> None:
    """Renews the lease, and sets `values` in its row. Each of a holder's writes begins with this."""
    mine = update(lease.table).where(lease.is_current).values(lease_until=clock.now(tx) + lease.seconds)
    if not tx.execute(mine, values).rowcount:
        raise LeaseLostError(f"Another process has taken over {lease.key}, so this one has stopped.")


def release(tx: Connection, lease: Lease) -> None:
    tx.execute(update(lease.table).where(lease.is_current).values(holder=None, lease_until=None))
    publish_on_commit(tx, RELEASE_TOPIC)


@asynccontextmanager
async def held(db: Database, take: Callable[[Connection], Lease]) -> AsyncIterator[Lease]:
    lease = await db.write(take)
    try:
        yield lease
    finally:
        # If this fails the lease runs out, or is seen to belong to a dead process.
        with suppress(DatabaseUnavailableError):
            await asyncio.shield(db.write(release, lease))


async def while_renewed(db: Database, lease: Lease, work: Coroutine[None, None, T]) -> T:
    """Does the work. If the lease is lost, the work is cancelled and LeaseLostError is raised."""
    return await first_of(work, _keep_renewing(db, lease))


async def _keep_renewing(db: Database, lease: Lease) -> NoReturn:
    while True:
        await asyncio.sleep(lease.seconds / 5)
        with suppress(DatabaseUnavailableError):
            await db.touch(renew, lease)

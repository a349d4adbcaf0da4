"""Which runs the workers owe. The engine's queue is rebuilt from this, so it can lose nothing."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, Integer, Table, Text, delete, insert, select, update

from gema0.store import leases
from gema0.store.bell import ring_on_commit
from gema0.store.records import part_of, required
from gema0.store.runs import IS_WORKING, runs
from gema0.store.schema import metadata

TOPIC = leases.RELEASE_TOPIC  # A run can be taken as soon as it is both queued and let go.
ANY_WORKER = ""

run_queue = Table(
    "run_queue",
    metadata,
    part_of("runs", primary_key=True),
    required("label", Text),
    Column("offered_generation", Integer),
)


@dataclass(frozen=True)
class Waiting:
    run_id: str
    generation: int
    label: str

    @property
    def ticket(self) -> str:
        """The same until somebody takes the lease, so that offering a run twice makes one workflow."""
        return f"{self.run_id}/{self.generation}"


def put(tx: Connection, run_id: str, label: str = ANY_WORKER) -> None:
    tx.execute(delete(run_queue).where(run_queue.c.run_id == run_id))
    tx.execute(insert(run_queue).values(run_id=run_id, label=label))
    ring_on_commit(tx, TOPIC)


def waiting(tx: Connection, *, only_new: bool = False) -> list[Waiting]:
    """Unfinished runs that nobody holds, oldest first."""
    query = (
        select(runs.c.id, runs.c.generation, run_queue.c.label, runs.c.holder)
        .join(run_queue)
        .where(IS_WORKING)
    )
    if only_new:
        query = query.where(
            runs.c.holder.is_(None), run_queue.c.offered_generation.is_distinct_from(runs.c.generation)
        )
    rows = tx.execute(query.order_by(runs.c.created_at)).all()
    return [Waiting(*row[:3]) for row in rows if row.holder is None or not leases.holder_of(tx, row.id)]


def mark_offered(tx: Connection, offered: list[Waiting]) -> None:
    for each in offered:
        tx.execute(
            update(run_queue).where(run_queue.c.run_id == each.run_id),
            {"offered_generation": each.generation},
        )

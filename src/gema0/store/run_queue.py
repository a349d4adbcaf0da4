"""Which runs the workers owe. The engine's queues are rebuilt from this, so they can lose nothing."""

from dataclasses import dataclass

from sqlalchemy import Connection, Table, Text, delete, insert, select

from gema0.store import clock, leases
from gema0.store.bell import ring_on_commit
from gema0.store.records import part_of, required
from gema0.store.runs import IS_WORKING, get, runs
from gema0.store.schema import metadata
from gema0.workspace import holder

TOPIC = leases.RELEASE_TOPIC  # A run can be taken as soon as it is both queued and let go.

# `label` holds those that a worker needs for the run, separated by spaces.
run_queue = Table("run_queue", metadata, part_of("runs", primary_key=True), required("label", Text))


@dataclass(frozen=True)
class Waiting:
    run_id: str
    generation: int
    needs: frozenset[str]


def put(tx: Connection, run_id: str) -> None:
    tx.execute(delete(run_queue).where(run_queue.c.run_id == run_id))
    tx.execute(insert(run_queue).values(run_id=run_id, label=" ".join(get(tx, run_id).spec.needs)))
    ring_on_commit(tx, TOPIC)


def waiting(tx: Connection, run_id: str | None = None) -> list[Waiting]:
    """Unfinished runs that nobody holds, oldest first."""
    has_expired = (runs.c.lease_until < clock.now(tx)).label("has_expired")
    query = select(runs.c.id, runs.c.generation, run_queue.c.label, runs.c.holder, has_expired).join(
        run_queue
    )
    query = query.where(IS_WORKING, *([runs.c.id == run_id] if run_id else []))
    rows = tx.execute(query.order_by(runs.c.created_at)).all()
    dead = {each for each in {row.holder for row in rows} if each is None or holder.is_dead(each)}
    return [
        Waiting(row.id, row.generation, frozenset(row.label.split()))
        for row in rows
        if row.has_expired or row.holder in dead
    ]

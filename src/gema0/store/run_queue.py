"""The runs that should go on with nobody watching. DBOS's queues are rebuilt from this, so they can lose nothing.

A paused run stays here, and goes on once its cause is gone. A run that was asked to stop leaves when it has.
"""

from dataclasses import dataclass

from sqlalchemy import Boolean, Connection, Integer, delete, select, update

from gema0.core.causes import PAUSES, Cause
from gema0.core.run import RunState
from gema0.core.worker import DESKTOP
from gema0.store import leases, schema, stops
from gema0.store.pubsub import publish_on_commit
from gema0.store.runs import IS_WORKING, get, runs
from gema0.store.schema import link, optional, required, table

TOPIC = leases.RELEASE_TOPIC  # A run can be taken as soon as it is both queued and released.

run_queue = table(
    "run_queue",
    link("run_id", "runs", primary_key=True),
    required("label"),  # The labels that a worker needs for the run, separated by spaces.
    required("source"),  # The plan, bus or MCP server that submitted it, if any.
    required("in_editor", Boolean),
    optional("handoff_after", Integer),  # The run leaves the queue once a later turn has been answered.
)
_c = run_queue.c


@dataclass(frozen=True)
class Waiting:
    run_id: str
    generation: int
    needs: frozenset[str]
    source: str
    in_editor: bool
    handoff_after: int | None
    is_paused: bool


def put(
    tx: Connection, run: RunState, source: str | None = None, *, handoff_after: int | None = None
) -> None:
    """Queues a run. Safe to repeat. With no `source`, the run keeps the one that it has."""
    if stops.cause_of(tx, run.id) and not stops.is_due(tx, run.id):
        stops.clear(tx, run.id)
    old = tx.execute(select(run_queue).where(_c.run_id == run.id)).mappings().first()
    executor = run.spec.executor
    row = {
        "run_id": run.id,
        "label": " ".join(sorted({*run.spec.needs, *([DESKTOP] if executor.kind == "desktop" else [])})),
        "source": source or (old["source"] if old else ""),
        "in_editor": executor.works_in_editor,
        "handoff_after": handoff_after,
    }
    if old is None or dict(old) != row:
        schema.put(tx, run_queue, **row)
        wake(tx)


def adopt(tx: Connection, run_id: str, source: str) -> None:
    """Gives a source to a queued run that has none, so that the source's worker takes the run."""
    if tx.execute(
        update(run_queue).where(_c.run_id == run_id, _c.source == "").values(source=source)
    ).rowcount:
        wake(tx)


def pause(tx: Connection, run_id: str, source: str | None, cause: Cause) -> None:
    """Lets the run finish what is paid for, and keeps it from going on until it is put here again."""
    if not (run := get(tx, run_id)).pending:
        remove(tx, run.id)
    elif stops.cause_of(tx, run.id) is None:
        put(tx, run, source)
        stops.request(tx, run.id, cause, at_once=False)


def remove(tx: Connection, run_id: str) -> None:
    tx.execute(delete(run_queue).where(_c.run_id == run_id))


def has(tx: Connection, run_id: str) -> bool:
    return tx.scalar(select(_c.run_id).where(_c.run_id == run_id)) is not None


def wake(tx: Connection) -> None:
    publish_on_commit(tx, TOPIC)


def follow(tx: Connection, before: RunState, after: RunState) -> None:
    """Keeps the queue in step with a run. A request to stop ends once the run rests."""
    if not after.pending:
        if stops.cause_of(tx, after.id) or not after.is_paused:
            remove(tx, after.id)
        stops.clear(tx, after.id)
    elif not before.pending:
        wake(tx)


def waiting(tx: Connection, run_id: str | None = None) -> list[Waiting]:
    """Queued runs that nobody holds, oldest first."""
    query = select(run_queue, runs.c.generation, runs.c.cause_kind, leases.live_holder(tx, runs)).join(runs)
    query = query.where(
        IS_WORKING | runs.c.cause_kind.in_(PAUSES), *([_c.run_id == run_id] if run_id else [])
    )
    return [
        Waiting(
            row.run_id,
            row.generation,
            frozenset(row.label.split()),
            row.source,
            row.in_editor,
            row.handoff_after,
            is_paused=row.cause_kind is not None,
        )
        for row in leases.unheld(tx.execute(query.order_by(runs.c.created_at)).all())
    ]

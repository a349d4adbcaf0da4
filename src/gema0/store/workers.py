"""The workers that have announced themselves, and their heartbeats."""

from sqlalchemy import Connection, Double, case, select, update

from gema0.core.worker import AGENT, Worker
from gema0.store import clock
from gema0.store.records import Records
from gema0.store.schema import required

workers = Records("workers", Worker, "worker", required("expected_by", Double))
_REMEMBERED_SECONDS = 3600


def announce(tx: Connection, worker: Worker, lost_after: float) -> None:
    is_forgotten = workers.c.expected_by < clock.now(tx) - _REMEMBERED_SECONDS
    workers.remove(tx, (workers.c.id == worker.id) | is_forgotten)
    workers.add(tx, worker, expected_by=0)
    beat(tx, worker, lost_after)


def beat(tx: Connection, worker: Worker, lost_after: float) -> bool:
    """Records a heartbeat. Returns False if the worker was silent for so long that its row is gone."""
    now, mine = clock.now(tx), update(workers.table).where(workers.c.id == worker.id)
    state = {
        "running": worker.running,
        "health": worker.health,
        "seen_at": now,
        "expected_by": now + lost_after,
    }
    return bool(tx.execute(mine.values(state)).rowcount)


def listed(tx: Connection) -> list[Worker]:
    health = case((workers.c.expected_by < clock.now(tx), "lost"), else_=workers.c.health).label("health")
    columns = [column for column in workers.c if column.name not in ("health", "expected_by")]
    return [Worker(**row) for row in tx.execute(select(*columns, health).order_by(workers.c.id)).mappings()]


def agents(tx: Connection) -> set[str]:
    """The names of the presets that some worker has installed."""
    labels = {label for labels in tx.scalars(select(workers.c.labels)) for label in labels}
    return {label.removeprefix(AGENT) for label in labels if label.startswith(AGENT)}

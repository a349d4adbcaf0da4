"""Buses, their tasks, and the webhooks that have been seen."""

import time

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Table,
    Text,
    UniqueConstraint,
    delete,
    insert,
    select,
    update,
)

from gema0.core.bus import Bus, Task
from gema0.core.errors import ConflictError
from gema0.core.stream_event import StreamEvent
from gema0.store import (
    events,
    leases,
    projects,  # noqa: F401 - the foreign keys need its tables
)
from gema0.store.pubsub import publish_on_commit
from gema0.store.records import Records, part_of, record_table, required
from gema0.store.schema import metadata
from gema0.store.vault import Vault

TOPIC = "bus"
_REMEMBERED = 30 * 24 * 3600

buses = Records(
    record_table(
        "buses",
        part_of("projects"),
        *map(required, ("url", "server_key", "runners_key")),
        *(Column(name, Text) for name in ("agent", "architect", "error", "board")),
        # Counts what gives cause for an exchange.
        required("changes", BigInteger),
        required("by_operator", Boolean),
        UniqueConstraint("project_id", "url"),
    ),
    Bus,
    "git bus",
)
tasks = Records(
    record_table(
        "tasks",
        part_of("projects"),
        Column("bus_id", Text, ForeignKey("buses.id", ondelete="CASCADE"), nullable=False),
        *map(required, ("goal", "priority", "status", "advice")),
        *(required(name, JSON) for name in ("steps", "order", "progress")),
        *(Column(name, Text) for name in ("base", "runner", "architect", "idempotency_key", "detail")),
        # As the runner signed them.
        *(Column(name, Text) for name in ("signed_state", "receipt")),
        required("is_open", Boolean),
        Column("cause", JSON),
        *leases.columns(),  # Held while it is planned.
        UniqueConstraint("project_id", "idempotency_key"),
        Index(None, "project_id", "id"),
        Index(None, "bus_id", "is_open"),
    ),
    Task,
    "task",
)
deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("at", Double, nullable=False, index=True),
)


def secret_names(bus_id: str) -> tuple[str, str]:
    """The vault's names for the key that signs a bus's tasks, and for its webhook's secret."""
    return f"bus/{bus_id}/key", f"bus/{bus_id}/webhook"


def poke(tx: Connection, bus_id: str) -> None:
    """Asks for an exchange with the bus."""
    tx.execute(update(buses.table).where(buses.c.id == bus_id).values(changes=buses.c.changes + 1))
    publish_on_commit(tx, TOPIC)


def changes(tx: Connection) -> dict[str, int]:
    return {row.id: row.changes for row in tx.execute(select(buses.c.id, buses.c.changes))}


def open_tasks(tx: Connection, bus_id: str) -> list[Task]:
    return tasks.all(tx, tasks.c.bus_id == bus_id, tasks.c.is_open)


def signed_states(tx: Connection, bus_id: str) -> dict[str, str | None]:
    query = select(tasks.c.id, tasks.c.signed_state).where(tasks.c.bus_id == bus_id, tasks.c.is_open)
    return {row.id: row.signed_state for row in tx.execute(query)}


def change_task(tx: Connection, task: Task, **values: object) -> Task:
    changed = tasks.change(tx, task.id, **values)
    about = {"id": task.id, "status": changed.status}
    events.append(
        tx, StreamEvent(at=time.time(), kind="task.changed", project_id=task.project_id, data=about)
    )
    return changed


def to_be_planned(tx: Connection, bus_id: str) -> list[str]:
    """The ids of the tasks that wait to be planned, and whose lease no server holds."""
    return leases.free(
        tx, tasks.table, tasks.c.bus_id == bus_id, tasks.c.is_open, tasks.c.status == "planning"
    )


def is_first_delivery(tx: Connection, digest: str) -> bool:
    tx.execute(delete(deliveries).where(deliveries.c.at < time.time() - _REMEMBERED))
    if tx.scalar(select(deliveries.c.at).where(deliveries.c.digest == digest)):
        return False
    tx.execute(insert(deliveries).values(digest=digest, at=time.time()))
    return True


def remove(tx: Connection, vault: Vault, bus_id: str) -> None:
    """Deletes a bus, unless a task is open: its runner would go on, and nobody could cancel it."""
    if task := tasks.first(tx, tasks.c.bus_id == bus_id, tasks.c.is_open, tasks.c.status != "done"):
        raise ConflictError(f"The task {task.id} is {task.status}. Cancel it first.")
    buses.remove(tx, buses.c.id == bus_id)
    for name in secret_names(bus_id):
        vault.put(tx, name, None)
    publish_on_commit(tx, TOPIC)

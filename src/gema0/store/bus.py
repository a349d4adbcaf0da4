"""Buses, their tasks, and the webhooks that have been seen."""

from sqlalchemy import JSON, BigInteger, Boolean, Connection, Double, UniqueConstraint, select, update

from gema0.core.bus import Bus, Task
from gema0.core.errors import ConflictError
from gema0.store import (
    events,
    leases,
    projects,  # noqa: F401 - the foreign keys need its tables
)
from gema0.store.pubsub import publish_on_commit
from gema0.store.records import Records
from gema0.store.schema import add_digest, index, key, link, optional, required, table
from gema0.store.vault import Vault

TOPIC = "bus"
_REMEMBERED_SECONDS = 30 * 24 * 3600

buses = Records(
    "buses",
    Bus,
    "git bus",
    link("project_id", "projects"),
    optional("board"),
    required("changes", BigInteger),  # Grows with each change that calls for an exchange.
    UniqueConstraint("project_id", "url"),
)
tasks = Records(
    "tasks",
    Task,
    "task",
    link("project_id", "projects"),
    link("bus_id", "buses"),
    required("progress", JSON),
    *map(optional, ("signed_state", "receipt")),  # The runner's signed texts, unchanged.
    required("is_open", Boolean),
    *leases.columns(),  # Held while it is planned.
    UniqueConstraint("project_id", "idempotency_key"),
    index("project_id", "id"),
    index("bus_id", "is_open"),
)
deliveries = table("webhook_deliveries", key("digest"), required("at", Double, index=True))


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
    events.emit(tx, "task.changed", task.project_id, id=task.id, status=changed.status)
    return changed


def to_be_planned(tx: Connection, bus_id: str) -> list[str]:
    """The ids of the tasks that wait to be planned, and whose lease no server holds."""
    return leases.free(
        tx, tasks.table, tasks.c.bus_id == bus_id, tasks.c.is_open, tasks.c.status == "planning"
    )


def is_first_delivery(tx: Connection, digest: str) -> bool:
    return add_digest(tx, deliveries, digest, _REMEMBERED_SECONDS)


def remove(tx: Connection, vault: Vault, bus_id: str) -> None:
    """Deletes a bus, unless a task is open: its runner would go on, and nobody could cancel it."""
    if task := tasks.first(tx, tasks.c.bus_id == bus_id, tasks.c.is_open, tasks.c.status != "done"):
        raise ConflictError(f"The task {task.id} is {task.status}. Cancel it first.")
    buses.remove(tx, buses.c.id == bus_id)
    for name in secret_names(bus_id):
        vault.put(tx, name, None)
    publish_on_commit(tx, TOPIC)

"""Notifications that are still to be sent. They are written with the change that they tell of, so none is lost."""

from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from gema0.core.frozen import Frozen
from gema0.core.notify import Notify
from gema0.store import clock
from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import serial, table_of

TOPIC = "outbox"


class Notification(Frozen):
    id: int
    kind: str  # "webhook" or "command"
    target: str
    payload: dict[str, Any]
    attempts: int
    next_at: float


# A receiver tells a repeat by the id, so it is never used again.
outbox = table_of("outbox", Notification, serial(), sqlite_autoincrement=True)


def add(tx: Connection, notify: Notify, payload: dict[str, Any]) -> None:
    for kind, target in (("webhook", notify.webhook), ("command", notify.command)):
        if target and payload["event"] in notify.on:
            tx.execute(
                insert(outbox).values(kind=kind, target=target, payload=payload, attempts=0, next_at=0)
            )
            publish_on_commit(tx, TOPIC)


def seconds_until_due(tx: Connection) -> float | None:
    wait: float | None = tx.scalar(select(func.min(outbox.c.next_at) - clock.now(tx)))
    return wait


def claim(tx: Connection, first_backoff: float) -> Notification | None:
    """Takes a notification that is due. Unless it is then removed, it comes due again after a growing pause."""
    query = select(outbox).where(outbox.c.next_at <= clock.now(tx)).order_by(outbox.c.id).limit(1)
    row = tx.execute(query.with_for_update(skip_locked=True)).first()
    if row is None:
        return None
    later = {"attempts": row.attempts + 1, "next_at": clock.now(tx) + first_backoff * 2**row.attempts}
    tx.execute(update(outbox).where(outbox.c.id == row.id).values(later))
    return Notification(**row._mapping)


def remove(tx: Connection, notification: Notification) -> None:
    tx.execute(delete(outbox).where(outbox.c.id == notification.id))

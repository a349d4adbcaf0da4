"""The event stream."""

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Table,
    Text,
    func,
    insert,
    select,
)

from gema0.core.news import News
from gema0.store.bell import ring_on_commit
from gema0.store.schema import Serial, metadata

TOPIC = "events"
PAGE = 500

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    Column("project_id", Text),
    Column("run_id", Text),
    Column("session_id", Text),
    Column("data", JSON, nullable=False),
    Index(None, "project_id", "id"),
    Index(None, "run_id", "id"),
    Index(None, "session_id", "id"),
    # An id is a client's cursor, so it is never used again.
    sqlite_autoincrement=True,
)


def append(tx: Connection, *news: News) -> None:
    if news:
        tx.execute(insert(events), [item.model_dump(mode="json", exclude={"id"}) for item in news])
        ring_on_commit(tx, TOPIC)


def newest_id(tx: Connection) -> int:
    return tx.scalar(select(func.max(events.c.id))) or 0


def of_run(tx: Connection, run_id: str, cursor: int = 0) -> list[News]:
    return after(tx, cursor, events.c.run_id == run_id)


def after(tx: Connection, cursor: int, *where: ColumnElement[bool]) -> list[News]:
    query = select(events).where(events.c.id > cursor, *where).order_by(events.c.id)
    return [News(**row) for row in tx.execute(query.limit(PAGE)).mappings()]


def latest(tx: Connection, count: int, *where: ColumnElement[bool]) -> list[News]:
    query = select(events).where(*where).order_by(events.c.id.desc())
    return [News(**row) for row in tx.execute(query.limit(count)).mappings()][::-1]

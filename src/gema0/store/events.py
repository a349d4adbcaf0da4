"""The event stream."""

from sqlalchemy import JSON, Column, Connection, Double, Index, Table, Text, insert, select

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


def of_run(tx: Connection, run_id: str, after: int = 0) -> list[News]:
    query = select(events).where(events.c.run_id == run_id, events.c.id > after).order_by(events.c.id)
    return [News(**row) for row in tx.execute(query.limit(PAGE)).mappings()]

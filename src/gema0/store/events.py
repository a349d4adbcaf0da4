"""The event stream."""

from sqlalchemy import ColumnElement, Connection, func, insert, select

from gema0.core.agent import Usage
from gema0.core.run import RunState
from gema0.core.stream_event import StreamEvent
from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import index, serial, table_of

TOPIC = "events"
# These kinds are also topics, for subscribers that an agent's output must not wake.
RUN_STATE, RUN_USAGE = "run.state", "run.usage"
PAGE = 500

events = table_of(
    "events",
    StreamEvent,
    serial(),
    *(index(name, "id") for name in ("project_id", "run_id", "session_id")),
    sqlite_autoincrement=True,  # An id is a client's cursor, so it is never used again.
)


def append(tx: Connection, *entries: StreamEvent) -> None:
    if entries:
        tx.execute(insert(events), [item.model_dump(mode="json", exclude={"id"}) for item in entries])
        for topic in {TOPIC, *({RUN_STATE, RUN_USAGE} & {entry.kind for entry in entries})}:
            publish_on_commit(tx, topic)


def emit(tx: Connection, kind: str, project_id: str | None, /, **data: object) -> None:
    append(tx, StreamEvent(kind=kind, project_id=project_id, data=data))


def newest_id(tx: Connection) -> int:
    return tx.scalar(select(func.max(events.c.id))) or 0


def of_run(tx: Connection, run_id: str, cursor: int = 0) -> list[StreamEvent]:
    return after(tx, cursor, events.c.run_id == run_id)


def after(tx: Connection, cursor: int, *where: ColumnElement[bool]) -> list[StreamEvent]:
    query = select(events).where(events.c.id > cursor, *where).order_by(events.c.id)
    return [StreamEvent(**row) for row in tx.execute(query.limit(PAGE)).mappings()]


def latest(tx: Connection, count: int, *where: ColumnElement[bool]) -> list[StreamEvent]:
    query = select(events).where(*where).order_by(events.c.id.desc())
    return [StreamEvent(**row) for row in tx.execute(query.limit(count)).mappings()][::-1]


def usage_so_far(tx: Connection, run: RunState) -> Usage:
    """Returns a run's usage, with what its turn under way has reported and the run has not recorded yet."""
    live = latest(tx, 1, events.c.run_id == run.id, events.c.kind == RUN_USAGE) if run.pending else []
    totals = [run.usage, *(Usage(**event.data) for event in live)]
    return max(totals, key=lambda usage: (usage.cost_usd or 0, usage.input_tokens))

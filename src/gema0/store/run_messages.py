"""Messages to a run that is at work. Its holder takes them before the next instruction."""

from sqlalchemy import Connection

from gema0.core.fields import Record
from gema0.store.records import Records
from gema0.store.schema import index, link

MOST_WAITING = 100


class RunMessage(Record):
    run_id: str
    text: str


run_messages = Records(
    "run_messages", RunMessage, "waiting message", link("run_id", "runs"), index("run_id", "id")
)


def add(tx: Connection, run_id: str, text: str) -> None:
    run_messages.refuse_more_than(tx, MOST_WAITING, run_messages.c.run_id == run_id)
    run_messages.add(tx, RunMessage(run_id=run_id, text=text))


def waiting(tx: Connection, run_id: str) -> list[RunMessage]:
    return run_messages.all(tx, run_messages.c.run_id == run_id)


def remove(tx: Connection, ids: tuple[str, ...]) -> None:
    run_messages.remove(tx, run_messages.c.id.in_(ids))

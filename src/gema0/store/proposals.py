"""Suggestions for a running task, which wait for its next instruction."""

from dataclasses import dataclass

from sqlalchemy import Column, Connection, ForeignKey, Integer, Table, Text, insert, select, update

from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import Serial, metadata

TOPIC = "proposals"
# More than this wait for the instruction after, so that one stays readable.
_PER_INSTRUCTION = 20

proposals = Table(
    "proposals",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("author", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("iteration", Integer),  # The one whose instruction holds it.
)


@dataclass(frozen=True)
class Proposal:
    id: int
    run_id: str
    author: str
    text: str
    iteration: int | None


def add(tx: Connection, run_id: str, author: str, text: str) -> int:
    values = {"run_id": run_id, "author": author, "text": text}
    return int(tx.scalars(insert(proposals).values(values).returning(proposals.c.id)).one())


def get(tx: Connection, number: int) -> Proposal | None:
    row = tx.execute(select(proposals).where(proposals.c.id == number)).first()
    return Proposal(*row) if row else None


def for_iteration(tx: Connection, run_id: str, iteration: int) -> list[Proposal]:
    """Returns the waiting proposals, and those of an earlier instruction that the new one replaces."""
    due = proposals.c.iteration.is_(None) | (proposals.c.iteration == iteration)
    query = select(proposals).where(proposals.c.run_id == run_id, due).order_by(proposals.c.id)
    return [Proposal(*row) for row in tx.execute(query.limit(_PER_INSTRUCTION))]


def mark_used(tx: Connection, numbers: tuple[int, ...], iteration: int) -> None:
    tx.execute(update(proposals).where(proposals.c.id.in_(numbers)).values(iteration=iteration))
    publish_on_commit(tx, TOPIC)

"""Suggestions for a running task, which wait for its next instruction."""

from sqlalchemy import Connection, insert, select, update

from gema0.core.frozen import Frozen
from gema0.store.pubsub import publish_on_commit
from gema0.store.schema import link, serial, table_of

TOPIC = "proposals"
# Further proposals wait for the next instruction, so that each instruction stays readable.
_PER_INSTRUCTION = 20


class Proposal(Frozen):
    id: int
    run_id: str
    author: str
    text: str
    iteration: int | None  # The iteration whose instruction holds the proposal.


proposals = table_of("proposals", Proposal, serial(), link("run_id", "runs", index=True))


def add(tx: Connection, run_id: str, author: str, text: str) -> int:
    values = {"run_id": run_id, "author": author, "text": text}
    return int(tx.scalars(insert(proposals).values(values).returning(proposals.c.id)).one())


def get(tx: Connection, number: int) -> Proposal | None:
    row = tx.execute(select(proposals).where(proposals.c.id == number)).first()
    return Proposal(**row._mapping) if row else None


def for_iteration(tx: Connection, run_id: str, iteration: int) -> list[Proposal]:
    """Returns the waiting proposals, and those of an earlier instruction that the new one replaces."""
    due = proposals.c.iteration.is_(None) | (proposals.c.iteration == iteration)
    query = select(proposals).where(proposals.c.run_id == run_id, due).order_by(proposals.c.id)
    return [Proposal(**row._mapping) for row in tx.execute(query.limit(_PER_INSTRUCTION))]


def mark_used(tx: Connection, numbers: tuple[int, ...], iteration: int) -> None:
    tx.execute(update(proposals).where(proposals.c.id.in_(numbers)).values(iteration=iteration))
    publish_on_commit(tx, TOPIC)

"""Runs, with their iterations and receipts. Only a lease holder changes one; see leases.py."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Row,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from gema0.core.errors import InputError, NotFoundError
from gema0.core.run import Iteration, RunSpec, RunState
from gema0.store.events import events
from gema0.store.schema import metadata

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("project_id", Text),
    Column("notes_dir", Text, nullable=False, index=True),
    Column("phase", Text, nullable=False),
    Column("spec", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("generation", Integer, nullable=False),
    Column("holder", Text),
    Column("lease_until", Double),
    Column("stop_requested", Boolean, nullable=False),
    Column("stop_reason", Text),
    Column("stop_cause", Text),
    Column("accepted_into", Text),
    Index(None, "project_id", "created_at"),
    Index(None, "phase", "created_at"),
)
iterations = Table(
    "iterations",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("entry", Text, nullable=False),
)
receipts = Table(
    "receipts",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("document", Text, nullable=False),
)
IS_WORKING = runs.c.phase.in_(("planning", "executing", "review"))
STATE = select(runs.c.spec, runs.c.state)
_NEWEST_FIRST = STATE.order_by(runs.c.created_at.desc())


def state_of(row: Row[*tuple[Any, ...]]) -> RunState:
    return RunState.model_validate_json(f'{{"spec":{row.spec},{row.state[1:]}')


def columns_of(run: RunState) -> dict[str, str]:
    """The spec is left out: it never changes, and it holds the goal, which may be long."""
    return {"phase": run.phase, "state": run.model_dump_json(exclude={"spec"})}


def create(tx: Connection, run: RunState) -> None:
    spec: RunSpec = run.spec
    fixed = {
        "id": spec.id,
        "project_id": spec.project_id,
        "notes_dir": spec.notes_dir,
        "created_at": run.clock,
    }
    tx.execute(
        insert(runs).values(
            **fixed, **columns_of(run), spec=spec.model_dump_json(), generation=0, stop_requested=False
        )
    )


def get(tx: Connection, run_id: str) -> RunState:
    row = tx.execute(STATE.where(runs.c.id == run_id)).first()
    if row is None:
        raise missing(run_id)
    return state_of(row)


def missing(run_id: str) -> NotFoundError:
    return NotFoundError(f'There is no run "{run_id}". `gema0 status` lists them.')


def page(tx: Connection, after: str | None, limit: int, *where: ColumnElement[bool]) -> list[RunState]:
    """Newest first, from the run that follows `after`."""
    query = _NEWEST_FIRST.order_by(runs.c.id.desc()).where(*where).limit(limit)
    if after:
        at = tx.scalar(select(runs.c.created_at).where(runs.c.id == after)) or 0
        query = query.where(runs.c.created_at <= at, (runs.c.created_at < at) | (runs.c.id < after))
    return [state_of(row) for row in tx.execute(query)]


def count_by_phase(tx: Connection) -> dict[str, int]:
    return dict(tx.execute(select(runs.c.phase, func.count()).group_by(runs.c.phase)).all())


def working_in(tx: Connection, project_id: str) -> str | None:
    found: str | None = tx.scalar(
        select(runs.c.id).where(runs.c.project_id == project_id, IS_WORKING).limit(1)
    )
    return found


def find(tx: Connection, name: str) -> RunState:
    """A run by its id, its branch, or an unambiguous start or end of its id."""
    name = name.strip().lower().removeprefix("gema0/")
    near = runs.c.id.startswith(name, autoescape=True) | runs.c.id.endswith(f"-{name}", autoescape=True)
    matches = list(tx.scalars(select(runs.c.id).where(near).order_by(runs.c.id).limit(5))) if name else []
    if len(matches) > 1 and name not in matches:
        raise InputError(f'"{name}" fits several runs: {", ".join(matches)}. Give the whole id.')
    return get(tx, matches[0] if len(matches) == 1 else name)


def newest(tx: Connection, limit: int | None = None) -> list[RunState]:
    return [state_of(row) for row in tx.execute(_NEWEST_FIRST.limit(limit))]


def newest_in(tx: Connection, notes_dir: str) -> RunState | None:
    row = tx.execute(_NEWEST_FIRST.where(runs.c.notes_dir == notes_dir).limit(1)).first()
    return state_of(row) if row else None


def newest_of(tx: Connection, notes_dir: str, project_id: str | None) -> RunState | None:
    """The newest run that has these notes, or belongs to this project."""
    is_ours = (runs.c.notes_dir == notes_dir) | (runs.c.project_id == (project_id or ""))
    row = tx.execute(_NEWEST_FIRST.where(is_ours).limit(1)).first()
    return state_of(row) if row else None


def unfinished(tx: Connection) -> list[RunState]:
    return [state_of(row) for row in tx.execute(_NEWEST_FIRST.where(runs.c.phase != "done"))]


def history(tx: Connection, run_id: str) -> list[Iteration]:
    query = select(iterations.c.entry).where(iterations.c.run_id == run_id).order_by(iterations.c.number)
    return [Iteration.model_validate_json(entry) for entry in tx.scalars(query)]


def log_iteration(tx: Connection, run_id: str, entry: Iteration) -> None:
    tx.execute(delete(iterations).where(iterations.c.run_id == run_id, iterations.c.number == entry.number))
    tx.execute(insert(iterations).values(run_id=run_id, number=entry.number, entry=entry.model_dump_json()))


def receipt(tx: Connection, run_id: str) -> str | None:
    document: str | None = tx.scalar(select(receipts.c.document).where(receipts.c.run_id == run_id))
    return document


def add_receipt(tx: Connection, run_id: str, document: str) -> None:
    tx.execute(insert(receipts).values(run_id=run_id, document=document))


def accepted_into(tx: Connection, run_id: str) -> str | None:
    branch: str | None = tx.scalar(select(runs.c.accepted_into).where(runs.c.id == run_id))
    return branch


def mark_accepted(tx: Connection, run_id: str, into: str) -> None:
    """It needs no lease: a run that is done has no holder."""
    tx.execute(update(runs).where(runs.c.id == run_id).values(accepted_into=into))


def forget(tx: Connection, run_id: str) -> None:
    tx.execute(delete(events).where(events.c.run_id == run_id))
    tx.execute(delete(runs).where(runs.c.id == run_id))

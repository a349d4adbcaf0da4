"""Runs, with their iterations. Only a lease holder changes one; see leases.py."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Connection,
    Double,
    Integer,
    Row,
    delete,
    func,
    insert,
    literal,
    select,
    update,
)

from gema0.core.errors import InputError, NotFoundError
from gema0.core.run import Iteration, PullRequest, RunState
from gema0.store import leases, schema
from gema0.store.events import events
from gema0.store.leases import Lease
from gema0.store.schema import index, key, link, optional, required, table

runs = table(
    "runs",
    key("id"),
    *map(required, ("notes_dir", "phase", "head", "spec", "state")),
    optional("cost_usd", Double),
    *map(optional, ("project_id", "cause_kind", "accepted_into", "pull_request")),
    # The branch's commits after the run was accepted alone, and after it was reverted.
    *map(optional, ("accepted_as", "reverted_as")),
    required("created_at", Double, index=True),
    optional("discarded_at", Double),
    optional("is_picked", Boolean),
    *leases.columns(),
    # A request to stop: its cause as JSON, and whether it cuts a turn short. See stops.py.
    optional("stop_cause"),
    required("stop_requested", Boolean),
    index("notes_dir"),
    index("project_id", "created_at"),
    index("phase", "created_at"),
)
iterations = table(
    "iterations", link("run_id", "runs", primary_key=True), key("number", Integer), required("entry")
)
IS_WORKING = runs.c.phase.in_(("planning", "executing", "review"))
STATE = select(runs.c.spec, runs.c.state)
IS_LISTED = runs.c.discarded_at.is_(None)


class NotesHeldError(leases.HeldError):
    """Another run is at work in this run's notes folder."""


def state_of(row: Row[*tuple[Any, ...]]) -> RunState:
    return RunState.model_validate_json(f'{{"spec":{row.spec},{row.state[1:]}')


def columns_of(run: RunState) -> dict[str, object]:
    """Returns the columns that follow from a run's state. The spec is left out, since it seldom changes."""
    state = run.model_dump_json(exclude={"spec"}, exclude_computed_fields=True)
    summary = {"phase": run.phase, "head": run.head, "cost_usd": run.usage.cost_usd}
    return {**summary, "cause_kind": run.cause.kind if run.cause else None, "state": state}


def create(tx: Connection, run: RunState) -> None:
    row = run.spec.model_dump(include={"id", "project_id", "notes_dir"}) | columns_of(run)
    row |= {"spec": run.spec.model_dump_json(), "created_at": run.clock, "stop_requested": False}
    tx.execute(insert(runs), row)


def get(tx: Connection, run_id: str) -> RunState:
    row = tx.execute(STATE.where(runs.c.id == run_id)).first()
    if row is None:
        raise missing(run_id)
    return state_of(row)


def created_at(tx: Connection, run_id: str) -> float:
    return float(tx.execute(select(runs.c.created_at).where(runs.c.id == run_id)).scalar_one())


def holder_of(tx: Connection, run_id: str) -> str | None:
    return leases.holder_of(tx, runs, run_id)


def acquire(tx: Connection, run_id: str, seconds: float = leases.SECONDS) -> Lease:
    # Runs that share a notes folder would take each other's instructions and reports.
    folder = get(tx, run_id).spec.notes_dir
    for rival in tx.scalars(
        select(runs.c.id).where(runs.c.notes_dir == folder, runs.c.holder.is_not(None))
    ).all():
        if live := holder_of(tx, rival):
            raise (leases.HeldError if rival == run_id else NotesHeldError)(
                f"The run {rival} is at work{'' if rival == run_id else f' in {folder}'}, held by {live}. "
                "Wait for it, or stop it.",
                advice=f"Watch it with `gema0 log {rival} --follow`, or end it with `gema0 stop {rival}`.",
            )
    return leases.acquire(tx, runs, run_id, seconds)


def change_spec(tx: Connection, lease: Lease, /, **changes: object) -> None:
    """Changes a run's spec, for a person's decision or a fact about the machine, such as a moved repository."""
    spec = get(tx, lease.key).spec.replace(**changes)
    leases.renew(tx, lease, spec=spec.model_dump_json(), notes_dir=spec.notes_dir)


def missing(run_id: str) -> NotFoundError:
    return NotFoundError(
        f'There is no run "{run_id}". It is misspelt, or not shared with you.',
        advice="`gema0 status` lists them.",
    )


def page(tx: Connection, after: str | None, limit: int | None, *where: ColumnElement[bool]) -> list[RunState]:
    """Returns runs, newest first, after the run `after`. Discarded ones are left out only by IS_LISTED."""
    query = STATE.order_by(runs.c.created_at.desc(), runs.c.id.desc()).where(*where).limit(limit)
    if after:
        at = tx.scalar(select(runs.c.created_at).where(runs.c.id == after)) or 0
        query = query.where(runs.c.created_at <= at, (runs.c.created_at < at) | (runs.c.id < after))
    return [state_of(row) for row in tx.execute(query)]


def by_id(tx: Connection, ids: Iterable[str | None]) -> dict[str, RunState]:
    """Returns runs by id, and skips unknown ids."""
    rows = tx.execute(STATE.where(runs.c.id.in_([each for each in ids if each])))
    return {run.id: run for run in map(state_of, rows)}


def count_by_phase(tx: Connection) -> dict[str, int]:
    return dict(tx.execute(select(runs.c.phase, func.count()).where(IS_LISTED).group_by(runs.c.phase)).all())


def working_in(tx: Connection, project_id: str) -> str | None:
    found: str | None = tx.scalar(
        select(runs.c.id).where(runs.c.project_id == project_id, IS_WORKING).limit(1)
    )
    return found


def find(tx: Connection, name: str) -> RunState:
    """A run by its id, its branch, or an unambiguous start or end of its id."""
    name = name.strip().lower().rpartition("/")[2]
    near = runs.c.id.startswith(name, autoescape=True) | runs.c.id.endswith(f"-{name}", autoescape=True)
    matches = list(tx.scalars(select(runs.c.id).where(near).order_by(runs.c.id).limit(5))) if name else []
    if not matches:  # A branch's name may have more around the id.
        holders = tx.scalars(select(runs.c.id).where(literal(name).contains(runs.c.id)))
        matches = [each for each in holders if get(tx, each).spec.branch.lower().rpartition("/")[2] == name]
    if len(matches) > 1 and name not in matches:
        raise InputError(f'"{name}" fits several runs: {", ".join(matches)}. Give the whole id.')
    return get(tx, matches[0] if len(matches) == 1 else name)


def newest(tx: Connection, limit: int | None = None, *, discarded_too: bool = False) -> list[RunState]:
    return page(tx, None, limit) if discarded_too else page(tx, None, limit, IS_LISTED)


def newest_in(tx: Connection, notes_dir: str) -> RunState | None:
    return next(iter(page(tx, None, 1, IS_LISTED, runs.c.notes_dir == notes_dir)), None)


def newest_of(tx: Connection, notes_dir: str, project_id: str | None) -> RunState | None:
    """The newest run that has these notes, or belongs to this project."""
    is_ours = (runs.c.notes_dir == notes_dir) | (runs.c.project_id == (project_id or ""))
    return next(iter(page(tx, None, 1, IS_LISTED, is_ours)), None)


def unfinished(tx: Connection) -> list[RunState]:
    return page(tx, None, None, IS_LISTED, runs.c.phase != "done")


def history(tx: Connection, run_id: str) -> list[Iteration]:
    query = select(iterations.c.entry).where(iterations.c.run_id == run_id).order_by(iterations.c.number)
    return [Iteration.model_validate_json(entry) for entry in tx.scalars(query)]


def log_iteration(tx: Connection, run_id: str, entry: Iteration) -> None:
    schema.put(tx, iterations, run_id=run_id, number=entry.number, entry=entry.model_dump_json())


@dataclass(frozen=True)
class Outcome:
    """What people have done with a run. It is written with no lease, since the run is at rest."""

    accepted_into: str | None
    discarded_at: float | None
    pull_request: PullRequest | None
    accepted_as: str | None
    reverted_as: str | None


def outcome_of(tx: Connection, run_id: str) -> Outcome:
    query = select(*(runs.c[each.name] for each in fields(Outcome))).where(runs.c.id == run_id)
    into, discarded_at, request, *commits = tx.execute(query).one()
    return Outcome(
        into, discarded_at, PullRequest.model_validate_json(request) if request else None, *commits
    )


def mark_accepted(tx: Connection, run_id: str, into: str, commit: str | None = None) -> None:
    """`commit` is the branch's, for a run that was accepted alone."""
    values = {"accepted_into": into} | ({"accepted_as": commit} if commit else {})
    tx.execute(update(runs).where(runs.c.id == run_id).values(values))


def mark_reverted(tx: Connection, run_id: str, commit: str | None) -> None:
    tx.execute(update(runs).where(runs.c.id == run_id).values(reverted_as=commit))


def mark_discarded(tx: Connection, run_id: str, at: float | None) -> None:
    tx.execute(update(runs).where(runs.c.id == run_id).values(discarded_at=at))


def save_pull_request(tx: Connection, run_id: str, request: PullRequest) -> None:
    tx.execute(update(runs).where(runs.c.id == run_id).values(pull_request=request.model_dump_json()))


def discarded_before(tx: Connection, at: float) -> list[RunState]:
    return [state_of(row) for row in tx.execute(STATE.where(runs.c.discarded_at < at))]


def forget(tx: Connection, run_id: str) -> None:
    tx.execute(delete(events).where(events.c.run_id == run_id))
    tx.execute(delete(runs).where(runs.c.id == run_id))

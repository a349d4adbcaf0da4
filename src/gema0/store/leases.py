"""One holder per run. Every write names its generation, so a holder that was presumed dead cannot write."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from gema0.core.errors import ConflictError, LeaseLostError
from gema0.core.phases import Reason
from gema0.core.run import RunState
from gema0.store import clock
from gema0.store.bell import ring_on_commit
from gema0.store.runs import columns_of, get, runs
from gema0.workspace import holder

SECONDS = 30.0
STOP_TOPIC = "stops"
RELEASE_TOPIC = "releases"
BY_A_PERSON = Reason.STOPPED, "A person stopped the run."


class HeldError(ConflictError):
    pass


@dataclass(frozen=True)
class Lease:
    run_id: str
    generation: int
    seconds: float = SECONDS


def holder_of(tx: Connection, run_id: str) -> str | None:
    """The live holder. One whose lease has run out, or who has died on this machine, is none."""
    found = tx.scalar(select(runs.c.holder).where(runs.c.id == run_id, runs.c.lease_until >= clock.now(tx)))
    return None if found is None or holder.is_dead(found) else str(found)


def acquire(tx: Connection, run_id: str, seconds: float = SECONDS) -> Lease:
    run = get(tx, run_id)
    # Runs that share a notes folder would take each other's instructions and reports.
    rivals = select(runs.c.id).where(runs.c.notes_dir == run.spec.notes_dir, runs.c.holder.is_not(None))
    generation = tx.scalars(select(runs.c.generation).where(runs.c.id == run_id).with_for_update()).one() + 1
    for rival in tx.scalars(rivals).all():
        if live := holder_of(tx, rival):
            where = "" if rival == run_id else f" in {run.spec.notes_dir}"
            raise HeldError(
                f"The run {rival} is at work{where}, held by {holder.describe(live)}. "
                f"Watch it with `gema0 log {rival} --follow`, or end it with `gema0 stop {rival}`."
            )
    taken = {
        "generation": generation,
        "holder": holder.this_process(),
        "lease_until": clock.now(tx) + seconds,
    }
    tx.execute(update(runs).where(runs.c.id == run_id).values(taken))
    return Lease(run_id, generation, seconds)


def renew(tx: Connection, lease: Lease) -> None:
    _write(tx, lease, {})


def save(tx: Connection, lease: Lease, run: RunState) -> None:
    # A request to stop is answered once the run rests, and must not stop the next resume.
    answered = {} if run.pending else {"stop_requested": False}
    _write(tx, lease, {**columns_of(run), **answered})


def note_unconfined(tx: Connection, lease: Lease, reason: str) -> None:
    """The one change that a spec allows. Whichever worker seals the run, its receipt must say this."""
    _write(tx, lease, {"spec": get(tx, lease.run_id).spec.replace(unconfined=reason).model_dump_json()})


def release(tx: Connection, lease: Lease) -> None:
    mine = update(runs).where(runs.c.id == lease.run_id, runs.c.generation == lease.generation)
    tx.execute(mine.values(holder=None, lease_until=None))
    ring_on_commit(tx, RELEASE_TOPIC)


def request_stop(tx: Connection, run_id: str, why: tuple[Reason, str] = BY_A_PERSON) -> None:
    """Of several requests, the first gives the reason."""
    working = runs.c.phase.not_in(("blocked", "done"))
    request = {"stop_requested": True, "stop_reason": why[0], "stop_cause": why[1]}
    tx.execute(update(runs).where(runs.c.id == run_id, working, ~runs.c.stop_requested).values(request))
    ring_on_commit(tx, STOP_TOPIC)


def stop_requested(tx: Connection, run_id: str) -> bool:
    return bool(tx.scalar(select(runs.c.stop_requested).where(runs.c.id == run_id)))


def why_stopped(tx: Connection, run_id: str) -> tuple[Reason, str]:
    query = select(runs.c.stop_reason, runs.c.stop_cause).where(runs.c.id == run_id, runs.c.stop_requested)
    row = tx.execute(query).first()
    return (Reason(row.stop_reason), row.stop_cause) if row and row.stop_reason else BY_A_PERSON


def _write(tx: Connection, lease: Lease, values: dict[str, Any]) -> None:
    mine = update(runs).where(runs.c.id == lease.run_id, runs.c.generation == lease.generation)
    if not tx.execute(mine.values(lease_until=clock.now(tx) + lease.seconds), values).rowcount:
        raise LeaseLostError(
            f"Another process has taken over the run {lease.run_id}, so this one has stopped."
        )

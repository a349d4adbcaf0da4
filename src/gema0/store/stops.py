"""Requests to stop a run, which its holder carries out."""

from sqlalchemy import Connection, select, update

from gema0.core.causes import Cause
from gema0.store.pubsub import publish_on_commit
from gema0.store.runs import IS_WORKING, runs

TOPIC = "stops"


def request(tx: Connection, run_id: str, cause: Cause, *, at_once: bool = True) -> None:
    """Asks a run to stop. Unless `at_once`, the turn under way is finished and judged first.

    Of several requests the first stands, unless it is a pause or lets the turn finish and a later one does not.
    """
    earlier, is_urgent = cause_of(tx, run_id), is_due(tx, run_id)
    if earlier is None or (earlier.is_pause and not cause.is_pause) or (at_once and not is_urgent):
        values = {"stop_cause": cause.model_dump_json(), "stop_requested": at_once or is_urgent}
        tx.execute(update(runs).where(runs.c.id == run_id, IS_WORKING).values(values))
        publish_on_commit(tx, TOPIC)


def cause_of(tx: Connection, run_id: str) -> Cause | None:
    stored = tx.scalar(select(runs.c.stop_cause).where(runs.c.id == run_id))
    return Cause.model_validate_json(stored) if stored else None


def is_due(tx: Connection, run_id: str) -> bool:
    """True if the run must stop at once."""
    return bool(tx.scalar(select(runs.c.stop_requested).where(runs.c.id == run_id)))


def clear(tx: Connection, run_id: str) -> None:
    tx.execute(update(runs).where(runs.c.id == run_id).values(stop_cause=None, stop_requested=False))

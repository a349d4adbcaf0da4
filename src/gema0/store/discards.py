"""The record that a run is discarded, with all that must end at the same instant."""

import time

from sqlalchemy import Connection

from gema0.core.causes import Cause, CauseKind
from gema0.core.stream_event import StreamEvent
from gema0.store import events, plan_runs, pushes, run_queue, runs, stops
from gema0.store.pubsub import publish_on_commit


def mark(tx: Connection, run_id: str, project_id: str | None, *, is_discarded: bool) -> None:
    if is_discarded and runs.outcome_of(tx, run_id).discarded_at:
        return
    runs.mark_discarded(tx, run_id, time.time() if is_discarded else None)
    if is_discarded:
        stops.request(tx, run_id, Cause.of(CauseKind.STOPPED))
    run_queue.remove(tx, run_id)
    pushes.withdraw(tx, run_id)
    kind = "run.discarded" if is_discarded else "run.restored"
    events.append(tx, StreamEvent(kind=kind, run_id=run_id, project_id=project_id))
    plan_runs.announce_item_of(tx, project_id, run_id)
    publish_on_commit(tx, plan_runs.TOPIC)

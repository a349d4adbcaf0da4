"""Deletes old rows in batches. Each function returns how many it deleted."""

from sqlalchemy import Connection, delete, func, select

from gema0.store import accounts
from gema0.store.events import events as event_table
from gema0.store.runs import runs

_BATCH = 5000


def events(tx: Connection, before: float) -> int:
    """Deletes old events, except those of unfinished runs and the newest one, where a cursor starts."""
    column = event_table.c
    # Ids grow with time, so the search ends at the first event that is young.
    first_young = select(column.id).where(column.at >= before).order_by(column.id).limit(1).scalar_subquery()
    bound = func.coalesce(first_young, select(func.max(column.id)).scalar_subquery())
    is_needed = select(runs.c.id).where(runs.c.id == column.run_id, runs.c.phase != "done").exists()
    old = select(column.id).where(column.id < tx.scalar(select(func.coalesce(bound, 0))), ~is_needed)
    return tx.execute(delete(event_table).where(column.id.in_(old.limit(_BATCH)))).rowcount


def audit(tx: Connection, before: float) -> int:
    column = accounts.audit.c
    old = select(column.id).where(column.created_at < before).limit(_BATCH)
    return tx.execute(delete(accounts.audit.table).where(column.id.in_(old))).rowcount

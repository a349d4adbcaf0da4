"""Removes what is old enough to be of no more use. Runs, receipts, messages and branches are never removed."""

import time
from dataclasses import dataclass

from gema0.service.installation import Installation
from gema0.service.runs import cleanup, discarding
from gema0.store import attachments, expiry

_DAY = 86400


@dataclass(frozen=True)
class Removed:
    events: int
    audit_entries: int
    work_trees: int


async def apply(app: Installation) -> Removed:
    """Removes what is older than the retention settings allow. A setting of 0 days keeps for ever."""
    settings, now = app.settings, time.time()
    counts = []
    for days, remove in (
        (settings.keep_events_days, expiry.events),
        (settings.keep_audit_days, expiry.audit),
        (settings.keep_attachments_days, attachments.expire),
    ):
        counts.append(0)
        # In portions, so that other writers get their turn.
        while days and (count := await app.db.write(remove, now - days * _DAY)):
            counts[-1] += count
    await discarding.expire(app)
    await cleanup.remove_old_attachment_files(app)
    days = settings.keep_work_trees_days
    trees = await cleanup.remove_old_trees(app, now - days * _DAY) if days else 0
    return Removed(counts[0], counts[1], trees)

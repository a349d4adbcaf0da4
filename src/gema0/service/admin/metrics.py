"""The state of the whole installation in numbers. It comes from the database, so workers need no port."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.phases import Phase
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import events, run_queue, runs, workers


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    values: Mapping[str, float]
    by: str | None = None


async def measured(app: Installation, caller: User) -> list[Metric]:
    access.require(caller, "oversee", "read the metrics")
    autonomy = Metric("autonomy", "1 while autonomy is on.", {"": await app.runtime.autonomy_is_on()})
    return [*await app.db.read(_counted), autonomy]


def _counted(tx: Connection) -> list[Metric]:
    phases, known = runs.count_by_phase(tx), workers.listed(tx)
    health, able = Counter(each.health for each in known), [w for w in known if w.health == "healthy"]
    return [
        Metric("runs", "Runs in each phase.", {phase: phases.get(phase, 0) for phase in Phase}, "phase"),
        Metric(
            "runs_waiting",
            "Queued runs that no worker holds.",
            {"": sum(not each.is_paused for each in run_queue.waiting(tx))},
        ),
        Metric("workers", "Workers.", {h: health[h] for h in ("healthy", "draining", "lost")}, "health"),
        Metric("worker_slots", "The capacity of healthy workers.", {"": sum(each.capacity for each in able)}),
        Metric(
            "worker_slots_used", "Runs that healthy workers hold.", {"": sum(each.running for each in able)}
        ),
        Metric("newest_event", "The id of the newest event.", {"": events.newest_id(tx)}),
    ]

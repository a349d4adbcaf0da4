"""The state of the whole installation in numbers. It comes from the database, so workers need no port."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from gema0.core.people import User
from gema0.core.phases import Phase
from gema0.service.installation import Installation
from gema0.service.workbench import access
from gema0.store import events, run_queue, runs, workers


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    values: Mapping[str, float]
    by: str | None = None


async def measured(app: Installation, caller: User) -> list[Figure]:
    access.require(caller, ("admin", "lead", "auditor"), "read the metrics")
    autonomy = Figure("autonomy", "1 unless the kill switch is on.", {"": await app.station.autonomy_is_on()})
    return [*await app.db.read(_counted), autonomy]


def _counted(tx: Connection) -> list[Figure]:
    phases, staff = runs.count_by_phase(tx), workers.listed(tx)
    health, able = (
        Counter(each.health for each in staff),
        [each for each in staff if each.health == "healthy"],
    )
    return [
        Figure("runs", "Runs in each phase.", {phase: phases.get(phase, 0) for phase in Phase}, "phase"),
        Figure("runs_waiting", "Queued runs that no worker holds.", {"": len(run_queue.waiting(tx))}),
        Figure("workers", "Workers.", {h: health[h] for h in ("healthy", "draining", "lost")}, "health"),
        Figure("worker_slots", "The capacity of healthy workers.", {"": sum(each.capacity for each in able)}),
        Figure(
            "worker_slots_used", "Runs that healthy workers hold.", {"": sum(each.running for each in able)}
        ),
        Figure("newest_event", "The id of the newest event.", {"": events.newest_id(tx)}),
    ]

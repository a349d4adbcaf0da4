"""Plan runs and their attempts. Like a run, a plan run has one holder, and every write names its generation."""

import time
from dataclasses import dataclass

from sqlalchemy import JSON, Column, Connection, Double, Index, Integer, Text, select, update

from gema0.core.errors import LeaseLostError
from gema0.core.news import News
from gema0.core.plan_run import Attempt, PlanRun
from gema0.core.project import ItemStatus
from gema0.store import clock, events, leases
from gema0.store.bell import ring_on_commit
from gema0.store.projects import plan
from gema0.store.records import Records, part_of, record_table, required
from gema0.workspace import holder

TOPIC = leases.RELEASE_TOPIC  # A plan also goes on when somebody lets go of one of its runs.

plan_runs = Records(
    record_table(
        "plan_runs",
        part_of("projects"),
        Column("status", Text, nullable=False, index=True),
        *(required(name, Integer) for name in ("parallel", "generation")),
        *(required(name, Double) for name in ("started_at", "cost_before")),
        *(required(name, JSON) for name in ("flags", "notify", "tracks")),
        *(Column(name, Double) for name in ("max_cost", "max_time", "ended_at", "lease_until")),
        *(Column(name, Text) for name in ("halt", "holder")),
        Index(None, "project_id", "id"),
    ),
    PlanRun,
    "plan run",
)
attempts = Records(
    record_table(
        "plan_attempts",
        part_of("plan_runs"),
        *map(required, ("item_id", "repo", "state")),
        *(required(name, JSON) for name in ("checks", "conflicts")),
        required("follow_up", Integer),
        *(Column(name, Text) for name in ("run_id", "reason", "problem")),
        Index(None, "plan_run_id", "id"),
    ),
    Attempt,
    "attempt",
)
_c = plan_runs.c


@dataclass(frozen=True)
class Lease:
    plan_run_id: str
    generation: int


def newest(tx: Connection, project_id: str) -> PlanRun | None:
    return next(iter(plan_runs.all(tx, _c.project_id == project_id, newest_first=True, limit=1)), None)


def attempts_of(tx: Connection, plan_run_id: str, *states: str) -> list[Attempt]:
    wanted = [attempts.c.state.in_(states)] if states else []
    return attempts.all(tx, attempts.c.plan_run_id == plan_run_id, *wanted)


def holder_of(tx: Connection, plan_run_id: str) -> str | None:
    found = tx.scalar(select(_c.holder).where(_c.id == plan_run_id, _c.lease_until >= clock.now(tx)))
    return None if found is None or holder.is_dead(found) else str(found)


def unheld(tx: Connection) -> list[str]:
    running = tx.scalars(select(_c.id).where(_c.status == "running").order_by(_c.id)).all()
    return [key for key in running if not holder_of(tx, key)]


def acquire(tx: Connection, plan_run_id: str) -> Lease:
    generation = tx.scalar(select(_c.generation).where(_c.id == plan_run_id).with_for_update())
    if generation is None:
        raise plan_runs.missing(plan_run_id)
    if live := holder_of(tx, plan_run_id):
        raise leases.HeldError(
            f"The plan is being run by {holder.describe(live)}. "
            "Watch it with `gema0 plan status`, or end it with `gema0 plan stop`."
        )
    plan_runs.change(tx, plan_run_id, generation=generation + 1, holder=holder.this_process())
    renew(tx, lease := Lease(plan_run_id, generation + 1))
    return lease


def renew(tx: Connection, lease: Lease) -> None:
    """The first step of each of the holder's writes."""
    mine = update(plan_runs.table).where(_c.id == lease.plan_run_id, _c.generation == lease.generation)
    if not tx.execute(mine.values(lease_until=clock.now(tx) + leases.SECONDS)).rowcount:
        raise LeaseLostError("Another process has taken over the plan, so this one has stopped.")


def release(tx: Connection, lease: Lease) -> None:
    mine = update(plan_runs.table).where(_c.id == lease.plan_run_id, _c.generation == lease.generation)
    tx.execute(mine, {"holder": None, "lease_until": None})
    ring_on_commit(tx, TOPIC)


def save(tx: Connection, run: PlanRun, *fields: str) -> None:
    plan_runs.change(tx, run.id, **run.model_dump(mode="json", include=set(fields)))
    announce(tx, run)


def halt(tx: Connection, run: PlanRun, cause: str) -> None:
    """Of several causes, the first stands."""
    working = update(plan_runs.table).where(_c.id == run.id, _c.status == "running", _c.halt.is_(None))
    tx.execute(working, {"halt": cause})
    announce(tx, run)


def announce(tx: Connection, run: PlanRun) -> None:
    about = {"id": run.id, "status": run.status}
    events.append(tx, News(at=time.time(), kind="plan.run", project_id=run.project_id, data=about))
    ring_on_commit(tx, TOPIC)


def mark(tx: Connection, item_id: str, status: ItemStatus, run_id: str | None) -> None:
    item = plan.first(tx, plan.c.id == item_id)
    if item and (item.status, item.run_id) != (status, run_id):
        plan.change(tx, item_id, status=status, run_id=run_id)
        events.append(
            tx, News(at=time.time(), kind="plan.changed", project_id=item.project_id, data={"id": item_id})
        )

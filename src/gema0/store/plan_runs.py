"""The tables of plan runs and their attempts. `plans.py` reads and changes a plan as a whole."""

from sqlalchemy import Connection, func, select

from gema0.core.plan.records import Attempt, PlanRun
from gema0.store import events, leases
from gema0.store.projects import plan
from gema0.store.pubsub import publish_on_commit
from gema0.store.records import Records
from gema0.store.schema import index, link

TOPIC = leases.RELEASE_TOPIC  # A plan also goes on when somebody lets go of one of its runs.

plan_runs = Records(
    "plan_runs",
    PlanRun,
    "plan run",
    link("project_id", "projects"),
    *leases.columns(),
    index("status"),
    index("project_id", "id"),
)
attempts = Records(
    "plan_attempts", Attempt, "attempt", link("plan_run_id", "plan_runs"), index("plan_run_id", "id")
)
_c = plan_runs.c
IS_NEWEST = _c.id.in_(select(func.max(_c.id)).group_by(_c.project_id))


def newest(tx: Connection, project_id: str) -> PlanRun | None:
    return next(iter(plan_runs.all(tx, _c.project_id == project_id, newest_first=True, limit=1)), None)


def attempts_of(tx: Connection, plan_run_id: str) -> list[Attempt]:
    return attempts.all(tx, attempts.c.plan_run_id == plan_run_id)


def has_tried(tx: Connection, project_id: str, run_id: str) -> bool:
    """True if the run has worked for any of the project's plan runs."""
    ours = attempts.c.plan_run_id.in_(select(_c.id).where(_c.project_id == project_id))
    return attempts.first(tx, ours, attempts.c.run_id == run_id) is not None


def unheld(tx: Connection, also: list[str]) -> list[PlanRun]:
    """Those that nobody holds, of the plan runs that are running or are named."""
    free = leases.free(tx, plan_runs.table, (_c.status == "running") | _c.id.in_(also))
    return plan_runs.all(tx, _c.id.in_(free)) if free else []


def at_rest(tx: Connection) -> list[PlanRun]:
    """The plan runs that have ended, and may yet have something to do."""
    found = plan_runs.all(tx, IS_NEWEST, _c.status != "running")
    return [run for run in found if run.status == "ended" or run.item_ids]


def acquire(tx: Connection, plan_run_id: str) -> leases.Lease:
    if live := leases.holder_of(tx, plan_runs.table, plan_run_id):
        raise leases.HeldError(
            f"The plan is being run by {live}. Wait for it, or stop it.",
            advice="Watch it with `gema0 plan status`, or end it with `gema0 plan stop`.",
        )
    return leases.acquire(tx, plan_runs.table, plan_run_id)


def announce(tx: Connection, run: PlanRun) -> None:
    events.emit(tx, "plan.run", run.project_id, id=run.id, status=run.status)
    publish_on_commit(tx, TOPIC)


def announce_item_of(tx: Connection, project_id: str | None, run_id: str) -> None:
    """Announces the item whose status follows from this run, if there is one."""
    if item := plan.first(tx, plan.c.project_id == project_id, plan.c.run_id == run_id):
        events.emit(tx, "plan.changed", project_id, id=item.id)

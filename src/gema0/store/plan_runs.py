"""Plan runs and their attempts."""

from sqlalchemy import Connection

from gema0.core.plan_run import Attempt, IntegrationBranch, PlanRun
from gema0.core.project import ItemStatus
from gema0.core.run import RunState
from gema0.store import events, leases, runs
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


def newest(tx: Connection, project_id: str) -> PlanRun | None:
    return next(iter(plan_runs.all(tx, _c.project_id == project_id, newest_first=True, limit=1)), None)


def attempts_of(tx: Connection, plan_run_id: str, *states: str) -> list[Attempt]:
    in_states = [attempts.c.state.in_(states)] if states else []
    return attempts.all(tx, attempts.c.plan_run_id == plan_run_id, *in_states)


def runs_of(tx: Connection, plan_run_id: str, *states: str) -> list[RunState]:
    """Returns the runs of a plan run's attempts, or of those in one of `states`."""
    return list(runs.by_id(tx, [each.run_id for each in attempts_of(tx, plan_run_id, *states)]).values())


def cost_of(tx: Connection, run: PlanRun) -> float:
    """The cost of a plan run, including what turns under way have reported."""
    return sum(events.usage_so_far(tx, each).cost_usd or 0 for each in runs_of(tx, run.id))


def budget_for(tx: Connection, run_id: str) -> float | None:
    """An equal share of what is left of the cost limit of the plan that this run works for, if it has one."""
    attempt = attempts.first(tx, attempts.c.run_id == run_id)
    run = plan_runs.get(tx, attempt.plan_run_id) if attempt else None
    if not (run and run.max_cost and run.status == "running"):
        return None
    at_work = sum(1 for each in runs_of(tx, run.id) if each.pending)
    return (run.max_cost + run.cost_before - cost_of(tx, run)) / max(1, at_work)


def unheld(tx: Connection) -> list[str]:
    return leases.free(tx, plan_runs.table, _c.status == "running")


def may_go_on(tx: Connection) -> list[PlanRun]:
    return plan_runs.all(tx, _c.status == "ended", _c.may_go_on)


def reopen(tx: Connection, plan_run_id: str) -> None:
    """Sets an ended plan running again, with its options and the budget of its last start by a person."""
    if plan_runs.first(tx, _c.id == plan_run_id, _c.status == "ended", _c.may_go_on):
        change(tx, plan_run_id, status="running", halt_cause=None, ended_at=None)


def follow_up(tx: Connection, run_id: str) -> None:
    """Reopens the item of a run that goes on after it has landed, so that it lands once more."""
    for landed in attempts.all(tx, attempts.c.run_id == run_id, attempts.c.state == "landed")[-1:]:
        if plan.first(tx, plan.c.id == landed.item_id, plan.c.run_id == run_id, plan.c.status == "done"):
            kept = landed.model_dump(include={"plan_run_id", "item_id", "run_id", "repo", "checks"})
            attempts.add(tx, Attempt(**kept))
            mark(tx, landed.item_id, "running", run_id)
            run = plan_runs.get(tx, landed.plan_run_id)
            change(tx, run.id, may_go_on=run.halt_cause is None)


def acquire(tx: Connection, plan_run_id: str) -> leases.Lease:
    if live := leases.holder_of(tx, plan_runs.table, plan_run_id):
        raise leases.HeldError(
            f"The plan is being run by {live}. Wait for it, or stop it.",
            advice="Watch it with `gema0 plan status`, or end it with `gema0 plan stop`.",
        )
    return leases.acquire(tx, plan_runs.table, plan_run_id)


def change(tx: Connection, plan_run_id: str, /, **changes: object) -> None:
    """Changes fields of a plan run, and announces that."""
    run = plan_runs.get(tx, plan_run_id).replace(**changes)
    values = run.model_dump(mode="json", include=set(changes), exclude_computed_fields=True)
    plan_runs.change(tx, run.id, **values)
    events.emit(tx, "plan.run", run.project_id, id=run.id, status=run.status)
    publish_on_commit(tx, TOPIC)


def save_integration(tx: Connection, plan_run_id: str, integration: IntegrationBranch) -> None:
    known = plan_runs.get(tx, plan_run_id).integration_branches
    change(tx, plan_run_id, integration_branches=known | {integration.repo: integration})


def mark(tx: Connection, item_id: str, status: ItemStatus, run_id: str | None) -> None:
    item = plan.first(tx, plan.c.id == item_id)
    if item and (item.status, item.run_id) != (status, run_id):
        plan.change(tx, item_id, status=status, run_id=run_id)
        events.emit(tx, "plan.changed", item.project_id, id=item_id)

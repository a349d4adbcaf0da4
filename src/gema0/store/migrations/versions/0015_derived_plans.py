"""Stores of a plan only what cannot be derived, and gives runs the columns from which the rest follows."""

import json
import time
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_runs = sa.table(
    "runs", *map(sa.column, ("id", "spec", "state", "phase", "head", "cost_usd", "accepted_into"))
)
_items = sa.table("plan_items", *map(sa.column, ("id", "project_id", "status", "run_id")))
_plan_runs = sa.table(
    "plan_runs",
    *map(sa.column, ("id", "project_id", "status", "started_at", "ended_at", "may_go_on", "seconds")),
    *(sa.column(name, sa.JSON) for name in ("item_ids", "integration_branches")),
)
_attempts = sa.table(
    "plan_attempts",
    *map(sa.column, ("id", "plan_run_id", "item_id", "run_id", "repo", "state", "follow_up")),
    *(sa.column(name, sa.JSON) for name in ("landed_at", "landings", "earlier_runs", "cause")),
)


def upgrade() -> None:
    op.add_column("runs", sa.Column("head", sa.Text, nullable=False, server_default=""))
    op.add_column("runs", sa.Column("cost_usd", sa.Double))
    op.add_column("plan_runs", sa.Column("seconds", sa.Double, nullable=False, server_default="0"))
    op.alter_column("plan_runs", "waiting_items", new_column_name="item_ids")
    for name in ("landings", "earlier_runs"):
        op.add_column("plan_attempts", sa.Column(name, sa.JSON, nullable=False, server_default="[]"))
    op.add_column("plan_attempts", sa.Column("requeued", sa.JSON))
    op.add_column("plan_attempts", sa.Column("accepted_head", sa.Text))
    op.add_column("plan_runs", sa.Column("rewind_failure", sa.JSON))
    for key in op.get_bind().scalars(sa.select(_runs.c.id)).all():
        state = json.loads(_all(_runs, _runs.c.id == key)[0].state)
        _update(_runs, key, head=state["head"], cost_usd=state["usage"]["cost_usd"])
    _part_items_from_runs()
    for plan in _all(_plan_runs):
        _plan(plan)
    for name in ("started_at", "ended_at", "may_go_on"):
        op.drop_column("plan_runs", name)
    for name in ("state", "landed_at"):
        op.drop_column("plan_attempts", name)


def _part_items_from_runs() -> None:
    """An item's status now follows from its run, so one that a person has moved must name none."""
    for item in _all(_items, _items.c.run_id.is_not(None)):
        phases = [run.phase for run in _all(_runs, _runs.c.id == item.run_id)]
        states = {each.state for each in _all(_attempts, _attempts.c.run_id == item.run_id)}
        if item.status == "done":
            follows = phases == ["done"] and (not states or "landed" in states)
        else:
            # With no attempt it ran alone, and was running or blocked only while its run was.
            is_open = bool(states & {"open", "stuck"}) if states else phases != ["done"]
            follows = item.status in ("running", "blocked") and is_open
        if not follows:
            _update(_items, item.id, run_id=None)


def _plan(plan: Any) -> None:
    tried = _all(_attempts, _attempts.c.plan_run_id == plan.id)
    blocked = {
        item.id for item in _all(_items, _items.c.project_id == plan.project_id, _items.c.status == "blocked")
    }
    by_run, chains = dict[str, list[Any]](), dict[str, list[str]]()
    for attempt in tried:
        if attempt.run_id is None:
            if attempt.state == "stuck" and attempt.item_id in blocked:
                _update(_items, attempt.item_id, status="todo")  # The attempt says why it is blocked.
            else:
                _delete(attempt.id)
        elif len(same := by_run.setdefault(attempt.run_id, [])) == 0:
            earlier = chains.get(attempt.item_id, []) if attempt.follow_up else []
            chains[attempt.item_id] = [*earlier, attempt.run_id]
            _update(_attempts, attempt.id, earlier_runs=earlier)
            same.append(attempt)
        else:  # A follow-up had an attempt of its own.
            _delete(attempt.id)
            same.append(attempt)
    for same in by_run.values():
        _landings(plan, same)
    followed = [each.item_id for each in tried if each.state == "landed" and plan.status == "ended"]
    going_on = (
        [*plan.item_ids, *(each.item_id for each in tried if each.state == "open")] if plan.may_go_on else []
    )
    seconds = (plan.ended_at or time.time()) - plan.started_at
    for branch in plan.integration_branches.values():
        branch["update_runs"] = [key] if (key := branch.pop("update_run", None)) else []
    item_ids = list(dict.fromkeys([*followed, *going_on]))
    _update(
        _plan_runs,
        plan.id,
        seconds=seconds,
        item_ids=item_ids,
        integration_branches=plan.integration_branches,
    )


def _landings(plan: Any, same: list[Any]) -> None:
    """Joins the attempts of one run. Their order of landing was not stored, so each counts from where it began."""
    branches, last = plan.integration_branches, same[-1]
    runs = _all(_runs, _runs.c.id == last.run_id)
    is_whole = last.state == "landed" and runs and runs[0].phase == "done"
    before = {repo: branch["base"] for repo, branch in branches.items()}
    if runs and last.repo in branches:
        spec = json.loads(runs[0].spec)
        before = {last.repo: before[last.repo] if spec.get("plan_item_id") else spec["base"]}
    landings = [
        {
            "number": 0,
            "before": before,
            "after": {repo: each.landed_at.get(repo, branches[repo]["tip"]) for repo in before},
            # Which commit of a run that has gone on had landed is not known either.
            "head": runs[0].head if is_whole else "0" * 40,
        }
        for each in same
        if each.state == "landed"
    ]
    _update(_attempts, same[0].id, landings=landings, cause=last.cause if last.state == "stuck" else None)
    if is_whole and plan.status == "accepted" and not runs[0].accepted_into:  # As 0.1.0 left it.
        into = next((branch.get("base_branch") for branch in branches.values()), None)
        _update(_runs, last.run_id, accepted_into=into or "HEAD")


def _all(table: sa.TableClause, *where: sa.ColumnElement[bool]) -> list[Any]:
    return list(op.get_bind().execute(table.select().where(*where).order_by(table.c.id)))


def _update(table: sa.TableClause, key: str, **values: object) -> None:
    op.get_bind().execute(table.update().where(table.c.id == key).values(values))


def _delete(attempt_id: str) -> None:
    op.get_bind().execute(_attempts.delete().where(_attempts.c.id == attempt_id))

"""Rewrites what earlier releases stored in other shapes, so that no other code needs to know those."""

import json
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

# It reads the sentences in which 0.1.0 told a cause.
_SENTENCES = import_module("gema0.store.migrations.versions.0009_causes_and_leases")
_BLANK_CAUSE: dict[str, Any] = {"text": "", "path": None, "used": 0, "limit": 0, "quote": "", "keys": []}


def upgrade() -> None:
    op.alter_column("plan_runs", "tracks", new_column_name="integration_branches")
    # A key that lists projects now serves those alone, so nobody gains a key.
    op.drop_column("ssh_keys", "is_limited")
    _runs()
    _events()
    _tasks()


def _runs() -> None:
    runs, iterations = _table("runs", "spec", "state"), _table("iterations", "run_id", "entry")
    for row in _rows(runs):
        spec, state = json.loads(row.spec), json.loads(row.state)
        if state["iteration"] and not state.get("turns"):
            # 0.1.0 did not record who took the turns. A step short of the last may leave tests red.
            query = sa.select(iterations.c.entry).where(iterations.c.run_id == row.id)
            history = map(json.loads, op.get_bind().scalars(query).all() if len(state["steps"]) <= 1 else [])
            refuted = sum(it["claim"] == "done" and it["status"] in ("failed", "suspect") for it in history)
            agent = {"agent": spec["executor"]["name"], "model": spec["executor"]["model"]}
            totals = {"seconds": round(state["elapsed"], 3), "cost_usd": state["usage"]["cost_usd"]}
            state["turns"] = [agent | totals | {"count": state["iteration"], "false_claims": refuted}]
        if (cause := state["cause"]) and cause["kind"] == "needs_approval" and not cause.get("keys"):
            cause["keys"] = state["contested"]
        if state != json.loads(row.state):
            _update(runs, row.id, state=json.dumps(state))
        spec["member_repos"] = spec.pop("spans", [])
        _update(runs, row.id, spec=json.dumps(spec))


def _events() -> None:
    events = _table("events", "kind", data=sa.JSON)
    is_block = sa.cast(events.c.data, sa.Text).contains('"blocked"')
    for row in _rows(events, events.c.kind == "run.state", is_block):
        if row.data["phase"] == "blocked" and "cause" not in row.data:
            cause = _BLANK_CAUSE | _SENTENCES._cause(row.data["reason"], row.data["detail"])
            cause["message"] = _SENTENCES._REMEDY.sub("", row.data["detail"] or "")
            _update(events, row.id, data=row.data | {"cause": cause})


def _tasks() -> None:
    tasks = _table("tasks", "reason", "detail", cause=sa.JSON, progress=sa.JSON)
    for row in _rows(tasks):
        if row.reason and not row.cause:  # As a runner of 0.1.0 reported it.
            _update(tasks, row.id, cause=_SENTENCES._cause(row.reason, row.detail))
        if row.progress:
            row.progress.pop("reason", None)
            _update(tasks, row.id, progress=row.progress)
    op.drop_column("tasks", "reason")
    op.drop_column("tasks", "request_hash")
    # A runner's record of each task that it has claimed.
    marks = _table("marks", "notes_dir", "name", "value")
    query = sa.select(marks.c.notes_dir, marks.c.name, marks.c.value).where(marks.c.notes_dir.like("bus/%"))
    for namespace, name, value in op.get_bind().execute(query).all():
        claim = json.loads(value)
        claim["opening"].pop("reason", None)
        this = marks.c.notes_dir == namespace, marks.c.name == name
        op.get_bind().execute(marks.update().where(*this).values(value=json.dumps(claim)))


def _table(name: str, /, *texts: str, **typed: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, ("id", *texts)), *map(sa.column, typed, typed.values()))


def _rows(table: sa.TableClause, *where: sa.ColumnElement[bool]) -> Iterator[Any]:
    """One row at a time, so that memory stays flat."""
    for key in op.get_bind().scalars(sa.select(table.c.id).where(*where)).all():
        yield op.get_bind().execute(table.select().where(table.c.id == key)).one()


def _update(table: sa.TableClause, key: object, **values: object) -> None:
    op.get_bind().execute(table.update().where(table.c.id == key).values(values))

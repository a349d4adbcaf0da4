"""Reads a project's plan as a whole, and records what `decide` makes of an event."""

from collections.abc import Mapping
from typing import TypeVar

from sqlalchemy import Connection, select

from gema0.core.fields import Record
from gema0.core.phases import Phase
from gema0.core.plan.decide import decide
from gema0.core.plan.events import Event
from gema0.core.plan.state import PlanState, RunFacts
from gema0.core.project import PlanItem
from gema0.core.run import RunSpec
from gema0.store import backlog, discards, events, plan_runs, runs
from gema0.store.plan_runs import attempts
from gema0.store.projects import plan
from gema0.store.receipts import receipts
from gema0.store.records import Records

R = TypeVar("R", bound=Record)


def read(tx: Connection, project_id: str) -> PlanState:
    run, items = plan_runs.newest(tx, project_id), plan.all(tx, plan.c.project_id == project_id)
    tried = plan_runs.attempts_of(tx, run.id) if run else []
    ids = {
        *(item.run_id for item in items),
        *(key for attempt in tried for key in attempt.run_ids),
        *(key for branch in (run.integration_branches.values() if run else ()) for key in branch.update_runs),
    }
    return PlanState(
        run,
        {item.id: item for item in items},
        {attempt.id: attempt for attempt in tried},
        _facts(tx, [key for key in ids if key]),
        backlog.facts_by_item(tx, project_id) if any(item.issue for item in items) else {},
    )


def items_of(tx: Connection, project_id: str) -> list[PlanItem]:
    return list(read(tx, project_id).items.values())


def around(tx: Connection, spec: RunSpec) -> PlanState | None:
    """Returns the plan that has an attempt with this run, if one has."""
    run = plan_runs.newest(tx, spec.project_id) if spec.project_id else None
    if run and attempts.first(tx, attempts.c.plan_run_id == run.id, attempts.c.run_id == spec.id):
        return read(tx, run.project_id)
    return None


def record(tx: Connection, project_id: str, event: Event) -> PlanState:
    before = read(tx, project_id)
    after = decide(before, event)
    _save_run(tx, before, after)
    # A new plan run leaves the attempts that it does not take over with the accepted one.
    is_same_run = before.run and after.run and before.run.id == after.run.id
    if gone := before.attempts.keys() - after.attempts.keys() if is_same_run else None:
        attempts.remove(tx, attempts.c.id.in_(gone))
    _save(tx, attempts, before.attempts, after.attempts)
    if gone := before.stored.keys() - after.stored.keys():
        plan.remove(tx, plan.c.id.in_(gone))
    _save(tx, plan, before.stored, after.stored)
    for key, old in before.runs.items():
        if after.runs[key].is_discarded and not old.is_discarded:
            discards.mark(tx, key, project_id, is_discarded=True)
        if (into := after.runs[key].accepted_into) and into != old.accepted_into:
            runs.mark_accepted(tx, key, into)
    for key, item in after.items.items():
        if (item.status, item.run_id) != (before.items[key].status, before.items[key].run_id):
            events.emit(tx, "plan.changed", project_id, id=key)
    return after


def _save_run(tx: Connection, before: PlanState, after: PlanState) -> None:
    if run := after.run:
        _save(tx, plan_runs.plan_runs, {before.run.id: before.run} if before.run else {}, {run.id: run})
        is_only_time = before.run and before.run.replace(seconds=run.seconds) == run
        if not is_only_time or before.attempts != after.attempts:
            plan_runs.announce(tx, run)


def _save(tx: Connection, table: Records[R], before: Mapping[str, R], after: Mapping[str, R]) -> None:
    for key, new in after.items():
        if (old := before.get(key)) is None:
            table.add(tx, new)
        elif old is not new and (changed := {name for name, value in new if value != getattr(old, name)}):
            table.change(
                tx, key, **new.model_dump(mode="json", include=changed, exclude_computed_fields=True)
            )


def _facts(tx: Connection, ids: list[str]) -> dict[str, RunFacts]:
    """A long plan is read at each step, so only the runs that are not done are read whole."""
    c = runs.runs.c
    has_receipt = select(receipts.c.run_id).where(receipts.c.run_id == c.id).exists().label("has_receipt")
    outcome = c.accepted_into, c.accepted_as, c.discarded_at
    query = select(c.id, c.head, c.phase, c.cost_usd, *outcome, has_receipt)
    rows = tx.execute(query.where(c.id.in_(ids))).all()
    whole = runs.by_id(tx, [row.id for row in rows if row.phase != Phase.DONE])
    return {
        row.id: RunFacts(
            row.id,
            row.head,
            Phase(row.phase),
            pending=run.pending if (run := whole.get(row.id)) else None,
            cause=run.cause if run else None,
            cost=(events.usage_so_far(tx, run).cost_usd if run else row.cost_usd) or 0,
            is_answered=run is None and not row.has_receipt,  # Each other run that is done has a receipt.
            accepted_into=row.accepted_into,
            accepted_as=row.accepted_as,
            is_discarded=row.discarded_at is not None,
        )
        for row in rows
    }

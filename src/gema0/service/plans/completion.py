"""Where the work of a plan's done items is."""

from sqlalchemy import Connection, select

from gema0.core.project import Completion, PlanItem
from gema0.store.plan_runs import attempts
from gema0.store.receipts import receipts
from gema0.store.runs import runs


def with_completion(tx: Connection, items: list[PlanItem]) -> list[PlanItem]:
    ids = [item.run_id for item in items if item.status == "done" and item.run_id]
    columns = runs.c.id, runs.c.phase, runs.c.accepted_into, runs.c.discarded_at
    found = {row.id: row for row in tx.execute(select(*columns).where(runs.c.id.in_(ids)))}
    landed = {
        each.run_id for each in attempts.all(tx, attempts.c.run_id.in_(ids), attempts.c.state == "landed")
    }

    # Every other run that is done has been given a receipt.
    signed = set(tx.scalars(select(receipts.c.run_id).where(receipts.c.run_id.in_(ids))))

    def completion(item: PlanItem) -> Completion:
        run = found.get(item.run_id)
        if run is None or run.phase != "done":
            return "by_hand"
        if run.id not in signed:
            return "answered"
        if run.accepted_into:
            return "merged"
        return "on_plan_branch" if run.id in landed else "discarded" if run.discarded_at else "not_merged"

    return [item.replace(completion=completion(item)) if item.status == "done" else item for item in items]

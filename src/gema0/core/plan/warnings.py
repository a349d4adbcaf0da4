"""What a person must be told before they discard or follow up a run that works for a plan."""

from gema0.core.plan.records import Attempt
from gema0.core.plan.state import PlanState, quoted
from gema0.core.text import listed


def effects_of_discard(plan: PlanState, run_id: str) -> list[str]:
    """Sentences on what a run's discard does to its plan. They are the same before it and just after."""
    if (run := plan.runs.get(run_id)) is None or run.accepted_into:
        return []
    ids = {
        run_id,
        *(key for each in plan.attempts.values() if run_id in each.run_ids for key in each.run_ids),
    }
    attempts = [each for each in plan.attempts.values() if each.run_id in ids]
    item = next((each for each in plan.stored.values() if each.run_id in ids), None)
    said = [f"The plan's item {quoted(item)} is blocked until you set it to To do."] if item else []
    if plan.is_open and any(attempt.landings for attempt in attempts):
        said.append("Its work is taken off the plan's branch, and what landed after it is proven again.")
    dependants = plan.dependants_of(attempts[0].item_id) if attempts else []
    if begun := [quoted(each) for each in dependants if _has_work(plan, plan.current.get(each.id))]:
        said.append(
            f"These depend on it, so their work leaves the plan until it is done again: {listed(begun)}."
        )
    return said


def why_ignored(plan: PlanState, run_id: str) -> str | None:
    """For a run that worked for the plan and is not accepted: why the plan would land no more of its work."""
    attempt = next((each for each in plan.current.values() if run_id in each.run_ids), None)
    if attempt is None:
        return "Its plan item was deleted or moved, so the plan would ignore more work. Start a run from its branch."
    if attempt.run_id != run_id:
        return f"The run {attempt.run_id} took over its work, to mend a merge. Go on with that one."
    if plan.is_withdrawn(attempt):
        return "It holds the work of a run that was discarded. Bring that one back, or set the item to To do."
    return None


def _has_work(plan: PlanState, attempt: Attempt | None) -> bool:
    return bool(attempt and attempt.run_id and not plan.is_withdrawn(attempt))

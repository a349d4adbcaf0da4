"""Whether a run's turn to land by itself has come, and what its race and its plan have to say then."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from gema0.core.auto_land_conditions import Circumstances
from gema0.core.causes import CauseKind
from gema0.core.plan.state import PlanState, quoted
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.service.runs import standings
from gema0.store import auto_landings, plans, races, runs
from gema0.store.auto_landings import Waiting
from gema0.store.projects import projects


@dataclass(frozen=True)
class Turn:
    # The branch that the work is for, and the user's commit on it that the run or its plan began on.
    branch: str | None
    start: str
    circumstances: Circumstances
    plan_checks: Sequence[str] = ()
    workspace: str | None = None


def due(tx: Connection, run_ids: Sequence[str]) -> list[Waiting]:
    """Returns the landings of these runs that wait for nothing more."""
    found = auto_landings.waiting(tx, *run_ids) if run_ids else []
    return [each for each in found if of(tx, runs.get(tx, each.run_id))]


def is_in_running_plan(tx: Connection, run: RunState) -> bool:
    plan = plans.read(tx, run.spec.project_id) if run.spec.project_id else None
    return bool(plan and plan.is_running and run.id in plan.runs)


def built_on(tx: Connection, run: RunState) -> list[str | None]:
    """Returns the runs whose revert would hold this one back."""
    needed = _needed(plans.read(tx, run.spec.project_id), run) if run.spec.project_id else []
    return [run.spec.follows, *(item.run_id for item in needed)]


def of(tx: Connection, run: RunState) -> Turn | None:
    """Returns None while the run waits for its rivals, for its plan's merge queue, or for a dependency's landing."""
    spec, request = run.spec, runs.outcome_of(tx, run.id).pull_request
    winner = standings.of(tx, [run, *races.rivals_of(tx, spec)]).winner if spec.race else run.id
    if winner is None:
        return None
    now = Circumstances(
        beaten_by=None if winner == run.id else winner,
        earlier_pull_request=request.url if request and request.head != run.head else None,
        follows_reverted=any(runs.outcome_of(tx, key).reverted_as for key in runs.by_id(tx, [spec.follows])),
    )
    if (project := projects.first(tx, projects.c.id == spec.project_id)) is None:
        return Turn(spec.base_branch, spec.start, now)
    plan = plans.read(tx, project.id)
    if (unlanded := _unlanded_dependencies(tx, plan, run)) is None:
        return None
    now = replace(now, unlanded_dependencies=unlanded)
    return _in_plan(plan, run, Turn(spec.base_branch, spec.start, now, workspace=project.workspace))


def _in_plan(plan: PlanState, run: RunState, turn: Turn) -> Turn | None:
    attempt = next((each for each in plan.attempts.values() if each.run_id == run.id), None)
    integration = plan.run.integration_branches.get(run.spec.repo) if plan.run else None
    # An issue's run and one that was made for an item alone began on the user's branch, like any other.
    if not (attempt and integration) or run.spec.issue or run.spec.plan_item_id:
        return turn
    turn = replace(
        turn, branch=integration.base_branch, start=integration.base, plan_checks=integration.rules["checks"]
    )
    if plan.runs[run.id].accepted_into:
        return turn
    # A run that mends the merge of accepted work holds that work again, although it may have been reverted.
    is_repeat = any(plan.runs[key].accepted_into for key in attempt.earlier_runs if key in plan.runs)
    if is_repeat or not plan.is_current(attempt) or plan.is_withdrawn(attempt):
        return replace(turn, circumstances=replace(turn.circumstances, is_dropped_by_plan=True))
    is_stopped = plan.halt is not None and plan.halt.kind is CauseKind.PLAN_STOPPED
    return turn if attempt.landed_head == run.head and not (is_stopped or plan.to_take_out) else None


def _needed(plan: PlanState, run: RunState) -> list[PlanItem]:
    item = next((each for each in plan.items.values() if each.run_id == run.id), None)
    return [plan.items[key] for key in item.depends_on if key in plan.items] if item else []


def _unlanded_dependencies(tx: Connection, plan: PlanState, run: RunState) -> list[str] | None:
    """Returns the titles of the items that the run's item needs and the user's branch lacks. None if one waits."""
    needed = _needed(plan, run)
    states, unlanded = runs.by_id(tx, [each.run_id for each in needed]), []
    is_trial = run.spec.auto_land is not None and run.spec.auto_land.to == "nowhere"
    for each in needed:
        if (theirs := states.get(each.run_id or "")) is None or theirs.is_answered:
            unlanded += [quoted(each)] * (each.status != "done")
            continue
        outcome, landing = runs.outcome_of(tx, theirs.id), auto_landings.of(tx, theirs)
        status = landing.status if landing else None
        if status == "waiting":
            return None
        if outcome.reverted_as or not (outcome.accepted_into or (is_trial and status == "would_land")):
            unlanded.append(quoted(each))
    return unlanded

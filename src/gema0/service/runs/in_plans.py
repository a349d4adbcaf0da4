"""What must be done or refused because a run works for a plan."""

from pathlib import Path

from sqlalchemy import Connection

from gema0.core.errors import ConflictError
from gema0.core.plan.state import PlanState
from gema0.core.plan.warnings import effects_of_discard, why_ignored
from gema0.core.run import RunState
from gema0.service.installation import Installation
from gema0.service.runs import launch
from gema0.store import plan_runs, plans, runs
from gema0.workspace.repository import Repository


def discard_effects(tx: Connection, run: RunState) -> list[str]:
    if into := (outcome := runs.outcome_of(tx, run.id)).accepted_into:
        return [] if outcome.reverted_as else [f"It has been accepted, so its work stays in {into}."]
    return effects_of_discard(plans.read(tx, run.spec.project_id), run.id) if run.spec.project_id else []


async def refuse_ignored(app: Installation, run: RunState) -> None:
    def why(tx: Connection) -> str | None:
        if (project_id := run.spec.project_id) is None or runs.outcome_of(tx, run.id).accepted_into:
            return None
        return (
            why_ignored(plans.read(tx, project_id), run.id)
            if plan_runs.has_tried(tx, project_id, run.id)
            else None
        )

    if reason := await app.db.read(why):
        raise ConflictError(f"The run {run.id} cannot go on. {reason}")


async def refuse_set_aside(app: Installation, run: RunState) -> None:
    plan = await app.db.read(plans.around, run.spec)
    attempt = next((a for a, each in plan.active if each.id == run.id), None) if plan else None
    if plan and attempt and not plan.runs[run.id].accepted_into and (cause := plan.obstacle(attempt)):
        raise ConflictError(
            f"The plan has set the work of {run.id} aside. {cause.message} Take it with the plan."
        )


async def restore_checkout(app: Installation, run: RunState) -> None:
    """Gives the checkout back to a run after later items have used it. Their work would become this run's."""
    plan = await app.db.read(plans.around, run.spec) if run.spec.in_place else None
    if plan is None or plan.runs[run.id].accepted_into:
        return
    others = await app.db.read(runs.by_id, [a.run_id for a in plan.attempts.values() if a.run_id != run.id])
    if any(each.spec.notes_dir == run.spec.notes_dir and each.clock > run.clock for each in others.values()):
        repo = await Repository.open(Path(run.spec.repo))
        await launch.ready_checkout(app, run.spec, repo, run.head, await saved_trees(repo, plan))


async def saved_trees(repo: Repository, plan: PlanState) -> list[str]:
    """The trees that the plan's runs have left in the checkout. Each is kept in a commit, so it may be replaced."""
    heads = "".join(f"{run.head}\n" for run in plan.runs.values())
    query = ("log", "--no-walk", "--ignore-missing", "--format=%T", "HEAD", "--stdin")
    return (await repo.git(*query, stdin=heads.encode())).split()

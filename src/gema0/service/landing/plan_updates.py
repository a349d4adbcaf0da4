"""A run that updates a plan holds the plan's work, so accepting it on its own page accepts that too."""

from gema0.core.errors import ConflictError
from gema0.core.plan.events import Accepted
from gema0.core.plan.state import PlanState
from gema0.core.run import RunState
from gema0.service.installation import Installation
from gema0.store import plans
from gema0.workspace.repository import Repository


async def refuse_outdated(app: Installation, run: RunState) -> None:
    if (plan := await _updated_by(app, run)) and plan.to_take_out:
        raise ConflictError(
            f"The run {run.id} holds work that was discarded from its plan. Accept the plan instead."
        )


async def settle(app: Installation, run: RunState, repo: Repository, into: str) -> None:
    if (plan := await _updated_by(app, run)) and plan.run:
        here = [each for each in plan.landed if each.repo == run.spec.repo]
        held = [each for each in here if await repo.contains(run.head, each.landings[-1].after[each.repo])]
        await app.db.write(plans.record, plan.run.project_id, Accepted(held, {run.spec.repo: into}))


async def _updated_by(app: Installation, run: RunState) -> PlanState | None:
    plan = await app.db.read(plans.read, run.spec.project_id) if run.spec.project_id else None
    branch = plan.run.integration_branches.get(run.spec.repo) if plan and plan.run else None
    return plan if branch and run.id in branch.update_runs else None

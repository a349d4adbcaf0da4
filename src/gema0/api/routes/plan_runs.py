from fastapi import APIRouter

from gema0.api.context import V2, App, Caller
from gema0.core.fields import Page
from gema0.core.project import PlanItem
from gema0.service.plans.digest import Digest
from gema0.service.workbench import plan_runs

router = APIRouter(prefix=f"{V2}/projects/{{project_id}}/plan")


@router.get("/run")
async def get_plan_run(app: App, caller: Caller, project_id: str) -> Digest:
    """The digest. Its status is `idle` until the plan is first run."""
    return await plan_runs.show(app, caller, project_id)


@router.post("/run", status_code=201)
async def run_plan(
    app: App, caller: Caller, project_id: str, wish: plan_runs.PlanWish | None = None
) -> Digest:
    """Answers at once. The events `plan.run` and `plan.changed` tell of its progress."""
    return await plan_runs.start(app, caller, project_id, wish or plan_runs.PlanWish())


@router.post("/run/stop")
async def stop_plan(app: App, caller: Caller, project_id: str) -> Digest:
    return await plan_runs.stop(app, caller, project_id)


@router.post("/run/accept")
async def accept_plan(app: App, caller: Caller, project_id: str) -> plan_runs.Merges:
    """Merges the integration branch into each repository's current one."""
    return await plan_runs.accept(app, caller, project_id)


@router.post("/draft", status_code=201)
async def draft_plan(app: App, caller: Caller, project_id: str, wish: plan_runs.Draft) -> Page[PlanItem]:
    """Answers when the architect has. Its items are `proposed`."""
    return await plan_runs.draft(app, caller, project_id, wish)


@router.post("/approve")
async def approve_plan(
    app: App, caller: Caller, project_id: str, wish: plan_runs.Approval | None = None
) -> Page[PlanItem]:
    return await plan_runs.approve(app, caller, project_id, wish or plan_runs.Approval())

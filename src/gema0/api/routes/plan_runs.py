from fastapi import APIRouter

from gema0.api.context import V2, App, Caller
from gema0.core.fields import Location, Page, Title
from gema0.core.project import PlanItem
from gema0.core.run import Run
from gema0.service.forges import logins
from gema0.service.landing.landing import AcceptOptions, Landed, LandingPreview
from gema0.service.landing.pull_requests import Published, PullRequestOptions
from gema0.service.landing.requests import UpdateOptions
from gema0.service.plans import importing, plan_runs, results
from gema0.service.plans.digest_model import Digest
from gema0.service.plans.issues import labels
from gema0.service.runs.runs import Diff

router = APIRouter(prefix=f"{V2}/projects/{{project_id}}/plan")


@router.get("/run")
async def get_plan_run(app: App, caller: Caller, project_id: str) -> Digest:
    """The digest. Its status is `idle` until the plan is first run."""
    return await plan_runs.show(app, caller, project_id)


@router.post("/run", status_code=201)
async def run_plan(
    app: App, caller: Caller, project_id: str, params: plan_runs.PlanOptions | None = None
) -> Digest:
    """Answers at once. The events `plan.run` and `plan.changed` tell of its progress."""
    return await plan_runs.start(app, caller, project_id, params or plan_runs.PlanOptions())


@router.post("/run/stop")
async def stop_plan(app: App, caller: Caller, project_id: str) -> Digest:
    return await plan_runs.stop(app, caller, project_id)


@router.get("/run/diff")
async def get_plan_diff(app: App, caller: Caller, project_id: str) -> Diff:
    return Diff(text=await results.diff(app, caller, project_id))


@router.get("/run/accept")
async def preview_plan_accept(
    app: App, caller: Caller, project_id: str, into: Title | None = None
) -> LandingPreview:
    """What accepting would do now. No branch of yours moves."""
    return await results.preview(app, caller, project_id, into)


@router.post("/run/accept")
async def accept_plan(
    app: App, caller: Caller, project_id: str, params: AcceptOptions | None = None
) -> Page[Landed]:
    """Proves the merge, and lands the integration branch on each repository's current one."""
    return await results.accept(app, caller, project_id, params or AcceptOptions(), lambda _: None)


@router.post("/run/update")
async def update_plan(
    app: App, caller: Caller, project_id: str, params: UpdateOptions | None = None
) -> Page[Run]:
    """Starts a run wherever the plan's work conflicts or fails with the target branch."""
    into = params.into if params else None
    return Page(items=await results.update(app, caller, project_id, into, lambda _: None, is_queued=True))


@router.post("/run/pr")
async def open_plan_pull_requests(
    app: App, caller: Caller, project_id: str, params: PullRequestOptions | None = None
) -> Page[Published]:
    login = await logins.for_editor(app, caller, project_id)
    return await results.open_pull_requests(
        app, caller, project_id, params or PullRequestOptions(), login, lambda _: None
    )


@router.post("/draft", status_code=201)
async def draft_plan(app: App, caller: Caller, project_id: str, params: plan_runs.Draft) -> Page[PlanItem]:
    """Answers when the architect has. Its items are `proposed`."""
    return await plan_runs.draft(app, caller, project_id, params)


@router.post("/import")
async def import_into_plan(
    app: App, caller: Caller, project_id: str, params: importing.Import
) -> importing.Imported:
    """Takes a Markdown task list, or the open issues that have a label. What was taken before is not taken again."""
    return await importing.take(app, caller, project_id, params)


@router.get("/labels")
async def list_forge_labels(
    app: App, caller: Caller, project_id: str, repo_path: Location | None = None
) -> Page[str]:
    """The labels that the repository has on its forge."""
    return await labels.on_forge(app, caller, project_id, repo_path)


@router.post("/approve")
async def approve_plan(
    app: App, caller: Caller, project_id: str, params: plan_runs.Approval | None = None
) -> Page[PlanItem]:
    return await plan_runs.approve(app, caller, project_id, params or plan_runs.Approval())

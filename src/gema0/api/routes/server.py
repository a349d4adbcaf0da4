from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from gema0.api import instrumentation
from gema0.api.context import V2, App, Caller
from gema0.core.fields import Location, Page
from gema0.core.frozen import Frozen
from gema0.core.verdict import Verdict
from gema0.core.worker import Worker
from gema0.service.admin import metrics, overview, setup
from gema0.service.admin.doctor import Diagnosis
from gema0.service.plans.digest_model import Digest
from gema0.service.projects import workspaces

router = APIRouter()


class Health(Frozen):
    status: str = "ok"


@router.get("/health")
async def get_health() -> Health:
    return Health()


@router.get("/ready")
async def get_readiness(app: App) -> Health:
    """503 while the database does not answer."""
    await setup.ping(app)
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(app: App, caller: Caller) -> Response:
    """For Prometheus. An auditor's token is enough."""
    return Response(
        instrumentation.exposition(await metrics.measured(app, caller)), media_type=CONTENT_TYPE_LATEST
    )


@router.get("/openapi.json", include_in_schema=False)
async def get_openapi(request: Request, caller: Caller) -> dict[str, Any]:
    document: dict[str, Any] = request.app.openapi()
    return document


@router.get(f"{V2}/server")
async def get_server(app: App, caller: Caller) -> setup.Server:
    return setup.server(app)


@router.get(f"{V2}/workers")
async def list_workers(app: App, caller: Caller) -> Page[Worker]:
    return await setup.list_workers(app)


@router.get(f"{V2}/autonomy")
async def get_autonomy(app: App, caller: Caller) -> setup.Autonomy:
    return await setup.autonomy(app)


@router.put(f"{V2}/autonomy")
async def set_autonomy(app: App, caller: Caller, params: setup.Autonomy) -> setup.Autonomy:
    """While autonomy is off, no run starts another turn. With GEMA0_AUTONOMY=off it stays off."""
    return await setup.set_autonomy(app, caller, params)


@router.get(f"{V2}/spending")
async def get_spending(app: App, caller: Caller) -> overview.Spending:
    """Of the runs that were started in the last day and week, the newest 5,000."""
    return await overview.spending(app, caller)


@router.get(f"{V2}/digests")
async def list_digests(app: App, caller: Caller) -> Page[Digest]:
    """Of up to 20 plans: those that were run and are not accepted or have items left, or that follow a label."""
    return await overview.digests(app, caller)


@router.get(f"{V2}/folders")
def browse_folders(app: App, caller: Caller, path: Location = "") -> workspaces.Folder:
    """Standalone mode only. With no path, the safe root."""
    return workspaces.browse(app, caller, path)


@router.post(f"{V2}/folders", status_code=201)
def create_folder(app: App, caller: Caller, new: workspaces.NewFolder) -> workspaces.Folder:
    return workspaces.create_folder(app, caller, new)


@router.get(f"{V2}/doctor")
async def check_machine(app: App, caller: Caller) -> Page[Diagnosis]:
    return await setup.check_machine(app, caller)


@router.post(f"{V2}/projects/{{project_id}}/setup/survey")
async def survey_repository(
    app: App, caller: Caller, project_id: str, choice: setup.RepoChoice
) -> setup.RepoSurvey:
    """Detects the checks, and says what is missing."""
    return await setup.survey(app, caller, project_id, choice)


@router.post(f"{V2}/projects/{{project_id}}/setup/try")
async def try_checks(app: App, caller: Caller, project_id: str, params: setup.TrialRequest) -> Verdict:
    return await setup.try_checks(app, caller, project_id, params)


@router.post(f"{V2}/projects/{{project_id}}/setup/templates")
async def write_templates(
    app: App, caller: Caller, project_id: str, params: setup.InitRequest
) -> setup.Written:
    """As `gema0 init`. It overwrites nothing."""
    return await setup.write_templates(app, caller, project_id, params)

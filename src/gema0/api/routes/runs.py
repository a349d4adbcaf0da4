from typing import Literal

from fastapi import APIRouter

from gema0.api.context import V2, App, Caller, Paged
from gema0.core.fields import Page
from gema0.core.phases import Phase
from gema0.core.run import Iteration, Run
from gema0.service.workbench import runs

router = APIRouter(prefix=f"{V2}/runs")


@router.get("")
async def list_runs(
    app: App,
    caller: Caller,
    paging: Paged,
    project_id: str | None = None,
    phase: Phase | Literal["working"] | None = None,
) -> Page[Run]:
    """`phase=working` lists those that are neither blocked nor done."""
    return await runs.listed(app, caller, paging, project_id, phase)


@router.post("", status_code=201)
async def create_run(app: App, caller: Caller, new: runs.NewRun) -> Run:
    """Answers at once; a worker takes the run from the queue."""
    return await runs.create(app, caller, new.project_id, new)


@router.get("/{run_id}")
async def get_run(app: App, caller: Caller, run_id: str) -> Run:
    return await runs.get(app, caller, run_id)


@router.get("/{run_id}/iterations")
async def list_iterations(app: App, caller: Caller, run_id: str) -> Page[Iteration]:
    return await runs.iterations(app, caller, run_id)


@router.get("/{run_id}/diff")
async def get_diff(app: App, caller: Caller, run_id: str, disputed: bool = False) -> runs.Diff:
    """With `disputed`, only the tests whose change waits for approval."""
    return await runs.diff(app, caller, run_id, disputed=disputed)


@router.get("/{run_id}/receipt")
async def get_receipt(app: App, caller: Caller, run_id: str) -> runs.SignedReceipt:
    return await runs.receipt(app, caller, run_id)


@router.post("/{run_id}/resume")
async def resume_run(app: App, caller: Caller, run_id: str, wish: runs.Resumption | None = None) -> Run:
    return await runs.resume(app, caller, run_id, wish or runs.Resumption())


@router.post("/{run_id}/stop")
async def stop_run(app: App, caller: Caller, run_id: str) -> Run:
    return await runs.stop(app, caller, run_id)


@router.post("/{run_id}/accept")
async def accept_run(app: App, caller: Caller, run_id: str) -> runs.Accepted:
    """Merges its branch into the repository's current one."""
    return await runs.accept(app, caller, run_id)

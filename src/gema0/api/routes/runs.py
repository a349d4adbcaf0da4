from typing import Annotated, Literal

from fastapi import APIRouter, Query

from gema0.api.context import V2, App, Caller, Paged
from gema0.core.fields import Page, Title
from gema0.core.phases import Phase
from gema0.core.project import PlanItem
from gema0.core.run import Iteration, Run
from gema0.core.verdict import ChangedFile
from gema0.service.landing import requests
from gema0.service.landing.landing import AcceptOptions, Landed, LandingPreview
from gema0.service.landing.pull_requests import Published, PullRequestOptions
from gema0.service.landing.reverting import Reverted, RevertOptions
from gema0.service.plans import from_audit
from gema0.service.runs import runs

router = APIRouter(prefix=f"{V2}/runs")


@router.get("")
async def list_runs(
    app: App,
    caller: Caller,
    paging: Paged,
    project_id: str | None = None,
    phase: Phase | Literal["working"] | None = None,
    discarded: bool = False,
    by_itself: bool = False,
) -> Page[Run]:
    """`phase=working` lists those that are neither blocked nor done, and `discarded` those that no other list has.

    `by_itself` lists those that `[auto_land]` has landed, or opened a pull request for.
    """
    return await runs.listed(app, caller, paging, project_id, phase, discarded, by_itself)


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


@router.get("/{run_id}/files")
async def list_changed_files(app: App, caller: Caller, run_id: str) -> Page[ChangedFile]:
    return await runs.files(app, caller, run_id)


@router.get("/{run_id}/receipt")
async def get_receipt(
    app: App, caller: Caller, run_id: str, number: Annotated[int | None, Query(ge=1, le=100_000)] = None
) -> runs.SignedReceipt:
    """The newest, or an earlier one of a run that was followed up."""
    return await runs.receipt(app, caller, run_id, number)


@router.post("/{run_id}/resume")
async def resume_run(app: App, caller: Caller, run_id: str, params: runs.ResumeRequest | None = None) -> Run:
    """A message reopens a run that is done, or waits for the next turn. After an accept it starts a linked run."""
    return await runs.resume(app, caller, run_id, params or runs.ResumeRequest())


@router.post("/{run_id}/stop")
async def stop_run(app: App, caller: Caller, run_id: str) -> Run:
    return await runs.stop(app, caller, run_id)


@router.get("/{run_id}/accept")
async def preview_accept(app: App, caller: Caller, run_id: str, into: Title | None = None) -> LandingPreview:
    """What accepting would do now. No branch moves, and no check runs."""
    return await requests.preview_accept(app, caller, run_id, into)


@router.post("/{run_id}/accept")
async def accept_run(app: App, caller: Caller, run_id: str, params: AcceptOptions | None = None) -> Landed:
    """Proves the merge, and lands it on the repository's current branch. NOT_PROVEN means that nothing moved."""
    return await requests.accept(app, caller, run_id, params or AcceptOptions())


@router.post("/{run_id}/revert")
async def revert_run(app: App, caller: Caller, run_id: str, params: RevertOptions | None = None) -> Reverted:
    """Proves the branch without an accepted run's work, and commits that. NOT_PROVEN means that nothing moved."""
    return await requests.revert(app, caller, run_id, params or RevertOptions())


@router.post("/{run_id}/update")
async def update_run(
    app: App, caller: Caller, run_id: str, params: requests.UpdateOptions | None = None
) -> Run:
    """Merges in what the target branch has gained. A worker proves the result."""
    return await requests.update(app, caller, run_id, params or requests.UpdateOptions())


@router.get("/{run_id}/discard")
async def preview_discard(app: App, caller: Caller, run_id: str) -> runs.DiscardPreview:
    """What else goes with the run. Nothing is changed."""
    return await runs.preview_discard(app, caller, run_id)


@router.post("/{run_id}/discard")
async def discard_run(
    app: App, caller: Caller, run_id: str, params: runs.DiscardOptions | None = None
) -> Run:
    return await runs.discard(app, caller, run_id, params or runs.DiscardOptions())


@router.post("/{run_id}/pick")
async def pick_run(app: App, caller: Caller, run_id: str) -> Run:
    """Makes this run the winner of its race."""
    return await runs.pick(app, caller, run_id)


@router.post("/{run_id}/plan")
async def add_defects_to_plan(
    app: App, caller: Caller, run_id: str, params: from_audit.Defects | None = None
) -> Page[PlanItem]:
    """Adds an item to the project's plan for each defect that the auditor found beyond the run's goal."""
    return await from_audit.add_to_own_project(app, caller, run_id, params or from_audit.Defects())


@router.post("/{run_id}/pr")
async def open_pull_request(
    app: App, caller: Caller, run_id: str, params: PullRequestOptions | None = None
) -> Published:
    """Pushes with the project's token, and opens or updates the request."""
    return await requests.open_pull_request(app, caller, run_id, params or PullRequestOptions())


@router.post("/{run_id}/pr/follow-up")
async def follow_pull_request(app: App, caller: Caller, run_id: str) -> Run:
    """Takes its new review comments and failed checks as a follow-up."""
    return await requests.follow_pull_request(app, caller, run_id)

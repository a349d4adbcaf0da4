"""What a user of the server may ask for a finished run. Each request is checked, and goes in the audit log."""

from functools import partial

from gema0.core.accounts import User
from gema0.core.frozen import Frozen
from gema0.core.run import Run
from gema0.service.forges import logins
from gema0.service.installation import Installation
from gema0.service.landing import accept as accepting
from gema0.service.landing import feedback, pull_requests, reverting, updating
from gema0.service.landing.landing import AcceptOptions, Landed, LandingPreview
from gema0.service.landing.reverting import Reverted, RevertOptions
from gema0.service.projects.transfers import Branch
from gema0.service.runs.runs import ResumeRequest, announce, for_editing, get, resume
from gema0.service.scheduler import control


class UpdateOptions(Frozen):
    # Default: the branch that the run began on.
    into: Branch | None = None


async def preview_accept(app: Installation, caller: User, run_id: str, into: str | None) -> LandingPreview:
    return await accepting.preview(app, await for_editing(app, caller, run_id), into)


async def accept(app: Installation, caller: User, run_id: str, params: AcceptOptions) -> Landed:
    run = await for_editing(app, caller, run_id)
    landed = await accepting.accept(app, run_id, params)
    await announce(app, caller, run, "run.accepted", into=landed.into, head=run.head)
    return landed


async def revert(app: Installation, caller: User, run_id: str, params: RevertOptions) -> Reverted:
    run = await for_editing(app, caller, run_id)
    reverted = await reverting.revert(app, run_id, params, lambda _: None)
    await announce(app, caller, run, "run.reverted", branch=reverted.branch, commit=reverted.commit)
    return reverted


async def update(app: Installation, caller: User, run_id: str, params: UpdateOptions) -> Run:
    run = await for_editing(app, caller, run_id)
    await control.resume(app, run.id, partial(updating.request_for, app, params.into, caller.name))
    await announce(app, caller, run, "run.updated", into=params.into)
    return await get(app, caller, run_id)


async def open_pull_request(
    app: Installation, caller: User, run_id: str, params: pull_requests.PullRequestOptions
) -> pull_requests.Published:
    run = await for_editing(app, caller, run_id)
    login = await logins.of_project(app, run.spec.project_id)
    published = await pull_requests.open_for_run(app, run.id, params, login, lambda _: None)
    await announce(app, caller, run, "run.published", url=published.url)
    return published


async def follow_pull_request(app: Installation, caller: User, run_id: str) -> Run:
    run = await for_editing(app, caller, run_id)
    found = await feedback.for_run(
        app, run, await logins.of_project(app, run.spec.project_id), lambda _: None
    )
    going_on = await resume(app, caller, run_id, ResumeRequest(message=found.message))
    await feedback.mark_taken(app, run.id, found)
    return going_on

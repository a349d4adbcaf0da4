"""Runs in the server. They are recorded here, and a worker takes them from the queue."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import Connection

from gema0.core import events
from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Id, Location, Name, Page, Paging, Prose, Sentence, Sentences
from gema0.core.frozen import Frozen
from gema0.core.limits import Seconds
from gema0.core.people import User
from gema0.core.phases import Phase
from gema0.core.project import Project
from gema0.core.run import Iteration, Run, RunState
from gema0.core.session import Message
from gema0.core.worker import Label
from gema0.loop.holding import hold
from gema0.loop.landing import Landed
from gema0.proof.markdown import receipt_markdown
from gema0.proof.receipt import content_of
from gema0.service import config, managed
from gema0.service.installation import Installation
from gema0.service.running import driving, housekeeping, launch, receipts, review, spanning, status
from gema0.service.running.rules import Tell
from gema0.service.workbench import access, interruptions, placement, projects, repos
from gema0.store import events as event_store
from gema0.store import projects as project_store
from gema0.store import run_queue, runs
from gema0.store.projects import plan
from gema0.store.sessions import messages

_OPTIONS_OF_ITS_OWN = {
    "goal",
    "project_id",
    "repo_path",
    "repo_paths",
    "plan_item_id",
    "include_dirty",
    "labels",
}


class RunWish(Frozen):
    # With a plan item, its title and description are the goal, unless one is given.
    goal: str = Field("", max_length=launch.LONGEST_GOAL)
    plan_item_id: Id | None = None
    repo_path: Location | None = None
    # For a run that spans several repositories. Agents and limits are those of the first.
    repo_paths: list[Location] = Field([], max_length=spanning.MOST_REPOSITORIES)
    agent: Name | None = None
    architect: Name | None = None
    auditor: Name | None = None
    checks: Sentences = []
    setup: Sentence | None = None
    allow_test_changes: Sentences = []
    must_pass: Sentences = []
    tolerate_failing: bool | None = None
    require_new_test: bool | None = None
    include_dirty: bool = False
    # Only a worker that has all of them takes the run.
    labels: list[Label] = Field([], max_length=20)
    max_iterations: int | None = Field(None, ge=1, le=100_000)
    turn_timeout: Seconds | None = None
    max_time: Seconds | None = None
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)


class NewRun(RunWish):
    project_id: Id


class Resumption(Frozen):
    message: Prose | None = None
    approve: bool = False
    max_iterations: int | None = Field(None, ge=1, le=100_000)
    max_time: Seconds | None = None
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)


Accepted = Landed


class Diff(Frozen):
    text: str


class SignedReceipt(Frozen):
    # The signed JSON, as `gema0 receipt --json` prints it.
    document: str
    markdown: str
    # Why it cannot be trusted, or null.
    flaw: str | None


async def create(
    app: Installation,
    caller: User,
    project_id: str,
    wish: RunWish,
    *,
    session_id: str | None = None,
    queued: bool = True,
) -> Run:
    project, told = await projects.get(app, caller, project_id, "edit"), list[str]()
    request = await _request(app, project, wish, told.append)
    spec = await launch.specify(replace(app, delegates=queued and app.db.is_shared), request, told.append)
    run = RunState.new(spec.replace(plan_item_id=wish.plan_item_id), time.time())
    if queued:
        run = await placement.placed(app, project, run, wish.labels, told.append)

    def add(tx: Connection) -> None:
        access.project(tx, caller, project_id, "edit")
        if wish.plan_item_id:
            item = plan.get(tx, wish.plan_item_id)
            if item.run_id and item.status == "running":
                raise ConflictError(
                    f'"{item.title}" is being worked on by the run {item.run_id}. Stop that first.'
                )
            plan.change(tx, item.id, status="running", run_id=run.id)
            access.announce(tx, caller, "plan.changed", project_id, id=item.id)
        runs.create(tx, run)
        if queued:
            run_queue.put(tx, run.id)
        if session_id:
            session = access.session(tx, caller, session_id, "edit")
            handed = Message(session_id=session_id, role="run", text=spec.goal, run_id=run.id)
            interruptions.tell_of(tx, session, messages.add(tx, handed))
        access.announce(tx, caller, "run.created", project_id, id=run.id)
        event_store.append(tx, *(launch.notice(spec, text) for text in told))

    await app.db.write(add)
    return Run.of(run)


async def create_from_session(app: Installation, caller: User, session_id: str, wish: RunWish) -> Run:
    session = await app.db.read(access.session, caller, session_id, "edit")
    if session.project_id is None:
        raise InputError(
            "A run needs a repository. Attach this session to a project first.", code="WORKSPACE_NOT_SET"
        )
    item = await app.db.read(plan.first, plan.c.id == wish.plan_item_id)
    agent = wish.agent or (item.agent if item else None) or session.agent
    return await create(app, caller, session.project_id, wish.replace(agent=agent), session_id=session_id)


async def listed(
    app: Installation,
    caller: User,
    paging: Paging,
    project_id: str | None = None,
    phase: Phase | Literal["working"] | None = None,
) -> Page[Run]:
    def read(tx: Connection) -> Page[Run]:
        column = runs.runs.c
        where = [column.project_id == access.project(tx, caller, project_id).id] if project_id else []
        where = where or [project_store.seen_by(caller, column.project_id)]
        if phase:
            where.append(runs.IS_WORKING if phase == "working" else column.phase == phase.value)
        found = runs.page(tx, paging.cursor, paging.limit + 1, *where)
        items = [status.view(tx, run) for run in found[: paging.limit]]
        return Page(items=items, next=items[-1].id if len(found) > len(items) else None)

    return await app.db.read(read)


async def get(app: Installation, caller: User, run_id: str) -> Run:
    return await app.db.read(lambda tx: status.view(tx, access.run(tx, caller, run_id)))


async def iterations(app: Installation, caller: User, run_id: str) -> Page[Iteration]:
    await app.db.read(access.run, caller, run_id)
    return Page(items=await app.db.read(runs.history, run_id))


async def diff(app: Installation, caller: User, run_id: str, *, disputed: bool) -> Diff:
    await _vet(app, await app.db.read(access.run, caller, run_id))
    return Diff(text=await (review.disputed_diff if disputed else review.whole_diff)(app, run_id))


async def receipt(app: Installation, caller: User, run_id: str) -> SignedReceipt:
    await app.db.read(access.run, caller, run_id)
    document, inspection = await receipts.signed_receipt(app, run_id), await receipts.inspect(app, run_id)
    return SignedReceipt(
        document=document, markdown=receipt_markdown(content_of(document)), flaw=inspection.flaw
    )


async def resume(app: Installation, caller: User, run_id: str, wish: Resumption) -> Run:
    run = await app.db.read(access.run, caller, run_id, "edit")
    if run.phase is Phase.DONE:
        raise ConflictError(f"The run {run_id} is done. Accept it, or start another.")
    if run.pending is None:
        await driving.until_released(app, run_id)  # A run rests a moment before its holder lets go.
    async with hold(app.station, run_id) as held:
        await held.record(events.TakenOver())
        resumed = driving.valid_wish(held.run, events.Resumed(**dict(wish)))
        await app.db.write(run_queue.put, run_id)
        await held.record(resumed)
    await _announce(app, caller, run, "run.resumed", approve=wish.approve)
    return await get(app, caller, run_id)


async def stop(app: Installation, caller: User, run_id: str) -> Run:
    run = await app.db.read(access.run, caller, run_id, "edit")
    stopped = await driving.stop(app, run_id)
    await _announce(app, caller, run, "run.stopped")
    return stopped


async def accept(app: Installation, caller: User, run_id: str) -> Landed:
    run = await app.db.read(access.run, caller, run_id, "edit")
    await _vet(app, run)
    landed = await housekeeping.accept(app, run_id)
    await _announce(app, caller, run, "run.accepted", into=landed.into)
    return landed


async def _request(app: Installation, project: Project, wish: RunWish, tell: Tell) -> launch.RunRequest:
    flags: dict[str, Any] = {name: value for name, value in wish if name not in _OPTIONS_OF_ITS_OWN}
    goal = wish.goal
    named: list[str | None] = [path for path in (wish.repo_path, *wish.repo_paths) if path is not None]
    if wish.plan_item_id:
        item = await app.db.read(plan.get, wish.plan_item_id, plan.c.project_id == project.id)
        goal, named = goal or item.goal, named or item.repositories
        flags |= {"checks": wish.checks or item.checks, "agent": wish.agent or item.agent}
    first, *others = folders = await repos.all_chosen(app, project, named or [None])
    for folder in folders:
        await managed.vet_repository(app, folder, project)
    request = launch.RunRequest(
        goal, first, config.flags_layer(flags), include_dirty=wish.include_dirty, project_id=project.id
    )
    return await spanning.across(app, request, others, tell)


async def _vet(app: Installation, run: RunState) -> None:
    for folder in map(Path, run.spec.spans or (run.spec.repo,)):
        if folder.exists() and (project := await app.db.read(project_store.around, folder)):
            await managed.vet_repository(app, folder, project)


async def _announce(app: Installation, caller: User, run: RunState, action: str, **data: object) -> None:
    await app.db.write(access.announce, caller, action, run.spec.project_id, None, id=run.id, **data)

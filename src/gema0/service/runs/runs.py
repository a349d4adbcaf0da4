"""Runs as a signed-in user sees them. They are submitted here, and a worker takes them from the queue."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from gema0.core import events
from gema0.core.accounts import User
from gema0.core.errors import ForbiddenError, InputError
from gema0.core.fields import Conditional, Id, Location, Name, Page, Paging, Prose
from gema0.core.frozen import Frozen
from gema0.core.option_types import with_options
from gema0.core.options import Place, given_in
from gema0.core.phases import Phase
from gema0.core.plan.events import StartedAlone
from gema0.core.plan.state import RunFacts
from gema0.core.project import Project
from gema0.core.race import MOST_RIVALS
from gema0.core.run import Iteration, Run, RunState
from gema0.core.text import one_line
from gema0.core.verdict import ChangedFile
from gema0.core.worker import Label
from gema0.proof.receipt import content_of
from gema0.proof.report.markdown import receipt_markdown
from gema0.service import config, managed, rules
from gema0.service.accounts import access
from gema0.service.forges import logins, remotes
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos
from gema0.service.projects.transfers import Branch
from gema0.service.rules import Echo
from gema0.service.runs import (
    beyond_goal,
    diffs,
    discarding,
    follow_up,
    in_plans,
    launch,
    multi_repo,
    racing,
    receipts,
    remembering,
    reverts,
    status,
    submit,
)
from gema0.service.scheduler import control
from gema0.service.scheduler.driver import missing_repository
from gema0.store import auto_landings, plans, runs
from gema0.store import projects as project_store
from gema0.store.projects import plan


@with_options(Place.API)
class RunOptions(Frozen):
    # With a plan item, its title and description are the goal, unless one is given.
    goal: str = Field("", max_length=launch.LONGEST_GOAL)
    plan_item_id: Id | None = None
    repo_path: Location | None = None
    # For a run that spans several repositories. Agents and limits are those of the first.
    repo_paths: list[Location] = Field([], max_length=multi_repo.MOST_REPOSITORIES)
    # A branch or a commit. Default: HEAD.
    base: Branch | None = None
    # An issue's number or address. Its text is the goal, and `goal` adds to it.
    issue: Location | None = None
    # Each gets the same goal, in a run of its own.
    race: list[Name] = Field([], max_length=MOST_RIVALS - 1)
    include_dirty: bool = False
    # Only a worker that has all of them takes the run.
    labels: list[Label] = Field([], max_length=20)


class NewRun(RunOptions):
    project_id: Id


@with_options(Place.RESUME)
class ResumeRequest(Conditional):
    """Its options change the run's rules, and the receipt says so."""

    message: Prose | None = None
    remember: remembering.Remember = False
    approve: bool = False
    # The findings to approve. If one of them no longer waits, nothing is changed.
    approve_keys: list[Name] = Field([], max_length=500)
    # The keys of `beyond_goal` findings, which the agent is then told to mend.
    mend_keys: list[Name] = Field([], max_length=100)


class DiscardOptions(Frozen):
    undo: bool = False


class DiscardPreview(Frozen):
    # What it does besides, or leaves as it is, in sentences.
    effects: list[str]


class Diff(Frozen):
    text: str
    # Why the changes cannot be shown.
    problem: str | None = None


class SignedReceipt(Frozen):
    # The signed JSON, as `gema0 receipt --json` prints it.
    document: str
    markdown: str
    # Why it cannot be trusted, or null.
    problem: str | None
    # The commit that the run or its branch is at now, if the receipt speaks of another.
    moved_to: str | None = None


async def create(
    app: Installation,
    caller: User,
    project_id: str,
    options: RunOptions,
    *,
    source: str = "",
    background: str = "",
    also: Callable[[Connection, RunState], None] = lambda tx, run: None,
) -> Run:
    """Submits a run. `also` is called in the transaction that records it."""
    project, notices = await projects.get(app, caller, project_id, "edit"), list[str]()
    request = await _request(app, project, options, notices.append)
    request = replace(request, background=background)
    run, *rivals = await submit.for_queue(app, request, notices.append, source=source, labels=options.labels)
    run = run.replace(spec=run.spec.replace(plan_item_id=options.plan_item_id))

    def add(tx: Connection) -> list[str]:
        access.project(tx, caller, project_id, "edit")
        replaced = (
            _take_item(tx, caller, project_id, options.plan_item_id, run) if options.plan_item_id else []
        )
        for each in (run, *rivals):
            submit.enqueue(tx, each, notices, source)
        also(tx, run)
        access.announce(tx, caller, "run.created", project_id, id=run.id, goal=one_line(run.spec.goal))
        return replaced

    await discarding.put_away(app, await app.db.write(add))
    return Run.of(run).replace(rivals=tuple(map(Run.of, rivals)))


async def listed(
    app: Installation,
    caller: User,
    paging: Paging,
    project_id: str | None = None,
    phase: Phase | Literal["working"] | None = None,
    discarded: bool = False,
    by_itself: bool = False,
) -> Page[Run]:
    def read(tx: Connection) -> Page[Run]:
        column = runs.runs.c
        where = [column.project_id == access.project(tx, caller, project_id).id] if project_id else []
        where = where or [project_store.seen_by(caller, column.project_id)]
        where.append(~runs.IS_LISTED if discarded else runs.IS_LISTED)
        where += [auto_landings.WENT_OUT_ALONE] * by_itself
        if phase:
            where.append(runs.IS_WORKING if phase == "working" else column.phase == phase.value)
        found = runs.page(tx, paging.cursor, paging.limit + 1, *where)
        items = [status.view(tx, run) for run in found[: paging.limit]]
        return Page(items=items, next=items[-1].id if len(found) > len(items) else None)

    return await app.db.read(read)


async def get(app: Installation, caller: User, run_id: str) -> Run:
    run = await app.db.read(access.run, caller, run_id)
    if run.phase is Phase.DONE:
        await reverts.refresh(app, [run.id])
    return await app.db.read(lambda tx: status.view(tx, runs.get(tx, run.id)))


async def iterations(app: Installation, caller: User, run_id: str) -> Page[Iteration]:
    await app.db.read(access.run, caller, run_id)
    return Page(items=await app.db.read(runs.history, run_id))


async def diff(app: Installation, caller: User, run_id: str, *, disputed: bool) -> Diff:
    await _vet(app, run := await app.db.read(access.run, caller, run_id))
    if missing := missing_repository(run.spec):
        return Diff(text="", problem=f"{missing.message} Put it back to see the changes.")
    return Diff(text=await (diffs.disputed_diff if disputed else diffs.whole_diff)(app, run_id))


async def files(app: Installation, caller: User, run_id: str) -> Page[ChangedFile]:
    await _vet(app, await app.db.read(access.run, caller, run_id))
    return Page(items=await diffs.stat(app, run_id))


async def receipt(app: Installation, caller: User, run_id: str, number: int | None = None) -> SignedReceipt:
    await app.db.read(access.run, caller, run_id)
    document = await receipts.signed_receipt(app, run_id, number)
    inspection = await receipts.inspect(app, run_id, number=number)
    return SignedReceipt(
        document=document,
        markdown=receipt_markdown(content_of(document)),
        problem=inspection.problem,
        moved_to=inspection.branch_moved_to,
    )


async def resume(app: Installation, caller: User, run_id: str, params: ResumeRequest) -> Run:
    """Resumes a run, and returns the run that goes on. That is a new one if the work has been accepted."""
    run = await for_editing(app, caller, run_id)
    changes = config.flags_layer(given_in(params, Place.RESUME))
    limits = changes.pop("limits", {})
    message = (
        beyond_goal.message(run, params.mend_keys, params.message) if params.mend_keys else params.message
    )
    request = events.Resumed(
        message,
        params.approve,
        **limits,
        keys=tuple(params.approve_keys),
        by=caller.name,
        remember=remembering.chosen(params.message, params.remember),
    )
    going_on = await follow_up.resume_queued(app, run, request, changes, params)
    await announce(
        app,
        caller,
        run,
        "run.resumed",
        approve=params.approve,
        keys=params.approve_keys,
        changed=sorted(changes),
        **access.changed(limits | changes, dict(run.spec.limits) | dict(run.spec.policy)),
    )
    return await get(app, caller, going_on)


async def preview_discard(app: Installation, caller: User, run_id: str) -> DiscardPreview:
    run = await app.db.read(access.run, caller, run_id, "edit")
    return DiscardPreview(effects=await app.db.read(in_plans.discard_effects, run))


async def discard(app: Installation, caller: User, run_id: str, params: DiscardOptions) -> Run:
    run = await for_editing(app, caller, run_id)
    await (discarding.undo if params.undo else discarding.discard)(app, run.id)
    await announce(app, caller, run, "run.restored" if params.undo else "run.discarded")
    return await get(app, caller, run_id)


async def pick(app: Installation, caller: User, run_id: str) -> Run:
    run = await app.db.read(access.run, caller, run_id, "edit")
    await app.db.write(racing.pick, run.id)
    await announce(app, caller, run, "run.picked")
    return await get(app, caller, run_id)


async def stop(app: Installation, caller: User, run_id: str) -> Run:
    run = await app.db.read(access.run, caller, run_id, "edit")
    stopped = await control.stop_by_person(app, run_id)
    await announce(app, caller, run, "run.stopped")
    return stopped


def _take_item(tx: Connection, caller: User, project_id: str, item_id: str, run: RunState) -> list[str]:
    """Makes this the item's run, and returns the unfinished runs that it replaces."""
    title, before = plan.get(tx, item_id).title, plans.read(tx, project_id)
    after = plans.record(tx, project_id, StartedAlone(item_id, RunFacts(run.id, run.head)))
    access.announce(tx, caller, "plan.changed", project_id, id=item_id, title=title)
    return after.discarded_since(before)


async def _request(app: Installation, project: Project, params: RunOptions, echo: Echo) -> launch.RunRequest:
    flags = given_in(params, Place.API)
    if flags.get("fetch") and app.settings.is_managed:  # It would use the server's own login.
        raise ForbiddenError("In managed mode a run cannot fetch. Pull the repository first.")
    goal, closes = params.goal, None
    named: list[str | None] = [path for path in (params.repo_path, *params.repo_paths) if path is not None]
    if params.plan_item_id and params.race:
        raise InputError("A plan item has one run at a time. Race its goal with no item.")
    if params.plan_item_id:
        item = await app.db.read(plan.get, params.plan_item_id, plan.c.project_id == project.id)
        goal, named, closes = goal or item.goal, named or item.repositories, item.issue
        own = given_in(item, Place.ITEM)
        flags = own | {name: config.added_to(own.get(name), name, value) for name, value in flags.items()}
    first, *others = folders = await repos.all_chosen(app, project, named or [None])
    for folder in folders:
        await managed.vet_repository(app, folder, project)
    issue = None
    if params.issue:
        repo, login = await rules.open_repository(app, first), await logins.of_project(app, project.id)
        issue = await remotes.read_issue(repo, login, params.issue)
    request = launch.RunRequest(
        remotes.goal_from(issue, goal) if issue else goal,
        first,
        config.flags_layer(flags),
        include_dirty=params.include_dirty,
        project_id=project.id,
        base=params.base,
        is_base_by_choice=params.base is not None,
        issue=issue.url if issue else closes,
        race=params.race,
    )
    return await multi_repo.across(app, request, others, echo)


async def for_editing(app: Installation, caller: User, run_id: str) -> RunState:
    await _vet(app, run := await app.db.read(access.run, caller, run_id, "edit"))
    return run


async def _vet(app: Installation, run: RunState) -> None:
    for folder in map(Path, run.spec.repos):
        if folder.exists() and (project := await app.db.read(project_store.around, folder)):
            await managed.vet_repository(app, folder, project)


async def announce(app: Installation, caller: User, run: RunState, action: str, **data: object) -> None:
    about = {"id": run.id, "goal": one_line(run.spec.goal), **data}
    await app.db.write(access.announce, caller, action, run.spec.project_id, None, **about)

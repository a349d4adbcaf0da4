"""Drafting a plan, approving it, running it and taking its result."""

import asyncio
import time
from pathlib import Path

from pydantic import Field
from sqlalchemy import Connection, select, update

from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Id, Location, Name, Page, Prose, Sentence, Sentences
from gema0.core.frozen import Frozen
from gema0.core.limits import Seconds
from gema0.core.people import User
from gema0.core.plan_run import PlanRun, Track
from gema0.core.project import PlanItem, Project
from gema0.core.text import one_line, printable
from gema0.loop import notifier
from gema0.loop.landing import Landed, Work
from gema0.service import config
from gema0.service.installation import Installation
from gema0.service.plans import digest, drafting, items, runner, tracks
from gema0.service.plans.digest import Digest
from gema0.service.running import housekeeping
from gema0.service.running.rules import Tell
from gema0.service.workbench import access, plan, projects, repos
from gema0.store import leases, plan_runs
from gema0.store import projects as project_store
from gema0.store.plan_runs import attempts
from gema0.store.projects import plan_of
from gema0.workspace.watch import woken

Merges = Page[Landed]
_BUDGET = {"parallel", "max_cost", "max_time"}


class PlanWish(Frozen):
    parallel: int = Field(4, ge=1, le=500)
    # For the whole plan, from this start.
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_time: Seconds | None = None
    # These stand in for the project's configuration.
    agent: Name | None = None
    auditor: Name | None = None
    checks: Sentences = []
    setup: Sentence | None = None
    max_iterations: int | None = Field(None, ge=1, le=100_000)


class Draft(Frozen):
    goal: Prose
    architect: Name | None = None
    repo_path: Location | None = None


class Approval(Frozen):
    # With none, every proposed item.
    item_ids: list[Id] | None = Field(None, max_length=plan.MOST_ITEMS)


async def show(app: Installation, caller: User, project_id: str) -> Digest:
    await projects.get(app, caller, project_id)
    return await app.db.read(digest.read, project_id)


async def start(app: Installation, caller: User, project_id: str, wish: PlanWish) -> Digest:
    """A server or a supervisor takes it from here."""
    await _opened(app, caller, project_id, wish)
    return await show(app, caller, project_id)


async def run_here(app: Installation, caller: User, project_id: str, wish: PlanWish, tell: Tell) -> Digest:
    """Until the plan ends. If this is cancelled, the plan stops with its work saved."""
    await projects.get(app, caller, project_id, "edit")
    run = await app.db.read(plan_runs.newest, project_id)
    if run and run.status == "running":
        tell("The plan was started before. It goes on with the options and the budget of that start.")
    else:
        run = await _opened(app, caller, project_id, wish)
    ending = asyncio.create_task(_until_ended(app, run, tell))
    try:
        await asyncio.shield(ending)
    except asyncio.CancelledError:
        tell("Stopping, and saving the work.")
        await app.db.write(plan_runs.halt, run, runner.STOPPED)
        await ending
        raise
    await notifier.send_due(app.station)
    return await show(app, caller, project_id)


async def stop(app: Installation, caller: User, project_id: str) -> Digest:
    """Returns once every run rests, with its work saved."""

    def request(tx: Connection) -> PlanRun:
        access.project(tx, caller, project_id, "edit")
        run = plan_runs.newest(tx, project_id)
        if run is None or run.status != "running":
            raise ConflictError("The plan is not running. `gema0 plan status` shows where it stands.")
        plan_runs.save(tx, run.replace(halt=runner.STOPPED), "halt")
        access.announce(tx, caller, "plan.stopped", project_id)
        return run

    await _until_ended(app, await app.db.write(request), lambda _: None)
    return await show(app, caller, project_id)


async def accept(app: Installation, caller: User, project_id: str) -> Merges:
    """Merges each integration branch into its repository's current one, or none."""
    project = await projects.get(app, caller, project_id, "edit")
    run = await app.db.read(plan_runs.newest, project_id)
    if run is None or not await app.db.read(plan_runs.attempts_of, run.id, "landed"):
        raise ConflictError("No item has landed, so there is nothing to accept. Run `gema0 plan run` first.")
    if run.status == "running":
        raise ConflictError("The plan is still running. Wait for it, or end it with `gema0 plan stop`.")
    parts = []
    for track in run.tracks.values():
        repo = await tracks.repository(app, project, Path(track.repo))
        tip = await repo.find(f"refs/heads/{run.branch}") or await repo.commit(track.tip)
        parts.append(
            (repo, Work(track.base, tip, run.branch, f"The plan of {project.name}", "gema0 plan accept"))
        )
    landed = await housekeeping.land_all(app, parts)

    def record(tx: Connection) -> None:
        if plan_runs.plan_runs.get(tx, run.id).status == "ended":
            plan_runs.save(tx, run.replace(status="accepted"), "status")
        access.announce(tx, caller, "plan.accepted", project_id, into=[each.into for each in landed])

    await app.db.write(record)
    return Page(items=landed)


async def draft(app: Installation, caller: User, project_id: str, wish: Draft) -> Page[PlanItem]:
    project = await projects.get(app, caller, project_id, "edit")
    if not (goal := printable(wish.goal).strip()):
        raise InputError("The goal is empty. Say what the plan should achieve.")
    repo = await tracks.repository(app, project, await repos.chosen(app, project, wish.repo_path))
    proposed = await drafting.propose(
        app, project, repo, goal, wish.architect, await app.db.read(plan_of, project_id)
    )

    def add_all(tx: Connection) -> Page[PlanItem]:
        added: list[PlanItem] = []
        for each in proposed:
            own = each.model_dump() | {"depends_on": [added[place - 1].id for place in each.depends_on]}
            new = plan.NewItem(**own, status="proposed", repo_path=wish.repo_path)
            added.append(plan.add(tx, caller, project_id, new))
        return Page(items=added)

    return await app.db.write(add_all)


async def approve(app: Installation, caller: User, project_id: str, wish: Approval) -> Page[PlanItem]:
    def apply(tx: Connection) -> Page[PlanItem]:
        access.project(tx, caller, project_id, "edit")
        known = {item.id: item for item in plan_of(tx, project_id)}
        if unknown := set(wish.item_ids or ()) - known.keys():
            raise project_store.plan.missing(min(unknown))
        named = known if wish.item_ids is None else dict.fromkeys(wish.item_ids)
        chosen = [known[key] for key in named if known[key].status == "proposed"]
        for item in chosen:
            plan_runs.mark(tx, item.id, "todo", item.run_id)
        access.announce(tx, caller, "plan.approved", project_id, ids=[item.id for item in chosen])
        return Page(items=[item.replace(status="todo") for item in chosen])

    return await app.db.write(apply)


async def _until_ended(app: Installation, run: PlanRun, tell: Tell) -> None:
    """Runs the plan, or waits while another process does."""
    async with app.db.bell.listen(plan_runs.TOPIC) as rung:
        told = False
        while (await app.db.read(plan_runs.plan_runs.get, run.id)).status == "running":
            try:
                async with runner.holding(app, run.id) as lease:
                    await runner.Runner(app, lease, tell).run()
            except leases.HeldError as error:
                if not told:
                    tell(str(error))
                told = True
                await woken(rung, 2)


async def _opened(app: Installation, caller: User, project_id: str, wish: PlanWish) -> PlanRun:
    project = await projects.get(app, caller, project_id, "edit")
    last = _refuse_running(await app.db.read(plan_runs.newest, project_id))
    settings = wish.model_dump(include=_BUDGET) | {
        "flags": config.flags_layer(wish.model_dump(exclude=_BUDGET)),
        "started_at": time.time(),
    }
    is_continued = last is not None and last.status == "ended"
    run = last.replace(**settings) if last and is_continued else PlanRun(project_id=project_id, **settings)
    run = await _with_tracks(app, project, run.replace(status="running", halt=None, ended_at=None))

    def record(tx: Connection) -> PlanRun:
        tx.execute(
            select(project_store.projects.c.id)
            .where(project_store.projects.c.id == project_id)
            .with_for_update()
        )
        if _refuse_running(plan_runs.newest(tx, project_id)) != last:
            raise ConflictError("The plan's run changed just now. Try again.")
        if not is_continued:
            plan_runs.plan_runs.add(tx, run, generation=0)
        if last:
            _carry_over(tx, last, run)
        opened = run.replace(cost_before=digest.cost_of(tx, run, {}))
        plan_runs.save(tx, opened, *PlanRun.model_fields)
        access.announce(tx, caller, "plan.started", project_id, id=run.id)
        return opened

    return await app.db.write(record)


def _refuse_running(run: PlanRun | None) -> PlanRun | None:
    if run and run.status == "running":
        raise ConflictError("The plan is running already. Stop it first to give it other options.")
    return run


async def _with_tracks(app: Installation, project: Project, run: PlanRun) -> PlanRun:
    """Freezes the rules, and refuses what could not start before any agent is paid."""
    known = await app.db.read(plan_of, project.id)
    left = [item for item in known if item.status not in ("done", "proposed")]
    if not left:
        is_proposed = any(item.status == "proposed" for item in known)
        remedy = (
            "Approve some with `gema0 plan approve`"
            if is_proposed
            else "Add some with `gema0 plan add` or `draft`"
        )
        raise ConflictError(f"The plan has no items to do. {remedy}.")
    await app.why_unconfined()
    fresh: dict[str | None, Track] = {}
    for item in left:
        try:
            for path in (path for path in item.repositories if path not in fresh):
                repo = await tracks.repository(app, project, await repos.chosen(app, project, path))
                fresh[path] = await tracks.frozen(app, run, repo)
            if item.status == "todo":
                items.executor_of(item, fresh[item.repositories[0]])
        except InputError as error:
            if item.status == "todo" or (item is left[-1] and not fresh):
                raise InputError(f'"{one_line(item.title, 60)}": {error}', code=error.code) from None
    notify = tracks.rules_of(next(iter(fresh.values()))).notify
    return run.replace(tracks=run.tracks | {track.repo: track for track in fresh.values()}, notify=notify)


def _carry_over(tx: Connection, last: PlanRun, run: PlanRun) -> None:
    """Unfinished attempts go on in this run, and stuck ones get another try."""
    unfinished = (attempts.c.plan_run_id == last.id, attempts.c.state.in_(("open", "stuck")))
    tx.execute(update(attempts.table).where(*unfinished), {"plan_run_id": run.id})
    blocked = {item.id for item in plan_of(tx, run.project_id) if item.status == "blocked"}
    for attempt in plan_runs.attempts_of(tx, run.id, "stuck"):
        attempts.change(tx, attempt.id, state="open" if attempt.run_id else "closed", follow_up=0)
        if attempt.run_id is None and attempt.item_id in blocked:
            plan_runs.mark(tx, attempt.item_id, "todo", None)

"""Drafting a plan, approving it and running it."""

import asyncio
import time

from pydantic import Field
from sqlalchemy import Connection, update

from gema0.core.accounts import User
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, InputError
from gema0.core.events import Resumed
from gema0.core.fields import Id, Location, Name, Page, Prose
from gema0.core.frozen import Frozen
from gema0.core.option_types import Seconds, with_options
from gema0.core.options import Place, given_in
from gema0.core.plan_run import IntegrationBranch, PlanRun
from gema0.core.project import PlanItem, Project
from gema0.core.text import one_line, printable
from gema0.loop import notifier
from gema0.service import config
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.plans import branches, coordinator, digest, drafting, item_runs, plan_items
from gema0.service.plans.digest import Digest
from gema0.service.projects import projects, repos
from gema0.service.rules import Echo
from gema0.service.runs import resuming
from gema0.service.scheduler import control
from gema0.store import leases, plan_runs, run_queue
from gema0.store import projects as project_store
from gema0.store.plan_runs import attempts
from gema0.store.projects import plan_of
from gema0.workspace.watch import woken

_BUDGET = {"parallel", "max_cost", "max_time"}


@with_options(Place.PLAN)
class PlanOptions(Frozen):
    """The options of a plan run. A plan that goes on keeps each one that is left out, and null drops one."""

    parallel: int = Field(4, ge=1, le=500)
    # For the whole plan, from this start.
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)
    max_time: Seconds | None = None


class Draft(Frozen):
    goal: Prose
    architect: Name | None = None
    repo_path: Location | None = None


class Approval(Frozen):
    # With none, every proposed item.
    item_ids: list[Id] | None = Field(None, max_length=plan_items.MOST_ITEMS)


async def show(app: Installation, caller: User, project_id: str) -> Digest:
    await projects.get(app, caller, project_id)
    return await app.db.read(digest.read, project_id)


async def start(app: Installation, caller: User, project_id: str, params: PlanOptions) -> Digest:
    """Starts a plan run, and leaves it to a server or a supervisor."""
    await _opened(app, caller, project_id, params)
    return await show(app, caller, project_id)


async def run_here(
    app: Installation, caller: User, project_id: str, params: PlanOptions, echo: Echo
) -> Digest:
    """Runs a plan to its end in this process. If this is cancelled, the plan stops with its work saved."""
    from gema0.service.scheduler.engine import working  # DBOS is slow to import.

    await projects.get(app, caller, project_id, "edit")
    run = await app.db.read(plan_runs.newest, project_id)
    if run and run.status == "running":
        echo("The plan was started before. It goes on with the options and the budget of that start.")
    else:
        run = await _opened(app, caller, project_id, params)
    async with working(app, run.parallel, only=run.source):
        ending = asyncio.create_task(_until_ended(app, run, echo))
        try:
            await asyncio.shield(ending)
        except asyncio.CancelledError:
            echo("Stopping, and saving the work.")
            await app.db.write(_request_stop, run.id)
            await ending
            raise
    await notifier.send_due(app.runtime)
    return await show(app, caller, project_id)


async def stop(app: Installation, caller: User, project_id: str) -> Digest:
    """Stops a plan, and returns once each of its runs rests with its work saved."""

    def request(tx: Connection) -> PlanRun:
        access.project(tx, caller, project_id, "edit")
        run = plan_runs.newest(tx, project_id)
        if run is None or not (run.status == "running" or (run.status == "ended" and run.may_go_on)):
            raise ConflictError(
                "The plan is not running, so there is nothing to stop.",
                advice="`gema0 plan status` shows where it stands.",
            )
        _request_stop(tx, run.id)
        access.announce(tx, caller, "plan.stopped", project_id)
        return run

    await _until_ended(app, await app.db.write(request), lambda _: None)
    return await show(app, caller, project_id)


async def draft(app: Installation, caller: User, project_id: str, params: Draft) -> Page[PlanItem]:
    project = await projects.get(app, caller, project_id, "edit")
    if not (goal := printable(params.goal).strip()):
        raise InputError("The goal is empty. Say what the plan should achieve.")
    repo = await branches.repository(app, project, await repos.chosen(app, project, params.repo_path))
    proposed = await drafting.propose(
        app, project, repo, goal, params.architect, await app.db.read(plan_of, project_id)
    )

    def add_all(tx: Connection) -> Page[PlanItem]:
        added: list[PlanItem] = []
        for each in proposed:
            own = each.model_dump() | {"depends_on": [added[place - 1].id for place in each.depends_on]}
            new = plan_items.NewItem(**own, status="proposed", repo_path=params.repo_path)
            added.append(plan_items.add(tx, caller, project_id, new))
        return Page(items=added)

    return await app.db.write(add_all)


async def approve(app: Installation, caller: User, project_id: str, params: Approval) -> Page[PlanItem]:
    def apply(tx: Connection) -> Page[PlanItem]:
        access.project(tx, caller, project_id, "edit")
        known = {item.id: item for item in plan_of(tx, project_id)}
        if unknown := set(params.item_ids or ()) - known.keys():
            raise project_store.plan.missing(min(unknown))
        named = known if params.item_ids is None else dict.fromkeys(params.item_ids)
        chosen = [known[key] for key in named if known[key].status == "proposed"]
        for item in chosen:
            plan_runs.mark(tx, item.id, "todo", item.run_id)
        access.announce(
            tx,
            caller,
            "plan.approved",
            project_id,
            ids=[item.id for item in chosen],
            titles=[one_line(item.title) for item in chosen[:20]],
        )
        return Page(items=[item.replace(status="todo") for item in chosen])

    return await app.db.write(apply)


def _request_stop(tx: Connection, plan_run_id: str) -> None:
    plan_runs.change(tx, plan_run_id, halt_cause=Cause.of(CauseKind.PLAN_STOPPED), may_go_on=False)
    for each in plan_runs.runs_of(tx, plan_run_id, "open"):
        if each.is_paused:
            run_queue.remove(tx, each.id)


async def _until_ended(app: Installation, run: PlanRun, echo: Echo) -> None:
    """Runs the plan, or waits while another process does."""
    async with app.db.pubsub.subscribe(plan_runs.TOPIC) as notified:
        has_said = False
        while (await app.db.read(plan_runs.plan_runs.get, run.id)).status == "running":
            try:
                await coordinator.coordinate(app, run.id, echo)
            except leases.HeldError:
                if not has_said:
                    echo(
                        "The plan is running in another process, such as `gema0 serve`. Waiting for its digest."
                    )
                has_said = True
                await woken(notified, 2)


async def _opened(app: Installation, caller: User, project_id: str, params: PlanOptions) -> PlanRun:
    project = await projects.get(app, caller, project_id, "edit")
    last = _refuse_running(await app.db.read(plan_runs.newest, project_id))
    is_continued = last is not None and last.status == "ended"
    if last and is_continued:
        params = _options_of(last).replace(
            **{name: getattr(params, name) for name in params.model_fields_set}
        )
    settings = params.model_dump(include=_BUDGET) | {
        "flags": config.flags_layer(given_in(params, Place.PLAN)),
        "started_at": time.time(),
    }
    run = last.replace(**settings) if last and is_continued else PlanRun(project_id=project_id, **settings)
    run = await _with_integrations(
        app, project, run.replace(status="running", halt_cause=None, ended_at=None)
    )

    def record(tx: Connection) -> PlanRun:
        if _refuse_running(plan_runs.newest(tx, project_id)) != last:
            raise ConflictError("The plan's run changed just now. Try again.")
        if not is_continued:
            plan_runs.plan_runs.add(tx, run)
        if last:
            _carry_over(tx, last, run)
        opened = run.replace(cost_before=plan_runs.cost_of(tx, run))
        plan_runs.change(tx, run.id, **dict(opened))
        access.announce(tx, caller, "plan.started", project_id, id=run.id)
        return opened

    for each in await app.db.read(plan_runs.runs_of, run.id, "open"):
        if each.cause and each.cause.kind is CauseKind.MERGE_CONFLICT:  # The person may have committed a fix.
            await resuming.refuse_checked_out(each.spec)
            await control.resume(app, each.id, Resumed(by=caller.name), run.source)
    return await app.db.write(record)


def _options_of(run: PlanRun) -> PlanOptions:
    flags = {key: value for key, value in run.flags.items() if key != "limits"} | run.flags.get("limits", {})
    return PlanOptions(**flags, **run.model_dump(include=_BUDGET))


def _refuse_running(run: PlanRun | None) -> PlanRun | None:
    if run and run.status == "running":
        raise ConflictError("The plan is running already. Stop it first to give it other options.")
    return run


async def _with_integrations(app: Installation, project: Project, run: PlanRun) -> PlanRun:
    """Freezes the rules, and refuses what could not start before any agent is paid."""
    known = await app.db.read(plan_of, project.id)
    left = [item for item in known if item.status not in ("done", "proposed")]
    if not left:
        is_proposed = any(item.status == "proposed" for item in known)
        verb = "approve" if is_proposed else "add"
        raise ConflictError(
            f"The plan has no items to do. {verb.capitalize()} some first.",
            advice=f"Use `gema0 plan {verb}`.",
        )
    await app.why_unconfined()
    fresh: dict[str | None, IntegrationBranch] = {}
    for item in left:
        try:
            for path in (path for path in item.repositories if path not in fresh):
                repo = await branches.repository(app, project, await repos.chosen(app, project, path))
                fresh[path] = await branches.frozen(app, run, repo)
            if item.status == "todo":
                item_runs.executor_of(item, fresh[item.repositories[0]])
        except InputError as error:
            if item.status == "todo" or (item is left[-1] and not fresh):
                raise InputError(
                    f'"{one_line(item.title, 60)}": {error}',
                    code=error.code,
                    advice=error.advice,
                    field=error.field,
                ) from None
    notify = branches.rules_of(next(iter(fresh.values()))).notify
    return run.replace(
        integration_branches=run.integration_branches
        | {integration.repo: integration for integration in fresh.values()},
        notify=notify,
    )


def _carry_over(tx: Connection, last: PlanRun, run: PlanRun) -> None:
    """Moves the last plan run's unfinished attempts to this one. Stuck ones get another try."""
    unfinished = (attempts.c.plan_run_id == last.id, attempts.c.state.in_(("open", "stuck")))
    tx.execute(update(attempts.table).where(*unfinished), {"plan_run_id": run.id})
    blocked = {item.id for item in plan_of(tx, run.project_id) if item.status == "blocked"}
    for attempt in plan_runs.attempts_of(tx, run.id, "stuck"):
        attempts.change(tx, attempt.id, state="open" if attempt.run_id else "closed", follow_up=0, cause=None)
        if attempt.run_id is None and attempt.item_id in blocked:
            plan_runs.mark(tx, attempt.item_id, "todo", None)

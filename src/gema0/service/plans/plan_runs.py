"""Drafting a plan, approving it and running it."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import Field
from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.accounts import User
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, InputError
from gema0.core.events import Resumed
from gema0.core.fields import Id, Location, Name, Page, Prose
from gema0.core.frozen import Frozen
from gema0.core.option_types import Seconds, with_options
from gema0.core.options import Place, given_in
from gema0.core.plan import events
from gema0.core.plan.records import IntegrationBranch, PlanRun
from gema0.core.plan.state import PlanState, halted
from gema0.core.project import PlanItem, Project
from gema0.core.text import one_line, printable
from gema0.loop import notifier
from gema0.service import config
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.plans import branches, coordinator, digest, drafting, item_runs, plan_items
from gema0.service.plans.digest_model import Digest
from gema0.service.plans.issues import following, labels
from gema0.service.projects import projects, repos
from gema0.service.rules import Echo
from gema0.service.runs import resuming, reverts
from gema0.service.scheduler import control
from gema0.service.scheduler.background import background_tasks
from gema0.store import plans, run_queue, runs
from gema0.store.projects import plan as items

_BUDGET = {"parallel", "max_cost", "max_time"}
_AUDITED = {"agent", "fallback", "max_iterations"}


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
    found = await app.db.read(digest.read, project_id)
    if not (accepted := [each.run_id for each in (*found.done, *found.landed) if each.accepted_into]):
        return found
    await reverts.refresh(app, accepted)
    return await app.db.read(digest.read, project_id)


async def start(app: Installation, caller: User, project_id: str, params: PlanOptions) -> Digest:
    """Starts a plan run, and leaves it to a server or a supervisor."""
    await _opened(app, caller, project_id, params, lambda _: None)
    return await show(app, caller, project_id)


async def run_here(
    app: Installation, caller: User, project_id: str, params: PlanOptions, echo: Echo
) -> Digest:
    """Runs a plan to its end in this process. If this is cancelled, the plan stops with its work saved."""
    from gema0.service.scheduler.engine import working  # DBOS is slow to import.

    await projects.get(app, caller, project_id, "edit")
    await following.sync_now(app, project_id, echo)
    plan = await app.db.read(plans.read, project_id)
    if plan.issues and not (plan.is_running or _to_do(plan)):
        echo("The plan has nothing to start. The issues of a followed label are run by `gema0 serve`.")
        return await show(app, caller, project_id)
    run = plan.run
    if run and run.status == "running":
        echo("The plan was started before. It goes on with the options and the budget of that start.")
    else:
        run = await _opened(app, caller, project_id, params, echo)
        if plan.halt:  # It held the replies back.
            await following.sync_now(app, project_id, echo)
    issues = partial(following.keep_synced, app, echo, project_id)
    async with working(app, run.parallel, only=run.source), background_tasks(issues):
        ending = asyncio.create_task(coordinator.until_ended(app, project_id, echo, as_user=True))
        try:
            await asyncio.shield(ending)
        except asyncio.CancelledError:
            echo("Stopping, and saving the work.")
            with suppress(ConflictError):  # It has just ended.
                await app.db.write(_request_stop, project_id)
            await ending
            raise
    await following.sync_now(app, project_id, echo)
    await notifier.send_due(app.runtime)
    return await show(app, caller, project_id)


async def stop(app: Installation, caller: User, project_id: str) -> Digest:
    """Stops a plan and the following of its labels, and returns once each of their runs rests with its work saved."""

    def request(tx: Connection) -> list[str]:
        before = plans.read(tx, project_id)
        if not labels.unfollow(tx, caller, project_id) or before.can_stop:
            _request_stop(tx, project_id)
        access.announce(tx, caller, "plan.stopped", project_id)
        followed = filter(before.is_followed, before.items.values())
        return [item.run_id for item in followed if item.run_id and item.status == "running"]

    for run_id in await app.db.write(request):
        await control.stop(app, run_id, Cause.of(CauseKind.LABEL_STOPPED))
    plan = await coordinator.until_ended(app, project_id, lambda _: None)
    for _, run in plan.active:  # A person had resumed it, and the plan had not gone on yet.
        if run.pending and plan.halt:
            await control.stop(app, run.id, halted(plan.halt))
    return await show(app, caller, project_id)


async def draft(
    app: Installation, caller: User, project_id: str, params: Draft, item_fields: Mapping[str, Any] = {}
) -> Page[PlanItem]:
    project = await projects.get(app, caller, project_id, "edit")
    if not (goal := printable(params.goal).strip()):
        raise InputError("The goal is empty. Say what the plan should achieve.")
    repo = await branches.repository(app, project, await repos.chosen(app, project, params.repo_path))
    if pause := await coordinator.pause_of(app, project_id, str(repo.root)):
        raise ConflictError(f"{pause.message} No agent was started.", advice=advice.for_draft(pause))
    known = await app.db.read(plans.items_of, project_id)
    proposed = await drafting.propose(app, project, repo, goal, params.architect, known)

    def add_all(tx: Connection) -> Page[PlanItem]:
        added: list[PlanItem] = []
        for each in proposed:
            own = each.model_dump() | {"depends_on": [added[place - 1].id for place in each.depends_on]}
            new = plan_items.NewItem(**{**own, **item_fields}, status="proposed", repo_path=params.repo_path)
            added.append(plan_items.add(tx, caller, project_id, new))
        return plan_items.shown(tx, project_id, added)

    return await app.db.write(add_all)


async def approve(app: Installation, caller: User, project_id: str, params: Approval) -> Page[PlanItem]:
    def apply(tx: Connection) -> Page[PlanItem]:
        access.project(tx, caller, project_id, "edit")
        known = plans.read(tx, project_id).items
        if unknown := set(params.item_ids or ()) - known.keys():
            raise items.missing(min(unknown))
        named = known if params.item_ids is None else dict.fromkeys(params.item_ids)
        chosen = [known[key] for key in named if known[key].status == "proposed"]
        approved = plans.record(tx, project_id, events.Approved([item.id for item in chosen])).items
        access.announce(
            tx,
            caller,
            "plan.approved",
            project_id,
            ids=[item.id for item in chosen],
            titles=[one_line(item.title) for item in chosen[:20]],
        )
        return Page(items=[approved[item.id] for item in chosen])

    return await app.db.write(apply)


def _request_stop(tx: Connection, project_id: str) -> None:
    for _, run in plans.record(tx, project_id, events.Stopped()).active:
        if run.is_paused:
            run_queue.remove(tx, run.id)


async def _opened(
    app: Installation, caller: User, project_id: str, params: PlanOptions, echo: Echo
) -> PlanRun:
    project = await projects.get(app, caller, project_id, "edit")
    plan = await coordinator.rebuilt(app, project_id, lambda _: None)
    if (last := plan.run) and last.status == "running":
        raise ConflictError("The plan is running already. Stop it first to give it other options.")
    run = PlanRun(project_id=project_id, parallel=params.parallel)
    if last and not plan.is_over:
        params = _options_of(last).replace(
            **{name: getattr(params, name) for name in params.model_fields_set}
        )
        run = await branches.continued(app, last)
    flags = given_in(params, Place.PLAN)
    run = run.replace(**params.model_dump(include=_BUDGET), flags=config.flags_layer(flags))
    run = await _with_integrations(app, project, plan, run, echo)

    conflicts = [
        each.id
        for attempt, each in plan.active
        if each.cause and each.cause.kind is CauseKind.MERGE_CONFLICT and not plan.obstacle(attempt)
    ]
    for each in (await app.db.read(runs.by_id, conflicts)).values():  # The person may have committed a fix.
        await resuming.refuse_checked_out(each.spec)
        await control.resume(app, each.id, Resumed(by=caller.name), run.source)

    def record(tx: Connection) -> None:
        plans.record(tx, project_id, events.Started(run, last))
        chosen = params.model_dump(include={*_BUDGET, *_AUDITED.intersection(flags)})
        before = _options_of(last) if last else None
        access.announce(tx, caller, "plan.started", project_id, id=run.id, **access.changed(chosen, before))

    await app.db.write(record)
    return run


def _to_do(plan: PlanState) -> list[PlanItem]:
    return [i for i in plan.items.values() if i.status not in ("done", "proposed") and not plan.is_apart(i)]


def _options_of(run: PlanRun) -> PlanOptions:
    flags = {key: value for key, value in run.flags.items() if key != "limits"} | run.flags.get("limits", {})
    return PlanOptions(**flags, **run.model_dump(include=_BUDGET))


async def _with_integrations(
    app: Installation, project: Project, plan: PlanState, run: PlanRun, echo: Echo
) -> PlanRun:
    """Freezes the rules, and refuses what could not start before any agent is paid."""
    known = plan.items.values()
    if not (left := _to_do(plan)):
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
                fresh[path] = await branches.frozen(app, run, repo, echo)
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

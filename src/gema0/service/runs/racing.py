"""Gives one goal to several agents, as linked runs under one budget."""

import asyncio
from collections.abc import Awaitable, Sequence

from sqlalchemy import Connection

from gema0.core.causes import CauseKind
from gema0.core.errors import ConflictError, InputError
from gema0.core.events import Resumed
from gema0.core.phases import Phase
from gema0.core.race import MOST_RIVALS
from gema0.core.run import Run, RunSpec, RunState
from gema0.loop.event_buffer import Observer
from gema0.loop.trees import WORK
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import launch, roles, status
from gema0.service.runs.launch import RunRequest
from gema0.service.runs.roles import Chooser
from gema0.service.scheduler import foreground
from gema0.store import leases, races, run_queue, runs
from gema0.workspace.private_git import PRIVATE_GIT
from gema0.workspace.repository import NOTES_FOLDER


async def specify(
    app: Installation, request: RunRequest, echo: Echo, choose: Chooser | None
) -> list[RunSpec]:
    """The request's own run, and a linked run for each agent that it races against."""
    if len(request.race) >= MOST_RIVALS:
        raise InputError(f"A race has at most {MOST_RIVALS} runs. Name fewer agents.")
    repo = await rules.open_repository(app, request.repo)
    configuration = await launch.rules_for(app, request, repo)
    agents = [roles.program(name, configuration, "--race") for name in request.race]
    first = await launch.specify(app, request, echo, choose)
    if first.in_place:
        await repo.pin(first.id, None)
        raise InputError(
            "Rivals need a tree each, so none can work in your checkout. Race agents that are programs."
        )
    specs = [first]
    for agent in agents:
        if agent.name == first.executor.name:
            agent = first.executor  # It has the model that was named.
        own = dict(roles.roles_with(agent, configuration)) | {
            "fallback": roles.fallback_for(agent, configuration)
        }
        specs.append(first.replace(**own, id=launch.new_run_id(first.goal)))
        if first.dirty_on:
            await launch.pin_start(
                app, repo, app.home.runs / first.id / PRIVATE_GIT, specs[-1].id, first.base
            )
    race = tuple(spec.id for spec in specs)
    return [s.replace(race=race, notes_dir=str(app.home.runs / s.id / WORK / NOTES_FOLDER)) for s in specs]


async def resume(app: Installation, run: RunState, own: Awaitable[Run], observer: Observer | None) -> Run:
    """Goes on with `own`, and with each rival whose process was killed or interrupted along with it."""

    def cut_short(tx: Connection) -> list[str]:
        return [
            rival.id
            for rival in races.rivals_of(tx, run.spec)
            if (rival.pending or rival.is_blocked_by(CauseKind.INTERRUPTED))
            and not (runs.holder_of(tx, rival.id) or run_queue.has(tx, rival.id))
            and not runs.outcome_of(tx, rival.id).discarded_at
        ]

    async def unchanged(_: RunState) -> Resumed:
        return Resumed()

    async def go_on(rival: str) -> Run:
        try:
            return await foreground.resume(app, rival, unchanged, observer)
        except leases.HeldError:
            return await status.get_run(app, rival)

    return await outcome(app, [own, *map(go_on, await app.db.read(cut_short))])


async def outcome(app: Installation, works: Sequence[Awaitable[Run]]) -> Run:
    """Waits for all of the runs, and returns the winner or else the first. A rival's fault blocks only that rival."""
    first, *_ = await asyncio.gather(*works, return_exceptions=True)
    if isinstance(first, BaseException):
        raise first
    run = await status.get_run(app, first.id)
    return await status.get_run(app, run.race.winner) if run.race and run.race.winner else run


def pick(tx: Connection, run_id: str) -> None:
    run = runs.get(tx, run_id)
    if not run.spec.race:
        raise ConflictError(
            f"The run {run.id} has no rivals. Start a race first.", advice="Use --race AGENT."
        )
    if run.phase is not Phase.DONE or run.is_answered or runs.outcome_of(tx, run.id).discarded_at:
        raise ConflictError(f"The run {run.id} is not verified, or was discarded. Pick one that is done.")
    if landed := [
        each for each in run.spec.rivals if runs.by_id(tx, [each]) and runs.outcome_of(tx, each).accepted_into
    ]:
        raise ConflictError(f"Its rival {landed[0]} has been accepted, so the race is over.")
    races.pick(tx, run.spec)

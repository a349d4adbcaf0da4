"""Takes a plan forward: looks at it, carries out the next steps, and waits for a change."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial

from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError
from gema0.core.plan import events
from gema0.core.plan.records import PlanRun
from gema0.core.plan.state import PlanState
from gema0.core.plan.steps import is_wait_over, next_steps
from gema0.loop import pauses
from gema0.service.installation import Installation
from gema0.service.landing import automatic, turn_to_land
from gema0.service.plans import branches, merge_queue, remainder, rewinding
from gema0.service.plans.actions import Actions
from gema0.service.rules import Echo
from gema0.service.scheduler import background, control
from gema0.store import leases, plan_runs, plans, runs, switches
from gema0.store.database import retrying_disconnects
from gema0.store.events import RUN_USAGE
from gema0.store.projects import projects
from gema0.workspace import clock
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.watch import woken

# Nothing announces that a holder has died, or that HANDOFF_BLOCK.md is gone.
_POLL_SECONDS = leases.SECONDS / 4
_MERGING, _LANDING = "the merge queue", "landing by rule"

_log = logging.getLogger("gema0")


async def coordinate(
    app: Installation, run: PlanRun, echo: Echo, *, may_run: bool = True, as_user: bool = False
) -> None:
    """Runs a plan to its end, or rebuilds the branch of one that has ended. If cancelled, the next holder goes on.

    `as_user` lets a pull request use the user's own login. Raises HeldError if another process holds the plan.
    """
    project = await app.db.read(projects.get, run.project_id)
    async with leases.held(app.db, partial(plan_runs.acquire, plan_run_id=run.id)) as lease:
        await leases.while_renewed(
            app.db, lease, _Coordinator(Actions(app, lease, project, echo), may_run, as_user).run()
        )


async def until_ended(app: Installation, project_id: str, echo: Echo, *, as_user: bool = False) -> PlanState:
    """Runs the plan, or waits while another process does."""
    return await _until(app, project_id, echo, lambda plan: plan.is_running, may_run=True, as_user=as_user)


async def rebuilt(app: Installation, project_id: str, echo: Echo) -> PlanState:
    """Returns the plan once discarded work is off its branch and the rest is proven again, or at once if it runs."""
    return await _until(
        app, project_id, echo, lambda plan: plan.is_rebuilding and not plan.is_running, may_run=False
    )


async def keep_running(app: Installation, echo: Echo) -> None:
    """Takes up each plan that has something to do and no holder, until cancelled."""
    taken: dict[str, asyncio.Task[None]] = {}

    async def take(run: PlanRun) -> None:
        try:
            with suppress(leases.HeldError):
                await coordinate(app, run, echo)
        except Exception as error:
            _log.warning("A plan will be tried again: %s", background.described(error))
            await asyncio.sleep(_POLL_SECONDS)
        finally:
            del taken[run.id]

    try:
        async with app.db.pubsub.subscribe(plan_runs.TOPIC, switches.TOPIC) as notified:
            while True:
                with retrying_disconnects(leases.SECONDS):
                    due = await _due(app)
                taken |= {run.id: asyncio.create_task(take(run)) for run in due if run.id not in taken}
                await woken(notified, _POLL_SECONDS)
    finally:
        await cancel_all(taken.values())


async def pause_of(app: Installation, project_id: str, *repos: str) -> Cause | None:
    """What holds all automatic work in a project."""
    workspace = (await app.db.read(projects.get, project_id)).workspace
    return await pauses.autonomy_off(app.runtime) or pauses.block_file(filter(None, (workspace, *repos)))


async def _due(app: Installation) -> list[PlanRun]:
    """Sets each ended plan running whose wait is over, and returns the plan runs that need a holder."""
    rebuilding = []
    for run in await app.db.read(plan_runs.at_rest):
        plan = await app.db.read(plans.read, run.project_id)
        rebuilding += [run.id] if plan.is_rebuilding else []
        if plan.may_go_on and plan.run == run:
            with suppress(InputError):  # Its project has been deleted, or a person has just started it.
                pause = await pause_of(app, run.project_id, *run.integration_branches)
                if is_wait_over(plan, pause, await _blocked_by_file(app, plan)):
                    event = events.WentOn(await branches.continued(app, run), last=run)
                    await app.db.write(plans.record, run.project_id, event)
    return await app.db.read(plan_runs.unheld, rebuilding)


async def _until(
    app: Installation,
    project_id: str,
    echo: Echo,
    is_busy: Callable[[PlanState], bool],
    *,
    may_run: bool,
    as_user: bool = False,
) -> PlanState:
    async with app.db.pubsub.subscribe(plan_runs.TOPIC) as notified:
        has_said = False
        while is_busy(plan := await app.db.read(plans.read, project_id)) and plan.run:
            try:
                await coordinate(app, plan.run, echo, may_run=may_run, as_user=as_user)
            except leases.HeldError:
                if not has_said:
                    echo("The plan is running in another process, such as `gema0 serve`. Waiting for that.")
                has_said = True
                await woken(notified, 2)
    return plan


async def _blocked_by_file(app: Installation, plan: PlanState) -> frozenset[str]:
    paused = await app.db.read(runs.by_id, [run.id for _, run in plan.active if run.is_paused])
    return frozenset(run.id for run in paused.values() if pauses.block_file_of(run.spec))


class _Coordinator:
    def __init__(self, actions: Actions, may_run: bool, as_user: bool) -> None:
        self._app, self._actions, self._may_run, self._as_user = actions.app, actions, may_run, as_user
        self._changed = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[object]] = {}
        self._seen: PlanState | None = None
        self._looked_at = clock.now()

    async def run(self) -> None:
        async with self._app.db.pubsub.subscribe(plan_runs.TOPIC, switches.TOPIC, RUN_USAGE) as self._changed:
            try:
                with retrying_disconnects(leases.SECONDS):
                    while (pause := await self._cycle()) is not None:
                        await woken(self._changed, pause)
            finally:
                await cancel_all(self._tasks.values())

    async def _cycle(self) -> float | None:
        """Takes the plan one step on. Returns the seconds until the next, or None once there is no more to do."""
        for name in [name for name, task in self._tasks.items() if task.done()]:
            if not (task := self._tasks.pop(name)).cancelled():
                task.result()
        plan, actions = await self._observe(), self._actions
        if (
            (run := plan.run) is None
            or run.id != actions.lease.key
            or (plan.is_running and not self._may_run)
        ):
            return None
        steps = next_steps(plan, blocked := await _blocked_by_file(self._app, plan))
        if not steps.may_merge and (merging := self._tasks.get(_MERGING)) and not merging.done():
            await cancel_all([merging])
            return 0
        if steps.rewind:
            await rewinding.rewind(actions, plan, steps.rewind)
            return 0
        if steps.merge:
            self._spawn(_MERGING, merge_queue.land(actions, plan, steps.merge))
        if not plan.is_running:
            return _POLL_SECONDS if self._tasks else None
        await self._land_by_rule(plan)
        for run_id, cause in (await actions.steer(blocked)).items():
            self._spawn(run_id, control.stop(self._app, run_id, cause))
        for item in steps.start:
            if await actions.start(plan, item):
                return 0
        if not (self._tasks or steps.is_working):
            await actions.end()
            with suppress(InputError):  # A repository is gone, and `plan accept` will say so.
                await remainder.close_if_empty(actions)
            return None
        return (
            min(_POLL_SECONDS, run.max_time - run.seconds)
            if run.max_time and not plan.halt
            else _POLL_SECONDS
        )

    async def _land_by_rule(self, plan: PlanState) -> None:
        """Starts the landings that are due. A stop puts them off until the plan goes on."""
        ids = list(plan.runs)
        if plan.halt and plan.halt.kind is CauseKind.PLAN_STOPPED:
            await cancel_all(task for name, task in self._tasks.items() if name == _LANDING)
        elif await self._app.db.read(turn_to_land.due, ids):
            self._spawn(_LANDING, automatic.land(self._app, ids, self._actions.echo, as_user=self._as_user))

    async def _observe(self) -> PlanState:
        """Records the time and the pause, and tells what has come to a stop since the last look."""
        stored = await self._app.db.read(plan_runs.plan_runs.get, self._actions.lease.key)
        pause = await pause_of(self._app, stored.project_id, *stored.integration_branches)
        seconds, self._looked_at = clock.now() - self._looked_at, clock.now()
        plan = await self._actions.record(events.Observed(seconds, pause))
        seen, self._seen = self._seen, plan
        if plan.is_running and (plan.halt and plan.halt.kind) != (seen and seen.halt and seen.halt.kind):
            self._actions.echo(plan.halt.message if plan.halt else "The plan goes on.")
        for attempt, run in plan.active:
            if run.cause and seen and (before := seen.runs.get(run.id)) and not before.cause:
                self._actions.echo_about(plan.items[attempt.item_id].title, f"blocked ({run.cause.reason})")
        return plan

    def _spawn(self, name: str, work: Coroutine[None, None, object]) -> None:
        if name in self._tasks:
            work.close()
            return
        self._tasks[name] = asyncio.create_task(work)
        self._tasks[name].add_done_callback(lambda _: self._changed.set())

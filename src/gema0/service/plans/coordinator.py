"""Takes a plan forward: submits the runs that may start, lands those that are done, and waits for a change."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import suppress
from functools import partial

from gema0.core.causes import Cause, CauseKind
from gema0.core.phases import Phase
from gema0.core.plan_run import PlanRun, ready
from gema0.core.run import Action, RunState
from gema0.loop import pauses
from gema0.service.installation import Installation
from gema0.service.plans.steps import PlanState, PlanSteps
from gema0.service.rules import Echo
from gema0.service.scheduler import background, control
from gema0.store import events, leases, plan_runs, switches
from gema0.store.database import retrying_disconnects
from gema0.store.projects import plan_of, projects
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.watch import woken

# Nothing announces that a holder has died, or that HANDOFF_BLOCK.md is gone.
_POLL_SECONDS = leases.SECONDS / 4
# What is paid for already is still judged and landed when the budget is gone.
_FREE = (Action.SAVE, Action.VERIFY, Action.SEAL)
_LANDING = "the merge queue"

_log = logging.getLogger("gema0")


async def coordinate(app: Installation, plan_run_id: str, echo: Echo) -> None:
    """Runs a plan to its end. Raises HeldError if another process holds it. If cancelled, the next holder goes on."""
    async with leases.held(app.db, partial(plan_runs.acquire, plan_run_id=plan_run_id)) as lease:
        await leases.while_renewed(app.db, lease, _Coordinator(PlanSteps(app, lease, echo)).run())


async def keep_running(app: Installation, echo: Echo) -> None:
    """Takes up each running plan that has no holder, and each ended one whose wait is over, until cancelled."""
    taken: dict[str, asyncio.Task[None]] = {}

    async def take(plan_run_id: str) -> None:
        try:
            with suppress(leases.HeldError):
                await coordinate(app, plan_run_id, echo)
        except Exception as error:
            _log.warning("A plan will be tried again: %s", background.described(error))
            await asyncio.sleep(_POLL_SECONDS)
        finally:
            del taken[plan_run_id]

    try:
        async with app.db.pubsub.subscribe(plan_runs.TOPIC, switches.TOPIC) as notified:
            while True:
                with retrying_disconnects(leases.SECONDS):
                    for plan in await app.db.read(plan_runs.may_go_on):
                        if await _is_wait_over(app, plan):
                            await app.db.write(plan_runs.reopen, plan.id)
                    unheld = await app.db.read(plan_runs.unheld)
                for key in set(unheld) - taken.keys():
                    taken[key] = asyncio.create_task(take(key))
                await woken(notified, _POLL_SECONDS)
    finally:
        await cancel_all(taken.values())


class _Coordinator:
    def __init__(self, steps: PlanSteps) -> None:
        self._app, self._steps = steps.app, steps
        self._changed = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[object]] = {}

    async def run(self) -> None:
        async with self._app.db.pubsub.subscribe(
            plan_runs.TOPIC, switches.TOPIC, events.RUN_USAGE
        ) as self._changed:
            try:
                with retrying_disconnects(leases.SECONDS):
                    while (pause := await self._cycle()) is not None:
                        await woken(self._changed, pause)
            finally:
                await cancel_all(self._tasks.values())

    async def _cycle(self) -> float | None:
        """Takes the plan one step on. Returns the seconds until the next, or None once the plan has ended."""
        for name in [name for name, task in self._tasks.items() if task.done()]:
            if not (task := self._tasks.pop(name)).cancelled():
                task.result()
        now = await self._steps.reconcile()
        plan, halt = now.run, now.run.halt_cause
        if plan.status != "running":
            return None
        if (halt is None or halt.is_pause) and (cause := await self._cause_to_halt(plan)) != halt:
            await self._steps.halt(cause)
            return 0
        await self._land(now)
        working = [each.run for each in now.active if each.run.pending]
        paused = [each.run for each in now.active if each.run.is_paused]
        if halt:
            await self._hold_back(plan, halt, working, paused)
        else:
            # Paused runs come before new items. One with a HANDOFF_BLOCK.md of its own waits in the queue.
            held = [run for run in paused if pauses.block_file_of(run.spec)]
            room = plan.parallel - sum(each.run.phase is not Phase.BLOCKED for each in now.active)
            working += (unpaused := [run for run in paused if run not in held][: max(room, 0)])
            await self._steps.submit(plan, [*working, *held])
            for item in ready(now.items) if room > len(unpaused) else ():
                if await self._steps.start(now, item):
                    return 0
        if not (self._tasks or working):
            await self._steps.end(now)
            return None
        time_left = (
            plan.started_at + plan.max_time - time.time() if plan.max_time and not halt else _POLL_SECONDS
        )
        return min(_POLL_SECONDS, time_left)

    async def _land(self, now: PlanState) -> None:
        is_stopped = now.run.halt_cause and now.run.halt_cause.kind is CauseKind.PLAN_STOPPED
        finished = [each for each in now.active if each.run.phase is Phase.DONE]
        if is_stopped or await pauses.autonomy_off(self._app.runtime):
            if landing := self._tasks.get(_LANDING):
                landing.cancel()
        elif finished:
            self._spawn(_LANDING, self._steps.land(now, min(finished, key=lambda each: each.run.clock)))

    async def _hold_back(
        self, plan: PlanRun, halt: Cause, working: list[RunState], paused: list[RunState]
    ) -> None:
        """Stops the runs of a halted plan: all if a person asked, or those that would spend more of a spent budget."""
        cause = halt if halt.is_pause else Cause.of(CauseKind.PLAN_HALTED)
        await self._steps.pause(plan, [*working, *paused], cause)
        for run in () if halt.is_pause else working:
            if halt.kind is CauseKind.PLAN_STOPPED or run.pending not in _FREE:
                self._spawn(run.id, control.stop(self._app, run.id, cause))

    async def _cause_to_halt(self, plan: PlanRun) -> Cause | None:
        if plan.max_time and time.time() >= plan.started_at + plan.max_time:
            return Cause.of(CauseKind.PLAN_MAX_TIME, limit=plan.max_time)
        if (
            plan.max_cost
            and (spent := await self._app.db.read(plan_runs.cost_of, plan) - plan.cost_before)
            >= plan.max_cost
        ):
            return Cause.of(CauseKind.PLAN_MAX_COST, used=spent, limit=plan.max_cost)
        return await _pause_of(self._app, plan)

    def _spawn(self, name: str, work: Coroutine[None, None, object]) -> None:
        if name in self._tasks:
            work.close()
            return
        self._tasks[name] = asyncio.create_task(work)
        self._tasks[name].add_done_callback(lambda _: self._changed.set())


async def _pause_of(app: Installation, plan: PlanRun) -> Cause | None:
    workspace = (await app.db.read(projects.get, plan.project_id)).workspace
    return await pauses.autonomy_off(app.runtime) or pauses.block_file(
        filter(None, (workspace, *plan.integration_branches))
    )


async def _is_wait_over(app: Installation, plan: PlanRun) -> bool:
    if await _pause_of(app, plan):
        return False
    open_runs = await app.db.read(plan_runs.runs_of, plan.id, "open")
    items = await app.db.read(plan_of, plan.project_id)
    of_items = {item.run_id for item in items if item.status in ("running", "blocked")}
    has_gone_on = any(run.id in of_items and run.phase is not Phase.BLOCKED for run in open_runs)
    return (
        plan.halt_cause is not None
        or has_gone_on
        or any(item.id in plan.waiting_items for item in ready(items))
    )

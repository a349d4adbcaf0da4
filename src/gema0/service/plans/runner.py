"""Takes a plan forward: looks at where it stands, starts what may start, and sleeps until something changes."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from gema0.core.errors import ConflictError, Gema0Error, LeaseLostError
from gema0.core.limits import format_duration
from gema0.core.news import News
from gema0.core.phases import HELD_BACK, Phase, Reason
from gema0.core.plan_run import ready
from gema0.core.run import Action
from gema0.notes.folder import BLOCK, Notes
from gema0.service.installation import Installation
from gema0.service.plans import digest
from gema0.service.plans.steps import Standing, Steps, Work
from gema0.service.running import driving
from gema0.service.running.rules import Tell
from gema0.store import leases, plan_runs
from gema0.store.database import DatabaseUnavailableError, outlasting_restarts
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.watch import woken

STOPPED = "A person stopped the plan."
_BEAT = leases.SECONDS / 4
# What is paid for already is still judged and landed when the budget is gone.
_FREE = (Action.SAVE, Action.VERIFY, Action.SEAL)
_LANDING = "the merge queue"
_log = logging.getLogger("gema0")


@asynccontextmanager
async def holding(app: Installation, plan_run_id: str) -> AsyncIterator[plan_runs.Lease]:
    lease = await app.db.write(plan_runs.acquire, plan_run_id)
    try:
        yield lease
    finally:
        with suppress(DatabaseUnavailableError):
            await asyncio.shield(app.db.write(plan_runs.release, lease))


class Runner:
    def __init__(self, app: Installation, lease: plan_runs.Lease, tell: Tell) -> None:
        self._app, self._steps = app, Steps(app, lease, tell)
        self._changed = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._reported: dict[str, float] = {}

    async def run(self) -> None:
        """Until the plan has ended. If this is cancelled, the next holder goes on."""
        async with self._app.db.bell.listen(plan_runs.TOPIC) as self._changed:
            try:
                with outlasting_restarts(leases.SECONDS):
                    while (pause := await self._cycle()) is not None:
                        await woken(self._changed, pause)
            finally:
                await cancel_all(self._tasks.values())

    async def _cycle(self) -> float | None:
        """How long it may sleep, or None once the plan has ended."""
        for name in [name for name, task in self._tasks.items() if task.done()]:
            if not (task := self._tasks.pop(name)).cancelled():
                task.result()
        now = await self._steps.reconcile()
        run = now.run
        if run.status != "running":
            return None
        if run.halt is None and (cause := await self._cause_to_halt(now)):
            await self._steps.halt(run, cause)
            return 0
        finished = [work for work in now.works if work.run.phase is Phase.DONE]
        working = [work for work in now.works if work.run.pending]
        if run.halt == STOPPED or not await self._app.station.autonomy_is_on():
            finished = []
            if landing := self._tasks.get(_LANDING):
                landing.cancel()
        if finished and _LANDING not in self._tasks:
            self._spawn(_LANDING, self._steps.land(now, min(finished, key=lambda work: work.run.clock)))
        for work in working:
            if run.halt and (run.halt == STOPPED or work.run.pending not in _FREE):
                self._spawn(f"stop {work.run.id}", self._pause(work))
            elif not await self._app.db.read(leases.holder_of, work.run.id):
                self._spawn(work.run.id, self._attend(work))
        if not run.halt and await self._fill(now, {work.run.id for work in (*finished, *working)}):
            return 0
        if not (self._tasks or working):
            await self._steps.end(run)
            return None
        time_left = run.started_at + run.max_time - time.time() if run.max_time and not run.halt else _BEAT
        return min(_BEAT, time_left)

    async def _fill(self, now: Standing, busy: set[str]) -> bool:
        """Paused runs come before new items. True if an item was started, and the plan has to be read again."""
        busy |= {work.run.id for work in now.works if work.run.id in self._tasks}
        for work in now.works:
            if digest.is_paused(work.run) and work.run.id not in busy and len(busy) < now.run.parallel:
                busy.add(work.run.id)
                if not await self._app.db.read(leases.holder_of, work.run.id):
                    self._spawn(work.run.id, self._attend(work))
        for item in ready(now.items) if len(busy) < now.run.parallel else ():
            if await self._steps.start(now, item):
                return True
        return False

    async def _cause_to_halt(self, now: Standing) -> str | None:
        run = now.run
        if not await self._app.station.autonomy_is_on():
            return "Autonomy is switched off."
        folders = (Path(root, NOTES_FOLDER) for root in (now.project.workspace, *run.tracks) if root)
        if held := next((folder for folder in folders if Notes(folder).block_reason()), None):
            return f"{held / BLOCK} holds all work. Delete it."
        if run.max_time and time.time() >= run.started_at + run.max_time:
            return f"The plan has used its {format_duration(run.max_time)}."
        if run.max_cost:
            spent = await self._app.db.read(digest.cost_of, run, dict(self._reported)) - run.cost_before
            if spent >= run.max_cost:
                return f"The plan has cost ${spent:.2f} of the ${run.max_cost:.2f} allowed."
        return None

    async def _attend(self, work: Work) -> None:
        run_id, lifted = work.run.id, (*HELD_BACK, Reason.STOPPED) if digest.is_paused(work.run) else ()
        try:
            drive = driving.delegate if self._app.delegates else driving.attend
            await drive(self._app, run_id, lifted=lifted, observer=partial(self._observe, run_id))
        except (leases.HeldError, LeaseLostError):
            await asyncio.sleep(1)  # Somebody else has it, or has its notes folder.
        except DatabaseUnavailableError:
            raise
        except Exception as error:
            await driving.block_for(self._app, run_id, error)

    async def _pause(self, work: Work) -> None:
        await self._app.db.write(leases.request_stop, work.run.id, (Reason.STOPPED, digest.PAUSED))
        with suppress(ConflictError):  # It was done meanwhile.
            await driving.stop(self._app, work.run.id)

    def _observe(self, run_id: str, news: News) -> None:
        if news.kind == "run.usage" and news.data["cost_usd"]:
            self._reported[run_id] = news.data["cost_usd"]
            self._changed.set()
        elif news.kind == "run.state" and news.data["action"] in ("plan", "turn", "audit"):
            self._changed.set()

    def _spawn(self, name: str, work: Coroutine[None, None, None]) -> None:
        if name in self._tasks:
            work.close()
            return
        self._tasks[name] = asyncio.create_task(work)
        self._tasks[name].add_done_callback(lambda _: self._changed.set())


async def keep_running(app: Installation, tell: Tell) -> None:
    """Take up every plan that is meant to run and has no holder, until this is cancelled."""
    taken: dict[str, asyncio.Task[None]] = {}

    async def take(plan_run_id: str) -> None:
        try:
            async with holding(app, plan_run_id) as lease:
                await Runner(app, lease, tell).run()
        except leases.HeldError:
            pass
        except Exception as error:
            _log.warning(
                "A plan will be tried again: %s", error, exc_info=not isinstance(error, Gema0Error | OSError)
            )
            await asyncio.sleep(_BEAT)

    try:
        async with app.db.bell.listen(plan_runs.TOPIC) as rung:
            while True:
                taken = {key: task for key, task in taken.items() if not task.done()}
                with outlasting_restarts(leases.SECONDS):
                    unheld = await app.db.read(plan_runs.unheld)
                for key in set(unheld) - taken.keys():
                    taken[key] = asyncio.create_task(take(key))
                await woken(rung, _BEAT)
    finally:
        await cancel_all(taken.values())

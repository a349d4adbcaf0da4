"""This process as a worker: it drives the runs that it is given, and releases them when it ends."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from importlib.metadata import version
from typing import Self

from gema0.agents import presets
from gema0.core import events
from gema0.core.run import Action, RunState
from gema0.core.worker import AGENT, DESKTOP, Worker
from gema0.loop import pauses, remote_sync
from gema0.loop.advance import hand_over
from gema0.loop.leased_run import LeasedRun, lease_run
from gema0.service.installation import Installation
from gema0.service.scheduler import driver
from gema0.store import leases, run_queue, runs, workers
from gema0.store.database import DatabaseUnavailableError
from gema0.store.run_queue import Waiting
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.watch import woken

_log = logging.getLogger(__name__)


class LocalWorker:
    def __init__(self, app: Installation, about: Worker) -> None:
        self.app, self.about, self.is_leaving = app, about, False
        self._slots, self._busy = asyncio.Semaphore(about.capacity), 0
        # Reviews of saved reports do not wait for agents, which may take hours.
        self._reviews = asyncio.Semaphore(about.capacity)
        self._working: dict[str, asyncio.Task[None]] = {}
        self._has_changed, self._is_gone = asyncio.Event(), asyncio.Event()

    @classmethod
    async def announced(cls, app: Installation, capacity: int, extra_labels: Iterable[str]) -> Self:
        await app.why_unconfined()  # Raises where a sandbox is required and missing.
        await app.runtime.signing_key()  # Raises where this machine has another secret key than the others.
        labels = {*app.settings.worker_labels, *(AGENT + agent.name for agent in presets.installed())}
        labels |= {app.home.label, *extra_labels, *([DESKTOP] if _has_desktop() else [])}
        name = f"{socket.gethostname()} ({os.getpid()})"
        about = Worker(name=name, labels=sorted(labels), capacity=capacity, version=version("gema0"))
        await app.db.write(workers.announce, about, app.settings.lease_seconds)
        return cls(app, about)

    async def ready(self, run_id: str | None = None) -> list[Waiting]:
        """The queued runs that this worker could take now. A paused one counts once its cause is gone."""
        found, labels = await self.app.db.read(run_queue.waiting, run_id), set(self.about.labels)
        fitting = [each for each in found if each.needs <= labels and self.about.takes_from(each.source)]
        paused = [each.run_id for each in fitting if each.is_paused]
        if paused and not await pauses.autonomy_off(self.app.runtime):
            states = await self.app.db.read(runs.by_id, paused)
            specs = [remote_sync.for_this_machine(self.app.runtime, run.spec) for run in states.values()]
            paused = [spec.id for spec in specs if pauses.block_file_of(spec)]
        return [each for each in fitting if each.run_id not in paused]

    async def take(self, run_id: str) -> None:
        """Takes a run through one of the slots."""
        async with self._slots:
            self._busy += 1
            self._has_changed.set()
            await asyncio.wait([self.start(run_id)])
            self._busy -= 1
            self._has_changed.set()
        if self.is_leaving:
            await self._is_gone.wait()  # While the workflow lasts, the engine hands over no other.

    def start(self, run_id: str) -> asyncio.Task[None]:
        if run_id not in self._working:
            self._working[run_id] = asyncio.create_task(self._advance(run_id))
        return self._working[run_id]

    async def beat(self) -> None:
        patience = self.app.settings.lease_seconds
        while True:
            now = self.about.replace(running=self._busy, health="draining" if self.is_leaving else "healthy")
            if not await self.app.db.touch(workers.beat, now, patience):
                await self.app.db.write(workers.announce, now, patience)
            await woken(self._has_changed, patience / 3)
            await asyncio.sleep(patience / 60)

    async def drain(self) -> None:
        """Stops taking runs. Each may end its iteration, until time is up or a second signal comes."""
        self.is_leaving = True
        self._has_changed.set()
        tasks = list(self._working.values())
        # With SQLite no other machine is waiting, and the work tree will still be here.
        if tasks and self.app.db.is_shared:
            _log.info("Draining: %d at work, for %g s at most.", len(tasks), self.app.settings.drain_seconds)
            with suppress(asyncio.CancelledError):
                await asyncio.wait(tasks, timeout=self.app.settings.drain_seconds)
        await cancel_all(tasks)

    async def sign_off(self) -> None:
        self._is_gone.set()
        with suppress(DatabaseUnavailableError):
            await self.app.db.write(workers.workers.remove, workers.workers.c.id == self.about.id)

    async def _advance(self, run_id: str) -> None:
        about = {"run_id": run_id}
        try:
            # Another queue may have been quicker.
            for queued in () if self.is_leaving else await self.ready(run_id):
                async with (
                    nullcontext() if queued.handoff_after is None else self._reviews,
                    lease_run(self.app.runtime, run_id) as leased,
                ):
                    _log.info("Took the run %s.", run_id, extra=about)
                    await self._work_on(leased, queued.handoff_after)
                    del self._working[run_id]  # Before the release, which may offer the run again at once.
                _log.info(
                    "Let go of the run %s: %s.", run_id, leased.run.reason or leased.run.phase, extra=about
                )
        except Exception as error:
            # The run is blocked, or else as it was last recorded, and the sweep offers it again if it should.
            _log.log(
                logging.DEBUG if isinstance(error, leases.HeldError) else logging.WARNING,
                "%s",
                error,
                extra=about,
            )
        finally:
            if self._working.get(run_id) is asyncio.current_task():
                del self._working[run_id]

    async def _work_on(self, leased: LeasedRun, handoff_after: int | None) -> None:
        def is_handed_on(run: RunState) -> bool:
            return handoff_after is not None and driver.is_handed_on(run, handoff_after)

        def is_time_to_go(run: RunState) -> bool:
            return self.is_leaving and run.pending in (Action.PLAN, Action.INSTRUCT, Action.TURN)

        if leased.run.is_paused and await self.app.db.read(run_queue.has, leased.run.id):
            await leased.record(events.Unpaused())
        if leased.run.pending:
            try:
                await driver.drive(leased, until=lambda run: is_handed_on(run) or is_time_to_go(run))
            except asyncio.CancelledError:
                await hand_over(leased)
                raise
        if is_handed_on(leased.run):
            await self.app.db.write(run_queue.remove, leased.run.id)


def _has_desktop() -> bool:
    return os.name == "nt" or bool(os.environ.get("DISPLAY"))

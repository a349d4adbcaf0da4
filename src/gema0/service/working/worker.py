"""This process as a worker: it takes the runs that the engine hands it, and lets them go in order."""

import asyncio
import logging
import os
import socket
from contextlib import suppress
from importlib.metadata import version
from typing import Self

from gema0.agents import presets
from gema0.core import events
from gema0.core.errors import Gema0Error, LeaseLostError
from gema0.core.phases import Reason
from gema0.core.run import Action, RunState
from gema0.core.worker import AGENT, DESKTOP, Worker
from gema0.loop.advance import CannotCheckError, advance, hand_over
from gema0.loop.holding import Holding, hold
from gema0.service.installation import Installation
from gema0.store import leases, run_queue, workers
from gema0.store.database import DatabaseUnavailableError
from gema0.workspace.watch import woken

# After any of these the run is as it was last recorded, and the sweep offers it again if it should.
_PASSING = (leases.HeldError, LeaseLostError, DatabaseUnavailableError, CannotCheckError)
_log = logging.getLogger(__name__)


class LocalWorker:
    def __init__(self, app: Installation, about: Worker) -> None:
        self.app, self.about, self.is_leaving = app, about, False
        self._slots = asyncio.Semaphore(about.capacity)
        self._working: dict[str, asyncio.Task[None]] = {}
        self._has_changed, self._is_gone = asyncio.Event(), asyncio.Event()

    @classmethod
    async def announced(cls, app: Installation) -> Self:
        await app.why_unconfined()  # Raises where a sandbox is required and missing.
        await app.station.signing_key()  # Raises where this machine has another secret key than the others.
        labels = {*app.settings.worker_labels, *(AGENT + agent.name for agent in presets.installed())}
        labels |= {app.home.label, *([DESKTOP] if _has_desktop() else [])}
        about = Worker(
            name=f"{socket.gethostname()} ({os.getpid()})",
            labels=sorted(labels),
            capacity=app.settings.capacity,
            version=version("gema0"),
        )
        await app.db.write(workers.announce, about, app.settings.lease_seconds)
        return cls(app, about)

    async def take(self, run_id: str) -> None:
        async with self._slots:
            with suppress(DatabaseUnavailableError):
                # Another queue may have been quicker.
                is_waiting = await self.app.db.read(run_queue.waiting, run_id)
                if is_waiting and not self.is_leaving and run_id not in self._working:
                    self._working[run_id] = task = asyncio.create_task(self._advance(run_id))
                    self._has_changed.set()
                    await asyncio.wait([task])
                    del self._working[run_id]
                    self._has_changed.set()
        if self.is_leaving:
            await self._is_gone.wait()  # While the workflow lasts, the engine hands over no other.

    async def beat(self) -> None:
        patience = self.app.settings.lease_seconds
        while True:
            now = self.about.replace(
                running=len(self._working), health="draining" if self.is_leaving else "healthy"
            )
            if not await self.app.db.touch(workers.beat, now, patience):
                await self.app.db.write(workers.announce, now, patience)
            await woken(self._has_changed, patience / 3)
            await asyncio.sleep(patience / 60)

    async def drain(self) -> None:
        """Take no more. Each run may end its iteration; when time is up, or at a second signal, it is cut short."""
        self.is_leaving = True
        self._has_changed.set()
        tasks = list(self._working.values())
        # With SQLite no other machine is waiting, and the work tree will still be here.
        if tasks and self.app.db.is_shared:
            _log.info("Draining: %d at work, for %g s at most.", len(tasks), self.app.settings.drain_seconds)
            with suppress(asyncio.CancelledError):
                await asyncio.wait(tasks, timeout=self.app.settings.drain_seconds)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def sign_off(self) -> None:
        self._is_gone.set()
        with suppress(DatabaseUnavailableError):
            await self.app.db.write(workers.workers.remove, workers.workers.c.id == self.about.id)

    async def _advance(self, run_id: str) -> None:
        about = {"run_id": run_id}
        try:
            async with hold(self.app.station, run_id) as held:
                if held.run.pending:
                    _log.info("Took the run %s.", run_id, extra=about)
                    await self._work_on(held)
            _log.info("Let go of the run %s: %s.", run_id, held.run.reason or held.run.phase, extra=about)
        except _PASSING as error:
            _log.log(
                logging.DEBUG if isinstance(error, leases.HeldError) else logging.WARNING,
                "%s",
                error,
                extra=about,
            )

    async def _work_on(self, held: Holding) -> None:
        try:
            await advance(held, until=self._is_time_to_go)
        except asyncio.CancelledError:
            await hand_over(held)
            raise
        except _PASSING:
            raise
        except Exception as error:
            if not isinstance(error, Gema0Error | OSError):
                _log.exception("The run %s met a fault in Gema0.", held.run.id)
            await held.record(
                events.Halted(Reason.SETUP_FAILED, held.journal.mask(str(error) or repr(error)))
            )

    def _is_time_to_go(self, run: RunState) -> bool:
        return self.is_leaving and run.pending in (Action.PLAN, Action.INSTRUCT, Action.TURN)


def _has_desktop() -> bool:
    return os.name == "nt" or bool(os.environ.get("DISPLAY"))

"""The worker: takes queued runs forward through DBOS. Nothing else imports the engine.

A workflow is one call of `advance`, and remembers nothing; a run's own row says where it is.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from dbos import DBOS

from gema0.core import events
from gema0.core.errors import Gema0Error
from gema0.core.phases import Reason
from gema0.loop import notifier
from gema0.loop.advance import CannotCheckError, advance
from gema0.loop.holding import hold
from gema0.service.installation import Installation
from gema0.store import leases, run_queue
from gema0.store.database import DatabaseUnavailableError
from gema0.store.run_queue import Waiting
from gema0.workspace.watch import woken

# It never changes: a workflow of any release does the same, and DBOS recovers only those of its own version.
_VERSION = "1"
_WORKFLOW, _QUEUE = "advance", "runs"
SWEEP_SECONDS = 10.0
_log = logging.getLogger(__name__)


class Worker:
    def __init__(self, app: Installation) -> None:
        self.app, self.id = app, secrets.token_hex(6)
        self._working: dict[str, asyncio.Task[None]] = {}
        self._is_leaving = False

    async def take(self, run_id: str) -> None:
        if self._is_leaving or run_id in self._working:
            return
        self._working[run_id] = task = asyncio.create_task(self._advance(run_id))
        try:
            await asyncio.wait([task])
        finally:
            del self._working[run_id]

    async def dispatch(self) -> None:
        """Offer new runs at once, and now and then look for those that a dead worker left."""
        swept = 0.0
        async with self.app.db.bell.listen(run_queue.TOPIC) as rung:
            while True:
                try:
                    if time.monotonic() - swept >= SWEEP_SECONDS:
                        swept = time.monotonic()
                        await self._sweep()
                    await self._offer(await self.app.db.read(run_queue.waiting, only_new=True))
                except Exception as error:
                    _log.warning("Cannot offer runs now, and will try again: %s", error)
                await woken(rung, SWEEP_SECONDS)

    async def leave(self) -> None:
        """Each run is left as it was last recorded, for the next worker."""
        self._is_leaving = True
        for task in (tasks := list(self._working.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _advance(self, run_id: str) -> None:
        # The sweep offers the run again after any of these.
        with suppress(leases.HeldError, leases.LeaseLostError, DatabaseUnavailableError, CannotCheckError):
            async with hold(self.app.station, run_id) as held:
                try:
                    if held.run.pending:
                        await advance(held)
                except (leases.LeaseLostError, DatabaseUnavailableError, CannotCheckError):
                    raise
                except Exception as error:
                    if not isinstance(error, Gema0Error | OSError):
                        _log.exception("The run %s met a fault in Gema0.", run_id)
                    await held.record(
                        events.Halted(Reason.SETUP_FAILED, held.journal.mask(str(error) or repr(error)))
                    )

    async def _offer(self, waiting: list[Waiting]) -> None:
        for each in waiting:
            await DBOS.enqueue_workflow_with_options_async(
                {"workflow_name": _WORKFLOW, "queue_name": _QUEUE, "workflow_id": each.ticket}, each.run_id
            )
        if waiting:
            await self.app.db.write(run_queue.mark_offered, waiting)
            DBOS.wake_queue(_QUEUE)

    async def _sweep(self) -> None:
        waiting = await self.app.db.read(run_queue.waiting)
        if not waiting:
            return
        tickets = [each.ticket for each in waiting]
        known = await DBOS.list_workflows_async(workflow_ids=tickets, load_input=False, load_output=False)
        # A worker takes the lease within a moment of the workflow, unless it has died.
        recently = (time.time() - SWEEP_SECONDS) * 1000
        live = {
            flow.workflow_id
            for flow in known
            if flow.status == "ENQUEUED" or (flow.status == "PENDING" and (flow.updated_at or 0) > recently)
        }
        if spent := [flow.workflow_id for flow in known if flow.workflow_id not in live]:
            await DBOS.delete_workflows_async(spent)
        await self._offer([each for each in waiting if each.ticket not in live])


@asynccontextmanager
async def working(app: Installation) -> AsyncIterator[Worker]:
    worker, url = Worker(app), app.db.engine.url.render_as_string(hide_password=False)
    DBOS(
        config={
            "name": "gema0",
            "system_database_url": url,
            "application_version": _VERSION,
            "executor_id": worker.id,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=_WORKFLOW)
    async def advance_run(run_id: str) -> None:
        await worker.take(run_id)

    try:
        DBOS.launch()  # In this thread, so that workflows run on this event loop.
        await DBOS.register_queue_async(
            _QUEUE, worker_concurrency=app.settings.capacity, on_conflict="always_update"
        )
        duties = [
            asyncio.create_task(duty) for duty in (worker.dispatch(), notifier.keep_sending(app.station))
        ]
        try:
            yield worker
        finally:
            for duty in duties:
                duty.cancel()
            await asyncio.wait(duties)
            await worker.leave()
    finally:
        # DBOS made its own pool this loop's default, and ends it.
        asyncio.get_running_loop().set_default_executor(pool := ThreadPoolExecutor())
        await asyncio.get_running_loop().run_in_executor(
            pool, lambda: DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=2)
        )
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

"""Shares runs among workers through DBOS queues. Nothing else imports the engine.

DBOS limits all workers of a queue alike, so workers with the same labels and capacity have a queue of their
own. A run is offered on each queue whose workers fit it, and the first to take its lease has it. A workflow is
one call of `advance`, and remembers nothing; the run's own row says where it is.
"""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial

from dbos import DBOS, WorkflowStatus

from gema0.core.worker import ONLY
from gema0.loop import notifier
from gema0.service.installation import Installation
from gema0.service.scheduler import background
from gema0.service.scheduler.worker import LocalWorker
from gema0.store import postgres, run_queue, switches
from gema0.store.run_queue import Waiting
from gema0.workspace.watch import woken

# It never changes: a workflow of any release does the same, and DBOS recovers only those of its own version.
_VERSION = "1"
_WORKFLOW = "advance"
# Each offer and each end of a run wakes the queue. Polling costs an idle server CPU, but on a shared database
# it is how a worker tries again after it lost a race for the queue.
_POLL_SECONDS_ALONE, _POLL_SECONDS_SHARED = 5, 1
# DBOS ends only when its listener for messages wakes. Gema0 sends none, so waking costs no query.
_LISTENER_SECONDS = 0.2
_KEPT_SECONDS, _FORGOTTEN_AT_ONCE = 7 * 86400, 1000


class _Queue:
    """A DBOS queue for the runs whose needs are among these labels."""

    def __init__(self, labels: Collection[str], capacity: int) -> None:
        self.labels = frozenset(labels)
        self.name = f"runs-{capacity}-{hashlib.sha256(' '.join(sorted(labels)).encode()).hexdigest()[:8]}"
        self._offered: set[str] = set()

    @property
    def has_offers(self) -> bool:
        return bool(self._offered)

    async def offer(self, waiting: list[Waiting], *, stale_after: float | None) -> None:
        """Enqueues waiting runs. With `stale_after`, those whose workflow came to nothing are enqueued again."""
        # A ticket is the same until somebody takes the lease, so offering a run twice makes one workflow.
        tickets = {f"{each.run_id}/{each.generation}/{self.name}": each.run_id for each in waiting}
        self._offered &= set() if stale_after else tickets.keys()
        if not (unsure := [ticket for ticket in tickets if ticket not in self._offered]):
            return
        known = await DBOS.list_workflows_async(workflow_ids=unsure, load_input=False, load_output=False)
        spent = {flow.workflow_id for flow in known if stale_after and _is_spent(flow, stale_after)}
        if spent:
            await DBOS.delete_workflows_async(list(spent))
        self._offered |= {flow.workflow_id for flow in known} - spent
        for ticket in unsure:
            if ticket not in self._offered:
                await DBOS.enqueue_workflow_with_options_async(
                    {"workflow_name": _WORKFLOW, "queue_name": self.name, "workflow_id": ticket},
                    tickets[ticket],
                )
                self._offered.add(ticket)
        DBOS.wake_queue(self.name)


def _is_spent(flow: WorkflowStatus, stale_after: float) -> bool:
    # A worker takes the lease within a moment of the workflow, unless it has died.
    is_recent = (flow.updated_at or 0) > (time.time() - stale_after) * 1000
    return flow.status != "ENQUEUED" and not (flow.status == "PENDING" and is_recent)


def _queues_of(worker: LocalWorker) -> list[_Queue]:
    """Returns a worker's queues. A run goes on the first that fits; the second is for runs bound to this home."""
    labels, capacity = set(worker.about.labels), worker.about.capacity
    anywhere = _Queue(labels - {worker.app.home.label}, capacity)
    return [anywhere, _Queue(labels, capacity)] if worker.app.db.is_shared else [anywhere]


async def _dispatch(worker: LocalWorker, queues: list[_Queue]) -> None:
    app, swept = worker.app, 0.0
    period = app.settings.lease_seconds / 3
    async with app.db.pubsub.subscribe(run_queue.TOPIC, switches.TOPIC) as notified:
        while not worker.is_leaving:
            if is_sweep := time.monotonic() - swept >= period:
                swept = time.monotonic()
            ready = await worker.ready()
            # Their agent is a person or a window, so they take no slot, and DBOS has nothing to decide.
            for each in (each for each in ready if each.in_editor):
                worker.start(each.run_id)
            waiting = [each for each in ready if not each.in_editor]
            for queue in queues:
                fitting = [each for each in waiting if each.needs <= queue.labels]
                waiting = [each for each in waiting if not each.needs <= queue.labels]
                await queue.offer(fitting, stale_after=period if is_sweep else None)
            await woken(notified, swept + period - time.monotonic())


async def _forget_old_workflows() -> None:
    """Deletes old workflows, also those that dead workers left pending. One still at work loses nothing."""
    until = datetime.fromtimestamp(time.time() - _KEPT_SECONDS, UTC).isoformat()
    while old := await DBOS.list_workflows_async(
        end_time=until, limit=_FORGOTTEN_AT_ONCE, load_input=False, load_output=False
    ):
        await DBOS.delete_workflows_async([flow.workflow_id for flow in old])


@asynccontextmanager
async def working(
    app: Installation, capacity: int | None = None, *, labels: Iterable[str] = (), only: str | None = None
) -> AsyncIterator[LocalWorker]:
    """Takes runs while the block lasts, and drains when it ends. `only` names the one source that it serves."""
    worker = await LocalWorker.announced(
        app, capacity or app.settings.capacity, [*labels, *([ONLY + only] if only else [])]
    )
    loop = asyncio.get_running_loop()
    queues = _queues_of(worker)
    # A workflow's task lasts until DBOS has recorded its end.
    workflows = set[asyncio.Task[object]]()
    DBOS(
        config={
            "name": "gema0",
            "system_database_url": app.db.engine.url.render_as_string(hide_password=False),
            "application_version": _VERSION,
            "executor_id": worker.about.id,
            "log_level": "WARNING",
            "sys_db_pool_size": 4,
            "sys_db_idle_transaction_timeout_sec": postgres.SILENT_SECONDS,
            "notification_listener_polling_interval_sec": _LISTENER_SECONDS,
        }
    )

    @DBOS.workflow(name=_WORKFLOW)
    async def advance_run(run_id: str) -> None:
        task = asyncio.current_task()
        assert task
        workflows.add(task)
        task.add_done_callback(workflows.discard)
        await worker.take(run_id)
        # There is room for the next run once DBOS has counted this one as ended, which may take a moment.
        for delay in (0.05, 1):
            loop.call_later(delay, wake)

    def wake() -> None:
        for queue in queues if not worker.is_leaving else ():
            DBOS.wake_queue(queue.name)

    try:
        DBOS.listen_queues([queue.name for queue in queues])
        DBOS.launch()  # In this thread, so that workflows run on this event loop.
        for queue in queues:
            await DBOS.register_queue_async(
                queue.name,
                worker_concurrency=worker.about.capacity,
                polling_interval_sec=_POLL_SECONDS_SHARED if app.db.is_shared else _POLL_SECONDS_ALONE,
                on_conflict="always_update",
            )
        async with background.background_tasks(
            worker.beat,
            partial(_dispatch, worker, queues),
            partial(notifier.keep_sending, app.runtime),
            background.hourly(_forget_old_workflows),
        ):
            try:
                yield worker
            finally:
                await worker.drain()
    finally:
        await worker.sign_off()
        # DBOS made its own pool this loop's default, and ends it.
        loop.set_default_executor(pool := ThreadPoolExecutor())
        # Asked to wait for workflows, DBOS sleeps for a second even if there are none.
        patience = 2 if workflows or any(queue.has_offers for queue in queues) else 0
        await loop.run_in_executor(
            pool, lambda: DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=patience)
        )
        loop.set_default_executor(ThreadPoolExecutor())

"""What the long-running commands are made of: a worker, and the jobs that submit runs to the queue."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from gema0.service.admin import retention
from gema0.service.bus.sync import sync_buses
from gema0.service.folders import sources
from gema0.service.folders.supervisor import Supervisor
from gema0.service.installation import Installation
from gema0.service.landing import automatic
from gema0.service.plans import coordinator
from gema0.service.plans.issues import following
from gema0.service.rules import Echo
from gema0.service.scheduler.background import background_tasks, hourly

_log = logging.getLogger("gema0")


async def work(app: Installation, labels: list[str], capacity: int | None, echo: Echo) -> None:
    """Runs `gema0 worker` until it is cancelled."""
    from gema0.service.scheduler.engine import working  # DBOS is slow to import.

    named = " ".join(labels).lower().replace(",", " ").split()
    async with (
        working(app, capacity, labels=named) as worker,
        background_tasks(
            hourly(partial(retention.apply, app)),
            partial(automatic.keep_landing, app, _log.info, takes_remote_work=False),
        ),
    ):
        echo(
            f"This worker takes {worker.about.capacity} at a time. Its labels: {', '.join(worker.about.labels)}"
        )
        await asyncio.Future()


async def supervise(supervisor: Supervisor, capacity: int | None) -> None:
    """Runs `gema0 supervise` until it is cancelled."""
    from gema0.service.scheduler.engine import working

    plans = partial(coordinator.keep_running, supervisor.app, partial(supervisor.echo_about, "plan"))
    issues = partial(following.keep_synced, supervisor.app, partial(supervisor.echo_about, "issues"))
    landings = partial(automatic.keep_landing, supervisor.app, partial(supervisor.echo_about, "landing"))
    async with working(supervisor.app, capacity), background_tasks(plans, issues, landings):
        await supervisor.run()


@asynccontextmanager
async def serving(app: Installation, *, with_worker: bool) -> AsyncIterator[None]:
    """Runs all of `gema0 serve` but the API. With no worker it watches no notes folders."""
    jobs = [
        partial(sync_buses, app),
        partial(coordinator.keep_running, app, _log.info),
        partial(following.keep_synced, app, _log.info),
        partial(automatic.keep_landing, app, _log.info),
    ]
    if not with_worker:
        async with background_tasks(*jobs):
            yield
        return
    from gema0.service.scheduler.engine import working

    folders = Supervisor(app, sources.from_database(app), _log.info)
    async with working(app), background_tasks(*jobs, folders.run, hourly(partial(retention.apply, app))):
        yield

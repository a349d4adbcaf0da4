"""The server's side: keeps each bus's branch in step with the database.

Any number of servers may do so at once. Each has a clone of its own, which is only a cache.
"""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from gema0.core.bus import BRANCH, Bus
from gema0.core.errors import Gema0Error
from gema0.core.news import News
from gema0.core.text import one_line
from gema0.service.bus import planning
from gema0.service.bus.exchange import Exchange
from gema0.service.installation import Installation
from gema0.service.workbench import transfers
from gema0.store import bus as store
from gema0.store import events, switches
from gema0.store.bus import buses, tasks
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.channel import Channel, UnreachableError
from gema0.workspace.files import remove
from gema0.workspace.git import Git, GitError
from gema0.workspace.watch import woken

_PLANNED_AT_ONCE = 4
_log = logging.getLogger("gema0")


class Carrier:
    def __init__(self, app: Installation, bus: Bus) -> None:
        self._app, self._bus, self._folder = app, bus, _caches(app) / bus.id
        reach = partial(transfers.reach, app, self._folder, bus.url, bus.agent)
        # Named outright, or git would pass a damaged one over for a repository around it.
        git_dir = self._folder / ".git"
        self._channel = Channel(
            Git(self._folder).with_env(GIT_DIR=git_dir), git_dir, bus.url, reach, "refs/gema0"
        )
        self._planners: set[asyncio.Task[None]] = set()
        self._settled: tuple[object, ...] = ()
        self.cause: object = None  # Changes whenever the database has something new for this bus.
        self.changed = asyncio.Event()

    async def run(self) -> None:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder.with_suffix(".lock"), thread_local=False)
        try:
            while True:
                pause: float | None = self._app.settings.bus_poll
                # A server that has the same home folder may be carrying this bus.
                with suppress(Timeout):
                    if lock.is_locked or lock.acquire(blocking=False):
                        pause = await self._round()
                await woken(self.changed, pause)
        finally:
            await cancel_all(self._planners)
            lock.release(force=True)

    async def _round(self) -> float | None:
        """How long it may sleep. With no open task there is nothing to poll for."""
        error, poll = None, self._app.settings.bus_poll
        try:
            if not self._channel.git_dir.is_dir():
                self._folder.mkdir(exist_ok=True)
                await self._channel.git("init", "--quiet", "--template=")
            await self._plan()
            cause, tip = self.cause, await self._channel.fetch(BRANCH)
            if (cause, tip) != self._settled:
                if not await Exchange(self._app, self._channel, self._bus.id).run(tip):
                    return random.uniform(0.05, 0.5)
                self._settled = cause, tip
                await self._channel.git("gc", "--auto", "--quiet")
        except Exception as fault:
            if not isinstance(fault, Gema0Error | OSError):
                _log.exception("The bus %s met a fault in Gema0.", self._bus.id)
            error = one_line(str(fault) or repr(fault), 1000)
            if isinstance(fault, GitError) or (
                isinstance(fault, UnreachableError) and await self._is_damaged()
            ):
                await cancel_all(self._planners)
                await asyncio.to_thread(remove, self._folder)
        with suppress(Gema0Error):
            if (await self._app.db.read(buses.get, self._bus.id)).error != error:
                await self._app.db.write(self._record, error)
            if not error and not await self._app.db.read(
                tasks.first, tasks.c.bus_id == self._bus.id, tasks.c.is_open
            ):
                return None
        return poll

    async def _is_damaged(self) -> bool:
        try:
            await self._channel.git("rev-list", "--max-count=1", "--objects", "--quiet", "--all")
        except GitError:
            return True
        return False

    async def _plan(self) -> None:
        if not await self._app.station.autonomy_is_on():
            await cancel_all(self._planners)
            return
        is_waiting = (tasks.c.bus_id == self._bus.id, tasks.c.is_open, tasks.c.status == "planning")
        while len(self._planners) < _PLANNED_AT_ONCE:
            if await self._app.db.read(tasks.first, *is_waiting) is None:
                return
            task = await self._app.db.write(store.take_for_planning, self._bus.id, planning.LEASE_SECONDS)
            if task is None:
                return
            planner = asyncio.create_task(planning.plan(self._app, self._channel, task))
            self._planners.add(planner)
            planner.add_done_callback(self._planned)

    def _planned(self, planner: asyncio.Task[None]) -> None:
        self._planners.discard(planner)
        if not planner.cancelled() and (error := planner.exception()):
            trace = None if isinstance(error, Gema0Error | OSError) else error
            _log.warning("A task will be planned again: %s", error, exc_info=trace)
        self.changed.set()

    def _record(self, tx: Connection, error: str | None) -> None:
        bus = buses.change(tx, self._bus.id, error=error)
        events.append(
            tx, News(at=time.time(), kind="bus.changed", project_id=bus.project_id, data={"id": bus.id})
        )


@asynccontextmanager
async def carrying(app: Installation) -> AsyncIterator[None]:
    """Carries every bus while the block lasts."""
    keeper = asyncio.create_task(_keep(app))
    try:
        yield
    finally:
        await cancel_all([keeper])


async def _keep(app: Installation) -> None:
    carriers: dict[str, tuple[Carrier, asyncio.Task[None]]] = {}

    async def staff() -> None:
        changes, is_on = await app.db.read(store.changes), await app.station.autonomy_is_on()
        for gone in carriers.keys() - changes.keys():
            await cancel_all([carriers.pop(gone)[1]])
            await asyncio.to_thread(remove, _caches(app) / gone)
        for key, count in changes.items():
            if key not in carriers or carriers[key][1].done():
                carrier = Carrier(app, await app.db.read(buses.get, key))
                carriers[key] = carrier, asyncio.create_task(carrier.run())
            if (carrier := carriers[key][0]).cause != (count, is_on):
                carrier.cause = count, is_on
                carrier.changed.set()

    async with app.db.bell.listen(store.TOPIC) as rung, app.db.bell.listen(switches.TOPIC) as switched:

        async def pass_on() -> None:
            while await woken(switched, None):
                rung.set()

        passing = asyncio.create_task(pass_on())
        try:
            while True:
                try:
                    await staff()
                except (Gema0Error, OSError) as error:
                    _log.warning("The git bus will try again: %s", error)
                await woken(rung, app.settings.bus_poll)
        finally:
            await cancel_all([passing, *(task for _, task in carriers.values())])


def _caches(app: Installation) -> Path:
    # Not under the cache folder, where agents may write.
    return app.home.path / "bus"

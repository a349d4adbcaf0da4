"""The server's side: keeps each bus's branch in step with the database.

Any number of servers may do so at once. Each has a clone of its own, which is only a cache.
"""

import asyncio
import logging
import random
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from gema0.core.bus import BRANCH, Bus
from gema0.core.errors import Gema0Error
from gema0.core.text import one_line
from gema0.service.accounts.keys import KeyUse
from gema0.service.bus import planning
from gema0.service.bus.exchange import Exchange
from gema0.service.installation import Installation
from gema0.service.projects import transfers
from gema0.service.scheduler.background import described
from gema0.store import bus as store
from gema0.store import events, leases, switches
from gema0.store.bus import buses, tasks
from gema0.store.database import retrying_disconnects
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.channel import Channel, UnreachableError
from gema0.workspace.files import remove
from gema0.workspace.git import Git, GitError
from gema0.workspace.watch import woken

_PLANNED_AT_ONCE = 4
_log = logging.getLogger("gema0")


class BusSync:
    def __init__(self, app: Installation, bus: Bus) -> None:
        self._app, self._bus, self._folder = app, bus, _caches(app) / bus.id
        use = KeyUse(bus.project_id, bus.agent, "all" if bus.by_operator else "none")
        call_remote = partial(transfers.call_remote, app, self._folder, bus.url, use)
        # Named outright, or git would pass a damaged one over for a repository around it.
        git_dir = self._folder / ".git"
        self._channel = Channel(
            Git(self._folder).with_env(GIT_DIR=git_dir), git_dir, bus.url, call_remote, "refs/gema0"
        )
        self._planners: dict[str, asyncio.Task[None]] = {}
        self._settled: tuple[object, ...] = ()
        self.version: object = None  # Changes whenever the database has something new for this bus.
        self.changed = asyncio.Event()

    async def run(self) -> None:
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder.with_suffix(".lock"), thread_local=False)
        try:
            while True:
                pause: float | None = self._app.settings.bus_poll
                # A server that has the same home folder may be syncing this bus.
                with suppress(Timeout):
                    if lock.is_locked or lock.acquire(blocking=False):
                        pause = await self._round()
                await woken(self.changed, pause)
        finally:
            await cancel_all(self._planners.values())
            lock.release(force=True)

    async def _round(self) -> float | None:
        """Syncs once, and returns the seconds until the next poll, or None if no task is open."""
        error, poll = None, self._app.settings.bus_poll
        try:
            if not self._channel.git_dir.is_dir():
                self._folder.mkdir(exist_ok=True)
                await self._channel.git("init", "--quiet", "--template=")
            await self._plan()
            version, tip = self.version, await self._channel.fetch(BRANCH)
            if (version, tip) != self._settled:
                if not await Exchange(self._app, self._channel, self._bus.id).run(tip):
                    return random.uniform(0.05, 0.5)
                self._settled = version, tip
                await self._channel.git("gc", "--auto", "--quiet")
        except Exception as fault:
            error = one_line(described(fault), 1000)
            if isinstance(fault, GitError) or (
                isinstance(fault, UnreachableError) and await self._is_damaged()
            ):
                await cancel_all(self._planners.values())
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
        if not await self._app.runtime.autonomy_is_on():
            await cancel_all(self._planners.values())
            return
        for task_id in await self._app.db.read(store.to_be_planned, self._bus.id):
            if len(self._planners) < _PLANNED_AT_ONCE and task_id not in self._planners:
                self._planners[task_id] = asyncio.create_task(self._plan_task(task_id))

    async def _plan_task(self, task_id: str) -> None:
        try:
            with suppress(leases.HeldError):
                await planning.plan(self._app, self._channel, task_id)
        except Exception as error:
            _log.warning("A task will be planned again: %s", described(error))
        finally:
            del self._planners[task_id]
            self.changed.set()

    def _record(self, tx: Connection, error: str | None) -> None:
        bus = buses.change(tx, self._bus.id, error=error)
        events.emit(tx, "bus.changed", bus.project_id, id=bus.id)


async def sync_buses(app: Installation) -> None:
    """Syncs every bus, until it is cancelled."""
    syncs: dict[str, tuple[BusSync, asyncio.Task[None]]] = {}
    try:
        async with app.db.pubsub.subscribe(store.TOPIC, switches.TOPIC) as notified:
            while True:
                with retrying_disconnects(leases.SECONDS):
                    changes, is_on = await app.db.read(store.changes), await app.runtime.autonomy_is_on()
                for gone in syncs.keys() - changes.keys():
                    await cancel_all([syncs.pop(gone)[1]])
                    await asyncio.to_thread(remove, _caches(app) / gone)
                for key, count in changes.items():
                    if key not in syncs or syncs[key][1].done():
                        sync = BusSync(app, await app.db.read(buses.get, key))
                        syncs[key] = sync, asyncio.create_task(sync.run())
                    if (sync := syncs[key][0]).version != (count, is_on):
                        sync.version = count, is_on
                        sync.changed.set()
                await woken(notified, app.settings.bus_poll)
    finally:
        await cancel_all(task for _, task in syncs.values())


def _caches(app: Installation) -> Path:
    # Not under the cache folder, where agents may write.
    return app.home.path / "bus"

"""The supervisor: one watcher for each project's notes folder, and the jobs that they share."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from gema0.core.errors import Gema0Error
from gema0.loop.push_sender import PushSender
from gema0.service.folders import clipboard
from gema0.service.folders.clipboard import ClipboardBridge
from gema0.service.folders.registry import Registry
from gema0.service.folders.sources import Source
from gema0.service.folders.watcher import FolderWatcher
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.scheduler.background import Job, background_tasks
from gema0.store import leases, proposals, stops, switches
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.watch import woken

# A registry may lie in any folder, which could be far too large to watch.
_RELOAD = 2.0


@dataclass
class Supervisor:
    app: Installation
    source: Source
    echo: Echo
    bridge: ClipboardBridge | None = None
    _serving: dict[str, tuple[FolderWatcher, asyncio.Task[None]]] = field(default_factory=dict)
    _problems: set[str] = field(default_factory=set)

    async def run(self) -> None:
        """Supervises until it is cancelled. Runs stay in the queue, and the next supervisor goes on with them."""
        registry = await self.source()
        jobs: list[Job] = [PushSender(self.app.runtime).run, self._wake_watchers]
        if self.bridge:
            jobs.append(
                partial(clipboard.relay, self.app, self.bridge, self.bridge.folder_in(registry.folders))
            )
        try:
            async with background_tasks(*jobs, echo=lambda problem: self.echo(f"error: {problem}")):
                while True:
                    await self._reconcile(registry)
                    await asyncio.sleep(_RELOAD)
                    try:
                        registry = await self.source()
                    except Gema0Error as error:
                        registry = Registry(registry.folders, [f"{error} The projects stay as they were."])
        finally:
            await cancel_all([self._serving.pop(key)[1] for key in list(self._serving)])

    def echo_about(self, project: str, message: str) -> None:
        with suppress(OSError):  # A closed terminal must not end the night's work.
            self.echo(f"[{project}] {message}")

    async def _reconcile(self, registry: Registry) -> None:
        for problem in registry.problems:
            if problem not in self._problems:
                self.echo(f"error: {problem}")
        self._problems = set(registry.problems)
        folders = {watched.key: watched for watched in registry.folders}
        outdated = [key for key, (watcher, _) in self._serving.items() if folders.get(key) != watcher.watched]
        await cancel_all([self._serving.pop(key)[1] for key in outdated])
        for key, watched in folders.items():
            if key not in self._serving:
                watcher = FolderWatcher(self.app, watched, partial(self.echo_about, watched.name))
                self._serving[key] = watcher, asyncio.create_task(watcher.serve())
                self.echo_about(watched.name, f"Serving {watched.notes_dir}")

    async def _wake_watchers(self) -> None:
        """Wakes the projects that a change in the database may concern. Autonomy concerns them all."""
        topics, was_on = (switches.TOPIC, leases.RELEASE_TOPIC, stops.TOPIC, proposals.TOPIC), None
        async with self.app.db.pubsub.subscribe(*topics) as notified:
            while True:
                is_on = await self.app.runtime.autonomy_is_on()
                for watcher, _ in self._serving.values():
                    if watcher.is_waiting_on_store or is_on != was_on:
                        watcher.wake()
                was_on = is_on
                await woken(notified, None)

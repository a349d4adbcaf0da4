"""The supervisor: one attendant for each project, and the work that they share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from gema0.core.errors import Gema0Error
from gema0.loop import notifier
from gema0.loop.courier import Courier
from gema0.service.installation import Installation
from gema0.service.plans import runner as plans
from gema0.service.running.rules import Tell
from gema0.service.supervisor import clipboard, sources
from gema0.service.supervisor.attendant import Attendant, Slots
from gema0.service.supervisor.clipboard import Bridge
from gema0.service.supervisor.registry import Registry
from gema0.service.supervisor.sources import Source
from gema0.store import leases, proposals, switches
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.watch import woken

# A registry may lie in any folder, which could be far too large to watch.
_RELOAD, _RESTART = 2.0, 10.0
_log = logging.getLogger("gema0")


@dataclass
class Supervisor:
    app: Installation
    source: Source
    tell: Tell
    parallel: int = 4
    bridge: Bridge | None = None
    _serving: dict[str, tuple[Attendant, asyncio.Task[None]]] = field(default_factory=dict)
    _problems: set[str] = field(default_factory=set)

    async def run(self) -> None:
        """Until it is cancelled. Runs are left as they are, and the next supervisor goes on with them."""
        slots, courier = Slots(self.parallel), Courier(self.app.station)
        registry = await self.source()
        topics = (switches.TOPIC, leases.RELEASE_TOPIC, leases.STOP_TOPIC, proposals.TOPIC)
        duties: list[Callable[[], Coroutine[None, None, None]]] = [
            courier.run,
            partial(notifier.keep_sending, self.app.station),
            partial(plans.keep_running, self.app, partial(self._tell_of, "plan")),
            *(partial(self._pass_on, topic) for topic in topics),
        ]
        if self.bridge:
            duties.append(
                partial(clipboard.relay, self.app, self.bridge, self.bridge.post_in(registry.posts))
            )
        tasks = [asyncio.create_task(self._forever(duty)) for duty in duties]
        try:
            while True:
                await self._staff(registry, slots)
                await asyncio.sleep(_RELOAD)
                try:
                    registry = await self.source()
                except Gema0Error as error:
                    registry = Registry(registry.posts, [f"{error} The projects stay as they were."])
        finally:
            await cancel_all([*tasks, *(task for _, task in self._serving.values())])

    async def keep_running(self) -> None:
        await self._forever(self.run)

    async def _staff(self, registry: Registry, slots: Slots) -> None:
        for problem in registry.problems:
            if problem not in self._problems:
                self.tell(f"error: {problem}")
        self._problems = set(registry.problems)
        posts = {post.key: post for post in registry.posts}
        outdated = [key for key, (attendant, _) in self._serving.items() if posts.get(key) != attendant.post]
        await cancel_all([self._serving.pop(key)[1] for key in outdated])
        for key, post in posts.items():
            if key not in self._serving:
                attendant = Attendant(self.app, post, slots, partial(self._tell_of, post.name))
                self._serving[key] = attendant, asyncio.create_task(attendant.serve())
                self._tell_of(post.name, f"Serving {post.notes_dir}")

    async def _pass_on(self, topic: str) -> None:
        """Wake the projects that news in the database may concern. The kill switch concerns them all."""
        async with self.app.db.bell.listen(topic) as rung:
            was_on = None
            while True:
                is_on = topic == switches.TOPIC and await self.app.station.autonomy_is_on()
                for attendant, _ in self._serving.values():
                    if attendant.is_waiting_on_store or is_on != was_on:
                        attendant.wake()
                was_on = is_on
                await woken(rung, None)

    async def _forever(self, duty: Callable[[], Coroutine[None, None, None]]) -> None:
        while True:
            try:
                await duty()
            except (Gema0Error, OSError) as error:
                self.tell(f"error: {error}")
            except Exception:
                _log.exception("A duty of the supervisor failed")
            await asyncio.sleep(_RESTART)

    def _tell_of(self, project: str, message: str) -> None:
        with suppress(OSError):  # A closed terminal must not end the night's work.
            self.tell(f"[{project}] {message}")


@asynccontextmanager
async def supervising(app: Installation) -> AsyncIterator[None]:
    """Serves the database's projects and runs their plans, while the block lasts."""
    supervisor = Supervisor(app, sources.from_database(app), _log.info, app.settings.capacity)
    task = asyncio.create_task(supervisor.keep_running())
    try:
        yield
    finally:
        await cancel_all([task])

"""The previews that one server process keeps open for its users."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from gema0.core.accounts import User
from gema0.core.errors import ConflictError
from gema0.core.run import RunState
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.runs import preview, runs
from gema0.service.runs.preview import Preview
from gema0.service.runs.preview_gateway import Gateway
from gema0.workspace import clock
from gema0.workspace.cancelling import cancel_all, first_of

MOST_PREVIEWS = 4
IDLE_SECONDS, LONGEST_SECONDS = 30 * 60, 4 * 3600


@dataclass(frozen=True)
class _Open:
    head: str
    task: asyncio.Task[None]
    ready: asyncio.Future[Preview]


@dataclass
class Previews:
    app: Installation
    _open: dict[str, _Open] = field(default_factory=dict)

    async def get(self, caller: User, run_id: str) -> Preview | None:
        """Its address is all that guards a preview, so only those who could start one are told it."""
        run = await self.app.db.read(access.run, caller, run_id, "edit")
        found = self._open.get(run.id)
        return found.ready.result() if found and found.ready.done() else None

    async def start(self, caller: User, run_id: str) -> Preview:
        """Returns the run's preview once it listens. One of earlier work is replaced."""
        run = await runs.for_editing(self.app, caller, run_id)
        while (found := self._open.get(run.id)) and found.head != run.head:
            await self._end(run.id)
        if found is None:
            found = self._begin(run)
            await runs.announce(self.app, caller, run, "preview.started")
        either: list[asyncio.Future[Any]] = [found.ready, found.task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if found.ready.done():
            return found.ready.result()
        stopped = ConflictError("The preview was stopped before it had started. Start it again.")
        raise stopped if found.task.cancelled() else found.task.exception() or stopped

    async def stop(self, caller: User, run_id: str) -> None:
        run = await self.app.db.read(access.run, caller, run_id, "edit")
        if run.id in self._open:
            await self._end(run.id)
            await runs.announce(self.app, caller, run, "preview.stopped")

    async def close(self) -> None:
        await cancel_all(each.task for each in self._open.values())

    def _begin(self, run: RunState) -> _Open:
        if len(self._open) >= MOST_PREVIEWS:
            raise ConflictError(
                f"The server keeps {MOST_PREVIEWS} previews open at a time. Stop one, "
                f"or wait: each ends {IDLE_SECONDS // 60} minutes after its last use."
            )
        ready = asyncio.get_running_loop().create_future()
        self._open[run.id] = begun = _Open(run.head, asyncio.create_task(self._keep(run, ready)), ready)
        begun.task.add_done_callback(lambda _: self._open.pop(run.id))
        return begun

    async def _end(self, run_id: str) -> None:
        # Cancelled a second time, it would leave its clean-up half done.
        if not (task := self._open[run_id].task).cancelling():
            task.cancel()
        await asyncio.wait([task])

    async def _keep(self, run: RunState, ready: asyncio.Future[Preview]) -> None:
        async with preview.start(self.app, run, lambda _: None, is_secret=True) as started:
            ready.set_result(started.preview)
            await first_of(started.gateway.server.process.wait(), _until_unused(started.gateway))


async def _until_unused(gateway: Gateway) -> None:
    latest = clock.now() + LONGEST_SECONDS
    while (left := min(gateway.last_used + IDLE_SECONDS, latest) - clock.now()) > 0:
        await asyncio.sleep(left)


@asynccontextmanager
async def previewing(app: Installation) -> AsyncIterator[Previews]:
    previews = Previews(app)
    try:
        yield previews
    finally:
        await previews.close()

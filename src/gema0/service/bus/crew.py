"""Keeps a runner's runs going, or stopped, as the board says. It needs no network."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress

from gema0.core import events
from gema0.core.bus import Order
from gema0.core.errors import ConflictError, LeaseLostError
from gema0.core.news import News
from gema0.core.phases import Reason
from gema0.core.run import RunState
from gema0.loop import notifier
from gema0.loop.holding import hold
from gema0.notes.folder import Notes
from gema0.service.bus import claims
from gema0.service.bus.claims import Held
from gema0.service.bus.joining import Seat
from gema0.service.running import driving
from gema0.store import leases
from gema0.store.database import DatabaseUnavailableError
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.repository import NOTES_FOLDER


class Crew:
    def __init__(self, seat: Seat, wake: Callable[[], None]) -> None:
        self._seat, self._app, self._wake = seat, seat.app, wake
        self._driving: dict[str, asyncio.Task[None]] = {}

    def is_held_back(self, run: RunState | None = None) -> bool:
        folders = [NOTES_FOLDER, *([run.spec.notes_dir] if run else [])]
        return any(Notes(self._seat.repo.root / folder).block_reason() for folder in folders)

    async def drive(self, mine: list[Held], most: int) -> None:
        """Those that are under way come before those that a stop which is now lifted has paused."""
        paused = [h.run for h in mine if h.run and h.is_paused and not self.is_held_back(h.run)]
        for run in [*(h.run for h in mine if h.run and h.run.pending), *paused]:
            has_room = run.id not in self._driving and len(self._driving) < most
            if has_room and not await self._app.db.read(leases.holder_of, run.id):
                self._spawn(run.id, self._attend(run))

    async def stop(self, run: RunState, reason: Reason, cause: str) -> None:
        """Returns once it rests, with its work saved."""
        await self._app.db.write(leases.request_stop, run.id, (reason, cause))
        if task := self._driving.get(run.id):
            await asyncio.wait([task])
        with suppress(ConflictError):  # It was done meanwhile.
            await driving.stop(self._app, run.id)

    async def obey(self, held: Held, order: Order) -> None:
        """A crash between the two writes may give the agent the message twice, and never loses it."""
        assert held.run
        with suppress(leases.HeldError):
            if not held.is_done:
                async with hold(self._app.station, held.run.id) as run:
                    await run.record(events.TakenOver())
                    await run.record(events.Resumed(order.message, order.approve))
            await self._app.db.write(claims.save, self._seat, held.claim.replace(obeyed=order.number))

    async def end(self) -> None:
        await cancel_all(self._driving.values())

    async def _attend(self, run: RunState) -> None:
        lifted = () if run.pending or run.reason is None else (run.reason,)
        try:
            run = await driving.attend(self._app, run.id, lifted=lifted, observer=self._observe)
        except (leases.HeldError, LeaseLostError, DatabaseUnavailableError):
            await asyncio.sleep(1)
            return
        except Exception as error:
            run = await driving.block_for(self._app, run.id, error)
        # What the runner stopped is not for a person to resume.
        detail = (
            (run.detail or "").partition(" Go on with")[0] if run.reason is Reason.STOPPED else run.detail
        )
        self._seat.tell(f"{run.id}: {run.phase}. {detail or ''}".strip())
        await notifier.send_due(self._app.station)

    def _observe(self, news: News) -> None:
        # Each report is a commit, so only a new turn and new work are worth one.
        if news.kind == "run.state" and news.data["action"] in ("turn", "verify"):
            asyncio.get_running_loop().call_later(0.2, self._wake)

    def _spawn(self, run_id: str, work: Coroutine[None, None, None]) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            del self._driving[run_id]
            if not task.cancelled() and (error := task.exception()):
                self._seat.tell(f"error: {run_id}: {error}")  # The next look tries again.
            else:
                self._wake()

        self._driving[run_id] = asyncio.create_task(work)
        self._driving[run_id].add_done_callback(ended)

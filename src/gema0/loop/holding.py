"""One process's hold on one run: its lease, and the only way to record what happens to it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from gema0.core import events
from gema0.core.agent import Usage
from gema0.core.decide import decide
from gema0.core.errors import LeaseLostError
from gema0.core.news import News
from gema0.core.phases import Reason
from gema0.core.run import RunState
from gema0.loop import progress, travel
from gema0.loop.journal import Journal, Observer
from gema0.loop.projection import Projection
from gema0.loop.station import Station
from gema0.notes.folder import Notes
from gema0.store import events as event_store
from gema0.store import leases, outbox, proposals, pushes, runs, work_log
from gema0.store.database import DatabaseUnavailableError, DisconnectedError
from gema0.store.leases import Lease
from gema0.workspace.fence import Fence
from gema0.workspace.watch import woken

_BATCH_SECONDS = 0.2


class Holding:
    def __init__(self, station: Station, lease: Lease, run: RunState, observer: Observer | None) -> None:
        self.station, self.lease, self.run = station, lease, run
        self._has_news = asyncio.Event()
        self.journal = Journal(run.spec, observer, self._has_news.set)
        self.notes = Notes(Path(run.spec.notes_dir))
        self.projection = Projection(self.notes, station.db)
        self.unrecorded = Usage()
        self.fence: Fence | None = None  # For a run that travels, once its work has arrived here.
        self._writing = asyncio.Lock()

    def spend(self, usage: Usage) -> None:
        self.unrecorded += usage
        self.journal.add("run.usage", **(self.run.usage + self.unrecorded).model_dump())

    async def record(self, event: events.Event) -> RunState:
        # Shielded, so that an interruption never leaves the database ahead of `self.run`.
        await asyncio.shield(self._record(event))
        await self.projection.update(self.run)
        return self.run

    async def settled(self) -> RunState:
        async with self._writing:
            return self.run

    async def _record(self, event: events.Event) -> None:
        async with self._writing:
            before, usage, self.unrecorded = self.run, self.unrecorded, Usage()
            after = decide(before, replace(event, at=time.time(), usage=usage))
            for kind, data in progress.between(before, after, event):
                self.journal.add(kind, **data)
            await self._insist(partial(_commit, self.lease, before, after, event, self.journal.take()), after)
            self.run = after

    async def _insist(self, commit: Callable[[Connection], None], after: RunState) -> None:
        """A restart of the database must not cost a turn. Once the lease is over, another worker goes on."""

        def unless_committed(tx: Connection) -> None:
            if runs.get(tx, after.id).clock != after.clock:
                commit(tx)

        deadline, attempt = time.monotonic() + self.lease.seconds, commit
        while True:
            try:
                return await self.station.db.write(attempt)
            except DisconnectedError:
                if time.monotonic() > deadline:
                    raise
                attempt = unless_committed
                await asyncio.sleep(0.5)

    async def watch(self) -> None:
        """Keep the lease and the log fresh. Returns when a stop is requested; raises when the lease is lost."""
        publishing = asyncio.create_task(self._publish())
        try:
            async with self.station.db.bell.listen(leases.STOP_TOPIC) as rung:
                renewed = time.monotonic()
                while True:
                    with suppress(DatabaseUnavailableError):
                        if await self.station.db.read(leases.stop_requested, self.run.id):
                            return
                        if time.monotonic() - renewed >= self.lease.seconds / 5:
                            await self.station.db.touch(leases.renew, self.lease)
                            renewed = time.monotonic()
                            self.projection.write_state(self.run)
                    await woken(rung, self.lease.seconds / 4)
        finally:
            publishing.cancel()

    async def _publish(self) -> None:
        while await woken(self._has_news, None):
            await asyncio.sleep(_BATCH_SECONDS)
            async with self._writing:
                if news := self.journal.take():
                    try:
                        await self.station.db.write(_append, self.lease, news)
                    except DatabaseUnavailableError:
                        self.journal.put_back(news)
                    except LeaseLostError:
                        return


@asynccontextmanager
async def hold(station: Station, run_id: str, observer: Observer | None = None) -> AsyncIterator[Holding]:
    await station.db.read(station.vault.hide_all)
    lease = await station.db.write(leases.acquire, run_id, station.lease_seconds)
    try:
        run = await station.db.read(runs.get, run_id)
        yield Holding(station, lease, run.replace(spec=travel.localised(station, run.spec)), observer)
    finally:
        # If this fails the lease runs out, or is seen to belong to a dead process.
        with suppress(DatabaseUnavailableError):
            await asyncio.shield(station.db.write(leases.release, lease))


def _commit(
    lease: Lease, before: RunState, after: RunState, event: events.Event, news: list[News], tx: Connection
) -> None:
    leases.save(tx, lease, after)
    event_store.append(tx, *news)
    work_log.follow(tx, before, after)
    if after.history != before.history:
        runs.log_iteration(tx, after.id, after.history[-1])
    if isinstance(event, events.Sealed) and after.pending is None and after.reason is None:
        runs.add_receipt(tx, after.id, event.receipt)
    if isinstance(event, events.Instructed) and event.proposals:
        proposals.mark_used(tx, event.proposals, after.iteration + 1)
    if isinstance(event, events.TurnEnded | events.Audited | events.Planned):
        pushes.withdraw(tx, after.id)
    if after.pending and not before.pending:
        pushes.retry(tx, after.id, unanswered=before.reason is Reason.TIMEOUT)
    if before.pending and not after.pending:
        outbox.add(tx, after.spec.notify, progress.notification(after))


def _append(tx: Connection, lease: Lease, news: list[News]) -> None:
    leases.renew(tx, lease)
    event_store.append(tx, *news)

"""One process's hold on one run: its lease, and the only way to record what happens to it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from gema0.core import events
from gema0.core.agent import Usage
from gema0.core.decide import decide
from gema0.core.news import News
from gema0.core.phases import Reason
from gema0.core.run import RunState
from gema0.loop import progress
from gema0.loop.journal import Journal, Observer
from gema0.loop.projection import Projection
from gema0.loop.station import Station
from gema0.notes.folder import Notes
from gema0.store import events as event_store
from gema0.store import leases, outbox, proposals, pushes, runs, work_log
from gema0.store.database import DatabaseUnavailableError
from gema0.store.leases import Lease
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
            await self.station.db.write(_commit, self.lease, before, after, event, self.journal.take())
            self.run = after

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
                        if time.monotonic() - renewed >= leases.SECONDS / 4:
                            await self.station.db.write(leases.renew, self.lease)
                            renewed = time.monotonic()
                            self.projection.write_state(self.run)
                    await woken(rung, leases.SECONDS / 3)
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
                    except leases.LeaseLostError:
                        return


@asynccontextmanager
async def hold(station: Station, run_id: str, observer: Observer | None = None) -> AsyncIterator[Holding]:
    await station.db.read(station.vault.hide_all)
    lease = await station.db.write(leases.acquire, run_id)
    try:
        yield Holding(station, lease, await station.db.read(runs.get, run_id), observer)
    finally:
        # If this fails the lease runs out, or is seen to belong to a dead process.
        with suppress(DatabaseUnavailableError):
            await asyncio.shield(station.db.write(leases.release, lease))


def _commit(
    tx: Connection, lease: Lease, before: RunState, after: RunState, event: events.Event, news: list[News]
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

"""A run whose lease this process holds. It is the only way to record what happens to the run."""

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
from gema0.core.causes import OUT_OF_TIME, CauseKind
from gema0.core.decide import decide
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.core.stream_event import StreamEvent
from gema0.loop import lessons, progress, remote_sync
from gema0.loop.event_buffer import EventBuffer, Observer
from gema0.loop.projection import Projection
from gema0.loop.runtime import Runtime
from gema0.notes.folder import Notes
from gema0.store import (
    agent_limits,
    attachments,
    auto_landings,
    invariants,
    leases,
    outbox,
    proposals,
    pushes,
    races,
    receipts,
    run_messages,
    run_queue,
    runs,
    stops,
    work_log,
)
from gema0.store import events as event_store
from gema0.store.database import DatabaseUnavailableError, DisconnectedError
from gema0.store.leases import Lease
from gema0.workspace import clock
from gema0.workspace.cancelling import first_of
from gema0.workspace.fence import Fence
from gema0.workspace.watch import woken

_BATCH_SECONDS = 0.2


class MessageWaitsError(Exception):
    """A message came while the receipt was signed, so the run was not recorded as done."""


class LeasedRun:
    def __init__(self, runtime: Runtime, lease: Lease, run: RunState, observer: Observer | None) -> None:
        self.runtime, self.lease, self.run = runtime, lease, run
        self._has_events = asyncio.Event()
        self.log = EventBuffer(run.spec, observer, self._has_events.set)
        self.notes = Notes(Path(run.spec.notes_dir))
        self.projection = Projection(self.notes, runtime.db)
        self.unrecorded = Usage()
        self._rivals_cost = run.rivals_cost
        self.fence: Fence | None = None  # For a run that moves between machines, once its work is fetched.
        self._writing = asyncio.Lock()
        self._working_since = clock.now()

    @property
    def seconds_worked(self) -> float:
        """The seconds since the last event. Time spent suspended does not count."""
        return clock.now() - self._working_since

    async def wait_until_due(self) -> None:
        """Waits out a rate limit or a cooldown, which passes and counts whether or not the machine sleeps."""
        if self.run.not_before > time.time():
            await asyncio.sleep(self.run.not_before - time.time())
            self._working_since = clock.now() - (self.run.not_before - self.run.clock)

    def spend(self, usage: Usage) -> None:
        self.unrecorded += usage
        self.log.add("run.usage", **(self.run.usage + self.unrecorded).model_dump())

    async def recover_usage(self) -> None:
        """Adds what an earlier holder's turn had cost when its process died."""
        self.unrecorded += await self.runtime.db.read(event_store.usage_so_far, self.run) - self.run.usage

    @property
    def cost_used(self) -> float:
        """What counts against `max_cost`: the run with its turn so far, and its rivals as last read."""
        return ((self.run.usage + self.unrecorded).cost_usd or 0) + self._rivals_cost

    async def read_rivals_cost(self) -> float:
        if self.run.spec.race and self.run.limits.max_cost:
            self._rivals_cost = await self.runtime.db.read(races.cost_of_rivals, self.run.spec)
        return self._rivals_cost

    async def invariants(self) -> list[str]:
        """Returns the invariants as they are now. The stored spec has the folders by which a project is found."""
        found = await self.runtime.db.read(lambda tx: invariants.for_run(tx, runs.get(tx, self.run.id).spec))
        return list(map(self.log.mask, found))

    async def lessons(self) -> str:
        return self.log.mask(await self.runtime.db.read(lessons.for_run, self.run.id))

    async def waiting_messages(self) -> events.Messaged | None:
        found = await self.runtime.db.read(run_messages.waiting, self.run.id)
        return events.Messaged(tuple(m.text for m in found), tuple(m.id for m in found)) if found else None

    async def record(self, event: events.Event) -> RunState:
        if isinstance(event, events.Resumed) and event.message and (earlier := await self.waiting_messages()):
            await self.record(earlier)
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
            now = time.time()
            suspended = max(0.0, now - before.clock - self.seconds_worked)
            event = replace(
                event, at=now, suspended=suspended, usage=usage, rivals_cost=await self.read_rivals_cost()
            )
            after = decide(before, event)
            self._working_since = clock.now()
            if isinstance(event, events.Sealed):  # Before any observer is told that it is done.
                await self.runtime.db.read(_refuse_with_message, before.id)
            for kind, data in progress.between(before, after, event):
                self.log.add(kind, **data)
            commit = partial(_commit, self.lease, self.runtime.home.id, before, after, event, self.log.take())
            await self._retrying(commit, after)
            self.run = after

    async def _retrying(self, commit: Callable[[Connection], None], after: RunState) -> None:
        """Repeats a write until the lease is over, so that a restart of the database costs no turn."""

        def unless_committed(tx: Connection) -> None:
            if runs.get(tx, after.id).clock != after.clock:
                commit(tx)

        deadline, attempt = clock.now() + self.lease.seconds, commit
        while True:
            try:
                return await self.runtime.db.write(attempt)
            except DisconnectedError:
                if clock.now() > deadline:
                    raise
                attempt = unless_committed
                await asyncio.sleep(0.5)

    async def watch(self) -> None:
        """Keeps the lease and the log fresh. Returns when a stop is requested; raises when the lease is lost."""
        await leases.while_renewed(
            self.runtime.db, self.lease, first_of(self._until_stopped(), self._publish())
        )

    async def _until_stopped(self) -> None:
        async with self.runtime.db.pubsub.subscribe(stops.TOPIC) as notified:
            while True:
                with suppress(DatabaseUnavailableError):
                    if await self.runtime.db.read(stops.is_due, self.run.id):
                        return
                if not await woken(notified, self.lease.seconds / 4):
                    self.projection.write_state(self.run)

    async def _publish(self) -> None:
        while await woken(self._has_events, None):
            await asyncio.sleep(_BATCH_SECONDS)
            # In this order: while the output waits for its turn, a change of state takes it along.
            async with self.runtime.db.output_lock, self._writing:
                if batch := self.log.take():
                    try:
                        await self.runtime.db.write(_append, self.lease, batch)
                    except DatabaseUnavailableError:
                        self.log.put_back(batch)


@asynccontextmanager
async def lease_run(
    runtime: Runtime, run_id: str, observer: Observer | None = None
) -> AsyncIterator[LeasedRun]:
    await runtime.db.read(runtime.vault.hide_all)
    async with leases.held(runtime.db, lambda tx: runs.acquire(tx, run_id, runtime.lease_seconds)) as lease:
        run = await runtime.db.read(runs.get, run_id)
        yield LeasedRun(
            runtime, lease, run.replace(spec=remote_sync.for_this_machine(runtime, run.spec)), observer
        )


def _commit(
    lease: Lease,
    home: str,
    before: RunState,
    after: RunState,
    event: events.Event,
    batch: list[StreamEvent],
    tx: Connection,
) -> None:
    is_sealed = isinstance(event, events.Sealed) and after.phase is Phase.DONE
    if is_sealed:
        _refuse_with_message(tx, after.id)
    leases.renew(tx, lease, **runs.columns_of(after))
    if after.spec is not before.spec:
        # Only what changed: the holder's copy has this machine's folders in it.
        runs.change_spec(
            tx, lease, **{name: new for name, new in after.spec if new != getattr(before.spec, name)}
        )
    if isinstance(event, events.Sealed) and is_sealed:
        if event.receipt:
            receipts.add(tx, after.id, event.receipt)
        if after.spec.auto_land:
            auto_landings.add(tx, after, event.held_back)
    run_queue.follow(tx, before, after)
    event_store.append(tx, *batch)
    work_log.follow(tx, before, after)
    lessons.follow(tx, after, event)
    attachments.follow(tx, before, after, is_sealed=is_sealed)
    if after.history != before.history:
        runs.log_iteration(tx, after.id, after.history[-1])
    if isinstance(event, events.Resumed) and event.remember:
        invariants.remember(tx, runs.get(tx, after.id).spec, event.remember, event.by)
    if isinstance(event, events.Messaged):
        run_messages.remove(tx, event.ids)
    if isinstance(event, events.Instructed) and event.proposals:
        proposals.mark_used(tx, event.proposals, after.iteration + 1)
    if isinstance(event, events.TurnEnded | events.Audited | events.Planned):
        pushes.withdraw(tx, after.id)
    _remember_limits(tx, home, before, after, event)
    if after.pending and not before.pending:
        pushes.retry(tx, after.id, unanswered=before.is_blocked_by(CauseKind.TIMEOUT))
    if before.pending and not after.pending:
        landing = auto_landings.of(tx, after)
        if not (landing and landing.status == "waiting"):  # Or else the end of its landing tells.
            outbox.add(tx, after.spec.notify, progress.notification(after, landing))


def _remember_limits(
    tx: Connection, home: str, before: RunState, after: RunState, event: events.Event
) -> None:
    if isinstance(event, events.Throttled) and (agent := before.asked_agent):
        agent_limits.remember(tx, home, agent, after.limited_until.get(agent.name, 0))
    elif isinstance(event, events.TurnEnded) and event.report:
        agent_limits.forget(tx, home, [before.spec.executor])
    elif isinstance(event, events.Resumed) and before.is_blocked_by(*OUT_OF_TIME):
        # The person may have bought more, or changed their login.
        agent_limits.forget(tx, home, after.spec.agents)


def _refuse_with_message(tx: Connection, run_id: str) -> None:
    if run_messages.waiting(tx, run_id):
        raise MessageWaitsError


def _append(tx: Connection, lease: Lease, batch: list[StreamEvent]) -> None:
    leases.renew(tx, lease)
    event_store.append(tx, *batch)

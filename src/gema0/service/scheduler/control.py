"""Stops, resumes and waits for a run, whichever process drives it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from gema0.core import events
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, Gema0Error, InputError
from gema0.core.phases import Phase
from gema0.core.run import Run, RunState
from gema0.loop.advance import halt
from gema0.loop.leased_run import lease_run
from gema0.loop.trees import Trees, owner_tag
from gema0.service.installation import Installation
from gema0.store import auto_landings, leases, run_queue, runs, stops
from gema0.store.events import RUN_STATE
from gema0.workspace import clock, orphans
from gema0.workspace.combined import open_any
from gema0.workspace.files import remove
from gema0.workspace.watch import woken


async def resume(
    app: Installation,
    run_id: str,
    event: events.Event | Callable[[RunState], Awaitable[events.Event]],
    source: str | None = None,
) -> RunState:
    """Records a person's decision, and leaves the run to the workers. A function is asked once the run is held."""
    await until_free_or_working(app, run_id)
    async with lease_run(app.runtime, run_id) as leased:
        event = await event(leased.run) if callable(event) else event
        await leased.record(events.TakenOver())
        await app.db.write(run_queue.put, leased.run, source)
        await leased.record(event)
        await app.db.write(run_queue.put, leased.run, source)  # Its agent may have changed.
        return leased.run


async def stop_by_person(app: Installation, name: str) -> Run:
    run = await app.db.read(runs.find, name)
    if run.phase is Phase.DONE:
        raise ConflictError(
            f"The run {run.id} is already done. Accept it.", advice=f"Use `gema0 accept {run.id}`."
        )
    return Run.of(await stop(app, run.id, Cause.of(CauseKind.STOPPED)))


async def stop(app: Installation, run_id: str, cause: Cause) -> RunState:
    """Stops a run until somebody resumes it. Returns once its agent has ended and its work is saved."""
    while True:
        await app.db.write(request_stop, run_id, cause)
        if not await _wait_for_holder(app, run_id, _is_stopping):
            raise Gema0Error(f"The holder of {run_id} has not answered. It will stop as soon as it can.")
        run = await app.db.read(runs.get, run_id)
        if not run.pending and (cause.is_pause or not run.is_paused):
            return run
        try:
            await _stop_unheld(app, run, cause)
        except runs.NotesHeldError:
            raise
        except leases.HeldError:
            continue  # Somebody has taken it meanwhile, and is asked in turn.


def request_stop(tx: Connection, run_id: str, cause: Cause) -> None:
    stops.request(tx, run_id, cause)
    if runs.get(tx, run_id).pending is None:
        run_queue.remove(tx, run_id)


async def _stop_unheld(app: Installation, run: RunState, cause: Cause) -> None:
    async with lease_run(app.runtime, run.id) as leased:
        await asyncio.to_thread(orphans.end_owned_by, owner_tag(app.runtime, run.spec))
        if (app.home.runs / run.id).exists() and not run.spec.origin:
            with suppress(InputError):  # The repository may be gone.
                (await Trees.open(app.runtime, run.spec)).break_locks()
        await leased.record(events.TakenOver())
        if leased.run.is_paused:
            await leased.record(events.Halted(cause))
        requested = await app.db.read(stops.cause_of, run.id)
        await halt(leased, requested or cause)


async def until_free_or_working(app: Installation, run_id: str) -> None:
    """Waits a moment for the holder of a resting run to release it."""
    await _wait_for_holder(app, run_id, _is_at_rest)


def _is_at_rest(tx: Connection, run_id: str) -> bool:
    return runs.get(tx, run_id).pending is None


def _is_stopping(tx: Connection, run_id: str) -> bool:
    return _is_at_rest(tx, run_id) or stops.is_due(tx, run_id)


async def _wait_for_holder(
    app: Installation, run_id: str, may_release: Callable[[Connection, str], bool]
) -> bool:
    """Waits while a run is held and `may_release` is true. Returns False if the time ran out.

    `may_release` is asked at each look: the holder of a run at rest may have come to resume it, and then stays.
    """
    async with app.db.pubsub.subscribe(leases.RELEASE_TOPIC, RUN_STATE) as changed:
        try:
            async with clock.timeout(2 * max(leases.SECONDS, app.settings.lease_seconds)):
                while await app.db.read(lambda tx: runs.holder_of(tx, run_id) and may_release(tx, run_id)):
                    await woken(changed, 2)
        except TimeoutError:
            return False
    return True


async def until_at_rest(app: Installation, run_id: str) -> RunState:
    """Waits for the run, and for its landing by rule."""

    def is_busy(tx: Connection) -> bool:
        return bool(runs.get(tx, run_id).pending or auto_landings.waiting(tx, run_id))

    async with app.db.pubsub.subscribe(leases.RELEASE_TOPIC, auto_landings.TOPIC) as changed:
        while await app.db.read(is_busy):
            await woken(changed, leases.SECONDS)
    return await app.db.read(runs.get, run_id)


async def discard_unstarted(app: Installation, run_id: str) -> None:
    run = await app.db.read(runs.get, run_id)
    if run.baseline is None and not await app.db.read(runs.holder_of, run_id):
        await app.db.write(runs.forget, run_id)
        await asyncio.to_thread(remove, app.home.runs / run_id)
        with suppress(Gema0Error):
            await (await open_any(Path(run.spec.repo))).pin(run_id, None)

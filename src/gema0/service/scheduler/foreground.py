"""Drives one run in this process, for a command or a program that waits for it."""

import asyncio
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from gema0.core import advice, events
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import Gema0Error, InputError, LeaseLostError
from gema0.core.phases import Phase
from gema0.core.run import Run, RunState
from gema0.loop import notifier
from gema0.loop.advance import CannotCheckError, halt
from gema0.loop.event_buffer import Observer
from gema0.loop.leased_run import LeasedRun, lease_run
from gema0.service.installation import Installation
from gema0.service.scheduler import control, driver
from gema0.store import events as event_store
from gema0.store import leases, runs
from gema0.store.database import DatabaseUnavailableError
from gema0.workspace.watch import woken


async def start(app: Installation, run_id: str, observer: Observer | None = None) -> Run:
    """Drives a new run. One that is refused before any agent has started leaves nothing behind."""
    try:
        async with lease_run(app.runtime, run_id, observer) as leased:
            return await drive(leased, None)
    except (CannotCheckError, leases.HeldError):
        await control.discard_unstarted(app, run_id)
        raise


async def detach(app: Installation, run_id: str) -> None:
    """Hands a run to a background process that outlives this terminal, and waits until that holds it."""
    command = [sys.executable, "-P", "-m", "gema0", "resume", run_id]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = await asyncio.to_thread(subprocess.Popen, command, start_new_session=True, **streams)  # type: ignore[arg-type]
    async with app.db.pubsub.subscribe(event_store.TOPIC) as notified:
        while process.poll() is None and not await app.db.read(runs.holder_of, run_id):
            await woken(notified, 0.5)


async def resume(
    app: Installation,
    run_id: str,
    request: Callable[[RunState], Awaitable[events.Resumed]],
    observer: Observer | None = None,
) -> Run:
    """Resumes a run. `request` is called once the run is held, so it sees the state that will be resumed."""
    await control.until_free_or_working(app, run_id)
    async with lease_run(app.runtime, run_id, observer) as leased:
        event = await request(leased.run)
        if leased.run.phase is not Phase.DONE and not (event.amendment or event.update):
            return await drive(leased, event)
        # The work trees are opened by the rules that this sets.
        await leased.record(events.TakenOver())
        await leased.record(event)
        return await drive(leased, None)


async def drive(
    leased: LeasedRun,
    opening: events.Event | None,
    *,
    by_hand: bool = False,
    until: Callable[[RunState], bool] = lambda _: False,
) -> Run:
    try:
        run = await driver.drive(leased, opening, by_hand=by_hand, until=until)
    except asyncio.CancelledError:
        if not by_hand:  # The next handoff takes up a review that was cut short.
            await halt(leased, Cause.of(CauseKind.INTERRUPTED))
        raise
    except (InputError, LeaseLostError):
        raise
    except Exception as error:
        cause = Cause.of(CauseKind.INTERNAL_ERROR, leased.log.mask(str(error) or repr(error)))
        with suppress(DatabaseUnavailableError):
            await notifier.send_due(leased.runtime)
        raise Gema0Error(advice.for_run(cause, leased.run.id)) from error
    await notifier.send_due(leased.runtime)
    return Run.of(run)

"""Takes a run forward in this process, or stops it wherever it is."""

import asyncio
import logging
from collections.abc import Collection

from gema0.core import events
from gema0.core.errors import ConflictError, Gema0Error, InputError, LeaseLostError
from gema0.core.limits import format_duration
from gema0.core.phases import Phase, Reason
from gema0.core.run import Run, RunState
from gema0.core.text import printable
from gema0.loop import notifier
from gema0.loop.advance import CannotCheckError, advance, halt
from gema0.loop.holding import Holding, hold
from gema0.loop.journal import Observer
from gema0.loop.trees import Trees, owner_tag
from gema0.service.installation import Installation
from gema0.store import events as event_store
from gema0.store import leases, run_queue, runs
from gema0.workspace import strays
from gema0.workspace.files import remove
from gema0.workspace.watch import woken

LONGEST_MESSAGE = 50_000


async def start(app: Installation, run_id: str, observer: Observer | None = None) -> Run:
    """Drive a new run. One that is refused before any agent has started leaves nothing behind."""
    try:
        async with hold(app.station, run_id, observer) as held:
            return await _in_foreground(held, None)
    except (CannotCheckError, leases.HeldError):
        await discard_unstarted(app, run_id)
        raise


async def attend(
    app: Installation, run_id: str, *, lifted: Collection[Reason] = (), observer: Observer | None = None
) -> RunState:
    """Drive a run with nobody watching, going on from the stops that are `lifted`.

    If this is cancelled the run is not stopped: whoever attends it next goes on.
    """
    async with hold(app.station, run_id, observer) as held:
        if held.run.pending or held.run.reason in lifted:
            try:
                await advance(held, None if held.run.pending else events.Resumed())
            except InputError as error:
                await halt(held, Reason.SETUP_FAILED, held.journal.mask(str(error)))
        return held.run


async def block_for(app: Installation, run_id: str, error: Exception) -> RunState:
    """For what `attend` raised. Trying the run again and again would only raise it again."""
    if not isinstance(error, Gema0Error | OSError):
        logging.getLogger("gema0").error("The run %s met a fault in Gema0.", run_id, exc_info=error)
    async with hold(app.station, run_id) as held:
        return await held.record(
            events.Halted(Reason.SETUP_FAILED, held.journal.mask(str(error) or repr(error)))
        )


async def delegate(app: Installation, run_id: str, *, lifted: Collection[Reason], observer: Observer) -> None:
    """As `attend`, but a worker does it."""
    cursor = await app.db.read(event_store.newest_id)
    await app.db.write(run_queue.put, run_id)
    if (await app.db.read(runs.get, run_id)).reason in lifted:
        async with hold(app.station, run_id) as held:
            await held.record(events.Resumed())
    async with app.db.bell.listen(event_store.TOPIC) as rung:
        while (await app.db.read(runs.get, run_id)).pending:
            for news in await app.db.read(event_store.of_run, run_id, cursor):
                cursor = news.id
                observer(news)
            await woken(rung, leases.SECONDS)
            await asyncio.sleep(0.2)  # The bell is for all runs.


async def discard_unstarted(app: Installation, run_id: str) -> None:
    if (await app.db.read(runs.get, run_id)).baseline is None and not await app.db.read(
        leases.holder_of, run_id
    ):
        await app.db.write(runs.forget, run_id)
        await asyncio.to_thread(remove, app.home.runs / run_id)


async def resume(app: Installation, name: str, wish: events.Resumed, observer: Observer | None = None) -> Run:
    run = await app.db.read(runs.find, name)
    if run.phase is Phase.DONE:
        return Run.of(run)
    async with hold(app.station, run.id, observer) as held:
        return await _in_foreground(held, valid_wish(held.run, wish))


def valid_wish(run: RunState, wish: events.Resumed) -> events.Resumed:
    if wish.approve and not (run.contested and run.phase is Phase.BLOCKED):
        raise InputError(
            f"The run {run.id} has no test changes that wait for approval. Resume without --approve."
        )
    if wish.max_iterations is not None and wish.max_iterations <= run.iteration:
        raise InputError(
            f"--max-iterations is a total, and the run has had {run.iteration}. Give a larger one."
        )
    if wish.max_time is not None and wish.max_time <= run.elapsed:
        raise InputError(
            f"--max-time is a total, and the run has had {format_duration(run.elapsed)}. Give more."
        )
    if len(wish.message or "") > LONGEST_MESSAGE:
        raise InputError(f"The message is longer than {LONGEST_MESSAGE} characters. Shorten it.")
    message = printable(wish.message or "").strip() or None
    return events.Resumed(message, wish.approve, wish.max_iterations, wish.max_time, wish.max_cost)


async def stop(app: Installation, name: str) -> Run:
    """Returns once the run rests, with its agent ended and its work on the branch."""
    run = await app.db.read(runs.find, name)
    if run.phase is Phase.DONE:
        raise ConflictError(f"The run {run.id} is already done. Take its work with `gema0 accept {run.id}`.")
    await app.db.write(leases.request_stop, run.id)
    await until_released(app, run.id)
    if (run := await app.db.read(runs.get, run.id)).pending is None:
        return Run.of(run)
    async with hold(app.station, run.id) as held:
        await asyncio.to_thread(strays.end_owned_by, owner_tag(app.station, run.spec))
        if (app.home.runs / run.id).exists() and not run.spec.origin:
            (await Trees.open(app.station, run.spec)).break_locks()
        await held.record(events.TakenOver())
        halted = await halt(held, *await app.db.read(leases.why_stopped, run.id))
    return Run.of(halted.replace(spec=run.spec))


async def until_released(app: Installation, run_id: str) -> None:
    async with app.db.bell.listen(leases.RELEASE_TOPIC) as released:
        try:
            async with asyncio.timeout(2 * max(leases.SECONDS, app.settings.lease_seconds)):
                while await app.db.read(leases.holder_of, run_id):
                    await woken(released, 2)
        except TimeoutError:
            raise Gema0Error(
                f"The holder of {run_id} has not answered. It will stop as soon as it can."
            ) from None


async def _in_foreground(held: Holding, opening: events.Event | None) -> Run:
    try:
        run = await advance(held, opening)
        await notifier.send_due(held.station)
        return Run.of(run)
    except asyncio.CancelledError:
        await halt(held, Reason.STOPPED, "The run was interrupted.")
        raise
    except OSError as error:
        raise Gema0Error(
            f"{error}. Nothing is lost: mend that, then `gema0 resume {held.run.id}`."
        ) from error
    except Gema0Error as error:
        if not isinstance(error, InputError | LeaseLostError):
            error.add_note(f"Nothing is lost: mend that, then `gema0 resume {held.run.id}`.")
        raise

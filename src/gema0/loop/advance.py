"""The loop: record, act, record. Every action can be repeated, so a crash at any instant loses nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path

from gema0.core import events
from gema0.core.errors import ConflictError, Gema0Error, InputError
from gema0.core.phases import Reason
from gema0.core.run import Action, RunState
from gema0.loop import branch, executing, planning, reviewing, travel
from gema0.loop.holding import Holding
from gema0.loop.trees import Trees
from gema0.notes.folder import BLOCK, Notes
from gema0.proof.judge import Judge
from gema0.store import leases
from gema0.store.database import outlasting_restarts
from gema0.workspace import sandbox, strays
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.worktree import SetupError

_PERFORM: Mapping[Action, Callable[[Holding, Trees, Judge], Awaitable[events.Event]]] = {
    Action.PREPARE: planning.prepare,
    Action.PLAN: planning.plan,
    Action.INSTRUCT: executing.instruct,
    Action.TURN: executing.turn,
    Action.SAVE: executing.save,
    Action.VERIFY: reviewing.verify,
    Action.AUDIT: reviewing.audit,
    Action.SEAL: reviewing.seal,
}
_AUTOMATIC = {Action.PLAN, Action.INSTRUCT, Action.TURN, Action.AUDIT}


class CannotCheckError(InputError):
    """The checks cannot run on the base, so no agent was started."""


async def advance(
    held: Holding,
    opening: events.Event | None = None,
    *,
    by_hand: bool = False,
    until: Callable[[RunState], bool] = lambda _: False,
) -> RunState:
    """Take the run as far as it goes. If cancelled, it is left as a crash would leave it, but saved."""
    with outlasting_restarts(held.lease.seconds):
        working = asyncio.create_task(_work(held, opening, by_hand, until))
    watching = asyncio.create_task(held.watch())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.wait([working, watching])
    if not working.cancelled():
        return working.result()
    watching.result()
    return await halt(held, *await held.station.db.read(leases.why_stopped, held.run.id))


async def halt(held: Holding, reason: Reason, cause: str) -> RunState:
    """Block a run whose action was cut short, with any unfinished work saved to its branch."""
    if (run := await held.settled()).pending is None:
        return run
    return await held.record(events.Halted(reason, cause, await _rescue(held)))


async def hand_over(held: Holding) -> None:
    """Push what a turn that was cut short has done, because the next holder may be another machine."""
    if held.fence and (head := await _rescue(held)):
        await held.record(events.TakenOver(head))


async def _rescue(held: Holding) -> str | None:
    run = await held.settled()
    if run.pending is Action.TURN and (held.fence or not run.spec.origin):
        # If it cannot be saved now, it stays in the work tree, and the next holder saves it.
        with suppress(Gema0Error):
            return await executing.save_unfinished(held, await Trees.open(held.station, run.spec))
    if run.pending is Action.SAVE and held.fence:
        # The next holder finds the commit on the remote, and does not take the turn again.
        with suppress(Gema0Error):
            await executing.save_iteration(held, await Trees.open(held.station, run.spec))
    return None


async def _work(
    held: Holding, opening: events.Event | None, by_hand: bool, until: Callable[[RunState], bool]
) -> RunState:
    trees = await _take_over(held)
    if opening:
        await held.record(opening)
    judge = Judge(trees.proof, cache=held.station.home.cache / "bases", tell=held.journal.tell)
    run = held.run
    while (action := run.pending) and not until(run):
        await asyncio.sleep(run.not_before - time.time())
        try:
            event = await _obstacle(held, action, by_hand) or await _PERFORM[action](held, trees, judge)
        except InputError as error:
            event = events.Halted(Reason.SETUP_FAILED, held.journal.mask(str(error)))
            if run.baseline is None and not isinstance(error, SetupError):
                await held.record(event)
                raise CannotCheckError(event.cause) from error
        run = await held.record(event)
    return run


async def _obstacle(held: Holding, action: Action, by_hand: bool) -> events.Halted | None:
    if action in _AUTOMATIC and not by_hand and not await held.station.autonomy_is_on():
        switch = "with `gema0 autonomy off`" if held.station.autonomy else "by GEMA0_AUTONOMY=off"
        return events.Halted(Reason.AUTONOMY_OFF, f"Autonomy is switched off {switch}.")
    if action in (Action.PLAN, Action.INSTRUCT):
        roots = held.run.spec.spans or (held.run.spec.repo,)
        for notes in (held.notes, *(Notes(Path(root, NOTES_FOLDER)) for root in roots)):
            if reason := notes.block_reason():
                return events.Halted(
                    Reason.HANDOFF_BLOCK, f'{notes.path / BLOCK} says: "{held.journal.mask(reason)}"'
                )
    return None


async def _take_over(held: Holding) -> Trees:
    """Reconcile before acting: whatever an earlier holder left behind is put right first."""
    if held.run.spec.origin:
        await travel.provide_mirror(held.run.spec)
        await _admit_lack_of_sandbox(held)
    run, head, is_turn_lost = held.run, None, False
    trees = await Trees.open(held.station, run.spec)
    if held.lease.generation > 1:
        _, checked_out = await asyncio.gather(
            asyncio.to_thread(strays.end_owned_by, trees.work.owner), trees.repo.checked_out_branches()
        )
        trees.break_locks()
        if not run.spec.unconfined and (missing := await sandbox.obstacle()):
            raise InputError(
                f"The run {run.id} began in the sandbox, but now {missing}. Fix that to resume it."
            )
        if run.spec.branch in checked_out:
            raise ConflictError(
                f"{run.spec.branch} is checked out, and the run would move it. Switch away first."
            )
    if run.spec.origin:
        held.fence, is_turn_lost = await travel.arrive(held.station, run, trees, held.lease.generation)
    if run.instruction and (is_turn_lost or run.action is not Action.SAVE):
        await branch.provide_work(trees, run)
        if await trees.repo.find(f"refs/heads/{run.spec.branch}") != run.head:
            head = await executing.save_unfinished(held, trees)
    await held.record(events.TakenOver(head, is_turn_lost))
    return trees


async def _admit_lack_of_sandbox(held: Holding) -> None:
    if (reason := await held.station.why_unconfined()) and not held.run.spec.unconfined:
        await held.station.db.write(leases.note_unconfined, held.lease, reason)
        held.run = held.run.replace(spec=held.run.spec.replace(unconfined=reason))
        held.journal.tell(f"This worker runs with no sandbox: {reason}.")

"""The loop: record, act, record. Every action can be repeated, so a crash at any instant loses nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from gema0.core import events
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, InputError
from gema0.core.run import PAID_ACTIONS, Action, RunState
from gema0.loop import branch, commit_messages, executing, pauses, planning, remote_sync, reviewing
from gema0.loop.leased_run import LeasedRun, MessageWaitsError
from gema0.loop.trees import Trees
from gema0.proof.checks.checker import Checker
from gema0.store import runs, stops
from gema0.store.database import retrying_disconnects
from gema0.workspace import orphans, sandbox
from gema0.workspace.cancelling import cancel_all
from gema0.workspace.git import GitError
from gema0.workspace.worktree import SetupError

_PERFORM: Mapping[Action, Callable[[LeasedRun, Trees, Checker], Awaitable[events.Event]]] = {
    Action.PREPARE: planning.prepare,
    Action.PLAN: planning.plan,
    Action.INSTRUCT: executing.instruct,
    Action.TURN: executing.turn,
    Action.SAVE: executing.save,
    Action.VERIFY: reviewing.verify,
    Action.AUDIT: reviewing.audit,
    Action.SEAL: reviewing.seal,
}
# A `git gc` that runs beside an action can fail it, by deleting an object or by locking a ref.
_GIT_RETRIES = 3


class CannotCheckError(InputError):
    """The checks cannot run on the base, so no agent was started."""


async def advance(
    leased: LeasedRun,
    opening: events.Event | None = None,
    *,
    by_hand: bool = False,
    until: Callable[[RunState], bool] = lambda _: False,
) -> RunState:
    """Takes a run as far as it goes. A cancelled run is left as after a crash, with its work saved."""
    with retrying_disconnects(leased.lease.seconds):
        working = asyncio.create_task(_work(leased, opening, by_hand, until))
    watching = asyncio.create_task(leased.watch())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel_all([working, watching])
    if not working.cancelled():
        return working.result()
    watching.result()
    cause = await leased.runtime.db.read(stops.cause_of, leased.run.id)
    return await halt(leased, cause or Cause.of(CauseKind.STOPPED))


async def halt(leased: LeasedRun, cause: Cause) -> RunState:
    """Blocks a run whose action was cut short, and saves any unfinished work to its branch."""
    if (run := await leased.settled()).pending is None:
        return run
    run = await leased.record(events.Halted(cause, await _save_cut_short(leased)))
    if run.spec.policy.teardown:
        with suppress(InputError):  # The repository may be gone.
            await (await Trees.open(leased.runtime, run.spec)).tear_down(leased.log.notice)
    return run


async def hand_over(leased: LeasedRun) -> None:
    """Pushes the work of a turn that was cut short, because the next holder may be another machine."""
    if leased.run.pending is Action.TURN:
        leased.log.notice("The process that ran this turn was ended, so the turn will begin again.")
    if leased.fence and (head := await _save_cut_short(leased)):
        await leased.record(events.TakenOver(head))


async def _save_cut_short(leased: LeasedRun) -> str | None:
    run = await leased.settled()
    if run.pending is Action.TURN and (leased.fence or not run.spec.origin):
        # If it cannot be saved now, it stays in the work tree, and the next holder saves it.
        with suppress(Exception):
            return await executing.save_unfinished(leased, await Trees.open(leased.runtime, run.spec))
    if run.pending is Action.SAVE and leased.fence:
        # The next holder finds the commit on the remote, and does not take the turn again.
        with suppress(Exception):
            await executing.save_iteration(leased, await Trees.open(leased.runtime, run.spec))
    return None


async def _work(
    leased: LeasedRun, opening: events.Event | None, by_hand: bool, until: Callable[[RunState], bool]
) -> RunState:
    trees = await _take_over(leased)
    if opening:
        await leased.record(opening)
    home = leased.runtime.home
    checker = Checker(trees.proof, home.cache / "bases", home.attachments, leased.log.notice)
    run = leased.run
    while (action := run.pending) and not until(run):
        await leased.wait_until_due()
        try:
            early = await _pause_before(action, leased, by_hand) or await _messages_before(action, leased)
            event = early or await _perform(action, leased, trees, checker)
        except InputError as error:
            text = leased.log.mask(str(error))
            if run.baseline is None and not isinstance(error, SetupError):
                await leased.record(events.Halted(Cause.of(CauseKind.CANNOT_CHECK, text)))
                await trees.tear_down(leased.log.notice)
                raise CannotCheckError(text) from error
            event = events.Halted(Cause.of(CauseKind.SETUP_FAILED, text))
        with suppress(MessageWaitsError):
            run = await leased.record(event)
        if isinstance(event, events.Saved) and not run.spec.in_place:
            commit_messages.forget_agents_own(trees.work.path)
    if run.cause:
        await trees.tear_down(leased.log.notice)
        await asyncio.to_thread(trees.private_git.objects.restore)
    return run


async def _perform(action: Action, leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    for _ in range(0 if action in PAID_ACTIONS else _GIT_RETRIES):
        try:
            return await _PERFORM[action](leased, trees, checker)
        except GitError:
            await trees.restore_objects()
    return await _PERFORM[action](leased, trees, checker)


async def _pause_before(action: Action, leased: LeasedRun, by_hand: bool) -> events.Halted | None:
    if action not in (Action.INSTRUCT, *PAID_ACTIONS):
        return None
    cause = await leased.runtime.db.read(stops.cause_of, leased.run.id) or await pauses.by_plan(
        leased.runtime, leased.run.spec
    )
    if not (cause or by_hand):
        cause = await pauses.autonomy_off(leased.runtime)
    if not cause and action in (Action.PLAN, Action.INSTRUCT):
        cause = pauses.block_file_of(leased.run.spec)
    return events.Halted(cause) if cause else None


async def _messages_before(action: Action, leased: LeasedRun) -> events.Messaged | None:
    waiting = await leased.waiting_messages()
    # A report that was saved while Gema0 was down answers the instruction as it stands.
    return None if waiting and action is Action.TURN and executing.has_answered(leased) else waiting


async def _take_over(leased: LeasedRun) -> Trees:
    """Opens the run's trees, and repairs whatever an earlier holder of the run left behind."""
    if leased.run.spec.origin:
        await remote_sync.provide_mirror(leased.run.spec)
        await _record_missing_sandbox(leased)
    run, head, is_turn_lost = leased.run, None, False
    trees = await Trees.open(leased.runtime, run.spec)
    if leased.lease.generation > 1:
        _, checked_out = await asyncio.gather(
            asyncio.to_thread(orphans.end_owned_by, trees.work.owner), trees.repo.checked_out_branches()
        )
        trees.break_locks()
        await leased.recover_usage()
        await asyncio.to_thread(trees.private_git.objects.restore)
        if not run.spec.unconfined and (missing := await sandbox.obstacle()):
            raise InputError(
                f"The run {run.id} began in the sandbox, but now {missing}. Fix that to resume it."
            )
        if run.spec.branch in checked_out:
            raise ConflictError(
                f"{run.spec.branch} is checked out, and the run would move it. Switch away first."
            )
    if run.spec.origin:
        leased.fence, is_turn_lost = await remote_sync.take_over_remote(
            leased.runtime, run, trees, leased.lease.generation
        )
    if run.instruction and (is_turn_lost or run.action is not Action.SAVE):
        await branch.provide_work(trees, run)
        if await trees.repo.find(f"refs/heads/{run.spec.branch}") != run.head:
            head = await executing.save_unfinished(leased, trees)
        if run.update_note:
            await trees.refresh_git(run.spec.base, head or run.head)
    if leased.lease.is_takeover and (is_turn_lost or run.pending is Action.TURN):
        leased.log.notice("The process that ran this turn died, so the turn begins again.")
    await leased.record(events.TakenOver(head, is_turn_lost))
    return trees


async def _record_missing_sandbox(leased: LeasedRun) -> None:
    if (reason := await leased.runtime.why_unconfined()) and not leased.run.spec.unconfined:
        await leased.runtime.db.write(runs.change_spec, leased.lease, unconfined=reason)
        leased.run = leased.run.replace(spec=leased.run.spec.replace(unconfined=reason))
        leased.log.notice(f"This worker runs with no sandbox: {reason}.")

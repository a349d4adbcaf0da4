"""The executor's part of an iteration: the instruction, the turn, and the commit."""

import time
from functools import partial

from gema0.core import events, fallback
from gema0.core.agent import Finished, Outcome, RateLimited, TimedOut
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError
from gema0.core.phases import Role
from gema0.core.report import Report
from gema0.core.reporting import only_talks
from gema0.core.text import format_duration
from gema0.loop import attachments, branch, commit_messages, instructions
from gema0.loop.leased_run import LeasedRun
from gema0.loop.trees import Trees
from gema0.loop.turns import give_turn
from gema0.notes.folder import CMD, REPORT, stamp
from gema0.notes.report import stand_in
from gema0.proof.checks.checker import Checker
from gema0.store import agent_limits, proposals
from gema0.workspace.credentials import redact
from gema0.workspace.files import remove


async def instruct(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run, report = leased.run, leased.notes.path / REPORT
    await branch.provide_work(trees, run)
    leased.notes.ensure()
    # A report counts only for the instruction that it answers. One that is open in an editor stays put.
    if not run.spec.executor.works_in_editor:
        remove(report)
    elif not run.iteration:
        leased.notes.add_templates()
    # People who hand off by hand save the report first, so it answers whatever was asked last.
    stale = run.stale_report if run.spec.step_by_hand else stamp(report)
    # cmd.md is written when this event has been recorded, so nobody acts on one that a crash could undo.
    waiting = await leased.runtime.db.read(proposals.for_iteration, run.id, run.iteration + 1)
    proposed = [(each.author, leased.log.mask(each.text)) for each in waiting]
    text = instructions.for_executor(run, await leased.invariants(), await leased.lessons(), proposed)
    return events.Instructed(text, stale, tuple(each.id for each in waiting))


async def turn(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run, agent = leased.run, leased.run.spec.executor
    if not trees.work.is_ready:
        await branch.provide_work(trees, run)
        await leased.projection.update(run)

    # A report that is already there ends a turn that finished while Gema0 was down.
    outcome: Outcome = Finished()
    if not has_answered(leased):
        if wait := await _known_wait(leased):
            return events.Throttled(wait)
        exec_env, answer = trees.work.exec_env, leased.notes.path / REPORT
        is_over = partial(has_answered, leased)
        outcome = await give_turn(
            leased, agent, Role.EXECUTOR, run.instruction, exec_env, answer=answer, has_answered=is_over
        )
    report, problem = _report(leased)
    match outcome:
        case RateLimited(retry_after=retry_after) if report is None:
            return events.Throttled(retry_after)
        case TimedOut() if report is None and agent.works_in_editor:
            # The person may only be away, so the same instruction stands.
            waited = format_duration(min(run.limits.turn_timeout, run.time_left))
            cause = Cause.of(CauseKind.TIMEOUT, f"No report answered {CMD} within {waited}.")
            return events.Halted(cause, await save_unfinished(leased, trees))
        case Finished(message=message, cut_short=cut_short):
            if report is None and problem is None:
                report = stand_in(redact(leased.log.mask(message)), cut_short=cut_short)
            outcome = Finished()
    attached = await attachments.collect(leased)
    return events.TurnEnded(outcome, report, problem, stamp(leased.notes.path / REPORT), attached)


def has_answered(leased: LeasedRun) -> bool:
    return _report(leased)[0] is not None


async def _known_wait(leased: LeasedRun) -> float | None:
    """Returns the wait for a long rate limit that an earlier run met, if another agent could take over."""
    run, runtime, now = leased.run, leased.runtime, time.time()
    if not fallback.has_free_agent(run, now):
        return None
    wait = await runtime.db.read(agent_limits.resets_at, runtime.home.id, run.spec.executor) - now
    return wait if wait > min(fallback.LONGEST_WAIT, run.time_left) else None


async def save(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    return await save_iteration(leased, trees)


async def save_iteration(leased: LeasedRun, trees: Trees) -> events.Saved:
    run = leased.run
    own = _agents_message(leased, trees)
    message = commit_messages.for_iteration(run, own)
    head, tree = await branch.save(trees, run, leased.fence, message, even_if_empty=not only_talks(run))
    return events.Saved(head, tree, own, is_unchanged=tree == await trees.private_git.tree_of(run.spec.base))


async def save_unfinished(leased: LeasedRun, trees: Trees) -> str:
    message = commit_messages.for_unfinished(leased.run, _agents_message(leased, trees))
    head, _ = await branch.save(trees, leased.run, leased.fence, message, even_if_empty=False)
    return head


def _agents_message(leased: LeasedRun, trees: Trees) -> str:
    return "" if leased.run.spec.in_place else leased.log.mask(commit_messages.agents_own(trees.work.path))


def _report(leased: LeasedRun) -> tuple[Report | None, str | None]:
    """Returns the report that answers the present instruction, and why the saved one is invalid, if it is."""

    def mask(text: str) -> str:
        return redact(leased.log.mask(text))

    try:
        report = leased.notes.report(stale=leased.run.stale_report)
    except InputError as error:
        return None, mask(str(error))
    if report is None:
        return None, None
    texts = {part: mask(text) for part, text in report if isinstance(text, str) and part != "status"}
    claims = report.claims and tuple(claim.replace(subject=mask(claim.subject)) for claim in report.claims)
    return report.replace(**texts, claims=claims, unread_claims=tuple(map(mask, report.unread_claims))), None

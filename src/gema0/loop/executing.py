"""The executor's part of an iteration: the instruction, the turn, and the commit."""

from gema0.core import events
from gema0.core.agent import Finished, Outcome, RateLimited, TimedOut
from gema0.core.errors import InputError
from gema0.core.limits import format_duration
from gema0.core.phases import Reason, Role
from gema0.core.report import Report
from gema0.core.text import clip, one_line
from gema0.loop import branch, instructions
from gema0.loop.holding import Holding
from gema0.loop.trees import Trees
from gema0.loop.turns import give_turn
from gema0.notes.folder import CMD, REPORT, stamp
from gema0.notes.report import stand_in
from gema0.proof.judge import Judge
from gema0.store import proposals
from gema0.workspace.files import remove


async def instruct(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run, report = held.run, held.notes.path / REPORT
    await branch.provide_work(trees, run)
    held.notes.ensure()
    # A report counts only for the instruction that it answers. One that is open in an editor stays put.
    if not run.spec.executor.works_in_editor:
        remove(report)
    # People who hand off by hand save the report first, so it answers whatever was asked last.
    stale = run.stale_report if run.spec.step_by_hand else stamp(report)
    # cmd.md is written when this event has been recorded, so nobody acts on one that a crash could undo.
    waiting = await held.station.db.read(proposals.for_iteration, run.id, run.iteration + 1)
    text = instructions.for_executor(run, [(each.author, held.journal.mask(each.text)) for each in waiting])
    return events.Instructed(text, stale, tuple(each.id for each in waiting))


async def turn(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run, agent = held.run, held.run.spec.executor
    if not trees.work.is_ready:
        await branch.provide_work(trees, run)
        await held.projection.update(run)

    def has_answered() -> bool:
        return _report(held)[0] is not None

    # A report that is already there ends a turn that finished while Gema0 was down.
    outcome: Outcome = Finished()
    if not has_answered():
        site, answer = trees.work.site, held.notes.path / REPORT
        outcome = await give_turn(
            held, agent, Role.EXECUTOR, run.instruction, site, answer=answer, has_answered=has_answered
        )
    report, problem = _report(held)
    match outcome:
        case RateLimited(retry_after=retry_after) if report is None:
            return events.Throttled(retry_after)
        case TimedOut() if report is None and agent.works_in_editor:
            # The person may only be away, so the same instruction stands.
            waited = format_duration(min(run.limits.turn_timeout, run.time_left))
            cause = f"No report answered {CMD} within {waited}."
            return events.Halted(Reason.TIMEOUT, cause, await save_unfinished(held, trees))
        case Finished(message=message, cut_short=cut_short):
            if report is None and problem is None:
                report = stand_in(held.journal.mask(message), cut_short=cut_short)
            outcome = Finished()
    return events.TurnEnded(outcome, report, problem, stamp(held.notes.path / REPORT))


async def save(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    return await save_iteration(held, trees)


async def save_iteration(held: Holding, trees: Trees) -> events.Saved:
    run = held.run
    subject = f"{one_line(run.steps[run.step].lstrip('# '), 56)} (iteration {run.iteration})"
    body = (
        f"The agent reports {run.report.status}:\n\n{clip(run.report.summary, 2000)}"
        if run.report
        else "No report."
    )
    return events.Saved(
        *await branch.save(trees, run, held.fence, f"{subject}\n\n{body}", even_if_empty=True)
    )


async def save_unfinished(held: Holding, trees: Trees) -> str:
    message = f"Unfinished work of iteration {held.run.iteration + 1}"
    head, _ = await branch.save(trees, held.run, held.fence, message, even_if_empty=False)
    return head


def _report(held: Holding) -> tuple[Report | None, str | None]:
    """The report that answers the present instruction, or why the saved one is invalid."""
    mask = held.journal.mask
    try:
        report = held.notes.report(stale=held.run.stale_report)
    except InputError as error:
        return None, mask(str(error))
    if report is None:
        return None, None
    return report.replace(
        **{part: mask(getattr(report, part)) for part in ("summary", "checks", "blockers")}
    ), None

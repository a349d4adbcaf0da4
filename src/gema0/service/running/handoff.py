"""One review step over a notes folder, for people who pass the work along by editing files.

It is the ordinary loop with a `manual` agent, taken from one saved report to the next instruction.
"""

import time
from dataclasses import replace

from gema0.core import events
from gema0.core.errors import InputError
from gema0.core.phases import HELD_BACK, Phase, Reason
from gema0.core.run import Action, Run, RunState
from gema0.loop import notifier
from gema0.loop.advance import CannotCheckError, advance
from gema0.loop.holding import hold
from gema0.loop.journal import Observer
from gema0.notes.folder import REPORT, STEP, Notes
from gema0.notes.sections import unwrapped
from gema0.service.installation import Installation
from gema0.service.running import driving, launch, rules
from gema0.service.running.launch import RunRequest
from gema0.service.running.rules import Tell
from gema0.store import runs

_REVIEWING = (Action.SAVE, Action.VERIFY, Action.AUDIT, Action.SEAL)


async def handoff(
    app: Installation,
    request: RunRequest,
    tell: Tell,
    observer: Observer | None = None,
    *,
    by_hand: bool = True,
) -> Run:
    """A handoff that is not made `by_hand` obeys the kill switch."""
    repo = await rules.open_repository(app, request.repo)
    notes = Notes(launch.notes_folder(repo, request.own_notes or request.notes_dir or app.settings.notes_dir))
    last = await app.db.read(runs.newest_in, str(notes.path))
    in_review = last is not None and is_under_review(last)
    is_reviewing = in_review and last is not None and last.action in _REVIEWING
    has_report = not is_reviewing and notes.report(stale=last.stale_report if last else None) is not None
    if not (in_review or has_report):
        raise InputError(f"There is no new report in {notes.path / REPORT}. Save one, then hand off.")
    run = await run_for_step(app, replace(request, repo=repo.root), notes, last, tell)
    turns = run.iteration - (not has_report)

    def handed_on(now: RunState) -> bool:
        return now.iteration > turns and now.action is Action.TURN

    try:
        async with hold(app.station, run.id, observer) as held:
            opening = events.Resumed() if held.run.phase is Phase.BLOCKED else None
            run = await advance(held, opening, by_hand=by_hand, until=handed_on)
    except CannotCheckError:
        await driving.discard_unstarted(app, run.id)
        raise
    if by_hand:
        await notifier.send_due(app.station)
    return Run.of(run)


def is_under_review(run: RunState) -> bool:
    """Whether a report has been taken, and the instruction that answers it is still owed."""
    if run.action is Action.INSTRUCT:
        return run.iteration > 0 and (run.pending is not None or run.reason in HELD_BACK)
    return run.phase is not Phase.DONE and run.action in _REVIEWING


def needs_a_person(run: RunState, notes: Notes) -> bool:
    """A limit must hold however many reports are saved. Only `resume`, or a new step, lifts it."""
    if run.phase is not Phase.BLOCKED or run.reason in HELD_BACK or not run.spec.executor.works_in_editor:
        return False
    return not run.spec.step_by_hand or step_text(notes) == run.spec.goal


async def run_for_step(
    app: Installation, request: RunRequest, notes: Notes, last: RunState | None, tell: Tell
) -> RunState:
    """The open run that a report in this folder answers; or else a new one, for the step written there."""
    step = step_text(notes)
    if last and last.phase is not Phase.DONE and last.spec.executor.works_in_editor:
        is_same_step = not last.spec.step_by_hand or last.spec.goal == step
        if is_same_step and not (last.reason is Reason.STOPPED and last.spec.step_by_hand):
            return last
    if not step:
        raise InputError(
            f"{notes.path / STEP} does not say what the step is. Describe it there, then hand off."
        )
    repo = await rules.open_repository(app, request.repo)
    head = await repo.commit("HEAD")
    # The last finished step may not be committed yet. It is no part of this one.
    follows_on = (
        last and last.phase is Phase.DONE and last.head != head and await repo.contains(last.head, head)
    )
    base = request.base or (last.head if last and follows_on else head)
    flags = {"agent": "manual", **request.flags, "architect": "rules"}
    spec = await launch.specify(
        app, replace(request, goal=step, base=base, flags=flags, notes_dir=notes.path), tell
    )
    run = RunState.new(spec.replace(step_by_hand=True), time.time())
    await app.db.write(runs.create, run)
    return run


def step_text(notes: Notes) -> str:
    """The step without its title, which says nothing. Empty for a template that nobody has filled in."""
    lines = unwrapped(notes.text(STEP)).strip().splitlines()
    generic = lines and lines[0].lower().strip("# ") in ("current step", "step")
    return "\n".join(lines[1:] if generic else lines).strip()

"""One review step over a notes folder, for people who pass the work along by editing files.

It is the ordinary loop with a `manual` agent, taken from one saved report to the next instruction.
"""

import time
from dataclasses import replace

from gema0.core import events
from gema0.core.causes import CauseKind
from gema0.core.errors import InputError
from gema0.core.phases import Phase
from gema0.core.run import Action, Run, RunState
from gema0.loop.advance import CannotCheckError
from gema0.loop.event_buffer import Observer
from gema0.loop.leased_run import lease_run
from gema0.notes.folder import REPORT, STEP, Notes
from gema0.notes.sections import unwrapped
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import launch
from gema0.service.runs.launch import RunRequest
from gema0.service.scheduler import control, foreground
from gema0.service.scheduler.driver import is_handed_on
from gema0.store import run_queue, runs

_REVIEWING = (Action.SAVE, Action.VERIFY, Action.AUDIT, Action.SEAL)


async def handoff(
    app: Installation, request: RunRequest, echo: Echo, observer: Observer | None = None
) -> Run:
    """Reviews a report in the foreground. A person asks for that, so it works while autonomy is off."""
    run, turns = await _prepared(app, request, echo)
    try:
        async with lease_run(app.runtime, run.id, observer) as leased:
            opening = events.Resumed() if leased.run.phase is Phase.BLOCKED else None
            return await foreground.drive(
                leased, opening, by_hand=True, until=lambda now: is_handed_on(now, turns)
            )
    except CannotCheckError:
        await control.discard_unstarted(app, run.id)
        raise


async def submit(app: Installation, request: RunRequest, echo: Echo) -> str:
    """Leaves the handoff to a worker, and returns its run."""
    run, turns = await _prepared(app, request, echo)
    await app.db.write(run_queue.put, run, handoff_after=turns)
    return run.id


async def _prepared(app: Installation, request: RunRequest, echo: Echo) -> tuple[RunState, int]:
    """Returns the run that a handoff reviews, and how many of its turns have been reviewed."""
    repo = await rules.open_repository(app, request.repo)
    notes = Notes(launch.notes_folder(repo, request.own_notes or request.notes_dir or app.settings.notes_dir))
    last = await app.db.read(runs.newest_in, str(notes.path))
    if last is None and not (notes.path / REPORT).exists():
        notes.add_templates()
        raise InputError(
            f"There is no new report yet. Describe the step in {notes.path / STEP}, "
            f"do the work, fill in {REPORT} beside it, then hand off."
        )
    in_review = last is not None and is_under_review(last)
    is_reviewing = in_review and last is not None and last.action in _REVIEWING
    has_report = not is_reviewing and notes.report(stale=last.stale_report if last else None) is not None
    if not (in_review or has_report):
        raise InputError(f"There is no new report in {notes.path / REPORT}. Save one, then hand off.")
    run = await run_for_step(app, replace(request, repo=repo.root), notes, last, echo)
    return run, run.iteration - (not has_report)


def is_under_review(run: RunState) -> bool:
    """True if a report has been taken, and the instruction that answers it is still owed."""
    if run.action is Action.INSTRUCT:
        return run.iteration > 0 and (run.pending is not None or run.is_paused)
    return run.phase is not Phase.DONE and run.action in _REVIEWING


def needs_a_person(run: RunState, notes: Notes) -> bool:
    """True if a run stays blocked however many reports are saved. Only `resume` or a new step lifts a limit."""
    if run.phase is not Phase.BLOCKED or run.is_paused or not run.spec.executor.works_in_editor:
        return False
    return not run.spec.step_by_hand or step_text(notes) == run.spec.goal


async def run_for_step(
    app: Installation, request: RunRequest, notes: Notes, last: RunState | None, echo: Echo
) -> RunState:
    """Returns the open run that this folder's report answers, or else a new run for the step written there."""
    step = step_text(notes)
    if last and last.phase is not Phase.DONE and last.spec.executor.works_in_editor:
        is_same_step = not last.spec.step_by_hand or last.spec.goal == step
        is_stopped = last.is_blocked_by(CauseKind.STOPPED, CauseKind.INTERRUPTED, CauseKind.PUSH_CLEARED)
        if is_same_step and not (is_stopped and last.spec.step_by_hand):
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
        app, replace(request, goal=step, base=base, flags=flags, notes_dir=notes.path), echo
    )
    run = RunState.new(spec.replace(step_by_hand=True), time.time())
    await app.db.write(runs.create, run)
    return run


def step_text(notes: Notes) -> str:
    """Returns the text of the step's note without a generic title, or "" for an unfilled template."""
    lines = unwrapped(notes.text(STEP)).strip().splitlines()
    generic = lines and lines[0].lower().strip("# ") in ("current step", "step")
    return "\n".join(lines[1:] if generic else lines).strip()

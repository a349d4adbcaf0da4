"""STATE: shows the project's current run, and makes the moves that a person may make."""

import re

from gema0.core import events
from gema0.core.decide import decide
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.phases import OWNER, Phase
from gema0.core.run import Run, RunState
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.service.runs import resuming
from gema0.service.scheduler import control
from gema0.store import runs

_PHASE_OF: dict[str, dict[str, Phase]] = {
    "phase": {phase.value: phase for phase in Phase},
    "owner": {role.value: phase for phase, role in OWNER.items() if phase is not Phase.DONE},
}


async def execute(app: Installation, watched: WatchedFolder, assignment: str) -> Run:
    run = await app.db.read(runs.newest_of, watched.key, watched.project_id)
    if run is None:
        raise NotFoundError(
            f"{watched.name} has no run yet. Start one, or save a report in {watched.notes_dir}."
        )
    if not assignment:
        return Run.of(run)
    event = _event(run, assignment)
    if event == events.PhaseRequested(Phase.BLOCKED):
        return await control.stop_by_person(app, run.id)
    _refuse_illegal(run, event)
    if event == events.PhaseRequested(run.phase):
        return Run.of(run)
    return Run.of(await control.resume(app, run.id, event))


def described(run: Run) -> str:
    state = f"phase={run.phase} owner={run.owner} iteration={run.iteration} max_iterations={run.limits.max_iterations}"
    return f"{run.id}: {state}" + (f"\n{run.detail}" if run.detail else "")


def _event(run: RunState, assignment: str) -> events.PhaseRequested | events.Resumed:
    key, _, value = (part.strip().strip("\"'").lower() for part in assignment.partition("="))
    if key in _PHASE_OF:
        if value not in _PHASE_OF[key]:
            raise InputError(f"{key} is one of {', '.join(_PHASE_OF[key])}. Set one key at a time.")
        return events.PhaseRequested(_PHASE_OF[key][value])
    if key != "max_iterations":
        raise InputError(f'"{key}" cannot be set. Set phase, owner or max_iterations.')
    if not re.fullmatch(r"[0-9]{1,5}", value):
        raise InputError("max_iterations is a whole number under 100000.")
    resuming.check_limits(run, request := events.Resumed(max_iterations=int(value)))
    return request


def _refuse_illegal(run: RunState, event: events.PhaseRequested | events.Resumed) -> None:
    """Raises if the rules would refuse the event, so that the run is left as it was."""
    if run.phase is Phase.DONE:
        raise ConflictError(f"The run {run.id} is done, and stays so. Start another.")
    if isinstance(event, events.PhaseRequested) and (after := decide(run, event)).phase is not event.phase:
        legal = after.phase if run.phase is Phase.BLOCKED and after.pending else None
        remedy = (
            f"It goes on in {legal}."
            if legal
            else "A person may only block a run, or set a blocked one going."
        )
        raise ConflictError(
            f"{run.phase} to {event.phase} is an illegal transition, so nothing was changed. {remedy}"
        )

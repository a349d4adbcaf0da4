"""Delivers a message or a decision to a run that is at work, blocked, done or accepted."""

import time
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.errors import ConflictError
from gema0.core.events import Resumed
from gema0.core.fields import Conditional
from gema0.core.invariants import remembered
from gema0.core.phases import Phase
from gema0.core.run import Run, RunState
from gema0.core.text import clip
from gema0.loop.advance import CannotCheckError
from gema0.loop.event_buffer import Observer
from gema0.service import rules
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import launch, multi_repo, racing, remembering, resuming, reverts, status, submit
from gema0.service.scheduler import control, foreground, placement
from gema0.store import events, invariants, leases, run_messages, run_queue, runs


async def resume_here(
    app: Installation,
    name: str,
    request: Resumed,
    echo: Echo,
    observer: Observer | None = None,
    changes: Layer | None = None,
) -> Run:
    """Resumes a run in the foreground. A run that another process is working on only gets the message."""
    run = await app.db.read(runs.find, name)
    request = await remembering.validated(app, run.spec, request)
    own = _resume_one(app, run, request, echo, observer, changes or {})
    if not run.spec.race or changes or request != Resumed(by=request.by):
        return await status.get_run(app, (await own).id)
    return await racing.resume(app, run, own, observer)


async def _resume_one(
    app: Installation,
    run: RunState,
    request: Resumed,
    echo: Echo,
    observer: Observer | None,
    changes: Layer,
) -> Run:
    if await _queue_message(app, run, request, changes):
        _say_if_remembered(run, request, echo)
        return await status.get_run(app, run.id)
    if run.phase is Phase.DONE and not (resuming.valid_message(request.message) or changes):
        return await status.get_run(app, run.id)
    if linked := await _linked_run(app, run, request, changes, echo):
        echo(f"{run.id} has been accepted, so this is the new run {linked.id}.")
        return await _start_linked(app, linked, request, echo, observer)
    return await foreground.resume(app, run.id, partial(resuming.validated, app, request, changes), observer)


async def _start_linked(
    app: Installation, linked: RunState, request: Resumed, echo: Echo, observer: Observer | None
) -> Run:
    def create(tx: Connection) -> list[str]:
        known = invariants.for_run(tx, linked.spec)
        runs.create(tx, _remembering(tx, app, linked, request))
        return [text for text in request.remember if text not in known]

    added = await app.db.write(create)
    _say_if_remembered(linked, request, echo)
    try:
        return await foreground.start(app, linked.id, observer)
    except (CannotCheckError, leases.HeldError):  # The run was refused, and has left nothing behind.
        if added:
            await app.db.write(invariants.forget, linked.spec, added, request.by)
            echo("The run cannot start, so nothing is remembered after all.")
        raise


def _remembering(tx: Connection, app: Installation, linked: RunState, request: Resumed) -> RunState:
    """Keeps what the request remembers, and returns the new run as one of the project that has it."""
    project = remembering.keep(tx, app, linked.spec, request)
    return linked.replace(spec=linked.spec.replace(project_id=project.id)) if project else linked


def _say_if_remembered(run: RunState, request: Resumed, echo: Echo) -> None:
    if request.remember:
        echo(remembered(is_audited=bool(run.spec.auditor)))


async def resume_queued(
    app: Installation, run: RunState, request: Resumed, changes: Layer, condition: Conditional
) -> str:
    """Resumes a run through the queue. Returns the id of the run that goes on."""
    condition.refuse_stale(Run.of(run))
    request = await remembering.validated(app, run.spec, request)

    async def validated(held: RunState) -> Resumed:
        condition.refuse_stale(Run.of(held))
        return await resuming.validated(app, request, changes, held)

    # A decision about a run at rest must not become a message to one that somebody else has resumed.
    if (run.pending or not condition.seen) and await _queue_message(app, run, request, changes):
        return run.id
    if run.phase is Phase.DONE and not (resuming.valid_message(request.message) or changes):
        raise ConflictError(f"The run {run.id} is done. Accept it, or follow it up with a message.")
    notices = list[str]()
    if linked := await _linked_run(app.for_queue, run, request, changes, notices.append):
        placed = await placement.placed(app, linked, notices.append, may_stay=False)
        _say_if_remembered(placed, request, notices.append)
        await app.db.write(lambda tx: submit.enqueue(tx, _remembering(tx, app, placed, request), notices))
        return linked.id
    return (await control.resume(app, run.id, validated)).id


async def _queue_message(app: Installation, run: RunState, request: Resumed, changes: Layer) -> bool:
    message = resuming.valid_message(request.message)
    if (
        not message
        or changes
        or request != Resumed(request.message, by=request.by, remember=request.remember)
    ):
        return False
    message = await app.mask(message)

    def add(tx: Connection) -> bool:
        # In the transaction that would make it done, a run looks for messages.
        is_at_work = runs.get(tx, run.id).pending and (
            runs.holder_of(tx, run.id) or run_queue.has(tx, run.id)
        )
        if is_at_work:
            run_messages.add(tx, run.id, message)
            remembering.keep(tx, app, run.spec, request)
            events.append(tx, launch.notice(run.spec, message).replace(kind="run.message"))
        return bool(is_at_work)

    return await app.db.write(add)


async def _linked_run(
    app: Installation, run: RunState, request: Resumed, changes: Layer, echo: Echo
) -> RunState | None:
    """A new run that follows up an accepted one, with its agents and rules, from the branch that took its work."""
    if (into := (await app.db.read(runs.outcome_of, run.id)).accepted_into) is None:
        return None
    if not (goal := resuming.valid_message(request.message)):
        raise ConflictError(
            f"The run {run.id} has been accepted. Say what else to do in a message.",
            advice="Add --message TEXT.",
            field="message",
        )
    amendment = (await resuming.validated(app, Resumed(), changes, run)).amendment
    old = run.spec.replace(**amendment.changes) if amendment else run.spec
    first, *others = map(Path, old.repos)
    repo, name = await rules.open_repository(app, first), old.executor.name
    has_branch = not (old.in_place or others) and await repo.find(f"refs/heads/{into}")
    flags = {"agent": name, "agents": {name: old.executor}, "checks": old.policy.checks, "auditor": "rules"}
    flags |= {"claims": changes["claims"]} if "claims" in changes else {}
    linked_request = launch.RunRequest(
        goal,
        folder if not others and (folder := first / old.policy.workdir).is_dir() else first,
        flags,
        in_place=old.in_place,
        project_id=old.project_id,
        base=into if has_branch else None,
    )
    spec = await launch.specify(app, await multi_repo.across(app, linked_request, others, echo), echo)
    kept = (
        "executor",
        "auditor",
        "auditor_is_automatic",
        "fallback",
        "limits",
        "squash",
        "branch_pattern",
    )
    await reverts.refresh(app, [run.id])
    is_reverted = (await app.db.read(runs.outcome_of, run.id)).reverted_as
    fate = (
        "was merged and then reverted. Bring it back only if you are asked to"
        if is_reverted
        else "has been merged"
    )
    earlier = f"This follows up on work that {fate}. Its goal was:\n\n{clip(old.goal, 4000)}"
    spec = spec.replace(
        **{field: getattr(old, field) for field in kept},
        architect=None,
        policy=old.policy.replace(must_pass=spec.policy.must_pass, claims=spec.policy.claims),
        follows=run.id,
        background=f"{earlier}\n\n{spec.background}".strip(),
    )
    return RunState.new(spec, time.time())

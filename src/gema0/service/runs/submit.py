"""Turns a request into runs, and starts them: in this process, or through the queue."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection

from gema0.core.advice import TerminalAdvice
from gema0.core.run import Run, RunSpec, RunState
from gema0.loop.event_buffer import Observer
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import launch, racing
from gema0.service.runs.launch import RunRequest
from gema0.service.runs.roles import Chooser
from gema0.service.scheduler import foreground, placement
from gema0.store import events, run_queue, runs


async def create(
    app: Installation, request: RunRequest, echo: Echo, choose: Chooser | None = None
) -> list[RunSpec]:
    """Records the run and its rivals, for this process to `start`."""
    specs = await _specify(app, request, echo, choose)

    def add(tx: Connection) -> None:
        for spec in specs:
            runs.create(tx, RunState.new(spec, time.time()))

    await app.db.write(add)
    return specs


async def start(app: Installation, specs: Sequence[RunSpec], observer: Observer | None = None) -> Run:
    """Drives runs in the foreground. Returns the winner, or the first run if none is verified."""
    return await racing.outcome(app, [foreground.start(app, spec.id, observer) for spec in specs])


async def for_queue(
    app: Installation, request: RunRequest, echo: Echo, *, source: str = "", labels: Sequence[str] = ()
) -> list[RunState]:
    """The run and its rivals, ready for `enqueue`. Nothing is recorded yet."""
    return [
        await placement.placed(
            app, RunState.new(spec, time.time()), echo, labels=labels, source=source, may_stay=bool(source)
        )
        for spec in await _specify(app.for_queue, request, echo)
    ]


def enqueue(tx: Connection, run: RunState, notices: Sequence[str] = (), source: str = "") -> None:
    """Records a run for the workers, with `notices` at the start of its log."""
    runs.create(tx, run)
    run_queue.put(tx, run, source)
    logged = (text for text in dict.fromkeys(notices) if not isinstance(text, TerminalAdvice))
    events.append(tx, *(launch.notice(run.spec, text) for text in logged))


async def _specify(
    app: Installation, request: RunRequest, echo: Echo, choose: Chooser | None = None
) -> list[RunSpec]:
    launch.valid_goal(request.goal)  # Before a folder is made a repository for it.
    await rules.start_if_empty(app, request.repo, echo)
    if request.race:
        return await racing.specify(app, request, echo, choose)
    return [await launch.specify(app, request, echo, choose)]

"""Reads runs and their logs. Light to import, because `gema0 status` is typed often."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.errors import InputError
from gema0.core.run import Run, RunState
from gema0.core.stream_event import StreamEvent
from gema0.service.installation import Installation
from gema0.service.runs import attachments
from gema0.store import auto_landings, events, leases, receipts, run_messages, runs, switches
from gema0.workspace.watch import woken

_RECENT = 200


async def get_run(app: Installation, name: str) -> Run:
    run = await app.db.read(lambda tx: view(tx, runs.find(tx, name)))
    return await attachments.on_this_machine(app, run)


async def get_state(app: Installation, name: str) -> RunState:
    return await app.db.read(runs.find, name)


async def list_runs(app: Installation, limit: int | None = None, *, discarded_too: bool = False) -> list[Run]:
    return await app.db.read(
        lambda tx: [view(tx, run) for run in runs.newest(tx, limit, discarded_too=discarded_too)]
    )


def repository_here() -> Path:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


async def named_or_newest(app: Installation, name: str | None) -> str:
    """Returns the name, or with none the newest run of the repository around the current folder."""
    if name is not None:
        return name
    root = repository_here()
    for run in await app.db.read(runs.newest, _RECENT):
        if Path(run.spec.repo) == root:
            return run.id
    raise InputError(f"No recent run worked in {root}. Name one of those that `gema0 status` lists.")


async def read_log(app: Installation, name: str, *, follow: bool) -> AsyncIterator[StreamEvent]:
    """All of a run's events. With `follow`, also what comes until the run rests."""
    run_id, cursor = (await app.db.read(runs.find, name)).id, 0
    async with AsyncExitStack() as stack:
        notified = await stack.enter_async_context(app.db.pubsub.subscribe(events.TOPIC)) if follow else None
        while True:
            run = await get_run(app, run_id)
            while page := await app.db.read(events.of_run, run_id, cursor):
                cursor = page[-1].id
                for stream_event in page:
                    yield stream_event
            if notified is None or run.action is None or not run.is_held:
                return
            await woken(notified, leases.SECONDS / 3)


async def set_autonomy(app: Installation, enabled: bool) -> None:
    await app.db.write(switches.turn, switches.AUTONOMY, enabled)


def view(tx: Connection, run: RunState) -> Run:
    if not run.spec.race:
        return _alone(tx, run)
    from gema0.service.runs import standings
    from gema0.store import races

    rivals = races.rivals_of(tx, run.spec)
    return _alone(tx, run).replace(
        rivals=tuple(_alone(tx, rival) for rival in rivals), race=standings.of(tx, [run, *rivals])
    )


def _alone(tx: Connection, run: RunState) -> Run:
    outcome = runs.outcome_of(tx, run.id)
    return Run.of(run).replace(
        is_held=bool(run.pending and runs.holder_of(tx, run.id)),
        accepted_into=outcome.accepted_into,
        reverted_as=outcome.reverted_as,
        auto_land=auto_landings.of(tx, run),
        discarded=outcome.discarded_at is not None,
        pull_request=outcome.pull_request and outcome.pull_request.url,
        waiting_messages=(*run.waiting_messages, *(each.text for each in run_messages.waiting(tx, run.id))),
        session_id=_session_of(tx, run),
        receipts=receipts.count(tx, run.id),
    )


def _session_of(tx: Connection, run: RunState) -> str | None:
    if not run.spec.project_id:
        return None
    from gema0.store import sessions

    return sessions.origin_of(tx, run.spec)

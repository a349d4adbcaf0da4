"""Looking at runs. Light to import, because `gema0 status` is typed often."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.errors import InputError
from gema0.core.news import News
from gema0.core.run import Run, RunState
from gema0.service.installation import Installation
from gema0.store import events, leases, runs, switches
from gema0.workspace.watch import woken

_RECENT = 200


async def get_run(app: Installation, name: str) -> Run:
    return await app.db.read(lambda tx: view(tx, runs.find(tx, name)))


async def list_runs(app: Installation, limit: int | None = None) -> list[Run]:
    return await app.db.read(lambda tx: [view(tx, run) for run in runs.newest(tx, limit)])


async def named_or_newest(app: Installation, name: str | None) -> str:
    """With no name, the newest run of the repository around the current folder."""
    if name is not None:
        return name
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    for run in await app.db.read(runs.newest, _RECENT):
        if Path(run.spec.repo) == root:
            return run.id
    raise InputError(f"No recent run worked in {root}. Name one of those that `gema0 status` lists.")


async def read_log(app: Installation, name: str, *, follow: bool) -> AsyncIterator[News]:
    """All of a run's news. With `follow`, also what comes until the run rests."""
    run_id, cursor = (await app.db.read(runs.find, name)).id, 0
    async with AsyncExitStack() as stack:
        rung = await stack.enter_async_context(app.db.bell.listen(events.TOPIC)) if follow else None
        while True:
            run = await get_run(app, run_id)
            while page := await app.db.read(events.of_run, run_id, cursor):
                cursor = page[-1].id
                for news in page:
                    yield news
            if rung is None or run.action is None or not run.is_held:
                return
            await woken(rung, leases.SECONDS / 3)


async def autonomy_is_on(app: Installation) -> bool:
    return await app.station.autonomy_is_on()


async def set_autonomy(app: Installation, enabled: bool) -> None:
    await app.db.write(switches.turn, switches.AUTONOMY, enabled)


def view(tx: Connection, run: RunState) -> Run:
    return Run.of(run).replace(
        is_held=bool(run.pending and leases.holder_of(tx, run.id)),
        accepted_into=None if run.pending else runs.accepted_into(tx, run.id),
    )

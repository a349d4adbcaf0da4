"""Takes a run off every list, with its tree and branch. Its work can be brought back for a while."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, Gema0Error
from gema0.core.run import RunState
from gema0.loop import branch
from gema0.loop.leased_run import lease_run
from gema0.loop.trees import Trees
from gema0.service.installation import Installation
from gema0.service.runs import remote_work, resuming, unsaved
from gema0.service.scheduler import control
from gema0.service.scheduler.driver import missing_repository
from gema0.store import attachments, discards, leases, races, runs
from gema0.workspace.combined import Combined, open_any
from gema0.workspace.files import remove
from gema0.workspace.repository import Repository

KEPT_DAYS = 30
_PINS = "discarded"


async def discard(app: Installation, name: str) -> str:
    """Discards a run, and returns its id. Safe to repeat."""
    run = await app.db.read(runs.find, name)
    if not (await app.db.read(runs.outcome_of, run.id)).accepted_into:
        await resuming.refuse_while_landing(app, run.id)
    has_repository = not missing_repository(run.spec)
    if has_repository:
        await resuming.refuse_checked_out(run.spec)
    run = await control.stop(app, run.id, Cause.of(CauseKind.STOPPED))
    async with lease_run(app.runtime, run.id) as leased:
        if leased.run.pending:
            raise ConflictError(f"The run {run.id} was resumed just now. Discard it again if you mean it.")
        await leases.while_renewed(app.db, leased.lease, _discard_held(app, run, leased.run, has_repository))
    return run.id


async def _discard_held(app: Installation, run: RunState, held: RunState, has_repository: bool) -> None:
    """Discards a run that is held here. A tree that holds more than its branch stays, for an undo."""
    folder = app.home.runs / run.id
    if has_repository:
        await _save_edits(app, run)
    # Without the repository, the folder may have the only copy of the run's commits.
    must_stay = folder.exists() and (not has_repository or await unsaved.in_folder(app, held))
    for repo in await _repositories(run) if has_repository else ():
        await _remove_branch(repo, run)
    await app.db.write(discards.mark, run.id, run.spec.project_id, is_discarded=True)
    if not must_stay:
        await asyncio.to_thread(remove, folder)


async def put_away(app: Installation, run_ids: Iterable[str]) -> list[str]:
    """Discards runs that go with another choice, and returns the ids of those that could."""
    done = []
    for run_id in run_ids:
        with suppress(ConflictError):  # Somebody has its branch checked out.
            done.append(await discard(app, run_id))
    return done


async def discard_rivals(app: Installation, winner: str) -> list[str]:
    def still_open(tx: Connection) -> list[str]:
        outcomes = {r.id: runs.outcome_of(tx, r.id) for r in races.rivals_of(tx, runs.get(tx, winner).spec)}
        return [
            key for key, outcome in outcomes.items() if not (outcome.accepted_into or outcome.discarded_at)
        ]

    return await put_away(app, await app.db.read(still_open))


async def undo(app: Installation, name: str) -> str:
    run = await app.db.read(runs.find, name)
    if (at := (await app.db.read(runs.outcome_of, run.id)).discarded_at) is None:
        raise ConflictError(f"The run {run.id} is not discarded, so there is nothing to undo.")
    if at < time.time() - KEPT_DAYS * 86400:
        raise ConflictError(f"The run {run.id} was discarded over {KEPT_DAYS} days ago. Start another.")
    repositories = [] if missing_repository(run.spec) else await _repositories(run)
    for repo in repositories:
        tip = await repo.find(f"refs/gema0/{_PINS}/{run.id}")
        found = await repo.find(f"refs/heads/{run.spec.branch}")
        if tip and found and not await repo.contains(found, tip):
            raise ConflictError(f"{repo.root} has another branch called {run.spec.branch}. Rename it first.")
        if tip and not found:
            await Repository.set_branch(repo, run.spec.branch, tip)
    await app.db.write(discards.mark, run.id, run.spec.project_id, is_discarded=False)
    for repo in repositories:
        await repo.pin(run.id, None, _PINS)
    return run.id


async def expire(app: Installation) -> None:
    """Forgets the work and the attachments of runs that can no longer be brought back."""
    for run in await app.db.read(runs.discarded_before, time.time() - KEPT_DAYS * 86400):
        await asyncio.to_thread(remove, app.home.runs / run.id)
        await app.db.write(attachments.forget, run.id)
        with suppress(Gema0Error):  # The repository is gone.
            for repo in await _repositories(run):
                await repo.pin(run.id, None, _PINS)
                await repo.pin(run.id, None)


async def _save_edits(app: Installation, run: RunState) -> None:
    """Commits what a person has edited in the run's tree, so that an undo brings it back too."""
    if run.spec.origin:
        with suppress(Gema0Error):  # The remote keeps the work.
            await remote_work.fetch_work(app, run)
    elif (app.home.runs / run.id).exists():
        trees = await Trees.open(app.runtime, run.spec)
        trees.break_locks()
        if trees.work.is_ready and not run.spec.in_place:
            await branch.save(trees, run, None, "Edits in the run's tree", even_if_empty=False)
        await asyncio.to_thread(trees.private_git.objects.restore)
        await trees.tear_down(lambda _: None)


async def _remove_branch(repo: Repository, run: RunState) -> None:
    tip = await repo.find(f"refs/heads/{run.spec.branch}")
    head = await repo.find(run.head)
    if kept := tip or await repo.find(f"refs/gema0/{_PINS}/{run.id}") or head:
        await repo.pin(run.id, kept, _PINS)
    if head and kept and not await repo.contains(kept, head):  # Somebody has moved the branch off the work.
        await repo.pin(run.id, head)
    if tip:
        await repo.delete_branch(run.spec.branch, tip)


async def _repositories(run: RunState) -> list[Repository]:
    repo = await open_any(Path(run.spec.repo))
    return [
        repo,
        *([await repo.member(folder) for folder in repo.bases] if isinstance(repo, Combined) else []),
    ]

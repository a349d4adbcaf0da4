"""What happens to a run's work afterwards: merging it, and removing what is no longer needed."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.loop.holding import hold
from gema0.loop.landing import Landed, Work, land
from gema0.loop.trees import Trees
from gema0.service.installation import Installation
from gema0.service.running import status, travelled
from gema0.service.running.scratch import abandoned, scratch_ledger
from gema0.store import leases, runs
from gema0.store.plan_runs import plan_runs
from gema0.workspace.combined import Combined, open_any
from gema0.workspace.files import remove
from gema0.workspace.git import GitError
from gema0.workspace.repository import Repository


@dataclass
class Cleaned:
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


async def accept(app: Installation, name: str) -> Landed:
    run = await app.db.read(runs.find, name)
    if run.phase is not Phase.DONE:
        is_working = (await status.get_run(app, run.id)).is_held
        remedy = f"Wait for it with `gema0 log {run.id} -f`" if is_working else f"Run `gema0 resume {run.id}`"
        raise ConflictError(
            f"The run {run.id} is {run.phase}, so its work is not proven. "
            f"{remedy}, or take the work as it is with `git merge {run.spec.branch}`."
        )
    await travelled.bring_home(app, run)
    repo = await open_any(Path(run.spec.repo))
    if await repo.find(run.head) is None:
        raise ConflictError(
            f"The commit {run.head[:10]} is no longer in {repo.root}: its branch was deleted."
        )
    if await repo.find(f"refs/heads/{run.spec.branch}") not in (None, run.head):
        raise ConflictError(
            f"{run.spec.branch} has moved since it was verified. Judge it with "
            f"`gema0 verify --base {run.spec.base[:10]} --head {run.spec.branch}`, then merge it yourself."
        )
    work = Work(run.spec.base, run.head, run.spec.branch, run.spec.goal, f"gema0 accept {run.id}")
    parts = [(repo, work)]
    if isinstance(repo, Combined):
        parts = [
            (await repo.member(folder), replace(work, base=base, head=await repo.part(folder, run.head)))
            for folder, base in repo.bases.items()
        ]
    landed = await land_all(app, parts)
    told = next((each for each in landed if each.how != "already"), landed[0])
    await app.db.write(runs.mark_accepted, run.id, told.into)
    return told


async def land_all(app: Installation, parts: list[tuple[Repository, Work]]) -> list[Landed]:
    """If one repository would refuse its part, none is changed."""
    async with AsyncExitStack() as stack:
        ready = [
            (await stack.enter_async_context(scratch_ledger(app.home, repo)), work) for repo, work in parts
        ]
        for ledger, work in ready[1:]:
            await land(ledger, work, rehearse=True)
        return [await land(ledger, work) for ledger, work in ready]


async def clean(app: Installation, *, blocked_too: bool = False) -> Cleaned:
    """Remove work trees whose content is on a branch, and branches that are merged. Records stay."""
    cleaned = Cleaned()
    for folder in abandoned(app.home):
        await asyncio.to_thread(remove, folder)
    for run in await app.db.read(runs.newest):
        has_folder = (app.home.runs / run.id).exists()
        if run.phase is Phase.DONE or (blocked_too and run.phase is Phase.BLOCKED):
            try:
                await _clean(app, run, cleaned)
            except InputError as error:
                if has_folder:
                    cleaned.kept.append(
                        f"{run.id}: {'it is at work' if isinstance(error, leases.HeldError) else error}"
                    )
        elif has_folder:
            way = ". `gema0 clean --blocked` removes its work tree" if run.phase is Phase.BLOCKED else ""
            cleaned.kept.append(f"{run.id}: it is {run.phase}, and can go on{way}")
    for plan in await app.db.read(plan_runs.all, plan_runs.c.status == "accepted"):
        for track in plan.tracks.values():
            with suppress(InputError):  # The repository is gone.
                await _remove_if_merged(await open_any(Path(track.repo)), plan.branch, cleaned)
    return cleaned


async def remove_old_trees(app: Installation, before: float) -> int:
    """Those of runs that were done by then, if a branch holds all that is in them."""
    cleaned = Cleaned()
    for folder in abandoned(app.home):
        await asyncio.to_thread(remove, folder)
    for folder in app.home.runs.glob("*"):
        with suppress(InputError, GitError):
            run = await app.db.read(runs.get, folder.name)
            if run.phase is Phase.DONE and run.clock < before:
                await _remove_tree(app, run.id, cleaned)
    return len(cleaned.removed)


async def _remove_tree(app: Installation, run_id: str, cleaned: Cleaned) -> bool:
    async with hold(app.station, run_id) as held:
        if held.run.pending:
            return False
        if risk := await _risk(app, held.run):
            cleaned.kept.append(f"{run_id}: {risk}")
            return False
        await asyncio.to_thread(remove, app.home.runs / run_id)
    cleaned.removed.append(f"the work tree of {run_id}")
    return True


async def _clean(app: Installation, run: RunState, cleaned: Cleaned) -> None:
    if (app.home.runs / run.id).exists() and not await _remove_tree(app, run.id, cleaned):
        return
    if run.spec.origin and not Path(run.spec.repo).is_dir():
        return
    if run.phase is Phase.DONE:
        await _remove_if_merged(await open_any(Path(run.spec.repo)), run.spec.branch, cleaned)


async def _remove_if_merged(repo: Repository, branch: str, cleaned: Cleaned) -> None:
    tip = await repo.find(f"refs/heads/{branch}")
    if tip and branch not in await repo.checked_out_branches():
        if any(not other.startswith("gema0/") for other in await repo.branches_with(tip)):
            await repo.delete_branch(branch, tip)
            cleaned.removed.append(f"the merged branch {branch}")
        else:
            cleaned.kept.append(f"the branch {branch}: it is not merged")


async def _risk(app: Installation, run: RunState) -> str | None:
    """What would be lost with the run's folder."""
    if run.spec.origin and run.phase is Phase.DONE:
        return None  # Its work is on the remote.
    trees = await Trees.open(app.station, run.spec)
    if run.spec.in_place or not trees.work.is_ready:
        return None
    if not await trees.repo.branches_with(run.head):
        return f"no branch holds its work, which is in {trees.work.path}"
    trees.break_locks()
    if await trees.work.tree.snapshot(run.spec.branch) != await trees.ledger.tree_of(run.head):
        return f"{trees.work.path} has edits that are on no branch"
    return None

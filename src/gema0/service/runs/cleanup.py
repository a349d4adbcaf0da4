"""Removes the work trees and branches that are no longer needed."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.phases import Phase
from gema0.core.plan.records import IntegrationBranch, PlanRun
from gema0.core.run import RunState
from gema0.loop.commit_messages import commit_naming
from gema0.loop.leased_run import lease_run
from gema0.loop.trees import Trees
from gema0.service.installation import Installation
from gema0.service.runs import discarding, unsaved
from gema0.service.scheduler.driver import missing_repository
from gema0.store import leases, runs
from gema0.store.plan_runs import attempts_of, plan_runs
from gema0.workspace import attachments, history, landing_journal, locks
from gema0.workspace.combined import open_any
from gema0.workspace.files import remove
from gema0.workspace.git import GitError
from gema0.workspace.repository import MERGE_PINS, Repository
from gema0.workspace.scratch import remove_abandoned, scratch_git

_ATTACHMENT_FILE_DAYS = 30


@dataclass
class Cleaned:
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


async def clean(app: Installation, *, blocked_too: bool = False, only: Path | None = None) -> Cleaned:
    """Remove work trees whose content is on a branch, and branches that have landed. Records stay.

    `only` is the root of the one repository to clean.
    """
    cleaned = Cleaned()
    await asyncio.to_thread(remove_abandoned, app.home, trees_after=0)
    await discarding.expire(app)
    await remove_old_attachment_files(app)
    await _settle_landings(app, only)
    for run in await app.db.read(runs.newest):
        if only and str(only) not in run.spec.repos:
            continue
        has_folder = (app.home.runs / run.id).exists()
        if run.phase is Phase.DONE or (blocked_too and run.phase is Phase.BLOCKED):
            try:
                await _clean(app, run, cleaned)
            except (InputError, GitError) as error:
                if has_folder:
                    cleaned.kept.append(
                        f"{run.id}: {'it is at work' if isinstance(error, leases.HeldError) else error}"
                    )
        elif has_folder:
            way = ". `gema0 clean --blocked` removes its work tree" if run.phase is Phase.BLOCKED else ""
            cleaned.kept.append(f"{run.id}: it is {'blocked' if way else 'not finished'}, and can go on{way}")
    for plan in await app.db.read(plan_runs.all, plan_runs.c.status == "accepted"):
        for integration in plan.integration_branches.values():
            if only in (None, Path(integration.repo)):
                with suppress(InputError):  # The repository is gone.
                    await _clean_plan(app, plan, integration, cleaned)
    return cleaned


async def remove_old_trees(app: Installation, before: float) -> int:
    """Removes the trees of runs that were done by then, if a branch holds all that is in them."""
    cleaned = Cleaned()
    await asyncio.to_thread(remove_abandoned, app.home)
    for folder in app.home.runs.glob("*"):
        with suppress(InputError, GitError):
            run = await app.db.read(runs.get, folder.name)
            if run.phase is Phase.DONE and run.clock < before:
                await _remove_tree(app, run.id, cleaned)
    return len(cleaned.removed)


async def remove_old_attachment_files(app: Installation) -> None:
    """Removes old files from the home folder. Those of runs are copies, which `gema0 status` makes again."""
    before = time.time() - _ATTACHMENT_FILE_DAYS * 86400
    await asyncio.to_thread(attachments.remove_older, app.home.attachments, before)


async def remove_tree(app: Installation, run_id: str) -> list[str]:
    """Removes a run's work tree. Returns the reasons for which the tree has to stay, if any."""
    cleaned = Cleaned()
    if (app.home.runs / run_id).exists():
        await _remove_tree(app, run_id, cleaned)
    return cleaned.kept


async def _settle_landings(app: Installation, only: Path | None) -> None:
    for root in landing_journal.unsettled(app.home):
        if only in (None, root):
            with suppress(InputError):
                async with locks.holding([landing_journal.lock_of(repo := await Repository.open(root))]):
                    await asyncio.to_thread(landing_journal.recover, app.home, repo)


async def _remove_tree(app: Installation, run_id: str, cleaned: Cleaned) -> bool:
    async with lease_run(app.runtime, run_id) as leased:
        if leased.run.pending:
            return False
        # A large tree takes longer to remove than a lease lasts.
        return await leases.while_renewed(app.db, leased.lease, _remove_held(app, leased.run, cleaned))


async def _remove_held(app: Installation, run: RunState, cleaned: Cleaned) -> bool:
    outcome, has_repository = await app.db.read(runs.outcome_of, run.id), not missing_repository(run.spec)
    if outcome.discarded_at:
        return False  # `discard` has kept it for an undo.
    trees = await Trees.open(app.runtime, run.spec) if has_repository else None
    is_only_here = not (
        run.spec.origin or run.spec.in_place or outcome.accepted_into or run.head == run.spec.base
    )
    if trees and is_only_here and trees.work.path.is_dir() and not await trees.repo.branches_with(run.head):
        risk: str | None = f"no branch holds its work, which is in {trees.work.path}"
    else:
        risk = await unsaved.in_folder(app, run, is_over=bool(outcome.accepted_into))
    if risk:
        cleaned.kept.append(f"{run.id}: {risk}. Take what you need, and delete that folder")
        return False
    if trees:
        await trees.tear_down()
    await asyncio.to_thread(remove, app.home.runs / run.id)
    cleaned.removed.append(f"the work tree of {run.id}")
    return True


async def _clean(app: Installation, run: RunState, cleaned: Cleaned) -> None:
    is_tree_gone = not (app.home.runs / run.id).exists() or await _remove_tree(app, run.id, cleaned)
    if run.phase is not Phase.DONE or missing_repository(run.spec):
        return
    repo, branch = await open_any(Path(run.spec.repo)), run.spec.branch
    if run.spec.origin and run.spec.dirty_on:
        await repo.pin(run.id, None)  # The worker that sealed it had only a mirror.
    if run.spec.plan_item_id:
        await repo.pin(run.id, None, MERGE_PINS)  # A kill just after it landed leaves that.
    accepted = (await app.db.read(runs.outcome_of, run.id)).accepted_into
    if accepted and await _is_squashed_into(repo, run, accepted):
        landed: tuple[str, str] | None = accepted, run.head
    else:
        landed = await _landed_in(app, repo, branch, run.spec.start, [accepted, run.spec.base_branch])
    if landed is None:
        if await repo.find(f"refs/heads/{branch}"):
            cleaned.kept.append(f"the branch {branch}: it is not merged")
        return
    into, tip = landed
    # A branch that was moved back holds none of the work, and so is in any other.
    if not await repo.contains(tip, run.head):
        cleaned.kept.append(f"the branch {branch}: it no longer holds the run's work")
        return
    if not (accepted or run.is_answered):
        await app.db.write(runs.mark_accepted, run.id, into)
        await discarding.discard_rivals(app, run.id)
    if is_tree_gone:  # Its stash and commits rest on those of the branch.
        await _remove_branch(repo, branch, tip, cleaned)


async def _clean_plan(
    app: Installation, plan: PlanRun, integration: IntegrationBranch, cleaned: Cleaned
) -> None:
    repo, tried = await open_any(Path(integration.repo)), await app.db.read(attempts_of, plan.id)
    landed = [each.run_id for each in tried if each.run_id and each.landings]
    targets = [(await app.db.read(runs.outcome_of, key)).accepted_into for key in landed]
    if found := await _landed_in(
        app, repo, plan.branch, integration.base, [*targets, integration.base_branch]
    ):
        await _remove_branch(repo, plan.branch, found[1], cleaned)


async def _is_squashed_into(repo: Repository, run: RunState, into: str) -> bool:
    """True if a branch has a commit with the run's trailer. After a squash nothing else tells of a plan's item."""
    is_unmoved = await repo.find(f"refs/heads/{run.spec.branch}") == run.head
    tip = await repo.find(f"refs/heads/{into}")
    return bool(is_unmoved and tip and await commit_naming(repo.git, run.id, tip))


async def _landed_in(
    app: Installation, repo: Repository, branch: str, start: str, targets: list[str | None]
) -> tuple[str, str] | None:
    """Returns the name of the branch into which `branch` was merged or squashed, and the tip of `branch`.

    Only one of `targets` or the default branch counts, here or on a remote. Any other may be a copy to try it out.
    """
    if (tip := await repo.find(f"refs/heads/{branch}")) is None:
        return None
    of_runs = await repo.branches_of_runs()
    names = [name for name in targets if name and not name.startswith("gema0/")]
    tips = await _tips_of(repo, [name for name in names if f"refs/heads/{name}" not in of_runs])
    for name, commit in tips.items():
        if await repo.contains(commit, tip):
            return name, tip
    if not await repo.find(start):
        return None
    async with scratch_git(app.home, repo) as private_git:
        later = {name: commit for name, commit in tips.items() if await repo.contains(commit, start)}
        into = await history.branch_with_changes(private_git, start, tip, later)
    return (into, tip) if into else None


async def _tips_of(repo: Repository, names: list[str]) -> dict[str, str]:
    """Returns the tips of the named branches and the default one, with their namesakes on each remote."""
    listing = await repo.git(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
    )
    rows = [row.split(" ") for row in listing.splitlines()]
    defaults = await repo.default_branches()
    return {
        name: commit
        for candidate in (*names, *defaults)
        for ref, commit, target in rows
        if not target
        and candidate
        in (name := ref.split("/", 2)[2], ref.startswith("refs/remotes/") and name.partition("/")[2])
    }


async def _remove_branch(repo: Repository, branch: str, tip: str, cleaned: Cleaned) -> None:
    if branch not in await repo.checked_out_branches():
        await repo.delete_branch(branch, tip)
        cleaned.removed.append(f"the merged branch {branch}")

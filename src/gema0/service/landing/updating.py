"""Merges what the target branch has gained into a run's branch, so that the run is proven on top of it."""

from functools import partial
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.events import Amendment, Resumed, Update
from gema0.core.phases import Phase
from gema0.core.run import Action, RunState
from gema0.core.text import counted, listed
from gema0.loop.trees import Trees
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.projects import transfers
from gema0.service.runs import in_plans, remote_work, resuming
from gema0.service.scheduler.driver import missing_repository
from gema0.store import runs
from gema0.workspace import history, merge_rules
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


class UpToDateError(ConflictError):
    pass


async def request_for(app: Installation, into: str | None, by: str, run: RunState) -> Resumed:
    """Merges the target into the run's branch, and returns the event for that. Only its holder may call it."""
    spec = (await app.db.read(runs.get, run.id)).spec  # With the folders of the machine that made it.
    await _refuse_unfit(app, run := run.replace(spec=spec))
    await remote_work.fetch_work(app, run)
    repo = await Repository.open(Path(spec.repo))
    known = spec.base_branch if spec.base_branch and await repo.find(spec.base_branch) else None
    name = into or known or await repo.current_branch() or "HEAD"
    target, head = await repo.commit(name), await repo.find(f"refs/heads/{spec.branch}") or run.head
    start, has_all = spec.start, await repo.contains(spec.base, target)
    # A target that is named, and lies under the work, asks for the commits in between to be left out.
    between = int(await repo.git("rev-list", "--count", start, f"^{target}")) if into and has_all else 0
    # A run that is about to go on takes up its branch by itself.
    if (head == run.head or run.pending) and has_all and not between:
        raise UpToDateError(f"{run.id} already has all that is on {name}.")
    async with scratch_git(app.home, repo) as private_git:
        if has_all and not between:  # Only the run's own branch has moved.
            return Resumed(by=by, update=Update(name, spec.base, run.proof_base))
        if left_out := between or await history.commits_lacking(private_git, target, start):
            await _clear_for_move(app, run, name, left_out)
        proof_base, join = target, partial(_move if left_out else _merge, private_git, name, target)
        if run.proof_base != spec.base:  # The architect's tests stay the base's.
            proof_base, conflicts = await join(start, run.proof_base, target)
            proof_base, start = (target, start) if conflicts else (proof_base, run.proof_base)
        merged, conflicts = await join(start, head, proof_base)
        gained = await rules.gained_checks(private_git, spec.policy, spec.start, target)
        kept = {
            c.path: c.after.object_id if c.after else "" for c in await private_git.changes(target, merged)
        }
        marked = await history.with_markers(private_git, merged, [path for path in kept if kept[path]])
        unmarked = {path: kept[path] for path in conflicts if path in kept and path not in marked}
        conflicts = sorted({*conflicts, *marked})
        await private_git.set_branch(spec.branch, merged)
    if spec.origin:
        ref = f"{merged}:refs/heads/{spec.branch}"
        await transfers.send(app, spec, spec.origin.url, ref, spec.origin.ssh_key_id)
    update = Update(
        name, target, proof_base, tuple(conflicts), unmarked, merged if left_out else None, left_out
    )
    policy = spec.policy.replace(checks=(*spec.policy.checks, *gained))
    amendment = Amendment({"policy": policy}, f"Added the checks that {name} has gained: {listed(gained)}.")
    return Resumed(by=by, update=update, amendment=amendment if gained else None)


async def _clear_for_move(app: Installation, run: RunState, name: str, left_out: int) -> None:
    """Discards the run's trees, since moving the work replaces the history that they go on from."""
    trees = None if run.spec.origin or run.spec.in_place else await Trees.open(app.runtime, run.spec)
    if trees:
        await trees.discard_if_saved(run.head)
    if not trees or trees.work.is_ready:
        raise ConflictError(
            f"The work began with {counted(left_out, 'commit')} that {name} lacks, and an update would bring "
            f"them along. Merge them into {name} first, or start the run again from there."
        )


async def _refuse_unfit(app: Installation, run: RunState) -> None:
    await resuming.refuse_discarded(app, run.id)
    await in_plans.refuse_ignored(app, run)
    if into := (await app.db.read(runs.outcome_of, run.id)).accepted_into:
        raise ConflictError(f"The run {run.id} is in {into} already, so there is nothing to update.")
    if missing := missing_repository(run.spec):
        raise ConflictError(f"{missing.message} Put it back first.")
    if run.spec.member_repos:
        raise InputError("A run over several repositories cannot be updated. Accepting it proves its merge.")
    if run.is_answered:
        raise ConflictError(f"The run {run.id} only answered, so there is nothing to update.")
    if not run.iteration or (run.phase is not Phase.DONE and run.action is Action.SAVE):
        raise ConflictError(f"The run {run.id} has no saved turn to build on yet. Resume it first.")
    await resuming.refuse_checked_out(run.spec)


async def _merge(
    private_git: PrivateGitDir, name: str, target: str, _start: str, ours: str, theirs: str
) -> tuple[str, list[str]]:
    if await private_git.repo.contains(ours, theirs):
        return ours, []
    merge = await merge_rules.merge(private_git, ours, theirs, ("this-run", "target"), rules_of=target)
    return await private_git.commit(merge.tree, [ours, theirs], f"Merge {name}\n"), merge.conflicts


async def _move(
    private_git: PrivateGitDir, name: str, target: str, start: str, ours: str, onto: str
) -> tuple[str, list[str]]:
    if not await private_git.repo.contains(ours, start):  # An earlier try has moved it.
        return await _merge(private_git, name, target, start, ours, onto)
    merge = await history.changes_onto(private_git, onto, start, ours, rules_of=target)
    return await private_git.commit(merge.tree, [onto], f"Move the work onto {name}\n"), merge.conflicts

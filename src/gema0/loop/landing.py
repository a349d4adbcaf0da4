"""Merges a proven branch into the user's checkout, or refuses and changes nothing."""

import os
import secrets
from dataclasses import dataclass
from pathlib import PurePosixPath

from gema0.core.errors import ConflictError
from gema0.core.text import one_line
from gema0.workspace.git import GitError
from gema0.workspace.ledger import SUBMODULE, Change, Ledger, stage
from gema0.workspace.tree import Tree

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Landed:
    into: str
    commit: str
    how: str  # "already", "fast-forward" or "merge"
    submodules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Work:
    """What a run or a plan has to offer to one repository."""

    base: str
    head: str
    branch: str
    goal: str
    command: str  # The one that accepts it.


async def land(ledger: Ledger, work: Work, *, rehearse: bool = False) -> Landed:
    """To `rehearse` is to refuse what would be refused, and change nothing."""
    repo = ledger.repo
    ours, into = await repo.commit("HEAD"), await repo.current_branch() or "HEAD"
    if await repo.contains(ours, work.head):
        return Landed(into, ours, "already")
    for marker in _UNFINISHED:
        if (repo.root / await repo.git("rev-parse", "--git-path", marker)).exists():
            raise ConflictError(
                f"A merge or rebase is under way in {repo.root}. Finish it, then accept again."
            )
    is_fast_forward = await repo.contains(work.head, ours)
    target = work.head if is_fast_forward else await _merge(ledger, work, ours, into)
    changes = await ledger.changes(ours, target)
    checkout = Tree(ledger, repo.root, f"landing-{secrets.token_hex(4)}")
    try:
        await checkout.adopt(ours)
        present = await checkout.snapshot()
        files = [change for change in changes if not _is_submodule(change)]
        await _refuse_to_overwrite(ledger, work, ours, present, target, files)
        if rehearse:
            return Landed(into, target, "merge")
        # The index first: it is the step that another git process can make fail.
        await stage(repo.git, {change.path: change.after for change in changes}, like=ours)
        try:
            await checkout.switch(present, await ledger.edited(present, {c.path: c.after for c in files}))
        except GitError as error:
            await stage(repo.git, {change.path: change.before for change in changes}, like=ours)
            raise ConflictError(f"Nothing was merged, because a file is in the way. {error}") from error
    finally:
        checkout.forget()
    await repo.git("update-ref", "-m", work.command, "HEAD", target, ours)
    submodules = tuple(change.path for change in changes if _is_submodule(change))
    return Landed(into, target, "fast-forward" if is_fast_forward else "merge", submodules)


async def _merge(ledger: Ledger, work: Work, ours: str, into: str) -> str:
    merge = await ledger.merge(ours, work.head)
    if merge.conflicts:
        raise ConflictError(
            f"{work.branch} conflicts with {into} in {_listed(merge.conflicts)}. Nothing was changed. "
            f"Resolve it with `git merge {work.branch}`."
        )
    message = f"Merge {work.branch}\n\n{one_line(work.goal, 400)}\n"
    return await ledger.commit(merge.tree, [ours, work.head], message)


async def _refuse_to_overwrite(
    ledger: Ledger, work: Work, ours: str, present: str, target: str, changes: list[Change]
) -> None:
    """A version of a file may be replaced only if the history that results still holds it."""

    async def unsaved(tree: str) -> set[str]:
        differences = [await ledger.changes(tree, saved) for saved in (ours, target, work.base)]
        return set.intersection(*({change.path for change in changed} for changed in differences))

    staged = await ledger.repo.git("write-tree")
    at_risk = await unsaved(present) | await unsaved(staged)
    known = await ledger.files(present)
    in_the_way = []
    for change in changes:
        file = ledger.repo.root / change.path
        is_ignored_file = change.path not in known and os.path.lexists(file) and not file.is_dir()
        parents = map(str, PurePosixPath(change.path).parents)
        shadows = any(path.startswith(f"{change.path}/") for path in at_risk) or not at_risk.isdisjoint(
            parents
        )
        if change.path in at_risk or (change.after and (is_ignored_file or shadows)):
            in_the_way.append(change.path)
    if in_the_way:
        raise ConflictError(
            f"Merging would overwrite your uncommitted changes in {_listed(in_the_way)}. Nothing was changed. "
            f"Commit or stash them, then run `{work.command}` again."
        )


def _is_submodule(change: Change) -> bool:
    return any(entry and entry.mode == SUBMODULE for entry in (change.before, change.after))


def _listed(paths: list[str]) -> str:
    return ", ".join(paths[:8]) + (f" and {len(paths) - 8} more" if len(paths) > 8 else "")

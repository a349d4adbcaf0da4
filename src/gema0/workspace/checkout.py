"""Moves the user's branch, index and files to a commit, or refuses and changes nothing."""

import asyncio
import os
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath

from gema0.core.errors import ConflictError
from gema0.core.text import listed, one_line
from gema0.workspace import landing_journal
from gema0.workspace.files import remove
from gema0.workspace.git import GitError, nul_separated
from gema0.workspace.home import Home
from gema0.workspace.private_git import SUBMODULE, Change, PrivateGitDir, stage
from gema0.workspace.ref_update import INDEX, RESERVE, Index, Step, Update, stamp
from gema0.workspace.tree import Tree

_RESERVED_BYTES = 32 * 1024


@dataclass(frozen=True)
class Move:
    private_git: PrivateGitDir
    ref: str  # HEAD, if it is checked out in this repository.
    old: str
    new: str
    base: str  # Where the work began. The user's uncommitted changes may be in it.
    command: str  # The user's command, for the reflog and for messages.


async def check(move: Move) -> None:
    """Raises ConflictError if the move would cost the user anything. It changes nothing."""
    if move.ref == "HEAD":
        await _examined(move)


async def apply(home: Home, moves: Sequence[Move]) -> None:
    """Moves the branches and their checkouts, all or none. The caller holds each repository's landing lock."""
    folders = [_staging_folder(move) for move in moves]
    try:
        updates = [
            (move.private_git.repo, await _staged(move, folder))
            for move, folder in zip(moves, folders, strict=True)
        ]
    except (ConflictError, GitError, OSError) as error:
        for folder in folders:
            await asyncio.to_thread(remove, folder)
        raise error if isinstance(error, ConflictError) else unwritable(error) from None
    await asyncio.to_thread(landing_journal.apply, home, updates)


def unwritable(error: Exception) -> ConflictError:
    return ConflictError(
        f"Nothing was merged, because the new files could not be written: {one_line(str(error), 500)}\n"
        "Free some disk space, or mend that, and try again."
    )


async def changed_submodules(move: Move) -> tuple[str, ...]:
    return tuple(
        change.path for change in await move.private_git.changes(move.old, move.new) if _is_submodule(change)
    )


def _staging_folder(move: Move) -> Path:
    """Returns a folder for staging on the checkout's file system, since a rename cannot leave that."""
    repo = move.private_git.repo
    is_beside = move.ref != "HEAD" or repo.git_dir.stat().st_dev == repo.root.stat().st_dev
    return (
        repo.git_dir if is_beside else repo.root
    ) / f"{landing_journal.STAGING_PREFIX}{secrets.token_hex(4)}"


async def _staged(move: Move, folder: Path) -> Update:
    """Writes all that takes disk space into `folder`."""
    repo, index, steps, emptied = move.private_git.repo, None, list[Step](), list[str]()
    ref = await repo.git("rev-parse", "--symbolic-full-name", move.ref)
    if move.ref == "HEAD":
        [path] = await repo.git_paths("index")
        changed = await move.private_git.changes(move.old, move.new)
        # Before the files are read, so that no later edit goes unseen.
        stamps = {change.path: stamp(repo.root / change.path) for change in changed}
        index = Index(path=str(path), stamp=stamp(path))
        present, target_tree = await _examined(move)
        folder.mkdir()
        changes = await move.private_git.changes(present, target_tree)
        outside = await move.private_git.outside_sparse_checkout(move.new)
        skipped = {c.path for c in changed if c.path in outside and not stamps[c.path]}
        written = [change.path for change in changes if change.after and change.path not in skipped]
        await _write_files(move.private_git, target_tree, written, folder / "new")
        await _write_index(move, path, folder / INDEX, skipped)
        gone = {c.path: stamps[c.path] for c in changes if c.before and stamps[c.path]}
        steps = _steps(repo.root, folder, gone, written)
        parents = {parent for path in gone for parent in Path(path).parents[:-1]}
        emptied = [str(repo.root / parent) for parent in sorted(parents, reverse=True)]
    (folder / "old").mkdir(parents=True)
    (folder / RESERVE).write_bytes(os.urandom(_RESERVED_BYTES))
    lines = f"start\nupdate {move.ref} {move.new} {move.old}\nprepare\n"
    locks = await repo.git_paths(ref, "HEAD", "reftable/tables.list")
    return Update(
        folder=str(folder),
        old=move.old,
        new=move.new,
        read=repo.git.call("rev-list", "-1", "--ignore-missing", ref, "--"),
        transaction=repo.git.call("update-ref", "-m", move.command, "--stdin", stdin=os.fsencode(lines)),
        revert=repo.git.call("update-ref", "-m", move.command, move.ref, move.old, move.new),
        ref_locks=[f"{path}.lock" for path in locks],
        index=index,
        steps=steps,
        emptied=emptied,
    )


async def _write_files(private_git: PrivateGitDir, tree: str, paths: list[str], folder: Path) -> None:
    folder.mkdir()
    git = Tree(private_git, folder, folder.parent.name).git
    await private_git.fetch_for_checkout(tree)
    await git("read-tree", tree)
    await git("checkout-index", "-z", "--stdin", stdin=nul_separated(paths))


async def _write_index(move: Move, present: Path, file: Path, skipped: set[str]) -> None:
    git = move.private_git.repo.git.with_env(GIT_INDEX_FILE=file)
    if present.exists():
        shutil.copy2(present, file)
    await stage(
        git, {c.path: c.after for c in await move.private_git.changes(move.old, move.new)}, like=move.old
    )
    if skipped:  # Unmarked, a file outside the sparse patterns would count as deleted.
        await git("update-index", "-z", "--skip-worktree", "--stdin", stdin=nul_separated(skipped))


def _steps(root: Path, folder: Path, gone: dict[str, list[int] | None], written: list[str]) -> list[Step]:
    """Lists the renames of a move: old files out, then folders that are in a new file's way, then new files in."""

    def is_folder(path: Path) -> bool:
        return (root / path).is_dir() and gone.keys().isdisjoint(p.as_posix() for p in (path, *path.parents))

    leaving = gone | {path: [0] for path in written if is_folder(Path(path))}
    parents = {parent for path in written for parent in Path(path).parents[:-1]}
    return [
        *(
            Step(source=str(root / path), target=str(folder / "old" / str(number)), stamp=seen)
            for number, (path, seen) in enumerate(leaving.items())
        ),
        *(Step(source=None, target=str(root / p), stamp=None) for p in sorted(parents) if not is_folder(p)),
        *(
            Step(source=str(new := folder / "new" / path), target=str(root / path), stamp=stamp(new))
            for path in written
        ),
    ]


async def _examined(move: Move) -> tuple[str, str]:
    """Returns the checkout's tree before and after the move. Raises ConflictError if the move would lose work."""
    private_git, repo = move.private_git, move.private_git.repo
    if await repo.is_merging():
        raise ConflictError(f"A merge or rebase is under way in {repo.root}. Finish it, then try again.")
    files = [change for change in await private_git.changes(move.old, move.new) if not _is_submodule(change)]
    checkout = Tree(private_git, repo.root, f"landing-{secrets.token_hex(4)}")
    await checkout.adopt(move.old)
    present = await checkout.snapshot()
    await _refuse_to_overwrite(move, present, files)
    return present, await private_git.edited(present, {change.path: change.after for change in files})


async def _staged_tree(private_git: PrivateGitDir) -> str:
    """Writes the user's index as a tree. It uses a copy, since `write-tree` locks and rewrites the index."""
    [index], copy = await private_git.repo.git_paths("index"), private_git.path / "users-index"
    if index.exists():
        shutil.copy2(index, copy)
    git = private_git.repo.git.with_env(
        GIT_INDEX_FILE=copy, GIT_OBJECT_DIRECTORY=private_git.path / "objects"
    )
    return await private_git.write_tree(git)


async def _refuse_to_overwrite(move: Move, present: str, changes: list[Change]) -> None:
    """Raises if the move would replace a version of a file that no commit holds."""
    private_git = move.private_git

    async def unsaved(tree: str) -> set[str]:
        differences = [await private_git.changes(tree, saved) for saved in (move.old, move.new, move.base)]
        return set.intersection(*({change.path for change in changed} for changed in differences))

    staged = await _staged_tree(private_git)
    at_risk = await unsaved(present) | await unsaved(staged)
    known = await private_git.files(present)
    in_the_way = []
    for change in changes:
        is_ignored_file = (
            change.after and not _in_the_place_of(private_git.repo.root, change.path) <= known.keys()
        )
        parents = map(str, PurePosixPath(change.path).parents)
        shadows = any(path.startswith(f"{change.path}/") for path in at_risk) or not at_risk.isdisjoint(
            parents
        )
        if change.path in at_risk or (change.after and (is_ignored_file or shadows)):
            in_the_way.append(change.path)
    if in_the_way:
        raise ConflictError(
            f"Merging would overwrite your uncommitted or ignored files in {listed(in_the_way)}. Nothing was changed. "
            "Commit, undo or move those edits, and try again.",
            advice=f"`git stash --all -- FILE` puts one aside. Then run `{move.command}`.",
        )


def _in_the_place_of(root: Path, path: str) -> set[str]:
    """The files and links that have to go before a file can be written there."""
    for place in reversed([Path(path), *Path(path).parents][:-1]):
        if (root / place).is_symlink() or (root / place).is_file():
            return {place.as_posix()}
    inside = (Path(folder, name) for folder, *names in os.walk(root / path) for name in chain(*names))
    return {each.relative_to(root).as_posix() for each in inside if each.is_symlink() or not each.is_dir()}


def _is_submodule(change: Change) -> bool:
    return any(entry and entry.mode == SUBMODULE for entry in (change.before, change.after))

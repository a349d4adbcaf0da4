"""Lets a proof go on in the tree that the last one left, if a new tree would be the same."""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from gema0.proof.checks import surroundings
from gema0.proof.checks.compiled import BUILD_CACHES, FOLDERS
from gema0.proof.languages import LANGUAGES
from gema0.workspace.files import changed_at, is_written, read_record, remove, write_record
from gema0.workspace.scratch import TREE_SECONDS
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import SECOND_PROOF, WorkTree

_FORMAT = 1


@asynccontextmanager
async def holding(tree: Tree, *, is_fresh: bool) -> AsyncIterator[None]:
    """Clears the folder around a tree unless the last holder left it in order, and leaves it so if it can."""
    folder, second = tree.path.parent, tree.beside(SECOND_PROOF)
    if is_fresh or not tree.record("left").exists():
        await asyncio.to_thread(remove, folder)
    try:
        yield
        for each in () if is_fresh else (second, tree):
            if each.record("key").exists() and not each.record("changed").exists():
                write_record(each.record("left"), True)
            else:
                each.forget()
    finally:
        if not tree.record("left").exists():
            await asyncio.to_thread(remove, folder)


async def take_over(work: WorkTree, commit: str, branch: str) -> bool:
    """True if a tree was left that can serve this commit. One that cannot is discarded."""
    tree = work.tree
    if not tree.record("left").exists():
        return False
    tree.record("left").unlink()  # After a crash, nothing is known of the tree.
    is_same = tree.is_ready and read_record(tree.record("key"), "") == await _key(work, commit)
    if not (is_same and await asyncio.to_thread(_is_as_made, work)):
        await work.discard()
        return False
    await work.learn_secrets()
    await tree.attach_git(commit, branch)
    return True


async def note_made(work: WorkTree, commit: str) -> None:
    """Records what a new tree was made from. One that is torn down serves no other proof."""
    if work.tree.is_lasting and not work.policy.teardown:
        write_record(work.tree.record("key"), await _key(work, commit))


async def _key(work: WorkTree, commit: str) -> str:
    git = work.tree.private_git
    settings = [(git.path / name).read_text(errors="replace") for name in ("config", "info/attributes")]
    facts = [
        _FORMAT,
        surroundings.rules(work),
        work.policy.model_dump(include={"hidden", "neighbours", "teardown"}),
        [text.replace(str(git.path), "") for text in settings],
        await work.layout(commit),
    ]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _is_as_made(work: WorkTree) -> bool:
    """False if the user has changed what was carried or installed, or a check what the tree keeps."""
    tree, root = work.tree, work.tree.private_git.repo.root
    begun, ready, set_up = (changed_at(tree.record(kind)) for kind in ("begun", "ready", "setup"))
    if time.time_ns() - begun > TREE_SECONDS * 10**9 or max(surroundings.times(work), default=0) >= begun:
        return False
    kept = [path for path in tree.kept if path not in BUILD_CACHES and Path(path).name not in FOLDERS]
    plain = {path for path in kept if not _holds_packages(tree.path / path)}
    made, carried = plain.intersection(work.made_by_setup), plain.difference(work.made_by_setup)
    prefixes, set_up = [tree.path / path for path in kept], max(ready, set_up)
    installed = [place for each in LANGUAGES for place in each.install_locations(prefixes, {})]
    return not (
        is_written([root / path for path in carried], since=begun)
        or is_written(work.confinement.handed_over if work.policy.setup else (), since=begun)
        or is_written([tree.path / path for path in carried], since=ready + 1)
        or is_written([*(tree.path / path for path in made), *work.package_layers], since=set_up + 1)
        or any(changed_at(each) > set_up for each in installed if tree.path in each.parents and each.is_dir())
    )


def _holds_packages(folder: Path) -> bool:
    return any(language.package_folder_caches(folder) is not None for language in LANGUAGES)

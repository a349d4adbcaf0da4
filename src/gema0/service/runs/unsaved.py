"""Tells what would be lost with a run's folder. Every removal of one asks here first."""

import asyncio
from pathlib import Path

from gema0.core.run import RunState
from gema0.core.text import listed, one_line
from gema0.loop.trees import WORK, Trees
from gema0.service.installation import Installation
from gema0.service.scheduler.driver import missing_repository
from gema0.workspace import leftovers
from gema0.workspace.git import GitError
from gema0.workspace.private_git import PRIVATE_GIT, PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.tree import Tree


async def in_folder(app: Installation, run: RunState, *, is_over: bool = False) -> str | None:
    """Describes the unsaved work in a run's folder. If the run `is_over`, a tree that stays loses its packages."""
    folder, root = app.home.runs / run.id, Path(run.spec.repo)
    is_gone = bool(missing_repository(run.spec))
    if is_gone:
        tree = Tree(PrivateGitDir(Repository(root, root / ".git"), folder / PRIVATE_GIT), folder / WORK, WORK)
    else:
        (trees := await Trees.open(app.runtime, run.spec)).break_locks()
        tree = trees.work.tree
    if not run.spec.in_place and leftovers.aside(tree).exists():
        return f"{leftovers.aside(tree)} holds files or commits of its earlier tree"
    if run.spec.in_place or not tree.path.is_dir() or (not tree.is_ready and tree.private_git.path.exists()):
        return None
    try:
        if not await (_is_as_committed(tree, run) if is_gone else _is_on_branch(tree, run)):
            return f"{tree.path} has edits that are on no branch"
        found = await leftovers.find(tree, run.head)
    except (GitError, OSError) as error:
        return f"{tree.path} could not be examined ({one_line(str(error), 200)})"
    if found.names and is_over:
        await asyncio.to_thread(leftovers.drop_caches, tree, found)
    return f"{tree.path} holds what no branch does ({listed(found.names)})" if found.names else None


async def _is_on_branch(tree: Tree, run: RunState) -> bool:
    snapshot, tip = await tree.snapshot(run.spec.branch), await tree.private_git.repo.find(run.spec.branch)
    return snapshot in [await tree.private_git.tree_of(commit) for commit in (run.head, tip) if commit]


async def _is_as_committed(tree: Tree, run: RunState) -> bool:
    """True if no tracked file differs from the head. It needs none of the repository's objects."""
    if await tree.git("ls-files", "--modified"):
        return False
    recorded = await tree.git("write-tree", "--missing-ok")
    if run.tree:  # A turn that only asked or answered made no commit, so the head went with the repository.
        return recorded == run.tree
    return (await tree.git("cat-file", "commit", run.head)).startswith(f"tree {recorded}\n")

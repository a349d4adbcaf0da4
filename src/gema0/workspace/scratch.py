import asyncio
import hashlib
import itertools
import os
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import psutil

from gema0.workspace.files import changed_at, remove
from gema0.workspace.home import Home
from gema0.workspace.locks import try_lock
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository

# How long a proof's tree serves later ones. `setup` may fetch other versions by then.
TREE_SECONDS = 12 * 3600


@asynccontextmanager
async def scratch_git(
    home: Home, repo: Repository, *, is_apart: bool = False
) -> AsyncIterator[PrivateGitDir]:
    """A private git directory for one operation. The folder around it is free for trees, and is removed with it."""
    async with scratch_folder(home) as folder:
        private_git = await PrivateGitDir.open(repo, folder / "private-git", is_apart=is_apart)
        async with private_git.closing:
            yield private_git


@asynccontextmanager
async def scratch_folder(home: Home) -> AsyncIterator[Path]:
    home.scratch.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=home.scratch))
    try:
        yield folder
    finally:
        await asyncio.to_thread(remove, folder)


@asynccontextmanager
async def stable_folder(home: Home, repo: Repository) -> AsyncIterator[Path]:
    """A folder for one holder at a time, with what the last one left. Build caches are keyed by its path."""
    key = hashlib.sha256(os.fsencode(repo.root)).hexdigest()[:12]
    for number in itertools.count():
        folder = home.cache / "trees" / f"repo-{key}-{number}"
        with ExitStack() as held:
            if try_lock(home.cache / "locks" / folder.name, held):
                await asyncio.to_thread(_remove_stable_folders, home, TREE_SECONDS)
                yield folder
                return


def remove_abandoned(home: Home, *, trees_after: float = TREE_SECONDS) -> None:
    """Removes the scratch folders whose process was killed before it could do so, and the old trees of proofs."""
    for folder in home.scratch.glob("[0-9]*-*"):
        if not psutil.pid_exists(int(folder.name.split("-")[0])):
            remove(folder)
    _remove_stable_folders(home, trees_after)


def _remove_stable_folders(home: Home, seconds: float) -> None:
    for folder in (home.cache / "trees").glob("*"):
        with ExitStack() as held:
            is_old = time.time_ns() - changed_at(folder) > seconds * 10**9
            if is_old and try_lock(home.cache / "locks" / folder.name, held):
                remove(folder)

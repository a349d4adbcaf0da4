"""A run's branch on a git remote, which only the run's newest holder can move.

Beside the branch lies a ref, the fence, whose commit names a generation. Every `git push` replaces the fence
by compare-and-swap, atomically with the branch. So once a new holder has set it, the remote itself refuses
the old one. The fence's parent is the run's head, which therefore outlives a deleted branch.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from gema0.core.errors import InputError, LeaseLostError
from gema0.workspace.private_git import PrivateGitDir

# Runs git with the remote's URL between these options and these refspecs.
RemoteCall = Callable[[Sequence[str], Sequence[str]], Awaitable[object]]
_PAUSES = (0.5, 2, 5, 15, 30)
_SEEN = "refs/gema0/seen"
# Runs that start together take turns to fetch, so the history is downloaded once.
_fetching: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class FenceState:
    """The fence's commit, and the holder that the commit's message names."""

    commit: str = ""
    generation: int = 0
    home: str = ""


class Fence:
    def __init__(
        self, private_git: PrivateGitDir, call_remote: RemoteCall, branch: str, generation: int, home: str
    ) -> None:
        self._private_git, self._call_remote, self._branch = private_git, call_remote, branch
        self._generation, self._home = generation, home
        self._ref = fence_of(branch)
        self._state = FenceState()
        self.tip: str | None = None  # The remote branch's commit, as last seen.

    @property
    def was_set_here(self) -> bool:
        """True if the last holder that worked on the run did so in this home."""
        return self._state.home == self._home

    async def look(self) -> None:
        for pause in (*_PAUSES, None):
            try:
                await self._fetch()
                break
            except InputError:
                if pause is None:
                    raise
                await asyncio.sleep(pause)

    async def set(self, head: str, *, move_branch: bool = False) -> str | None:
        """Put `head` on the remote. If the branch there has commits that it lacks, their tip is returned instead."""
        for pause in (*_PAUSES, None):
            if move_branch and self.tip and not await self._private_git.repo.contains(head, self.tip):
                return self.tip
            before = self._state, self.tip
            try:
                await self._push(head, move_branch)
                break
            except InputError:
                if pause is None:
                    raise
                await self.look()
                if before == (self._state, self.tip):
                    await asyncio.sleep(pause)
        return None

    async def _push(self, head: str, move_branch: bool) -> None:
        nothing = await self._private_git.git("mktree")
        # Git would leave out a ref that does not change, and with it the comparison.
        words = f"{self._generation} {self._home} {secrets.token_hex(4)}\n"
        state = FenceState(
            await self._private_git.commit(nothing, [head], words), self._generation, self._home
        )
        options = ["push", "--atomic", "--quiet", "--no-follow-tags", "--no-signed"]
        refspecs = [f"{state.commit}:{self._ref}", *[f"{head}:refs/heads/{self._branch}"] * move_branch]
        await self._call_remote([*options, f"--force-with-lease={self._ref}:{self._state.commit}"], refspecs)
        self._state, self.tip = state, head if move_branch else self.tip

    async def _fetch(self) -> None:
        repo, seen = self._private_git.repo, f"{_SEEN}/{self._branch}"
        for lock in (repo.git_dir / seen).glob("*.lock"):
            lock.unlink()
        # With a star, a ref that is missing is no error.
        refspecs = [f"+refs/heads/{self._branch}*:{seen}/branch*", f"+{self._ref}*:{seen}/fence*"]
        async with _fetching.setdefault(repo.root, asyncio.Lock()):
            await self._call_remote(
                ["fetch", "--quiet", "--prune", "--no-write-fetch-head", "--no-auto-gc"], refspecs
            )
        listing = await repo.git("for-each-ref", "--format=%(refname) %(objectname) %(subject)", seen)
        found = {name: rest for name, *rest in map(str.split, listing.split("\n") if listing else ())}
        self.tip = found.get(f"{seen}/branch", [None])[0]
        match found.get(f"{seen}/fence"):
            case [commit, generation, home, _] if generation.isdecimal():
                self._state = FenceState(commit, int(generation), home)
            case other:
                self._state = FenceState(other[0] if other else "")
        if self._state.generation > self._generation:
            raise LeaseLostError(f"Another worker has taken over {self._branch}, so this one has stopped.")


def fence_of(branch: str) -> str:
    return f"refs/gema0/fences/{branch.rpartition('/')[2]}"

"""Remembers work that was never verified, for all sessions of a repository, and keeps it out of each new baseline."""

import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gema0.service.hooks import baselines
from gema0.service.hooks.state import KEPT_SECONDS, Baseline, digest
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.git import GitError
from gema0.workspace.objects import ObjectStore
from gema0.workspace.private_git import PrivateGitDir

_MOST_RECORDS = 20
_RECORD = "record.json"


class _Record(NamedTuple):
    before: str
    after: str
    # The work tree and branch in which it still stands, if it does. There, a later edit of its lines is judged with it.
    place: str


def folder_of(home: Path, git_dir: Path) -> Path:
    return home / "hooks" / "unverified" / digest(str(git_dir.resolve()))


@dataclass(frozen=True)
class UnverifiedWork:
    """The work in a repository that no proof has passed. Each record is a folder with two commits."""

    folder: Path
    private_git: PrivateGitDir
    place: str

    async def add(self, before: str, after: str, *, is_checked_out: bool = True) -> None:
        old, new = [await self.private_git.tree_of(commit) for commit in (before, after)]
        if old != new:
            # What the agent builds on it from the same baseline replaces it.
            folder = self.folder / digest(old, self.place if is_checked_out else new)
            self.private_git.objects.hand_to(folder)
            write_atomic(folder / _RECORD, json.dumps(_Record(before, after, self.place * is_checked_out)))

    async def taken_out_of(self, baseline: Baseline) -> Baseline:
        private_git = self.private_git
        async for folder, record in self._records():
            tree = await self._undone(record, baseline.commit)
            if tree != await private_git.tree_of(baseline.commit):
                # What is left of a checkout may fail for the lack of it, and that must excuse no test.
                sides = [*baseline.sides, record.before] * (tree != await private_git.tree_of(record.before))
                baseline = (await baselines.of_tree(private_git, tree, baseline.head))._replace(sides=sides)
            elif record.place == self.place:  # It was undone, or stashed.
                write_atomic(folder / _RECORD, json.dumps(record._replace(place="")))
        return baseline

    async def forget_what_is_in(self, verified: str) -> None:
        async for folder, record in self._records():
            if await self._undone(record, verified) != await self.private_git.tree_of(verified):
                remove(folder)
            elif record.place == self.place:
                write_atomic(folder / _RECORD, json.dumps(record._replace(place="")))

    async def _undone(self, record: _Record, commit: str) -> str:
        private_git = self.private_git
        tree, conflicts = await baselines.with_change(private_git, commit, record.after, record.before)
        if not (conflicts and record.place == self.place):
            return tree
        files = await private_git.files(record.before)
        return await private_git.edited(tree, {path: files.get(path) for path in conflicts})

    async def _records(self) -> AsyncIterator[tuple[Path, _Record]]:
        """Yields the records, the newest first."""
        found = []
        for file in self.folder.glob(f"*/{_RECORD}"):
            with suppress(FileNotFoundError):  # Another session has just verified it.
                found.append((file.stat().st_mtime, file.parent, _Record(*json.loads(file.read_bytes()))))
        found.sort(key=lambda row: (bool(row[2].place), row[0]), reverse=True)
        for number, (at, folder, record) in enumerate(found):
            ObjectStore(folder, self.private_git.objects.users_objects).hand_to(self.private_git.path)
            is_stale = not record.place and (number >= _MOST_RECORDS or time.time() - at > KEPT_SECONDS)
            try:
                await self.private_git.changes(record.before, record.after)
            except GitError:  # Its commits were deleted, and `git gc` has taken them.
                is_stale = True
            if is_stale:
                remove(folder)
            else:
                yield folder, record

"""Works out what the agent's change is judged against, once it has switched branch or pulled.

It goes by the commits, and takes only two kinds for somebody else's: those of a branch that the agent switched to, as
it stood when the turn opened, and those of the branch's upstream or the default branch. All else is the agent's change.
"""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gema0.service.hooks.state import HEADS, REMOTES, Baseline, Opening
from gema0.workspace.private_git import UNCOMMITTED, Change, PrivateGitDir
from gema0.workspace.repository import Repository

_MOST_ENTRIES, _MOST_SIDE_TIPS = 200, 10
# Entries of git's reflog that make no commit. Any other counts as the agent's commit.
_ONLY_MOVES = re.compile(
    r"(checkout|reset|clone): |(pull|merge)[^:]*: Fast-forward|[^:]* \((start|finish|abort)\): "
)


async def of_tree(private_git: PrivateGitDir, tree: str, head: str) -> Baseline:
    is_clean = tree == await private_git.tree_of(head)
    return Baseline(head if is_clean else await private_git.commit(tree, [head], f"{UNCOMMITTED}\n"), head)


async def with_change(private_git: PrivateGitDir, onto: str, old: str, new: str) -> tuple[str, list[str]]:
    """Applies the change from `old` to `new` onto `onto`. Returns the tree, and the files that conflict.

    Files that conflict stay as they are in `onto`.
    """
    ours, theirs = [
        await private_git.commit(await private_git.tree_of(side), [old], "A side\n") for side in (onto, new)
    ]
    merge, files = await private_git.merge(ours, theirs), await private_git.files(onto)
    return await private_git.edited(
        merge.tree, {path: files.get(path) for path in merge.conflicts}
    ), merge.conflicts


@dataclass(frozen=True)
class Turn:
    """What has happened to the repository's refs since a turn opened."""

    private_git: PrivateGitDir
    opening: Opening
    now: Opening
    head: str
    # The refs without what the agent may have made: branches as they were, and remote ones up to its first push.
    trusted: dict[str, str]

    @classmethod
    async def since(cls, private_git: PrivateGitDir, opening: Opening, now: Opening, head: str) -> Self:
        repo, trusted = private_git.repo, dict(opening.tips)
        entries = await _reflog(repo, "HEAD")
        own = {
            commit
            for commit, at, action in entries
            if at >= int(opening.at) and not _ONLY_MOVES.match(action)
        }
        for ref, tip in now.tips.items():
            if not ref.startswith(REMOTES) or tip == (before := opening.tips.get(ref)):
                continue
            if fetched := await _last_fetched(repo, ref, before):
                # The agent's commits come back this way when its request is merged.
                gained = await repo.git("rev-list", fetched, *([f"^{before}"] if before else []), ok=(0, 128))
                trusted |= {ref: fetched} if own.isdisjoint(gained.split()) else {}
        return cls(private_git, opening, now, head, trusted)

    async def moved(self, old: Baseline, present: str) -> Baseline:
        """Returns the baseline after the turn's switches and pulls, or `old` if there were none."""
        private_git, start, sides = self.private_git, old.head, [old.commit]
        if self.now.branch != self.opening.branch:
            found = await self._start_of_branch()
            if found and found != self.opening.tips.get(self.opening.branch, old.head):
                sides.append(start := found)
        for tip in await self._upstream_tips():
            pulled = await private_git.git("merge-base", self.head, tip, ok=(0, 1, 128))
            if pulled and (fork := await private_git.git("merge-base", start, pulled, ok=(0, 1))) not in (
                "",
                pulled,
            ):
                tree, _ = await with_change(private_git, start, fork, pulled)
                start = (
                    pulled if fork == start else await private_git.commit(tree, [start, pulled], "Pulled\n")
                )
                sides.append(pulled)
        if start == old.head:
            return old
        # Work that was uncommitted at the baseline is still the person's, unless it was left behind.
        tree, _ = await with_change(private_git, start, old.head, old.commit)
        differing = {change.path for change in await private_git.changes(start, present)}
        left = {c.path: c.before for c in await private_git.changes(start, tree) if c.path not in differing}
        new = await of_tree(private_git, await private_git.edited(tree, left), start)
        return new if new.commit == sides[-1] else new._replace(sides=[*old.sides, *sides])

    async def first_baseline(self, present: str) -> Baseline:
        """Returns the baseline of a work tree that the agent has just entered. Older files are not its work."""
        private_git, start = self.private_git, await self._start_of_branch() or self.head
        changes = await private_git.changes(self.head, present)
        older = {change.path: change.after for change in changes if self._is_older(change)}
        return await of_tree(private_git, await private_git.edited(start, older), start)

    async def left_behind(self, others: Collection[str]) -> list[tuple[str, str]]:
        """The start and tip of each line of commits that the turn made, and that is not checked out.

        `others` are the branches of other work trees.
        """
        repo, tips = self.private_git.repo, self.now.tips
        moved = {
            tip for ref, tip in tips.items() if ref.startswith(HEADS) and tip != self.opening.tips.get(ref)
        }
        of_runs = await repo.branches_of_runs()
        moved -= {tip for ref, tip in tips.items() if ref in of_runs or ref[len(HEADS) :] in others}
        moved |= {commit for commit, at, _ in await _reflog(repo, "HEAD") if at >= int(self.opening.at)}
        found = (await repo.git("merge-base", "--independent", self.head, *moved)).split()
        lines = [(await self._start_of(tip), tip) for tip in found if tip != self.head][:_MOST_SIDE_TIPS]
        return [(start, tip) for start, tip in lines if start and start != tip]

    async def _start_of_branch(self) -> str | None:
        if known := self.opening.tips.get(self.now.branch):
            return known
        entries = await _reflog(self.private_git.repo, self.now.branch) if self.now.branch else []
        return await self._start_of(entries[-1][0] if entries else self.head)

    async def _start_of(self, commit: str) -> str | None:
        """Returns the newest first-parent ancestor of a commit that the agent has not made."""
        asked = "".join(f"^{tip}\n" for tip in set(self.trusted.values())).encode()
        query = ("rev-list", "--first-parent", "--parents", "--ignore-missing", commit, "--stdin")
        own = (await self.private_git.git(*query, stdin=asked)).splitlines()
        return next(iter(own[-1].split()[1:]), None) if own else commit

    async def _upstream_tips(self) -> list[str]:
        repo, branch = self.private_git.repo, self.now.branch
        upstream = await repo.git("for-each-ref", "--format=%(upstream)", branch) if branch else ""
        names = {branch.removeprefix(HEADS), *await repo.default_branches()}
        refs = [
            ref
            for ref in self.trusted
            if ref != branch and ref.split("/", 2 + ref.startswith(REMOTES))[-1] in names
        ]
        return list(dict.fromkeys(self.trusted[ref] for ref in (upstream, *refs) if ref in self.trusted))

    def _is_older(self, change: Change) -> bool:
        """True if a change was made before the turn opened. A deletion shows in the nearest folder that is left."""
        path = self.private_git.repo.root / change.path
        status = next(filter(os.path.lexists, (path, *Path(path).parents))).lstat()
        return max(status.st_mtime, status.st_ctime) < self.opening.at


async def _last_fetched(repo: Repository, ref: str, before: str | None) -> str | None:
    """Returns the newest commit that a remote ref has fetched since `before`, and before any push from here."""
    fetched = None
    for commit, _, action in await _reflog(repo, ref):
        if commit == before:
            break
        fetched = None if action == "update by push" else fetched or commit
    return fetched


async def _reflog(repo: Repository, ref: str) -> list[tuple[str, int, str]]:
    """The commit, time and action of each entry, the newest first."""
    query = ("log", "--walk-reflogs", f"-{_MOST_ENTRIES}", "--date=unix", "--no-show-signature")
    rows = await repo.git(*query, "--format=%H%x00%gd%x00%gs", ref, "--", ok=(0, 128))
    fields = (row.split("\0") for row in rows.split("\n") if row)
    return [(commit, int(name.rpartition("{")[2][:-1]), action) for commit, name, action in fields]

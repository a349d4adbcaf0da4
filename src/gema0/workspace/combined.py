"""Several repositories as one, so that a run can span them.

A git directory of Gema0's own holds each member's files in a folder. Whenever one of its branches moves,
every member whose files have changed gets a commit on a branch of the same name.
"""

import json
import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from gema0.core.errors import ConflictError, InputError
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git, line_separated, nul_separated
from gema0.workspace.history import read_commit
from gema0.workspace.objects import ObjectStore
from gema0.workspace.private_git import PRIVATE_GIT, PrivateGitDir
from gema0.workspace.repository import MEMBERS, Repository


@dataclass(frozen=True)
class Combined(Repository):
    """Several repositories as one. Its `root` is the folder that the members share."""

    # Each member's folder under the root, and the commit that it was at.
    bases: Mapping[str, str] = field(hash=False)

    @classmethod
    def load(cls, git_dir: Path) -> Self:
        about = json.loads((git_dir / MEMBERS).read_bytes())
        return cls(Path(about["root"]), git_dir, about["bases"])

    @classmethod
    async def create(cls, git_dir: Path, members: list[Repository], commits: Sequence[str] = ()) -> Self:
        """Creates a combination that starts from these commits, one for each member, or else from each HEAD."""
        roots = [member.root for member in members]
        for inner in roots:
            if sum(inner.is_relative_to(outer) for outer in roots) > 1:
                raise InputError(
                    f"{inner} is named twice, or lies inside another of the repositories. Leave one out."
                )
        root = Path(os.path.commonpath(roots))
        commits = commits or [await member.commit() for member in members]
        bases = {
            each.relative_to(root).as_posix(): commit for each, commit in zip(roots, commits, strict=True)
        }
        git_dir.mkdir(parents=True)
        combined = cls(root, git_dir, bases)
        hashes = {await member.git("rev-parse", "--show-object-format") for member in members}
        if len(hashes) > 1:
            raise InputError("These repositories use different hash functions, so one run cannot span them.")
        await Git(git_dir)("init", "-q", "--bare", "--template=", f"--object-format={hashes.pop()}")
        await combined.git("update-ref", "HEAD", await combined.holding(commits, None))
        combined.record_root(root)
        return combined

    def record_root(self, root: Path) -> None:
        """Records where the members are, for `load`."""
        write_atomic(
            self.git_dir / MEMBERS, json.dumps({"root": str(root), "bases": self.bases}), durable=True
        )

    @property
    def git(self) -> Git:
        return Git(self.git_dir).with_env(GIT_DIR=self.git_dir)

    @property
    def address(self) -> Path:
        return self.git_dir

    @property
    def checkouts(self) -> list[Path]:
        return [self.root / folder for folder in self.bases]

    async def member(self, folder: str) -> Repository:
        return await Repository.open(self.root / folder)

    async def holding(self, commits: Sequence[str], parent: str | None) -> str:
        """Returns a commit with the files of these commits, one for each member, or `parent` if it has just those."""
        entries, named = [], dict(zip(self.bases, commits, strict=True))
        for folder, commit in named.items():
            member = await self.member(folder)
            await _copy(member.git, self.git, f"{commit}^{{tree}}")
            rows = (row.split("\t", 1) for row in await member.git.fields("ls-tree", "-r", "-z", commit))
            entries += [f"{about}\t{folder}/{path}" for about, path in rows]
        git = self.git.with_env(GIT_INDEX_FILE=(index := self.git_dir / f"{secrets.token_hex(4)}.index"))
        await git("update-index", "-z", "--index-info", stdin=nul_separated(entries))
        tree = await git("write-tree")
        private_git = await PrivateGitDir.open(self, self.git_dir / PRIVATE_GIT)
        index.unlink(missing_ok=True)
        if parent and await private_git.tree_of(parent) == tree:
            return parent
        message = "".join(["Start from\n\n", *(f"{folder} {commit}\n" for folder, commit in named.items())])
        return await private_git.commit(tree, [parent] if parent else [], message)

    async def merged_part(self, folder: str, merge: str, tip: str, head: str, message: str) -> str:
        """The member's own commit for `merge`, which joins the work in `head` to the member's `tip`.

        If `tip` lacks the commit that the work began at, the work's history is left behind with that commit.
        """
        member, tree = await self.member(folder), await self._subtree(merge, folder)
        if tree == (before := await member.git("rev-parse", f"{tip}^{{tree}}")):
            return tip
        own = [await self.part(folder, head)] if await member.contains(tip, self.bases[folder]) else []
        if own and tree == await self._subtree(head, folder) and await member.contains(own[0], tip):
            return own[0]
        await _copy(self.git, member.git, tree, f"^{before}")
        return await self._commit_like(member, merge, tree, [tip, *own], message)

    async def dirty_paths(self) -> list[str]:
        return [f"{f}/{path}" for f in self.bases for path in await (await self.member(f)).dirty_paths()]

    async def ignored_paths(self) -> list[str]:
        return [f"{f}/{path}" for f in self.bases for path in await (await self.member(f)).ignored_paths()]

    async def checked_out_branches(self) -> set[str]:
        return {name for f in self.bases for name in await (await self.member(f)).checked_out_branches()}

    async def set_branch(
        self, name: str, commit: str, *, expected: str | None = None, made_in: ObjectStore | None = None
    ) -> None:
        await super().set_branch(name, commit, expected=expected, made_in=made_in)
        for folder, base in self.bases.items():
            member, head = await self.member(folder), await self.part(folder, commit)
            found = await member.find(f"refs/heads/{name}")
            if head in (base, found):
                continue
            if found and not await member.contains(head, found):
                raise ConflictError(
                    f"{name} in {member.root} has commits that are not the run's. Rename that branch."
                )
            await member.set_branch(name, head, expected=found or "")

    async def part(self, folder: str, commit: str) -> str:
        """Returns the member's own commit for a combined commit. The result is deterministic."""
        member, head = await self.member(folder), self.bases[folder]
        steps = await self.git(
            "rev-list", "--reverse", "--first-parent", "--min-parents=1", commit, "--", folder
        )
        for step in steps.split():
            known = self.git_dir / "parts" / f"{step}-{list(self.bases).index(folder)}"
            if not (known.exists() and await member.find(known.read_text())):
                write_atomic(known, await self._split(member, folder, step, head))
            head = known.read_text()
        return head

    async def _split(self, member: Repository, folder: str, commit: str, parent: str) -> str:
        tree, before = [await self._subtree(each, folder) for each in (commit, f"{commit}^")]
        await _copy(self.git, member.git, tree, f"^{before}")
        return await self._commit_like(member, commit, tree, [parent])

    async def _commit_like(
        self, member: Repository, commit: str, tree: str, parents: list[str], message: str = ""
    ) -> str:
        facts, own_message = await read_commit(self.git, commit)
        git = member.git.with_env(**facts)
        options = [word for parent in parents for word in ("-p", parent)]
        return await git(
            "commit-tree", "--no-gpg-sign", tree, *options, stdin=os.fsencode(message or own_message)
        )

    async def _subtree(self, commit: str, folder: str) -> str:
        kind, _, found = (
            (await self.git("ls-tree", commit, "--", folder)).partition("\t")[0][7:].partition(" ")
        )
        return found if kind == "tree" else await self.git("mktree")


async def _copy(source: Git, target: Git, *revisions: str) -> None:
    pack = await source.raw("pack-objects", "-q", "--revs", "--stdout", stdin=line_separated(revisions))
    await target("index-pack", "--stdin", stdin=pack)


async def open_any(address: Path) -> Repository:
    """Opens a user's repository or a combination. No file in a checkout can pass the first off as the second."""
    is_combined = (address / MEMBERS).is_file() and not os.path.lexists(address / ".git")
    return Combined.load(address) if is_combined else await Repository.open(address)

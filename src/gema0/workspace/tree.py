"""A folder whose content Gema0 sets and records through an index of its own."""

import json
import os
import re
import shutil
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from gema0.workspace.files import remove, write_atomic
from gema0.workspace.git import Git, nul_separated
from gema0.workspace.ledger import SUBMODULE, Ledger
from gema0.workspace.repository import NOTES_FOLDER, Repository


@dataclass(frozen=True)
class Tree:
    ledger: Ledger
    path: Path
    name: str  # Tells this tree's index from the others in the ledger.

    @property
    def index(self) -> Path:
        return self.ledger.path / f"{self.name}.index"

    @property
    def git(self) -> Git:
        return Git(self.path, self.ledger.git.env).with_env(
            GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.index
        )

    @property
    def kept(self) -> list[str]:
        """Paths that belong to the folder and not to the work: never recorded, never cleaned."""
        record = self.index.with_suffix(".kept")
        return list(json.loads(record.read_text())) if record.exists() else []

    def keep(self, paths: Iterable[str]) -> None:
        write_atomic(self.index.with_suffix(".kept"), json.dumps(sorted({*self.kept, *paths})))

    def forget(self) -> None:
        """Drop what is known of the folder, as when it has been deleted."""
        for record in self.ledger.path.rglob(f"{self.name}.*"):
            record.unlink()

    def break_locks(self) -> None:
        """Only for the one holder of this tree, to whom any lock is the remnant of a crash."""
        for lock in self.ledger.path.rglob(f"{self.name}.index.lock"):
            lock.unlink()

    async def checkout(self, tree: str) -> None:
        """Make the folder hold exactly this tree or commit, and the kept paths."""
        self.path.mkdir(parents=True, exist_ok=True)
        await self.git("read-tree", "--reset", "-u", tree)
        await self.git("clean", "-ffdxq", *self._exclusions())
        async for _, commit, submodule in self._submodules():
            await submodule.checkout(commit)

    async def adopt(self, commit: str) -> None:
        """Start tracking the user's own checkout from this commit, touching no file."""
        await self.git("read-tree", commit)
        listed = await self.ledger.repo.git.fields("ls-files", "-z", "-t")
        # What a sparse checkout leaves out has not been deleted.
        if sparse := [row[2:] for row in listed if row.startswith("S ")]:
            await self.git("update-index", "-z", "--skip-worktree", "--stdin", stdin=nul_separated(sparse))
        await self.git("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        async for _, inner, submodule in self._submodules():
            await submodule.adopt(inner)

    async def switch(self, old: str, new: str) -> None:
        """Apply what differs between two trees. It refuses, and changes nothing, rather than overwrite an edit."""
        await self.git("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        await self.git("read-tree", "-m", "-u", old, new)

    async def untracked(self) -> list[str]:
        """Everything that the index lacks, ignored or not; a new folder counts as one path."""
        return [
            p.removesuffix("/") for p in await self.git.fields("ls-files", "-z", "--others", "--directory")
        ]

    async def snapshot(self, branch: str | None = None) -> str:
        """Record the folder and return its tree id. Work in a submodule is committed to `branch` there."""
        listed = await self.git.fields("ls-files", "-z", "--modified", *self._new_files())
        submodules = {path: (commit, tree) async for path, commit, tree in self._submodules()}
        not_work = tuple(f"{path}/" for path in (NOTES_FOLDER, *self.kept, *submodules))
        paths = [
            path async for path in self._flattened(p for p in set(listed) if not f"{p}/".startswith(not_work))
        ]
        if paths:
            update = ("update-index", "-z", "--add", "--remove", "--replace", "--stdin")
            await self.git(*update, stdin=nul_separated(sorted(paths)))
        for path, (commit, submodule) in submodules.items():
            tree = await submodule.snapshot(branch)
            if tree != await submodule.ledger.tree_of(commit):
                saved = await submodule.ledger.commit(tree, [commit], f"Work for {branch or 'Gema0'}\n")
                if branch:
                    await submodule.ledger.repo.set_branch(branch, saved)
                await self.git("update-index", "--cacheinfo", SUBMODULE, saved, path)
        return await self.git("write-tree")

    async def lend_git(self, commit: str, branch: str) -> None:
        """Give the folder a .git that borrows the repository's objects and shares nothing else."""
        lent, repo = self.path / ".git", self.ledger.repo
        remove(lent)
        shutil.copytree(self.ledger.path / "info", lent / "info")
        for name in ("config", "shallow"):
            if (self.ledger.path / name).exists():
                shutil.copy(self.ledger.path / name, lent / name)
        shutil.copy2(self.index, lent / "index")
        with (lent / "info" / "exclude").open("ab") as exclude:
            exclude.writelines(os.fsencode(f"{_pattern(path)}\n") for path in self.kept)
        write_atomic(lent / "objects" / "info" / "alternates", os.fsencode(f"{repo.git_dir / 'objects'}\n"))
        # Build tools derive a version from the tags.
        tags = await repo.git.raw("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        write_atomic(lent / "packed-refs", tags)
        write_atomic(lent / "refs" / "heads" / branch, f"{commit}\n")
        write_atomic(lent / "HEAD", f"ref: refs/heads/{branch}\n")

    def _exclusions(self) -> list[str]:
        return [f"--exclude={_pattern(path)}" for path in self.kept]

    def _new_files(self) -> list[str]:
        return ["--others", "--exclude-standard", *self._exclusions()]

    async def _flattened(self, listed: Iterable[str]) -> AsyncIterator[str]:
        """Git lists a nested repository as `folder/`, and would record a pointer to it and lose its files."""
        for path in listed:
            if not path.endswith("/"):
                yield path
                continue
            inner = Tree(self.ledger, self.path / path, "nested")
            found = await inner.git.fields("ls-files", "-z", *inner._new_files())
            async for file in self._flattened(path + name for name in found):
                yield file

    async def _submodules(self) -> AsyncIterator[tuple[str, str, "Tree"]]:
        """The path, commit and tree of each submodule that the user has checked out."""
        root = self.ledger.repo.root
        if not (root / ".gitmodules").exists():
            return
        for row in await self.git.fields("ls-files", "-z", "--stage"):
            if not row.startswith(SUBMODULE):
                continue
            about, path = row.split("\t", 1)
            folder = self.path / path
            # A link in its place could lead anywhere.
            if (
                (root / path / ".git").exists()
                and folder.is_dir()
                and folder.resolve() == self.path.resolve() / path
            ):
                location = self.ledger.path / "modules" / quote(path, safe="")
                ledger = await Ledger.open(await Repository.open(root / path), location)
                yield path, about.split()[1], Tree(ledger, folder, self.name)


def _pattern(path: str) -> str:
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path)

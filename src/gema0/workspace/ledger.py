"""Gema0's own git directory over a repository's objects.

Git runs filters, merge drivers and diff programs that its configuration names, and an agent may be
able to edit the repository's or the user's. A ledger has a configuration of its own, frozen when it
is created, and reads no other.
"""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from gema0.core.errors import InputError
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git, GitError, nul_separated
from gema0.workspace.repository import NOTES_FOLDER, Repository

SUBMODULE = "160000"
_COPIED_SETTINGS = (
    r"^(core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|longpaths|excludesfile)"
    r"|user\.(name|email)|extensions\.objectformat|filter\.lfs\.process)$"
)
# What tools leave behind in a repository whose .gitignore does not name it.
_LITTER = (
    *(f"/{NOTES_FOLDER}/", ".DS_Store", "node_modules/", ".venv/", "__pycache__/", "*.py[co]", "*.egg-info/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".coverage"),
)
# A commit's id fixes its tree for good, and every call of git costs milliseconds.
_trees: dict[str, str] = {}
_MOST_TREES = 2000
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Entry:
    mode: str
    object_id: str


@dataclass(frozen=True)
class Change:
    path: str
    before: Entry | None
    after: Entry | None

    @property
    def kind(self) -> Literal["added", "deleted", "modified"]:
        return "added" if self.before is None else "deleted" if self.after is None else "modified"


@dataclass(frozen=True)
class Merge:
    tree: str  # With conflict markers, where there are conflicts.
    conflicts: list[str]


@dataclass(frozen=True)
class Ledger:
    repo: Repository
    path: Path

    @classmethod
    async def open(cls, repo: Repository, path: Path) -> Self:
        ledger = cls(repo, path)
        if not (path / "HEAD").exists():
            await ledger._create()
        return ledger

    @property
    def git(self) -> Git:
        return Git(self.path).with_env(
            GIT_DIR=self.path,
            GIT_OBJECT_DIRECTORY=self.repo.git_dir / "objects",
            GIT_CONFIG_GLOBAL=os.devnull,
            GIT_CONFIG_NOSYSTEM="1",
        )

    async def tree_of(self, commit: str) -> str:
        if (tree := _trees.get(commit)) is None:
            _remember(commit, tree := await self.git("rev-parse", f"{commit}^{{tree}}"))
        return tree

    async def commit(self, tree: str, parents: Iterable[str], message: str) -> str:
        options = [option for parent in parents for option in ("-p", parent)]
        commit = await self.git("commit-tree", tree, *options, stdin=message.encode(errors="replace"))
        _remember(commit, tree)
        return commit

    async def files(self, tree: str) -> dict[str, Entry]:
        rows = (row.split("\t", 1) for row in await self.git.fields("ls-tree", "-r", "-z", tree))
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, path in rows}

    async def read(self, tree: str, path: str) -> bytes | None:
        try:
            return await self.git.raw("cat-file", "blob", f"{tree}:{path}")
        except GitError:
            return None

    async def changes(self, before: str, after: str) -> list[Change]:
        fields = await self.git.fields("diff-tree", "-r", "-z", "--no-renames", before, after)
        changes = []
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, status = about[1:].split()
            was = None if status == "A" else Entry(old_mode, old)
            changes.append(Change(path, was, None if status == "D" else Entry(new_mode, new)))
        return changes

    async def diff(self, before: str, after: str, paths: Iterable[str] = (), *, context: int = 3) -> str:
        patch = await self.git.raw("diff-tree", "-r", "-p", "-M", f"-U{context}", before, after, "--", *paths)
        return patch.decode(errors="replace")

    async def edited(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these paths set, or removed where the entry is None."""
        with self._throwaway_index() as git:
            await git("read-tree", tree)
            await stage(git, entries, like=tree)
            return await git("write-tree")

    async def merge(self, ours: str, theirs: str) -> Merge:
        query = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs)
        fields = await self.git.fields(*query, ok=(0, 1, 129))
        if not fields:
            raise InputError("Merging needs git 2.38 or later. Upgrade git, or use `git merge` yourself.")
        return Merge(fields[0], [path for path in fields[1:] if path])

    @contextmanager
    def _throwaway_index(self) -> Iterator[Git]:
        index = self.path / f"index-{secrets.token_hex(4)}"
        try:
            yield self.git.with_env(GIT_INDEX_FILE=index)
        finally:
            index.unlink(missing_ok=True)

    async def _create(self) -> None:
        rows = await self.repo.git.fields("config", "-z", "--get-regexp", _COPIED_SETTINGS, ok=(0, 1))
        settings = {key: value or "true" for key, _, value in (row.partition("\n") for row in rows)}
        default_ignores = Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "git", "ignore")
        ignores = Path(settings.pop("core.excludesfile", default_ignores)).expanduser()
        if settings.pop("filter.lfs.process", None):
            settings |= {
                "filter.lfs.process": "git-lfs filter-process",
                "lfs.storage": f"{self.repo.git_dir}/lfs",
            }
        defaults = {
            "user.name": "Gema0",
            "user.email": "gema0@localhost",
            "core.repositoryformatversion": "1",
        }
        fixed = {"core.excludesfile": os.devnull, "core.fsync": "loose-object", "core.fsyncmethod": "batch"}
        (self.path / "refs").mkdir(parents=True, exist_ok=True)
        write_atomic(self.path / "config", _as_config(defaults | settings | fixed))
        sources = (ignores, self.repo.git_dir / "info" / "exclude")
        patterns = [source.read_bytes() for source in sources if source.is_file()]
        write_atomic(self.path / "info" / "exclude", b"\n".join([*map(str.encode, _LITTER), *patterns, b""]))
        if (shallow := self.repo.git_dir / "shallow").exists():
            write_atomic(self.path / "shallow", shallow.read_bytes())
        write_atomic(self.path / "HEAD", "ref: refs/heads/none\n")


async def stage(git: Git, entries: Mapping[str, Entry | None], *, like: str) -> None:
    """Set or remove paths in an index. `like` is any full object id, whose length tells the hash in use."""
    absent = Entry("0", "0" * len(like))
    records = (f"{(e or absent).mode} {(e or absent).object_id}\t{path}" for path, e in entries.items())
    await git("update-index", "-z", "--index-info", stdin=nul_separated(records))


def _remember(commit: str, tree: str) -> None:
    if _OBJECT_ID.fullmatch(commit) and _OBJECT_ID.fullmatch(tree):
        if len(_trees) >= _MOST_TREES:
            _trees.clear()
        _trees[commit] = tree


def _as_config(settings: Mapping[str, str]) -> bytes:
    lines = []
    for key, value in settings.items():
        section, _, name = key.rpartition(".")
        quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'[{section}]\n\t{name} = "{quoted}"\n')
    return os.fsencode("".join(lines))

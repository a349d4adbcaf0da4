"""Gema0's own git directory over a repository's objects.

Git runs filters, merge drivers and diff programs that its configuration names, and an agent may be
able to edit the repository's or the user's. A private git directory has a configuration of its own, frozen when it
is created, and reads no other.
"""

import asyncio
import os
import re
import secrets
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

from gema0.core.errors import InputError
from gema0.workspace import filters
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git, GitError, line_separated, nul_separated
from gema0.workspace.git_config import as_config, is_true, path_pattern, read_settings
from gema0.workspace.objects import ObjectStore
from gema0.workspace.partial_clone import Promisor
from gema0.workspace.platform import GIT_NULL
from gema0.workspace.repository import NOTES_FOLDER, Repository

SUBMODULE, LINK = "160000", "120000"
# The directory's name on disk. Stored runs and their work trees point to it by this name.
PRIVATE_GIT = "ledger"
_COPIED_SETTINGS = (
    r"core\.(autocrlf|eol|filemode|ignorecase|symlinks|precomposeunicode|longpaths|whitespace)"
    r"|user\.(name|email)|extensions\.objectformat"
)
_MERGE_SETTINGS = (
    r"(merge|diff)\.(renames|renamelimit)"
    r"|merge\.(directoryrenames|renormalize|default|.+\.driver|.+\.recursive)"
)
_READ_SETTINGS = (
    rf"^({_COPIED_SETTINGS}|{_MERGE_SETTINGS}|core\.(excludesfile|attributesfile|sparsecheckout)|filter\..*"
    r"|hooks\..*|extensions\.partialclone|remote\..*\.promisor)$"
)
_SPARSE = "info/sparse-checkout"
# What tools leave behind in a repository whose .gitignore does not name it.
_ALWAYS_IGNORED = (
    *(f"/{NOTES_FOLDER}/", ".DS_Store", "node_modules/", ".venv/", "__pycache__/", "*.py[co]", "*.egg-info/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".tox/", ".coverage"),
)
# Object ids fix these answers for good, and every call of git costs milliseconds.
_trees: dict[str, str] = {}
_MOST_TREES, _MOST_LISTINGS = 2000, 8
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# The subjects of the commits in which Gema0 holds a checkout's edits. The user knows no such commit.
UNCOMMITTED, UNCOMMITTED_AT_START = "Uncommitted changes", "Changes that were uncommitted when the run began"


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
class PrivateGitDir:
    repo: Repository
    path: Path
    # True for commits that are only judged: nothing is written to the user's repository.
    is_apart: bool = False
    # What must happen before a scratch directory is removed.
    closing: AsyncExitStack = field(default_factory=AsyncExitStack, compare=False, repr=False)
    # The folders of a scratch directory's trees, by the trees' names. `closing` releases them.
    folders: dict[str, Path] = field(default_factory=dict, compare=False, repr=False)
    _listings: dict[tuple[str, ...], list[str]] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    async def open(cls, repo: Repository, path: Path, *, is_apart: bool = False) -> Self:
        private_git = cls(repo, path, is_apart)
        if not (path / "HEAD").exists():
            await private_git._create()
        private_git.objects.prepare()
        # Each fetch may move the edge of a shallow clone's history.
        if not (edge := _content(repo.git_dir / "shallow")):
            (path / "shallow").unlink(missing_ok=True)
        elif edge != _content(path / "shallow"):
            write_atomic(path / "shallow", edge)
        return private_git

    @property
    def objects(self) -> ObjectStore:
        return ObjectStore(self.path, self.repo.git_dir / "objects", self.is_apart)

    @property
    def git(self) -> Git:
        promisor = self._promisor
        return replace(self._plain_git, fetch_missing=promisor.fetch_named if promisor else None)

    @property
    def _plain_git(self) -> Git:
        return Git(self.path).with_env(GIT_DIR=self.path, GIT_CONFIG_GLOBAL=GIT_NULL, GIT_CONFIG_NOSYSTEM="1")

    @property
    def _promisor(self) -> Promisor | None:
        if not self.is_partial:
            return None
        return Promisor(self.repo, (self.path / "promisor").read_text(encoding="utf-8"), self._plain_git)

    @property
    def merge_settings(self) -> Path:
        """A configuration file with the user's merge settings and drivers. Only `merge_rules` has git read it."""
        return self.path / "merge-config"

    @property
    def filters(self) -> Path:
        """The folder in which the user's filters run. It exists only if they have any."""
        return self.path / "filters"

    @property
    def is_partial(self) -> bool:
        """True if the repository is a partial clone, which lacks the objects that it has not needed yet."""
        return (self.path / "promisor").exists()

    @property
    def is_sparse(self) -> bool:
        return (self.path / "sparse-patterns").exists()

    async def fetch_trees(self, *revisions: str) -> None:
        """Has the user's git fetch the trees that a clone made with --filter=tree:0 lacks."""
        for revision in revisions if self.is_partial else ():
            if not await self.git("ls-tree", "-r", "-d", revision, ok=(0, 1, 128)):
                await self.repo.git("ls-tree", "-r", "-d", revision, ok=(0, 1, 128))

    async def fetch_history(self, *revisions: str) -> None:
        """Fetches the trees of the commits that `git log` lists for these arguments, in one call."""
        if promisor := self._promisor:
            await promisor.fetch((await self.git("log", "--format=%T", *revisions, "--")).split())

    async def fetch_blobs(self, entries: Iterable[Entry | None]) -> None:
        if promisor := self._promisor:
            await promisor.fetch(entry.object_id for entry in entries if entry and entry.mode != SUBMODULE)

    async def widen_sparse_checkout(self, tree: str, *, first: str) -> None:
        """Adds to the user's patterns what differs from the first checkout, since the work must be checked."""
        if not (record := self.path / "sparse-base").exists():
            write_atomic(record, first)
        changed = [change.path for change in await self.changes(record.read_text(), tree) if change.after]
        patterns = [_content(self.path / "sparse-patterns"), *(os.fsencode(path_pattern(p)) for p in changed)]
        write_atomic(self.path / _SPARSE, b"\n".join([*patterns, b""]))

    async def fetch_for_checkout(self, tree: str) -> None:
        if not self.is_partial:
            return
        files, outside = await self.files(tree), await self.outside_sparse_checkout(tree)
        await self.fetch_blobs(entry for path, entry in files.items() if path not in outside)

    async def outside_sparse_checkout(self, tree: str) -> set[str]:
        if not self.is_sparse:
            return set()
        with self._throwaway_index() as git:
            # With an empty work tree and a full index, this only marks what the patterns leave out.
            (empty := self.path / "empty").mkdir(exist_ok=True)
            git = git.with_env(GIT_WORK_TREE=empty)
            await git("read-tree", tree)
            await git("sparse-checkout", "reapply")
            return {row[2:] for row in await git.fields("ls-files", "-z", "-t") if row.startswith("S ")}

    async def write_tree(self, git: Git) -> str:
        return await git("write-tree", *(["--missing-ok"] if self.is_partial else []))

    async def tree_of(self, commit: str) -> str:
        if (tree := _trees.get(commit)) is None:
            await self.fetch_trees(commit)
            _remember(commit, tree := await self.git("rev-parse", f"{commit}^{{tree}}"))
        return tree

    async def commit(self, tree: str, parents: Iterable[str], message: str, **facts: str) -> str:
        """Makes a commit. `facts` are git's variables for the author and the committer."""
        options = [option for parent in parents for option in ("-p", parent)]
        git = self.git.with_env(**facts)
        commit = await git("commit-tree", tree, *options, stdin=message.encode(errors="replace"))
        await self._publish(commit)
        _remember(commit, tree)
        return commit

    async def set_branch(self, name: str, commit: str, *, expected: str | None = None) -> None:
        """Moves a branch of Gema0's own in the user's repository to a commit that was made here."""
        await self.repo.set_branch(name, commit, expected=expected, made_in=self.objects)

    async def new_objects(self, commit: str) -> set[str]:
        """Returns the ids of the objects that the commit has and its parents lack."""
        query = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any", f"{commit}^!")
        return set((await self.git(*query)).split())

    async def _publish(self, commit: str) -> None:
        ids, packs = await self.new_objects(commit), []
        for index in self.objects.new_packs:
            with suppress(FileNotFoundError):  # Another task was quicker.
                if not ids.isdisjoint((await self.git("show-index", stdin=index.read_bytes())).split()):
                    packs.append(index)
        await asyncio.to_thread(self.objects.publish, ids, packs)

    async def files(self, tree: str) -> dict[str, Entry]:
        await self.fetch_trees(tree)
        rows = (row.split("\t", 1) for row in await self._listing("ls-tree -r -z", tree))
        return {path: Entry(about[:6], about.rpartition(" ")[2]) for about, path in rows}

    async def read(self, tree: str, path: str) -> bytes | None:
        try:
            if self.is_partial:
                await self.fetch_blobs([Entry("", await self.git("rev-parse", "--verify", f"{tree}:{path}"))])
            return await self.git.raw("cat-file", "blob", f"{tree}:{path}")
        except GitError:
            return None

    async def changes(self, before: str, after: str) -> list[Change]:
        await self.fetch_trees(before, after)
        fields = await self._listing("diff-tree -r -z --no-renames", before, after)
        changes = []
        for about, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, status = about[1:].split()
            was = None if status == "A" else Entry(old_mode, old)
            changes.append(Change(path, was, None if status == "D" else Entry(new_mode, new)))
        await self.fetch_blobs(entry for change in changes for entry in (change.before, change.after))
        return changes

    async def diff(self, before: str, after: str, paths: Iterable[str] = (), *, prefix: str = "") -> str:
        if self.is_partial:
            await self.changes(before, after)
        options = ("-r", "-p", "-M", "-U3", f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}")
        patch = await self.git.raw("diff-tree", *options, before, after, "--", *paths)
        return patch.decode(errors="replace")

    async def submodule(self, path: str) -> Self | None:
        """Returns a submodule's git directory, or None unless the user has it checked out."""
        if not (self.repo.root / path / ".git").exists():
            return None
        repo = await Repository.open(self.repo.root / path)
        return await self.open(repo, self.path / "modules" / quote(path, safe=""), is_apart=self.is_apart)

    async def work_in_submodules(
        self, changes: Iterable[Change]
    ) -> AsyncIterator[tuple[str, Self, str, str]]:
        """Yields each changed submodule whose new commit no remote has: its prefix, git directory and two commits."""
        for change in changes:
            if not (change.before and change.after and change.before.mode == change.after.mode == SUBMODULE):
                continue
            old, new = change.before.object_id, change.after.object_id
            if inner := await self.submodule(change.path):
                remotes = (await inner.repo.git("rev-parse", "--remotes")).split()
                asked = line_separated([new, *(f"^{each}" for each in (old, *remotes))])
                if await inner.git("rev-list", "-1", "--stdin", stdin=asked, ok=(0, 128)):
                    yield f"{change.path}/", inner, old, new

    async def store(self, mode: str, content: bytes) -> Entry:
        return Entry(mode, await self.git("hash-object", "-w", "--stdin", stdin=content))

    async def edited(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these paths set, or removed where the entry is None."""
        with self._throwaway_index() as git:
            await git("read-tree", tree)
            await stage(git, entries, like=tree)
            return await self.write_tree(git)

    async def merge(
        self,
        ours: str,
        theirs: str,
        labels: tuple[str, str] | None = None,
        *,
        git: Git | None = None,
        options: Iterable[str] = (),
    ) -> Merge:
        """Merges two commits by their lines, which tells whether one holds the changes of the other.

        A merge that is kept goes through `merge_rules`, which passes its `git` and `options`.
        `labels` name the sides in conflict markers, and must be valid names of refs.
        """
        await self.repo.refuse_cut_history(ours, theirs)
        if self.is_partial and (fork := await self.git("merge-base", ours, theirs, ok=(0, 1))):
            for side in (ours, theirs):
                await self.changes(fork, side)
        # Git labels a side as it was spelt, and reads the form of `git describe` with no such ref.
        if labels:
            ours, theirs = f"{labels[0]}-0-g{ours}", f"{labels[1]}-0-g{theirs}"
        query = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *options, ours, theirs)
        fields = await (git or self.git).fields(*query, ok=(0, 1, 129))
        if not fields:
            raise InputError("Merging needs git 2.38 or later. Upgrade git, or use `git merge` yourself.")
        return Merge(fields[0], [path for path in fields[1:] if path])

    async def _listing(self, command: str, *revisions: str) -> list[str]:
        """Returns the fields that a command prints about these revisions. The latest few answers are kept."""
        if (fields := self._listings.get(query := (*command.split(), *revisions))) is None:
            fields = await self.git.fields(*query)
            if len(self._listings) >= _MOST_LISTINGS:
                del self._listings[next(iter(self._listings))]
            if all(map(OBJECT_ID.fullmatch, revisions)):
                self._listings[query] = fields
        return fields

    @contextmanager
    def _throwaway_index(self) -> Iterator[Git]:
        index = self.path / f"index-{secrets.token_hex(4)}"
        try:
            yield self.git.with_env(GIT_INDEX_FILE=index)
        finally:
            index.unlink(missing_ok=True)

    async def _create(self) -> None:
        settings = await read_settings(self.repo.git, _READ_SETTINGS)
        copied = {key: value for key, value in settings.items() if re.fullmatch(_COPIED_SETTINGS, key)}
        # The switches that commit hooks read. Other values there may be secrets.
        copied |= {k: v for k, v in settings.items() if k.startswith("hooks.") and v in ("true", "false")}
        defaults = {
            "user.name": "Gema0",
            "user.email": "gema0@localhost",
            "core.repositoryformatversion": "1",
        }
        fixed = {"core.excludesfile": "", "core.attributesfile": ""}
        fixed |= {"core.fsync": "loose-object", "core.fsyncmethod": "batch"}
        (self.path / "refs").mkdir(parents=True, exist_ok=True)
        own_filters = {key: value for key, value in settings.items() if key.startswith("filter.")}
        fixed |= await filters.freeze(self.repo, own_filters, self.path)
        if self.is_apart:  # Git LFS then stores new files here, and finds the user's through the alternates.
            fixed.pop("lfs.storage", None)
        if is_true(settings.get("core.sparsecheckout")):
            file = await self.repo.git("rev-parse", "--path-format=absolute", "--git-path", _SPARSE)
            if patterns := _content(Path(file)):
                write_atomic(self.path / "sparse-patterns", patterns)
                write_atomic(self.path / _SPARSE, patterns)
                fixed["core.sparsecheckout"] = "true"
        promisors = [key[7:-9] for key in settings if key.endswith(".promisor") and is_true(settings[key])]
        if promisor := settings.get("extensions.partialclone") or next(iter(promisors), None):
            write_atomic(self.path / "promisor", promisor)

        def users(setting: str, name: str) -> bytes:
            default = Path(os.environ.get("XDG_CONFIG_HOME", "~/.config"), "git", name)
            return _content(self.repo.root / Path(settings.get(setting, default)).expanduser())

        info = self.repo.git_dir / "info"
        ignores = [*map(str.encode, _ALWAYS_IGNORED), users("core.excludesfile", "ignore")]
        write_atomic(self.path / "info" / "exclude", b"\n".join([*ignores, _content(info / "exclude"), b""]))
        pinned = await filters.pinned_attributes(self.repo) if self.filters.exists() else []
        attributes = [*map(os.fsencode, pinned), _content(info / "attributes"), b""]
        write_atomic(self.path / "info" / "attributes", b"\n".join(attributes))
        if global_attributes := users("core.attributesfile", "attributes"):
            write_atomic(self.path / "attributes", global_attributes)
            fixed["core.attributesfile"] = str(self.path / "attributes")
        write_atomic(self.path / "config", as_config(defaults | copied | fixed))
        if merging := {key: value for key, value in settings.items() if re.fullmatch(_MERGE_SETTINGS, key)}:
            write_atomic(self.merge_settings, as_config(merging))
        write_atomic(self.path / "HEAD", "ref: refs/heads/none\n")


def _content(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""


async def index_entries(git: Git) -> list[tuple[str, Entry]]:
    """Returns an index's paths with their entries. A path with a conflict has several."""
    rows = (row.split("\t", 1) for row in await git.fields("ls-files", "-z", "--stage"))
    return [(path, Entry(*about.split()[:2])) for about, path in rows]


async def stage(git: Git, entries: Mapping[str, Entry | None], *, like: str) -> None:
    """Set or remove paths in an index. `like` is any full object id, whose length tells the hash in use."""
    absent = Entry("0", "0" * len(like))
    rows = (f"{(e or absent).mode} {(e or absent).object_id}\t{path}" for path, e in entries.items())
    await git("update-index", "-z", "--index-info", stdin=nul_separated(rows))


def _remember(commit: str, tree: str) -> None:
    if OBJECT_ID.fullmatch(commit) and OBJECT_ID.fullmatch(tree):
        if len(_trees) >= _MOST_TREES:
            _trees.clear()
        _trees[commit] = tree

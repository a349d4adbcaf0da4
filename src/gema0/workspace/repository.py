"""The user's repository. Gema0 reads it, and adds objects and its own branches."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from gema0.core.errors import InputError
from gema0.workspace.git import Git, GitError
from gema0.workspace.git_config import quoted
from gema0.workspace.objects import ObjectStore

NOTES_FOLDER = ".gema0"
MEMBERS = "gema0-members.json"
MERGE_PINS = "merges"  # For the merge of a run's work with its plan, until that is on a branch.
# Git holds a ref's lock for milliseconds, so an older one belongs to a process that died.
_STALE_LOCK = 2.0


@dataclass(frozen=True)
class Repository:
    root: Path
    git_dir: Path  # The common one, when `root` is a linked work tree.
    # The folder under the root from which the repository was opened.
    start: str = field(default="", compare=False, kw_only=True)

    @classmethod
    async def open(cls, path: Path) -> Self:
        if not path.is_dir():
            raise InputError(
                f"The folder {path} does not exist. Give a git repository.", advice="Name it with --repo."
            )
        try:
            found = await Git(path)(
                "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix"
            )
        except GitError as error:
            if "not a git repository" not in str(error):
                raise InputError(str(error)) from None
            raise InputError(
                f"{path.resolve()} is not in a git repository. Make it one, with a commit.",
                advice="Run `git init && git add -A && git commit -m Start`, or give one with --repo.",
            ) from None
        root, git_dir, prefix = found.split("\n")
        return cls(Path(root), Path(git_dir), start=prefix.removesuffix("/"))

    @property
    def address(self) -> Path:
        """The path that a run stores to open the repository again."""
        return self.root

    @property
    def checkouts(self) -> list[Path]:
        return [self.root]

    @property
    def git(self) -> Git:
        return Git(self.root)

    async def find(self, revision: str) -> str | None:
        query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return await self.git(*query, ok=(0, 1, 128)) or None

    async def commit(self, revision: str = "HEAD") -> str:
        if found := await self.find(revision):
            return found
        if revision == "HEAD":
            raise InputError(
                f"{self.root} has no commits. Commit its files first.",
                advice="Run: git add -A && git commit -m Start",
            )
        raise InputError(f'{self.root} has no commit or branch "{revision}". Check the name, or fetch it.')

    async def current_branch(self) -> str | None:
        return await self.git("symbolic-ref", "--quiet", "--short", "HEAD", ok=(0, 1)) or None

    async def default_branches(self) -> list[str]:
        """The names of the remotes' default branches, or else the usual ones."""
        targets = (await self.git("for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD")).split()
        return [target.split("/", 3)[-1] for target in targets] or ["main", "master"]

    async def merge_base(self, first: str, second: str) -> str | None:
        return await self.git("merge-base", first, second, ok=(0, 1)) or None

    async def contains(self, commit: str, ancestor: str) -> bool:
        return await self.merge_base(commit, ancestor) == ancestor

    async def refuse_cut_history(self, first: str, second: str) -> None:
        """Raises if this clone is too shallow to show where two commits part."""
        if (self.git_dir / "shallow").exists() and not await self.merge_base(first, second):
            raise InputError(
                f"{self.root} is a shallow clone, and lacks the history that joins {first[:10]} and {second[:10]}.",
                advice="Run `git fetch --unshallow`, then try again.",
            )

    async def upstream_of(self, branch: str) -> str | None:
        """Returns the full name of the remote's branch that a local one follows."""
        found = await self.git("for-each-ref", "--format=%(refname) %(upstream)", f"refs/heads/{branch}")
        upstream = dict(row.split(" ") for row in found.splitlines()).get(f"refs/heads/{branch}", "")
        return upstream if upstream.startswith("refs/remotes/") else None

    async def branches_of_runs(self) -> set[str]:
        """Returns the full names of the branches that hold a run's work, whatever pattern has named them."""
        shown = "--format=%(refname) %(trailers:key=Gema0-Run,valueonly,separator=%x20)"
        rows = map(str.split, (await self.git("for-each-ref", shown, "refs/heads")).splitlines())
        return {
            ref
            for ref, *runs in rows
            if ref.startswith("refs/heads/gema0/") or any(run in ref for run in runs)
        }

    async def git_paths(self, *names: str) -> list[Path]:
        found = await self.git("rev-parse", *(word for name in names for word in ("--git-path", name)))
        return [self.root / path for path in found.split("\n")]

    async def is_merging(self) -> bool:
        """True while a merge, cherry-pick, revert or rebase is unfinished in this checkout."""
        markers = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
        return any(marker.exists() for marker in await self.git_paths(*markers))

    async def dirty_paths(self) -> list[str]:
        entries = await self.git.fields(
            "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"
        )
        return [entry[3:] for entry in entries if not entry[3:].startswith(f"{NOTES_FOLDER}/")]

    async def ignored_paths(self) -> list[str]:
        """Ignored files, and ignored folders as a whole."""
        query = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.removesuffix("/") for path in await self.git.fields(*query)]

    async def set_branch(
        self, name: str, commit: str, *, expected: str | None = None, made_in: ObjectStore | None = None
    ) -> None:
        """Move a branch of Gema0's own. Raises GitError unless it is at `expected` ("" for absent)."""
        lock = self.git_dir / "refs" / "heads" / f"{name}.lock"
        with suppress(FileNotFoundError):
            await asyncio.sleep(min(_STALE_LOCK, lock.stat().st_mtime + _STALE_LOCK - time.time()))
            lock.unlink()
        durable = self.git.with_env(GIT_CONFIG_PARAMETERS="'core.fsync=reference'")
        old = [] if expected is None else [expected]
        await _update_ref(durable, made_in, "-m", "gema0", f"refs/heads/{name}", commit, *old)

    async def pin(
        self, run_id: str, commit: str | None, kind: str = "runs", *, made_in: ObjectStore | None = None
    ) -> None:
        """Keeps a commit that is on no branch from `git gc`. None lets it go."""
        ref = f"refs/gema0/{kind}/{run_id}"
        await _update_ref(self.git, made_in, *((ref, commit) if commit else ("-d", ref)))

    async def branches_with(self, commit: str) -> list[str]:
        query = ("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", commit, "refs/heads")
        return (await self.git(*query, ok=(0, 129))).splitlines()

    async def delete_branch(self, name: str, expected: str) -> None:
        await self.git("update-ref", "--no-deref", "-d", f"refs/heads/{name}", expected)

    async def checked_out_branches(self) -> set[str]:
        return set(await self.work_trees())

    async def work_trees(self) -> dict[str, Path]:
        """The folder in which each branch is checked out."""
        found, folder = {}, self.root
        for line in await self.git.fields("worktree", "list", "--porcelain", "-z"):
            if line.startswith("worktree "):
                folder = Path(line.removeprefix("worktree "))
            elif line.startswith("branch "):
                found[line.removeprefix("branch refs/heads/")] = folder
        return found


async def _update_ref(git: Git, made_in: ObjectStore | None, *args: str) -> None:
    """Writes a ref. `made_in` has the objects of a new commit, which `git gc` may take until the ref is there."""
    if made_in:
        git = git.with_env(GIT_ALTERNATE_OBJECT_DIRECTORIES=quoted(str(made_in.published)))
    await git("update-ref", "--no-deref", *args)
    if made_in:
        await asyncio.to_thread(made_in.restore)

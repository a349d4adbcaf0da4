"""A folder whose content Gema0 sets and records through an index of its own."""

import asyncio
import json
import os
import shutil
from collections.abc import AsyncIterator, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from gema0.workspace import linked_trees
from gema0.workspace.credentials import without_url_logins
from gema0.workspace.files import read_record, remove, write_atomic
from gema0.workspace.git import Git, GitError, nul_separated
from gema0.workspace.git_config import as_config, path_pattern, read_settings
from gema0.workspace.private_git import SUBMODULE, PrivateGitDir, index_entries
from gema0.workspace.repository import NOTES_FOLDER, Repository

_MOST_NAMED = 100  # Paths on one command line.


@dataclass(frozen=True)
class Tree:
    private_git: PrivateGitDir
    path: Path
    name: str  # Tells this tree's index from the others in the git directory.
    # Whether the tree may outlast the git directory. Its records are then beside it.
    is_lasting: bool = False

    @property
    def records(self) -> Path:
        return self.path.parent / "records" if self.is_lasting else self.private_git.path

    def beside(self, name: str) -> "Tree":
        return replace(self, path=self.path.with_name(name), name=name)

    def record(self, kind: str) -> Path:
        """Returns the file in which one kind of fact about this tree is kept. `forget` deletes them all."""
        return self.records / f"{self.name}.{kind}"

    @property
    def git(self) -> Git:
        return Git(self.path, self.private_git.git.env).with_env(
            GIT_WORK_TREE=self.path, GIT_INDEX_FILE=self.record("index")
        )

    @property
    def kept(self) -> list[str]:
        """Paths that belong to the folder and not to the work: never recorded, never cleaned."""
        return list(read_record(self.record("kept"), []))

    @property
    def is_ready(self) -> bool:
        """True once the folder has all that is carried or set up."""
        return self.record("ready").exists() and self.path.is_dir()

    def keep(self, paths: Iterable[str]) -> None:
        write_atomic(self.record("kept"), json.dumps(sorted({*self.kept, *paths})))

    def release(self, paths: Iterable[str]) -> None:
        """Lets the next checkout clean these kept paths away."""
        write_atomic(self.record("kept"), json.dumps(sorted({*self.kept} - {*paths})))

    def forget(self) -> None:
        """Deletes the tree's index and other records, and leaves the folder as it is."""
        for record in self._in_each_git_dir(f"{self.name}.*"):
            record.unlink()

    def break_locks(self) -> None:
        """Removes the index locks that a crash has left. Only the tree's one holder may call this."""
        for lock in self._in_each_git_dir(f"{self.name}.index.lock"):
            lock.unlink()

    async def checkout(self, tree: str, *, sparing: Collection[str] = ()) -> list[Path]:
        """Make the folder hold exactly this tree or commit, the kept paths, and the folders with a name in `sparing`.

        Returns those folders.
        """
        for folder in (self.path, self.records):
            folder.mkdir(parents=True, exist_ok=True)
        if self.private_git.is_sparse:
            await self.private_git.widen_sparse_checkout(tree, first=tree)
        await self.private_git.fetch_for_checkout(tree)
        exclusions = self._exclusions()
        # Both commands walk the folder, so they run together. `clean` then checks what is listed once more.
        strays, _ = await asyncio.gather(
            self.git.fields("ls-files", "-z", "--others", "--directory", *exclusions),
            self.git("read-tree", "--reset", "-u", tree),
        )
        folders = [*(path for path in strays if path.endswith("/")), *self.kept]
        spared = {path for path in folders if PurePosixPath(path).name in sparing}
        strays = [path for path in strays if path not in spared]
        if len(strays) > _MOST_NAMED or (self.private_git.repo.root / ".gitmodules").exists():
            exclusions += (f"--exclude={path_pattern(path.removesuffix('/'))}/" for path in spared)
            await self.git("clean", "-ffdxq", *exclusions)
        elif strays:
            await self.git("clean", "-ffdxq", *exclusions, "--", *(path.removesuffix("/") for path in strays))
        if self.record("attached").exists():
            await self._move_head(tree)
        async for _, commit, submodule in self._submodules():
            await submodule.checkout(commit)
        return [self.path / path for path in spared]

    async def adopt(self, commit: str) -> None:
        """Start tracking the user's own checkout from this commit, touching no file."""
        await self.private_git.fetch_trees(commit)
        await self.git("read-tree", commit)
        listed = await self.private_git.repo.git.fields("ls-files", "-z", "-t")
        # What a sparse checkout leaves out has not been deleted.
        if sparse := [row[2:] for row in listed if row.startswith("S ")]:
            await self.git("update-index", "-z", "--skip-worktree", "--stdin", stdin=nul_separated(sparse))
        await self.git("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        async for _, inner, submodule in self._submodules():
            await submodule.adopt(inner)

    async def switch(self, old: str, new: str) -> None:
        """Apply what differs between two trees. It refuses, and changes nothing, rather than overwrite an edit."""
        await self.git("update-index", "-q", "--ignore-submodules", "--refresh", ok=(0, 1))
        if self.private_git.is_sparse:
            await self.private_git.widen_sparse_checkout(new, first=old)
        await self.private_git.fetch_for_checkout(new)
        await self.git("read-tree", "-m", "-u", old, new)

    async def untracked(self) -> list[str]:
        """Everything that the index lacks, ignored or not; a new folder counts as one path."""
        return [
            p.removesuffix("/") for p in await self.git.fields("ls-files", "-z", "--others", "--directory")
        ]

    async def snapshot(self, branch: str | None = None) -> str:
        """Record the folder and return its tree id. Work in a submodule is committed to `branch` there."""
        modified, new = await asyncio.gather(
            self.git.fields("ls-files", "-z", "--modified"),
            self.git.fields("ls-files", "-z", *self._new_files()),
        )
        listed = modified + new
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
            if tree != await submodule.private_git.tree_of(commit):
                # The new commit replaces the run's earlier one, which may hold files that are gone now.
                subject = f"Work for {branch or 'Gema0'}"
                last = await submodule.git("log", "-1", "--format=%s%n%P", commit)
                parent = (
                    last.removeprefix(f"{subject}\n")
                    if branch and last.startswith(f"{subject}\n")
                    else commit
                )
                saved = await submodule.private_git.commit(tree, [parent], f"{subject}\n")
                if branch:
                    await submodule.private_git.set_branch(branch, saved)
                await self.git("update-index", "--cacheinfo", SUBMODULE, saved, path)
        try:
            return await self.private_git.write_tree(self.git)
        except GitError:
            return await self.rebuild_index()

    async def rebuild_index(self) -> str:
        """Records anew each file whose object `git gc` has deleted. Returns the index's tree."""
        rows = [row.split("\t", 1) for row in await self.git.fields("ls-files", "-z", "-t", "--stage")]
        # What a sparse checkout leaves out has no file to record, and in a partial clone no object either.
        blobs = {
            path: about.split()[2] for about, path in rows if about[0] != "S" and about[2:8] != SUBMODULE
        }
        present = await self.git.blob_sizes(blobs.values())
        lost = nul_separated(path for path, blob in blobs.items() if blob not in present)
        await self.git("update-index", "-z", "--force-remove", "--stdin", stdin=lost)
        await self.git("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=lost)
        return await self.private_git.write_tree(self.git)

    async def attach_git(self, commit: str, branch: str) -> None:
        """Give the folder a .git that borrows the repository's objects and shares nothing else.

        It has a copy of the user's refs, because checks name `origin/main` and build tools read the tags.
        """
        dot_git, repo = self.path / ".git", self.private_git.repo
        remove(dot_git)
        shutil.copytree(self.private_git.path / "info", dot_git / "info")
        if (self.private_git.path / "shallow").exists():
            shutil.copy(self.private_git.path / "shallow", dot_git)
        # Git LFS then keeps new files in this .git, and finds the user's through the alternates.
        own = await _remotes(repo, branch) | {"lfs.storage": "lfs"}
        write_atomic(dot_git / "config", (self.private_git.path / "config").read_bytes() + as_config(own))
        with (dot_git / "info" / "exclude").open("ab") as exclude:
            exclude.writelines(os.fsencode(f"{path_pattern(path)}\n") for path in self.kept)
        self.borrow_objects()
        shared = ("refs/heads", "refs/remotes", "refs/tags")
        rows = (
            await repo.git("for-each-ref", "--format=%(objectname) %(refname) %(symref)", *shared)
        ).splitlines()
        refs = {name: (target, symbolic) for target, name, symbolic in (row.split(" ") for row in rows)}
        runs, own_branch = await repo.branches_of_runs(), f"refs/heads/{branch}/"
        refs = {
            name: ref for name, ref in refs.items() if not (name in runs or f"{name}/".startswith(own_branch))
        }
        write_atomic(self.record("attached"), json.dumps({"branch": branch, "commit": commit, "refs": refs}))
        await self._move_head(commit)

    async def is_git_behind(self, base: str) -> bool:
        """True if the tree's own git lacks a new base, whose work it would then show as stray edits."""
        if not self.record("attached").exists():
            return False
        commit = json.loads(self.record("attached").read_bytes())["commit"]
        return commit != base and not await self.private_git.repo.contains(commit, base)

    @property
    def given_refs(self) -> tuple[dict[str, str], str]:
        """The refs that the folder's .git was given, and the branch that it has checked out."""
        attached = json.loads(self.record("attached").read_bytes())
        return {name: target for name, (target, _) in attached["refs"].items()}, attached["branch"]

    async def _move_head(self, revision: str) -> None:
        """Makes the folder's own git show what is checked out as committed, as a check that runs git expects."""
        attached, dot_git = json.loads(self.record("attached").read_bytes()), self.path / ".git"
        if revision != attached["commit"] and await self.private_git.tree_of(revision) == revision:
            revision = await self.private_git.commit(revision, [attached["commit"]], "Check these files\n")
        if dot_git.is_symlink() or not dot_git.is_dir():
            await self.attach_git(revision, attached["branch"])
            return
        # Nothing below the top of .git is trusted: a link there could lead out of the tree.
        for name in ("refs", "index", "HEAD", "packed-refs"):
            remove(dot_git / name)
        shutil.copy2(self.record("index"), dot_git / "index")
        packed = (
            f"{target} {name}\n" for name, (target, symbolic) in attached["refs"].items() if not symbolic
        )
        write_atomic(dot_git / "packed-refs", os.fsencode("".join(packed)))
        for name, (_, symbolic) in attached["refs"].items():
            if symbolic:
                write_atomic(dot_git / name, os.fsencode(f"ref: {symbolic}\n"))
        write_atomic(dot_git / "refs" / "heads" / attached["branch"], f"{revision}\n")
        write_atomic(dot_git / "HEAD", f"ref: refs/heads/{attached['branch']}\n")

    def stage_on(self, parent: str) -> None:
        """Makes the folder's own git show what was just checked out as staged on this commit, as a hook expects."""
        write_atomic(self.path / ".git" / "refs" / "heads" / self.given_refs[1], f"{parent}\n")

    def borrow_objects(self) -> None:
        """Points the folder's .git at the repository's objects, wherever they are now."""
        lenders = "".join(f"{folder}\n" for folder in self.private_git.objects.lenders)
        write_atomic(self.path / ".git" / "objects" / "info" / "alternates", os.fsencode(lenders))

    def _in_each_git_dir(self, pattern: str) -> Iterator[Path]:
        """Yields the matching files of the private git directory, and of those of the submodules."""
        folders = list({self.records, self.private_git.path})
        for folder in folders:
            folders += folder.glob("modules/*")
            yield from folder.glob(pattern)

    def _exclusions(self) -> list[str]:
        return [f"--exclude={path_pattern(path)}" for path in self.kept]

    def _new_files(self) -> list[str]:
        return ["--others", "--exclude-standard", *self._exclusions()]

    async def _flattened(self, listed: Iterable[str]) -> AsyncIterator[str]:
        """Yields the listed paths, with a nested repository as its files. Git would record only a pointer to it.

        A second work tree of this repository, as in .claude/worktrees, is no part of this one.
        """
        for path in listed:
            if not path.endswith("/"):
                yield path
                continue
            if linked_trees.is_second_tree(self.path / path, self.path):
                continue
            inner = Tree(self.private_git, self.path / path, "nested")
            found = await inner.git.fields("ls-files", "-z", *inner._new_files())
            async for file in self._flattened(path + name for name in found):
                yield file

    async def _submodules(self) -> AsyncIterator[tuple[str, str, "Tree"]]:
        """The path, commit and tree of each submodule that the user has checked out."""
        root = self.private_git.repo.root
        if not (root / ".gitmodules").exists():
            return
        for path, entry in await index_entries(self.git):
            if entry.mode != SUBMODULE:
                continue
            folder = self.path / path
            # A link in its place could lead anywhere.
            is_plain = folder.is_dir() and folder.resolve() == self.path.resolve() / path
            if is_plain and (private_git := await self.private_git.submodule(path)):
                yield path, entry.object_id, Tree(private_git, folder, self.name)


async def _remotes(repo: Repository, branch: str) -> dict[str, str]:
    """The user's remotes with no credentials and no way to push, and their branch's upstream."""
    found = await read_settings(repo.git, r"^(remote\..*\.(url|fetch|promisor)|branch\..*\.(remote|merge))$")
    current = f"branch.{await repo.current_branch()}." if found else ""
    settings = {}
    for key, value in found.items():
        if key.endswith(".url"):
            settings[key] = without_url_logins(value.partition("?")[0])
            settings[key.removesuffix("url") + "pushurl"] = "/no-push-from-a-run"
        elif key.startswith("remote."):
            settings[key] = value
        elif key in (f"{current}remote", f"{current}merge"):
            settings[f"branch.{branch}.{key.removeprefix(current)}"] = value
    return settings

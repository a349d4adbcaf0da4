"""The sandbox rules for the commands of one work tree."""

import json
import os
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gema0.core.policy import Policy
from gema0.workspace import carry, git_access, local_secrets, neighbours, python_env
from gema0.workspace.files import read_record, write_atomic
from gema0.workspace.package_caches import PackageCaches, tool_folders
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Mount, Sandbox
from gema0.workspace.tree import Tree


@dataclass(frozen=True)
class Confinement:
    tree: Tree
    policy: Policy
    caches: PackageCaches

    @cached_property
    def readable(self) -> list[Path]:
        root = self._repo.root / self.policy.workdir
        return [Path(os.path.normpath(root / Path(path).expanduser())) for path in self.policy.readable]

    @property
    def handed_over(self) -> list[Path]:
        """The user's paths outside the repository that commands may read."""
        return [*self.readable, *self._neighbours]

    @property
    def writable(self) -> list[Path]:
        return [Path(path).expanduser() for path in self.policy.writable]

    @property
    def links(self) -> list[tuple[Path, Path]]:
        """The links that give the tree the surroundings of the checkout, each with its target."""
        root, tree = self._repo.root, self.tree.path
        if tree == root:
            return []
        beside = [
            path for path, typed in zip(self.readable, self.policy.readable, strict=True) if typed[:2] == ".."
        ]
        versions = ((tree.parent / file.name, file) for file in self._version_files)
        return [*neighbours.links(root, tree, [*self._neighbours, *beside]), *versions]

    def applied_to(self, sandbox: Sandbox, *, read_only: Iterable[str]) -> Sandbox:
        """Returns the sandbox with this tree's rules added. `read_only` names paths of the tree."""
        policy, private_git, repo, writable = self.policy, self.tree.private_git, self._repo, self.writable
        readable = [*self.readable, *git_access.readable(private_git)]
        readable += [self.tree.path / path for path in read_only]
        hidden = [Path(policy.hidden)] if policy.hidden else []
        commands = list(filter(None, [*policy.checks, policy.setup, policy.teardown, policy.preview]))
        venvs = [*filter(python_env.is_venv, (repo.root / path for path in (*carry.VENVS, *self.tree.kept)))]
        if is_in_place := self.tree.path == repo.root:
            readable += [repo.git_dir, repo.root / ".git"]
            covered = read_record(self.tree.record("covered"), [])
            # These two name URLs as they were typed, with any login.
            hidden += [repo.git_dir / "logs", repo.git_dir / "FETCH_HEAD"]
            hidden += [repo.root / path for path in covered if repo.root / path not in readable]
            commands += [shlex.quote(str((venv / "bin" / "python").resolve())) for venv in venvs]
        else:  # A borrowed environment reads its packages in the checkout's.
            readable += [
                p for p in venvs if sandbox.trusts_repository or p.resolve().is_relative_to(repo.root)
            ]
        sandbox = replace(sandbox, checkouts=tuple(git_access.checkouts(repo)), emptied=tuple(tool_folders()))
        if sandbox.trusts_repository:
            sandbox = self._with_neighbours(sandbox)
        if sandbox.keeps_caches:
            writable = [self.caches.shared, *writable]
        elif self.caches.has_overlays:
            sandbox = sandbox.plus(mounts=[Mount(self.caches.shared, lower=self.caches.shared, store=None)])
        else:
            hidden.append(self.caches.shared)
        return sandbox.plus(
            hidden=hidden,
            readable=readable,
            writable=[self.tree.path, *writable],
            mounts=(m for m in self.caches.mounts() if not any(map(m.path.is_relative_to, self.writable))),
            commands=commands if sandbox.trusts_repository else (),
            files=git_access.configuration(repo.git_dir)
            if is_in_place or private_git.filters.exists()
            else (),
        )

    def with_checkout(self, sandbox: Sandbox) -> Sandbox:
        """Returns a sandbox that shows the user's checkout, in which a command can neither write nor send anything."""
        mounts = tuple(replace(mount, cache=self.caches.shared) for mount in sandbox.mounts)
        return replace(sandbox, writable=(), network=False, mounts=mounts).plus(
            hidden=[self.caches.shared], readable=[self.tree.path, *self._repo.checkouts]
        )

    async def cover_uncarried(self, tracked: Collection[str]) -> None:
        """Hides the checkout's secret files that are not carried, for work in the checkout itself."""
        if found := await local_secrets.secret_files(self.tree.private_git):
            carried = await carry.needed(self._repo, tracked, self.policy.carry, self.policy.workdir)
            covered = [path for path in found if not any(f"{path}/".startswith(f"{c}/") for c in carried)]
            write_atomic(self.tree.record("covered"), json.dumps(covered))

    async def cover_neighbours_logins(self) -> None:
        """Hides the logins of the neighbours, which the user did not hand over."""
        if found := [
            str(file) for folder in self._neighbours for file in await neighbours.login_files(folder)
        ]:
            write_atomic(self.tree.record("neighbours"), json.dumps(found))

    def _with_neighbours(self, sandbox: Sandbox) -> Sandbox:
        """Shows the neighbours. A build may write in one, and what it writes is dropped."""
        named = [path for path in self._neighbours if not any(map(path.is_relative_to, self.readable))]
        paths = [*named, *self._version_files]
        paths = [path for path in paths if not any(map(path.resolve().is_relative_to, sandbox.hidden))]
        layered = [path for path in paths if self.caches.has_overlays and path.is_dir()]
        logins = map(Path, read_record(self.tree.record("neighbours"), []))
        return sandbox.plus(
            readable=[path for path in paths if path not in layered],
            mounts=(Mount(path, lower=path, store=None) for path in layered),
            hidden=(f for f in logins if any(map(f.is_relative_to, named)) and f not in self.readable),
            files=(file for path in named for file in git_access.configuration(path / ".git")),
            links=self.links,
        )

    @property
    def _version_files(self) -> list[Path]:
        found = neighbours.version_files(self._repo.root)
        return [file for file in found if not (self.tree.path / file.name).exists()]

    @property
    def _neighbours(self) -> list[Path]:
        paths = (Path(os.path.normpath(self._repo.root / path)) for path in self.policy.neighbours)
        return list(filter(Path.exists, paths))

    @property
    def _repo(self) -> Repository:
        return self.tree.private_git.repo

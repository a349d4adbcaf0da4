"""The sandbox rules for the commands of one work tree."""

import json
import os
import shlex
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gema0.core.policy import Policy
from gema0.workspace import carry, git_access, local_secrets, python_env
from gema0.workspace.files import read_record, write_atomic
from gema0.workspace.package_caches import PackageCaches, tool_folders
from gema0.workspace.repository import Repository
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree


@dataclass(frozen=True)
class Confinement:
    tree: Tree
    policy: Policy
    caches: PackageCaches

    @property
    def readable(self) -> list[Path]:
        root = self._repo.root / self.policy.workdir
        return [Path(os.path.normpath(root / Path(path).expanduser())) for path in self.policy.readable]

    @property
    def writable(self) -> list[Path]:
        return [Path(path).expanduser() for path in self.policy.writable]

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
        return sandbox.plus(
            hidden=hidden,
            readable=readable,
            writable=[self.tree.path, self.caches.shared, *writable],
            mounts=(m for m in self.caches.mounts() if not any(map(m.path.is_relative_to, writable))),
            commands=commands if sandbox.trusts_repository else (),
            files=git_access.configuration(repo) if is_in_place or private_git.filters.exists() else (),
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

    @property
    def _repo(self) -> Repository:
        return self.tree.private_git.repo

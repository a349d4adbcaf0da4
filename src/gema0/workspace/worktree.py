"""A tree in which commands can run: checked out, with its dependencies, and confined."""

import asyncio
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.limits import format_duration
from gema0.core.policy import Policy
from gema0.core.text import clip, printable
from gema0.workspace import carry, environment, python_env
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.process import Site
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.tree import Tree


class SetupError(InputError):
    """The `setup` command failed."""


@dataclass(frozen=True)
class WorkTree:
    tree: Tree
    policy: Policy
    sandbox: Sandbox | None  # What must stay out of sight; this class adds what must be in reach.
    cache: Path  # For package managers and compilers, whose own cache is read-only in the sandbox.
    owner: str = "-"

    @property
    def path(self) -> Path:
        return self.tree.path

    @property
    def in_place(self) -> bool:
        return self.path == self.tree.ledger.repo.root

    @property
    def is_ready(self) -> bool:
        return self._ready.exists() and self.path.is_dir()

    @property
    def site(self) -> Site:
        """Where commands run. Only a tree that `is_ready` has one."""
        return self._site(json.loads(self._ready.read_text()))

    async def provide(self, commit: str, branch: str) -> None:
        """Make the tree ready at this commit, unless it is ready already. Safe to repeat after a crash."""
        if self.is_ready:
            return
        self.tree.forget()
        if self.in_place:
            await self.tree.adopt(commit)
            write_atomic(self._ready, "{}")
            return
        await asyncio.to_thread(remove, self.path)
        await self.tree.checkout(commit)
        checkout = self.tree.ledger.repo.root
        files = await self.tree.ledger.files(commit)
        variables = await self._carry(set(files))
        await self.tree.lend_git(commit, branch)
        if self.policy.setup:
            await self._set_up(self._site(variables), commit)
        variables |= self._venv_variables()
        if roots := await python_env.import_roots(self._site(variables), checkout, files, self.policy.checks):
            variables["PYTHONPATH"] = os.pathsep.join(map(str, roots))
        write_atomic(self._ready, json.dumps(variables))

    async def discard(self) -> None:
        self.tree.forget()
        if not self.in_place:
            await asyncio.to_thread(remove, self.path)

    @property
    def _ready(self) -> Path:
        return self.tree.index.with_suffix(".ready")

    async def _carry(self, tracked: set[str]) -> dict[str, str]:
        repo = self.tree.ledger.repo
        wanted = carry.needed(repo.root, await repo.ignored_paths(), self.policy.carry)
        paths = [path for path in wanted if path not in tracked and not (self.path / path).exists()]
        for path in paths:
            await asyncio.to_thread(carry.bring, repo.root, self.path, path)
        self.tree.keep(paths)
        variables = self._venv_variables()
        # `uv run` would take a borrowed environment for an empty one, and install it all again.
        return variables | {"UV_NO_SYNC": "1"} if variables and not self.policy.setup else variables

    async def _set_up(self, site: Site, commit: str) -> None:
        assert self.policy.setup
        done = await site.run(self.policy.setup, timeout=self.policy.check_timeout)
        if done.exit_code:
            how = (
                f"ran over {format_duration(done.seconds)}"
                if done.timed_out
                else f"exited with {done.exit_code}"
            )
            output = clip(printable(done.output), 2000).strip()
            raise SetupError(
                f"The setup command `{self.policy.setup}` {how}. Fix it and try again.\n{output}"
            )
        self.tree.keep(await self.tree.untracked())
        # An installer may have rewritten a lock file, which is not the agent's work.
        await self.tree.checkout(commit)

    def _venv_variables(self) -> dict[str, str]:
        found = (self.path / name for name in (".venv", "venv", "env", *self.tree.kept))
        venv = next(filter(python_env.is_venv, found), None)
        return {"VIRTUAL_ENV": str(venv)} if venv else {}

    def _site(self, variables: dict[str, str]) -> Site:
        repo = self.tree.ledger.repo
        env = environment.inherited(self.policy.pass_env)
        if self.in_place:
            variables = self._venv_variables()
        tools = [Path(variables["VIRTUAL_ENV"], python_env.BIN)] if "VIRTUAL_ENV" in variables else []
        tools += [folder for folder in [self.path / "node_modules" / ".bin"] if folder.is_dir()]
        env["PATH"] = os.pathsep.join([*map(str, tools), env.get("PATH", os.defpath)])
        if "PYTHONPATH" in variables and env.get("PYTHONPATH"):
            variables = {**variables, "PYTHONPATH": variables["PYTHONPATH"] + os.pathsep + env["PYTHONPATH"]}
        site = Site(self.path, env | variables, owner=self.owner)
        if self.sandbox is None:
            return site
        self.cache.mkdir(parents=True, exist_ok=True)
        extra = [Path(path).expanduser() for path in self.policy.writable]
        sandbox = self.sandbox.plus(
            hidden=[Path(self.policy.hidden)] if self.policy.hidden else [],
            readable=[*repo.checkouts, repo.git_dir, *(root / ".git" for root in repo.checkouts)],
            writable=[self.path, self.cache, *extra],
        )
        caches = {"XDG_CACHE_HOME": str(self.cache), "npm_config_cache": str(self.cache / "npm")}
        return replace(site, sandbox=sandbox).with_env(caches)

"""A tree in which commands can run: checked out, with its dependencies, and confined."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.masking import Masker
from gema0.core.policy import Policy
from gema0.core.text import clip, format_duration, printable
from gema0.workspace import (
    carry,
    environment,
    filters,
    local_secrets,
    neighbours,
    platform,
    ports,
    python_env,
)
from gema0.workspace.confinement import Confinement
from gema0.workspace.files import read_record, remove, write_atomic
from gema0.workspace.git import GitError
from gema0.workspace.package_caches import PackageCaches, used_by, users_folders
from gema0.workspace.process import Completed, ExecEnv
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.sandbox import Sandbox
from gema0.workspace.setup_inputs import AccessTimes, SetupInputs
from gema0.workspace.tree import Tree

PROOF = "proof"  # The name of the tree in which checks run.
SECOND_PROOF = "proof-2"  # Steps of a proof that overlap run there.
PROOF_BRANCH = "gema0-proof"
# Without this variable, test runners watch for changes for ever, and installers ask questions.
_UNATTENDED = {"CI": "true"}
# These commands would install the tree's code into whichever environment is active in the user's shell.
_USES_ACTIVE_ENVIRONMENT = re.compile(r"\b(poetry|pdm|pipenv) (install|sync)\b")


class SetupError(InputError):
    """The `setup` command failed."""


@dataclass(frozen=True)
class WorkTree:
    tree: Tree
    policy: Policy
    sandbox: Sandbox | None  # Has the hidden paths. This class adds the readable and writable ones.
    cache: Path  # For package managers and compilers, whose own cache is read-only in the sandbox.
    owner: str = "-"
    extra_env: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.tree.path

    @property
    def in_place(self) -> bool:
        return self.path == self.tree.private_git.repo.root

    @property
    def is_ready(self) -> bool:
        return self.tree.is_ready

    @property
    def second(self) -> "WorkTree":
        """A further tree for checks, beside this one."""
        return replace(self, tree=self.tree.beside(SECOND_PROOF))

    @property
    def compiled(self) -> Path:
        """The folder for what tools compile from the tree and would otherwise keep among temporary files."""
        return self.tree.records.parent / f"{self.tree.name}-compiled"

    @property
    def package_layers(self) -> list[Path]:
        """What commands have added to the toolchains' caches."""
        return list(self._package_caches.layers.glob("*/upper/*"))

    @property
    def made_by_setup(self) -> tuple[str, ...]:
        return self._setup_inputs.made

    @property
    def exec_env(self) -> ExecEnv:
        """The environment in which commands run. Only a tree that `is_ready` has one."""
        return self._exec_env(self._variables)

    @property
    def installer_env(self) -> ExecEnv:
        """As `exec_env`, with the network and the logins of the user's package mirrors."""
        return self._exec_env(self._variables, is_installer=True)

    @property
    def bare_env(self) -> ExecEnv:
        """As `exec_env`, for a tree that could not be made ready."""
        return self._exec_env({})

    @property
    def own_variables(self) -> dict[str, str]:
        """The variables that make a command use this tree's packages and ports, and not another tree's."""
        env = self.exec_env.env
        return {name: env[name] for name in ("PATH", *self._variables)}

    def opened_to(self, exec_env: ExecEnv) -> ExecEnv:
        """Returns another tree's environment, from which commands can work in this tree too, if it is ready."""
        frozen = [self.path / path for path in (*self._shared_paths, *self._filter_scripts)]
        return exec_env.with_access(readable=frozen, writable=[self.path]) if self.is_ready else exec_env

    @property
    def confinement(self) -> Confinement:
        return Confinement(self.tree, self.policy, self._package_caches)

    async def learn_secrets(self) -> None:
        """Learns the secrets in carried and readable files, also from the originals: an agent may remove a copy."""
        repo = self.tree.private_git.repo
        carried = await asyncio.to_thread(lambda: self._named_by_carry)
        kept = [root / path for path in self.tree.kept for root in (repo.root, self.path)]
        kept = [
            path
            for path in kept
            if path.name != NOTES_FOLDER and local_secrets.looks_like_settings(path.name)
        ]
        # A plain folder holds fixtures, whose invented tokens belong in tests.
        given = [path for path in self.confinement.readable if path.is_file() or "/." in path.as_posix()]
        await local_secrets.learn(self.tree.private_git, [*carried, *kept, *given])

    async def provide(self, commit: str, branch: str) -> None:
        """Make the tree ready at this commit, unless it is ready already. Safe to repeat after a crash."""
        await self.learn_secrets()
        if self.is_ready:
            if self.sandbox is None:  # An earlier holder of the run may have had a sandbox.
                await self.unshare_packages()
            if self._is_torn_down:
                await self._set_up_again()
            return
        await self.discard()
        write_atomic(self.tree.record("begun"), "")
        first_port = await ports.allocate(self.cache.parent / "ports")
        variables = {"GEMA0_PORT": str(first_port), "GEMA0_PORT_COUNT": str(ports.COUNT)}
        variables |= {"GEMA0_WORKDIR": self.policy.workdir} if self.policy.workdir else {}
        files = await self.tree.private_git.files(commit)
        if self._filter_scripts:
            self.tree.keep(self._filter_scripts)
        if self.sandbox:
            await asyncio.to_thread(self._package_caches.prepare, files)
            await self.confinement.cover_neighbours_logins()
        if self.in_place:
            await self.tree.adopt(commit)
            await self.confinement.cover_uncarried(files.keys())
            write_atomic(self.tree.record("ready"), json.dumps(variables))
            return
        await self.tree.checkout(commit)
        await self._carry(set(files))
        await self.learn_secrets()
        await self.tree.attach_git(commit, branch)
        if self.policy.teardown:
            write_atomic(self._owes_teardown, json.dumps(variables))
        if self.policy.setup:
            await self._set_up_at(commit, variables)
        variables |= self._venv_variables()
        if "VIRTUAL_ENV" in variables and (not self.policy.setup or self._runs_checks):
            # `uv run` would take a borrowed environment for an empty one, and may not write to the checks' own.
            variables["UV_NO_SYNC"] = "1"
        exec_env, checkout = self._for_finding_imports(variables), self.tree.private_git.repo.root
        if roots := await python_env.import_roots(exec_env, checkout, files, self.policy.checks):
            variables["PYTHONPATH"] = os.pathsep.join(map(str, roots))
        write_atomic(self.tree.record("ready"), json.dumps(variables))

    async def layout(self, commit: str) -> list[object]:
        """Returns what `provide` takes from a commit and the checkout, apart from the inputs of `setup`."""
        files, policy = await self.tree.private_git.files(commit), self.policy
        carried = await carry.needed(self.tree.private_git.repo, files.keys(), policy.carry, policy.workdir)
        packages = python_env.top_level_names({file for file in files if file.endswith(".py")})
        return [carried, used_by(files), packages]

    async def is_set_up_for(self, tree: str, *, is_new_work: bool = False) -> bool:
        """True if `setup` would make the same of this tree as it made of the last.

        New work may also differ in what no access time shows: a file that `setup` only looks for, or one that a
        service reads after `setup` has started it.
        """
        inputs = self._setup_inputs
        if not (self.policy.setup and inputs.tree):
            return not self.policy.setup
        if inputs.tree == tree:
            return True
        try:
            changes = await self.tree.private_git.changes(inputs.tree, tree)
        except GitError:  # Nothing refers to the tree of a step, so `git gc` may have removed it.
            return False
        may_be_unseen = any(
            self.policy.teardown or not (change.before and change.after) for change in changes
        )
        return not (inputs.are_changed_by(changes) or (is_new_work and may_be_unseen))

    async def set_up_for(self, tree: str) -> None:
        """Removes what `setup` made, and runs it on this tree. Carried files and fetched packages stay."""
        await self.tear_down()
        self.tree.release(self._setup_inputs.made)
        await self.tree.checkout(tree)
        if self.policy.teardown:
            write_atomic(self._owes_teardown, json.dumps(self._variables))
        # The other recorded variables describe what the last `setup` made.
        own = {name: value for name, value in self._variables.items() if name.startswith("GEMA0_")}
        await self._set_up_at(tree, own)

    async def unshare_packages(self) -> None:
        """Replaces the hard links in node_modules with copies, before anything may write there."""
        for path in self._shared_paths:
            await asyncio.to_thread(carry.bring, self.tree.private_git.repo.root, self.path, path)
        self.tree.record("shared").unlink(missing_ok=True)

    async def tear_down(self) -> str | None:
        """Runs `teardown`, once for each time that the tree was set up. Returns what went wrong, if anything."""
        if not (self.policy.teardown and self._owes_teardown.exists() and self.path.is_dir()):
            return None
        variables = json.loads(self._owes_teardown.read_text()) | self._venv_variables()
        exec_env = self._exec_env(variables, is_installer=True)
        done = await exec_env.run(self.policy.teardown, timeout=self.policy.check_timeout)
        self._owes_teardown.unlink(missing_ok=True)
        return _failure("teardown", self.policy.teardown, done) if done.exit_code else None

    async def discard(self) -> None:
        await self.tear_down()
        self.tree.forget()
        for folder in (self._package_caches.layers, self.compiled):
            await asyncio.to_thread(remove, folder)
        if not self.in_place:
            await asyncio.to_thread(remove, self.path)

    @property
    def _variables(self) -> dict[str, str]:
        """The variables that were recorded when the tree became ready."""
        return dict(json.loads(self.tree.record("ready").read_text()))

    @property
    def _shared_paths(self) -> list[str]:
        """The folders of the tree that are hard links into the user's checkout."""
        return list(read_record(self.tree.record("shared"), []))

    @cached_property
    def _named_by_carry(self) -> list[Path]:
        return carry.matches(self.tree.private_git.repo.root, self.policy.carry)

    @property
    def _setup_inputs(self) -> SetupInputs:
        return SetupInputs(**read_record(self.tree.record("setup"), {}))

    @property
    def _owes_teardown(self) -> Path:
        return self.tree.record("teardown")

    @property
    def _is_torn_down(self) -> bool:
        return bool(self.policy.teardown) and not (self.in_place or self._owes_teardown.exists())

    @property
    def _runs_checks(self) -> bool:
        return self.tree.name in (PROOF, SECOND_PROOF)

    @property
    def _filter_scripts(self) -> list[str]:
        """The scripts of the user's git filters. An agent may not change them, since git would run them unasked."""
        return [] if self._runs_checks else filters.frozen_scripts(self.tree.private_git.path)

    @property
    def _package_caches(self) -> PackageCaches:
        return PackageCaches(self.tree.records.parent / f"{self.tree.name}-packages", self.cache)

    async def _carry(self, tracked: set[str]) -> None:
        repo = self.tree.private_git.repo
        to_carry = await carry.needed(repo, tracked, self.policy.carry, self.policy.workdir)
        hidden = self.policy.hidden
        if re.match(r"npm ci\b", self.policy.setup or ""):  # That command begins by deleting node_modules.
            to_carry = [
                path for path in to_carry if path != Path(self.policy.workdir, "node_modules").as_posix()
            ]
        paths = [
            path
            for path in to_carry
            if not (self.path / path).exists() and not (hidden and (repo.root / path).is_relative_to(hidden))
        ]
        # Only a mount keeps a file read-only under every name.
        may_link = (
            self._runs_checks and self.sandbox is not None and platform.IS_LINUX and not self.policy.setup
        )
        shared = [path for path in paths if may_link and Path(path).name == "node_modules"]
        write_atomic(self.tree.record("shared"), json.dumps(shared))
        for path in paths:
            if not (path in shared and await asyncio.to_thread(carry.link, repo.root, self.path, path)):
                await asyncio.to_thread(carry.bring, repo.root, self.path, path)
        self.tree.keep(paths)

    def _for_finding_imports(self, variables: dict[str, str]) -> ExecEnv:
        """Returns an environment that shows the checkout, so that Python can say whether it imports from there."""
        exec_env = replace(self._exec_env(variables), locks=())
        return replace(
            exec_env, sandbox=exec_env.sandbox and self.confinement.with_checkout(exec_env.sandbox)
        )

    async def _set_up_at(self, tree: str, variables: dict[str, str]) -> None:
        """Runs `setup` on the tree that is checked out, and keeps what it makes."""
        earlier, kept, times = self._setup_inputs, set(self.tree.kept), None
        write_atomic(self.tree.record("setup"), "{}")
        if self._runs_checks:
            files = await self.tree.private_git.files(tree)
            times = await asyncio.to_thread(AccessTimes.start, self.path, files)
        await self._set_up(self._exec_env(variables | self._venv_variables(), is_installer=True))
        read = await asyncio.to_thread(times.read) if times else None
        made = [path for path in await self.tree.untracked() if path not in kept]
        self.tree.keep(made)
        # A file that `setup` read in another version of the tree may be missing from this one.
        seen = None if read is None else sorted(read | (earlier.read or frozenset()))
        write_atomic(self.tree.record("setup"), json.dumps({"tree": tree, "read": seen, "made": made}))
        await self.learn_secrets()
        # An installer may have rewritten a lock file, which is not the agent's work.
        await self.tree.checkout(tree)

    async def _set_up(self, exec_env: ExecEnv) -> None:
        assert self.policy.setup
        # The checks cannot write to packages, so they would compile them anew for every run.
        compiled = {"UV_COMPILE_BYTECODE": "1"} if self._runs_checks else {}
        unattended = replace(exec_env, env=_UNATTENDED | compiled | dict(exec_env.env), locks=())
        # What `setup` installed in the home folder would be gone for the checks, with no error to say so.
        if unattended.sandbox:
            unattended = replace(unattended, sandbox=replace(unattended.sandbox, home_is_writable=False))
        done = await unattended.run(self.policy.setup, timeout=self.policy.check_timeout)
        if done.exit_code:
            await self.tear_down()
            raise SetupError(_failure("setup", self.policy.setup, done))

    async def _set_up_again(self) -> None:
        """Runs `setup` again, for a run that goes on after its teardown. The work in the tree stays as it is."""
        write_atomic(self._owes_teardown, json.dumps(self._variables))
        if self.policy.setup:
            before = await self.tree.snapshot()
            await self._set_up(self.installer_env)
            if (after := await self.tree.snapshot()) != before:
                await self.tree.switch(after, before)

    def _venv_variables(self) -> dict[str, str]:
        usual = (folder / name for folder in self._start_folders for name in carry.VENVS)
        venv = next(
            filter(python_env.is_venv, (*usual, *(self.path / name for name in self.tree.kept))), None
        )
        return {"VIRTUAL_ENV": str(venv)} if venv else {}

    @property
    def _start_folders(self) -> list[Path]:
        """The folder in which commands start, and those above it in the tree."""
        workdir = Path(self.policy.workdir)
        return [self.path / folder for folder in (workdir, *workdir.parents)]

    def _exec_env(self, variables: dict[str, str], *, is_installer: bool = False) -> ExecEnv:
        env = environment.inherited(self.policy.pass_env)
        if self.sandbox and not is_installer:
            env = environment.without_mirror_logins(env, self.policy.pass_env)
        if self.in_place:
            variables = variables | self._venv_variables()
        else:
            # Poetry names an environment elsewhere after the project's path, and nothing would remove it.
            env |= {"POETRY_VIRTUALENVS_IN_PROJECT": "true", "PIPENV_VENV_IN_PROJECT": "1"}
        if not self.in_place and _USES_ACTIVE_ENVIRONMENT.search(self.policy.setup or ""):
            env = {name: value for name, value in env.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
        tools = [Path(variables["VIRTUAL_ENV"], platform.VENV_BIN)] if "VIRTUAL_ENV" in variables else []
        tools += filter(Path.is_dir, (folder / "node_modules" / ".bin" for folder in self._start_folders))
        env["PATH"] = os.pathsep.join([*map(str, tools), env.get("PATH", os.defpath)])
        if "PYTHONPATH" in variables and env.get("PYTHONPATH"):
            variables = {**variables, "PYTHONPATH": variables["PYTHONPATH"] + os.pathsep + env["PYTHONPATH"]}
        env = (_UNATTENDED if self._runs_checks else {}) | env | variables | dict(self.extra_env)
        exec_env = ExecEnv(self.path, env, owner=self.owner, workdir=self.policy.workdir, locks=self._locks())
        if self.sandbox is None or not platform.IS_LINUX:
            neighbours.make_links(self.confinement.links, self.path.parent)
        if self.sandbox is None:
            return exec_env.with_access(writable=[*self.confinement.writable, *users_folders()])
        self.cache.mkdir(parents=True, exist_ok=True)
        sandbox = self.confinement.applied_to(
            self.sandbox, read_only=[*self._shared_paths, *self._filter_scripts]
        )
        # Any command in the checks' tree may load the code under test.
        sandbox = replace(sandbox, mirror_logins=is_installer, network=is_installer or not self._runs_checks)
        confined = replace(exec_env, sandbox=sandbox)
        return confined.with_env(self._package_caches.variables())

    def _locks(self) -> tuple[Path, ...]:
        """Tests share ports and databases, so by default one repository's checks take turns."""
        if self.policy.parallel_checks or not self._runs_checks:
            return ()
        repo = self.tree.private_git.repo
        git_dirs = (
            [repo.git_dir] if repo.checkouts == [repo.root] else [root / ".git" for root in repo.checkouts]
        )
        names = (hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:16] for git_dir in git_dirs)
        return tuple(self.cache.parent / "locks" / name for name in names)


def _failure(key: str, command: str, done: Completed) -> str:
    how = f"ran over {format_duration(done.seconds)}" if done.timed_out else f"exited with {done.exit_code}"
    output = clip(Masker(environment.secret_values()).mask(printable(done.output)), 2000).strip()
    return f"The {key} command `{command}` {how}. Fix it and try again.\n{output}"

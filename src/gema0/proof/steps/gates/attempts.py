"""Has a gate judge a staged change in the checks' tree, and makes the harmless change that it is compared with."""

import posixpath
import shutil
from dataclasses import dataclass, replace

from gema0.core.text import listed
from gema0.proof.change.delta import Delta
from gema0.proof.checks.suite import Suite
from gema0.proof.steps.gates.discovery import Gate
from gema0.workspace import commit_hooks
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.private_git import Entry
from gema0.workspace.process import Completed, ExecEnv
from gema0.workspace.worktree import SetupError

_MESSAGE = ".git/COMMIT_EDITMSG"
_MOST_STAGED = 200
_NOT_STARTED = (126, 127)


@dataclass(frozen=True)
class Attempt:
    exit_code: int
    output: str
    rewritten: tuple[str, ...] = ()
    is_uninstalled: bool = False

    @property
    def passed(self) -> bool:
        return not (self.exit_code or self.rewritten)

    @property
    def did_not_start(self) -> bool:
        return self.is_uninstalled or self.exit_code in _NOT_STARTED


async def attempt(suite: Suite, gate: Gate, parent: str, tree: str, message: str | None = None) -> Attempt:
    """Runs a gate as `git commit` would, with `tree` staged on `parent`."""
    try:
        async with suite.environment(tree, gate.command) as exec_env:
            try:
                return await _attempt(suite, _for_hooks(suite, exec_env), gate, parent, tree, message)
            finally:  # The gate could write to .git, which no check may inherit.
                await suite.work.tree.attach_git(parent, suite.work.tree.given_refs[1])
    except SetupError as error:
        return Attempt(1, str(error), is_uninstalled=True)


async def harmless_change(delta: Delta) -> str:
    """Returns a parent on which the base stages the files that the change touches, with no line added to any.

    A new file has a stand-in of the same type, since most gates look only at staged files of certain types.
    """
    private_git, files = delta.private_git, await delta.private_git.files(delta.base)
    plain = {path: entry for path, entry in files.items() if entry.mode.startswith("100")}
    by_type = {posixpath.splitext(path)[1]: path for path in plain}
    by_place = {(posixpath.dirname(path), posixpath.splitext(path)[1]): path for path in plain}
    longer: dict[str, Entry] = {}
    for change in delta.changes[:_MOST_STAGED]:
        folder, suffix = posixpath.dirname(change.path), posixpath.splitext(change.path)[1]
        path = change.path if change.path in plain else by_place.get((folder, suffix), by_type.get(suffix))
        if path and path not in longer:
            content = await private_git.read(delta.base, path) or b""
            longer[path] = await private_git.store(plain[path].mode, content + b"\n")
    return await private_git.commit(await private_git.edited(delta.base, longer), [delta.base], "Before\n")


async def _attempt(
    suite: Suite, exec_env: ExecEnv, gate: Gate, parent: str, tree: str, message: str | None
) -> Attempt:
    work, sanitized = suite.work, suite.sanitizer()
    private_git = work.tree.private_git
    work.tree.stage_on(parent)
    for folder in commit_hooks.copies(private_git).iterdir():
        remove(work.path / ".git" / folder.name)
        shutil.copytree(folder, work.path / ".git" / folder.name)
    if gate.install:
        done = await _run(_for_hooks(suite, work.installer_env), gate.install, work.policy.check_timeout)
        if done.exit_code:
            return Attempt(done.exit_code, sanitized(done.output), is_uninstalled=True)
    if message is not None:
        write_atomic(work.path / _MESSAGE, message)
    command = gate.command if message is None else f"{gate.command} {_MESSAGE}"
    done = await _run(exec_env, command, work.policy.check_timeout)
    output = done.output * bool(done.exit_code) + "\nIt timed out." * done.timed_out
    after = await work.tree.snapshot()
    # A new file is taken for a cache.
    rewritten = [change.path for change in await private_git.changes(tree, after) if change.before]
    if rewritten:
        output += f"\nIt rewrites {listed(rewritten)}:\n{await private_git.diff(tree, after, rewritten[:_MOST_STAGED])}"
    return Attempt(done.exit_code, sanitized(output).strip(), tuple(rewritten))


async def _run(exec_env: ExecEnv, command: str, timeout: float) -> Completed:
    # As an alias, it gets the shell and the folder that a hook gets, also on Windows.
    return await exec_env.run(["git", "-c", f"alias.commit-gate=!{command}", "commit-gate"], timeout=timeout)


def _for_hooks(suite: Suite, exec_env: ExecEnv) -> ExecEnv:
    """Hooks write to .git, and many skip themselves in CI."""
    env = {name: value for name, value in exec_env.env.items() if name != "CI"} | {"NO_COLOR": "1"}
    if not (sandbox := exec_env.sandbox):
        return replace(exec_env, env=env)
    env |= {name: str(suite.work.cache / name.lower()) for name in ("PRE_COMMIT_HOME", "PREK_HOME")}
    readable = tuple(path for path in sandbox.readable if path != suite.work.path / ".git")
    return replace(exec_env, env=env, sandbox=replace(sandbox, readable=readable))

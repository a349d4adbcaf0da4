"""Syncs a run's code through the git remote, so that any worker can take it. The rest is in the database."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gema0.agents import presets
from gema0.core.errors import InputError
from gema0.core.run import Action, Origin, RunSpec, RunState
from gema0.loop.runtime import Runtime
from gema0.loop.trees import WORK, Trees
from gema0.workspace import environment, remote
from gema0.workspace.fence import Fence
from gema0.workspace.files import remove
from gema0.workspace.git import Git
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import NOTES_FOLDER


def for_this_machine(runtime: Runtime, spec: RunSpec) -> RunSpec:
    """The spec with this machine's folders and programs in place of those where the run was made."""
    if spec.origin is None:
        return spec
    # Projects share no mirror, since an agent can read all of its own.
    name = hashlib.sha256(f"{spec.project_id} {spec.origin.url}".encode()).hexdigest()[:16]
    roles = {role: getattr(spec, role) for role in ("executor", "architect", "auditor")}
    return spec.replace(
        repo=str(runtime.home.mirrors / name),
        notes_dir=str(runtime.home.runs / spec.id / WORK / NOTES_FOLDER),
        **{role: presets.as_installed_here(agent) for role, agent in roles.items() if agent},
    )


async def provide_mirror(spec: RunSpec) -> None:
    mirror = Path(spec.repo)
    if mirror.exists():
        return
    draft = mirror.with_name(f"{mirror.name}-{secrets.token_hex(4)}")
    draft.mkdir(parents=True)
    await Git(draft)("init", "--quiet", f"--object-format={'sha256' if len(spec.base) > 40 else 'sha1'}")
    with suppress(OSError):  # Another run was quicker.
        draft.rename(mirror)
    remove(draft)


async def take_over_remote(
    runtime: Runtime, run: RunState, trees: Trees, generation: int
) -> tuple[Fence, bool]:
    """Fetches the run's work, and fences off earlier holders. Also returns whether the last turn is lost."""
    assert run.spec.origin
    repo, branch = trees.repo, run.spec.branch
    fence = Fence(
        trees.private_git,
        partial(call_remote, runtime, run.spec.origin, repo.root),
        branch,
        generation,
        runtime.home.id,
    )
    await fence.look()
    if await repo.find(run.head) is None:
        raise InputError(
            f"The commit {run.head[:10]} is no longer on {run.spec.origin.url}. Push {branch} there again."
        )
    is_turn_lost = False
    if not (fence.was_set_here and trees.work.is_ready):
        # What is here is from before another worker went on, and would undo that one's work.
        await trees.discard_work(run.head)
        start = fence.tip if fence.tip and await repo.contains(fence.tip, run.head) else run.head
        await repo.set_branch(branch, start)
        if run.action is Action.SAVE and not (is_turn_lost := start == run.head):
            await trees.work.provide(start, branch)  # It was pushed, but not recorded.
    await fence.set(run.head)
    return fence, is_turn_lost


async def call_remote(
    runtime: Runtime, origin: Origin, folder: Path, options: Sequence[str], refspecs: Sequence[str]
) -> None:
    exec_env = ExecEnv(folder, environment.inherited(["GIT_CONFIG_GLOBAL"]))
    call = partial(
        remote.call,
        kind=remote.type_of(origin.url),
        args=[*options, "--no-recurse-submodules", "--", origin.url, *refspecs],
        anonymous=runtime.managed_root is not None,
    )
    if origin.ssh_key_id is None:
        await call(exec_env)
        return
    async with (await runtime.ssh_key(origin.ssh_key_id)).lent(exec_env, runtime.home.known_hosts) as lent:
        await call(lent)

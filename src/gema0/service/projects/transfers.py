"""Clone, fetch and `git push`, with the SSH key that is bound to the agent."""

import asyncio
import re
import secrets
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints

from gema0.core.accounts import MemberRole, User
from gema0.core.errors import ConflictError, ForbiddenError, InputError
from gema0.core.fields import Location, Name, Prose, explained
from gema0.core.frozen import Frozen
from gema0.core.project import Repo, RepoType
from gema0.core.run import RunSpec
from gema0.service import managed
from gema0.service.accounts import access, keys
from gema0.service.accounts.keys import KeyUse
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos, workspaces
from gema0.store import events
from gema0.workspace import environment, remote, sandbox
from gema0.workspace.files import remove
from gema0.workspace.process import ExecEnv

_BRANCH = explained(r"^\w[\w./@-]*$", "Give a branch's name, such as main or fix/login, with no spaces.")
Branch = Annotated[str, StringConstraints(strip_whitespace=True, max_length=250, pattern=_BRANCH)]
_PROGRESS = re.compile(r"([A-Z][a-z]+ [a-z]+): +(\d+)%")
_PROGRESS_SECONDS = 0.25
_PUSH = (
    "push",
    "--no-recurse-submodules",
    "--no-signed",
    "--no-follow-tags",
    "--receive-pack=git-receive-pack",
    "--",
)


class Transfer(Frozen):
    # Whose SSH key is used.
    agent: Name | None = None
    branch: Branch | None = None


class Clone(Transfer):
    url: Location
    repo_path: Location | None = None
    purpose: Prose = ""


async def clone(
    app: Installation,
    caller: User,
    project_id: str,
    params: Clone,
    echo: Callable[[str], None] = lambda _: None,
) -> Repo:
    """Clones a repository beside its place and then moves it in, so that a failure leaves nothing."""
    project, url = await projects.get(app, caller, project_id, "edit"), params.url.strip()
    root = workspaces.folder_of(project).resolve()
    named = repos.located(app, project, params.repo_path) if params.repo_path else None
    await check_remote(app, caller, url, root, "view")
    target = named or repos.located(app, project, remote.usual_folder(url) or "repository")
    _refuse_occupied(target, root)
    draft = root / f"{repos.DRAFT_PREFIX}{secrets.token_hex(4)}"
    branch = [f"--branch={params.branch}"] if params.branch else []
    arguments = ["clone", "--progress", "--no-hardlinks", *branch, "--", url, str(draft)]
    progress = _Progress(app, project_id, target.relative_to(root).as_posix(), echo)
    reporting = asyncio.create_task(progress.report())
    try:
        use = KeyUse.by(caller, project_id, params.agent)
        key_id, _ = await _call(app, root, url, use, arguments, progress=progress.on_output)
        _refuse_occupied(target, root)
        _move_in(draft, target)
    finally:
        reporting.cancel()
        await asyncio.shield(asyncio.to_thread(remove, draft))
    await progress.publish("Cloned", "100")
    return await repos.register(app, caller, project, target, purpose=params.purpose, ssh_key_id=key_id)


async def fetch(app: Installation, caller: User, project_id: str, name: str, params: Transfer) -> Repo:
    arguments = ["fetch", "--no-recurse-submodules", "--upload-pack=git-upload-pack", "--", "origin"]
    return await _exchange(
        app, caller, project_id, name, [*arguments, *filter(None, [params.branch])], params.agent, "view"
    )


async def push(app: Installation, caller: User, project_id: str, name: str, params: Transfer) -> Repo:
    """`git push` of one branch, the current one by default. It is never forced."""
    ref = f"refs/heads/{params.branch}:refs/heads/{params.branch}" if params.branch else "HEAD"
    repo = await _exchange(app, caller, project_id, name, [*_PUSH, "origin", ref], params.agent, "edit")
    about = {"repo_path": repo.repo_path, "branch": params.branch}
    await app.db.write(access.announce, caller, "repo.pushed", project_id, None, **about)
    return repo


async def send(app: Installation, spec: RunSpec, url: str, ref: str, last_key: str | None) -> str | None:
    """Pushes for a run, and returns the key that the server took. `last_key` has worked for this URL before."""
    use = KeyUse(spec.project_id, spec.executor.name, "last", last_key)
    return (await _call(app, Path(spec.repo), url, use, [*_PUSH, url, ref]))[0]


async def _exchange(
    app: Installation,
    caller: User,
    project_id: str,
    name: str,
    arguments: list[str],
    agent: str | None,
    need: MemberRole,
) -> Repo:
    repo, project = (
        await repos.get(app, caller, project_id, name, "edit"),
        await projects.get(app, caller, project_id),
    )
    folder = repos.existing(app, project, repo.repo_path)
    await managed.vet_repository(app, folder, project)
    url, _ = await repos.origin(folder)
    if url is None:
        raise ConflictError(f'"{repo.repo_path}" has no remote called origin. Add one with `git remote add`.')
    await check_remote(app, caller, url, folder, need)
    use = KeyUse.by(caller, project_id, agent, repo.ssh_key_id)
    key_id, _ = await _call(app, folder, url, use, arguments, writable=workspaces.folder_of(project))
    return await repos.register(app, caller, project, folder, ssh_key_id=key_id)


async def call_remote(app: Installation, folder: Path, url: str, use: KeyUse, arguments: list[str]) -> str:
    """Makes a git call to a remote from a clone of Gema0's own, and returns its output."""
    return (await _call(app, folder, url, use, arguments))[1]


async def _call(
    app: Installation,
    folder: Path,
    url: str,
    use: KeyUse,
    arguments: list[str],
    *,
    writable: Path | None = None,
    progress: Callable[[str], None] | None = None,
) -> tuple[str | None, str]:
    """Calls git in `folder` with each key that may be used. Returns the key that worked, and the output."""
    kind, anonymous = allowed_type(app, url), app.settings.is_managed
    exec_env = ExecEnv(folder, environment.inherited(["GIT_CONFIG_GLOBAL"]))
    if app.settings.is_managed and not await sandbox.obstacle():
        exec_env = replace(exec_env, sandbox=app.runtime.sandbox.plus(writable=[writable or folder]))
    candidates = await keys.usable(app, use) if kind == "ssh" else [None]
    for key in candidates:
        async with AsyncExitStack() as stack:
            lent = exec_env
            if key:
                lent = await stack.enter_async_context(
                    (await app.runtime.ssh_key(key.id)).lent(exec_env, app.home.known_hosts)
                )
            try:
                said = await remote.call(lent, kind, arguments, anonymous=anonymous, progress=progress)
                break
            except InputError as error:
                # A deploy key opens one repository, so another of the agent's keys may be the right one.
                if key is candidates[-1]:
                    raise InputError(await app.mask(str(error)), advice=error.advice) from None
    return key.id if key else None, said


async def check_remote(app: Installation, caller: User, url: str, start: Path, need: MemberRole) -> RepoType:
    """A remote that is a folder may be another project's repository, so the caller needs that right there."""
    if (kind := allowed_type(app, url)) == "local":
        await app.db.read(access.repository, caller, str((start / remote.local_path(url)).resolve()), need)
    return kind


def allowed_type(app: Installation, url: str) -> RepoType:
    kind = remote.type_of(url)
    if kind == "local" and (
        app.settings.is_managed or workspaces.is_private(app, remote.local_path(url).resolve())
    ):
        raise ForbiddenError("That URL names the server's own files. Give an HTTPS or SSH URL.", field="url")
    return kind


def _refuse_occupied(target: Path, root: Path) -> None:
    try:
        is_occupied = any(not child.name.startswith(repos.DRAFT_PREFIX) for child in target.iterdir())
    except FileNotFoundError:
        return
    except OSError:
        is_occupied = True
    if is_occupied:
        raise ConflictError(
            f'"{target.relative_to(root)}" is taken. Give a folder that is new or empty.', field="repo_path"
        )


def _move_in(draft: Path, target: Path) -> None:
    if target.exists():
        for child in draft.iterdir():
            child.rename(target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.rename(target)


class _Progress:
    def __init__(
        self, app: Installation, project_id: str, repo_path: str, echo: Callable[[str], None]
    ) -> None:
        self._app, self._project_id, self._repo_path, self._echo = app, project_id, repo_path, echo
        self._latest: tuple[str, str] | None = ("Connecting", "0")

    def on_output(self, output: str) -> None:
        if steps := _PROGRESS.findall(output):
            self._latest = steps[-1]

    async def report(self) -> None:
        while True:
            latest, self._latest = self._latest, None
            if latest:
                await self.publish(*latest)
            await asyncio.sleep(_PROGRESS_SECONDS)

    async def publish(self, step: str, percent: str) -> None:
        self._echo(f"{step}: {percent}%")
        data = {"repo_path": self._repo_path, "step": step, "percent": int(percent)}
        await self._app.db.write(events.emit, "repo.progress", self._project_id, **data)

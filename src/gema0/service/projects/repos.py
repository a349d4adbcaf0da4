"""The registry of the repositories in a project's workspace."""

import asyncio
import os
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.accounts import MemberRole, User
from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Change, Location, Page, Paging, Prose
from gema0.core.frozen import Frozen
from gema0.core.project import Project, Repo, RepoType
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.projects import projects, workspaces
from gema0.store.projects import repos
from gema0.workspace import remote
from gema0.workspace.git import Git, GitError
from gema0.workspace.paths import repository_inside
from gema0.workspace.repository import NOTES_FOLDER, Repository
from gema0.workspace.scratch import scratch_git

MOST_REPOS = 500
DRAFT_PREFIX = ".gema0-clone-"
_DEEPEST, _MOST_FOLDERS = 8, 50_000
_NOT_SEARCHED = {".git", NOTES_FOLDER, "node_modules", ".venv", "venv", ".tox", "__pycache__"}


class RepoChange(Change):
    purpose: Prose = ""


class NewRepo(Frozen):
    repo_path: Location = "."
    purpose: Prose = ""


async def listed(app: Installation, caller: User, project_id: str, paging: Paging) -> Page[Repo]:
    project = await projects.get(app, caller, project_id)
    page = await app.db.read(repos.page, paging, repos.c.project_id == project_id)
    return page.replace(items=[repo.replace(is_missing=_is_missing(project, repo)) for repo in page.items])


async def get(app: Installation, caller: User, project_id: str, name: str, need: MemberRole = "view") -> Repo:
    """Returns a repository by its id or its path."""
    project, here = await projects.get(app, caller, project_id, need), repos.c.project_id == project_id
    if found := await app.db.read(repos.first, here, repos.c.id == name):
        return found
    path = located(app, project, name).relative_to(workspaces.folder_of(project).resolve()).as_posix()
    if found := await app.db.read(repos.first, here, repos.c.repo_path == path):
        return found
    raise repos.missing(name)


async def add(app: Installation, caller: User, project_id: str, new: NewRepo) -> Repo:
    """Register a repository that is already there."""
    project = await projects.get(app, caller, project_id, "edit")
    return await register(app, caller, project, existing(app, project, new.repo_path), purpose=new.purpose)


async def init(app: Installation, caller: User, project_id: str, new: NewRepo) -> Repo:
    project = await projects.get(app, caller, project_id, "edit")
    folder = located(app, project, new.repo_path)
    if os.path.lexists(folder / ".git"):
        raise ConflictError(f'"{new.repo_path}" is a repository already. Rescan to register it.')
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f'Cannot make "{new.repo_path}": {error.strerror}. Give another.', code="REPO_PATH_INVALID"
        ) from None
    await Git(folder)("init", "--quiet", "--initial-branch=main")
    await begin_history(app, await Repository.open(folder))
    return await register(app, caller, project, folder, purpose=new.purpose)


async def begin_history(app: Installation, repo: Repository) -> None:
    """Gives a repository with no commit an empty one, from which a run can start."""
    if await repo.find("HEAD") is None:
        async with scratch_git(app.home, repo) as private_git:
            commit = await private_git.commit(await private_git.git("mktree"), [], "Start the repository\n")
            await repo.git("update-ref", "HEAD", commit, "")


async def found_in(app: Installation, folder: Path) -> list[Path]:
    return await asyncio.to_thread(_search, app, folder)


async def rescan(app: Installation, caller: User, project_id: str) -> Page[Repo]:
    """Registers the workspace's repositories, and returns them. One that is gone stays listed, as missing."""
    project = await projects.get(app, caller, project_id, "edit")
    for folder in await found_in(app, workspaces.folder_of(project).resolve()):
        await register(app, caller, project, folder)
    page = await listed(app, caller, project_id, Paging(limit=MOST_REPOS))
    return page.replace(items=[repo for repo in page.items if not repo.is_missing])


async def change(app: Installation, caller: User, project_id: str, name: str, params: RepoChange) -> Repo:
    repo = await get(app, caller, project_id, name, "edit")

    def apply(tx: Connection) -> Repo:
        params.refuse_stale(before := repos.get(tx, repo.id))
        access.announce(
            tx, caller, "repo.changed", project_id, repo_path=repo.repo_path, **access.changed(params, before)
        )
        return repos.change(tx, repo.id, updated_at=time.time(), **params.named())

    return await app.db.write(apply)


async def remove(app: Installation, caller: User, project_id: str, name: str) -> None:
    """Removes a repository's record. Its files stay."""
    repo = await get(app, caller, project_id, name, "edit")

    def apply(tx: Connection) -> None:
        repos.remove(tx, repos.c.id == repo.id)
        access.announce(tx, caller, "repo.removed", project_id, repo_path=repo.repo_path)

    await app.db.write(apply)


async def register(
    app: Installation, caller: User, project: Project, folder: Path, **facts: str | None
) -> Repo:
    """Adds or updates a repository's record. `facts` are its purpose and the SSH key that was used."""
    path = folder.relative_to(workspaces.folder_of(project).resolve()).as_posix()
    url, kind = await origin(folder)
    values = {"url": url, "type": kind, **{name: value for name, value in facts.items() if value}}

    def save(tx: Connection) -> Repo:
        here = repos.c.project_id == access.project(tx, caller, project.id, "edit").id
        known = repos.first(tx, here, repos.c.repo_path == path)
        if known and not facts and known == known.replace(**values):
            return known
        news = {name: values[name] for name in ("url", "purpose") if name in values}
        told = access.changed({k: v for k, v in news.items() if v != getattr(known, k, None)}, known)
        access.announce(tx, caller, "repo.changed", project.id, repo_path=path, **told)
        if known:
            # A key is trusted for the URL that it has reached, and for no other.
            key = {} if known.url == url else {"ssh_key_id": None}
            return repos.change(tx, known.id, updated_at=time.time(), **(key | values))
        repos.refuse_more_than(tx, MOST_REPOS, here)
        return repos.add(
            tx, Repo(project_id=project.id, repo_path=path, updated_at=time.time()).replace(**values)
        )

    return await app.db.write(save)


async def origin(folder: Path) -> tuple[str | None, RepoType]:
    try:
        url = remote.without_login(await Git(folder)("config", "--local", "--get", "remote.origin.url"))
    except GitError:
        return None, "local"
    url = url.encode(errors="replace").decode()
    try:
        return url, remote.type_of(url)
    except InputError:
        return url, "local"


def located(app: Installation, project: Project, repo_path: str) -> Path:
    folder = repository_inside(workspaces.folder_of(project), repo_path)
    if workspaces.is_private(app, folder) or ".git" in repo_path.lower().split("/"):
        raise InputError(
            f'"{repo_path}" belongs to git or to Gema0. Give another folder.', code="REPO_PATH_INVALID"
        )
    return folder


def existing(app: Installation, project: Project, repo_path: str) -> Path:
    folder = located(app, project, repo_path)
    if not os.path.lexists(folder / ".git"):
        raise InputError(
            f'"{repo_path}" is not the top of a repository in "{project.name}". Name one, or clone or init one.',
            code="REPO_PATH_INVALID",
        )
    return folder


async def chosen(app: Installation, project: Project, repo_path: str | None) -> Path:
    """The repository that is named, or else the workspace itself, or else the project's only one."""
    if repo_path is None and not (workspaces.folder_of(project) / ".git").exists():
        known = await app.db.read(repos.all, repos.c.project_id == project.id)
        paths = [repo.repo_path for repo in known if not _is_missing(project, repo)]
        if len(paths) > 1:
            raise InputError(
                f"The project has several repositories: {', '.join(paths)}. Choose one.",
                advice="Name it with --repo-path.",
                field="repo_path",
            )
        repo_path = next(iter(paths), None)
    return existing(app, project, repo_path or ".")


async def all_chosen(app: Installation, project: Project, repo_paths: Sequence[str | None]) -> list[Path]:
    return list(dict.fromkeys([await chosen(app, project, path) for path in repo_paths]))


def _is_missing(project: Project, repo: Repo) -> bool:
    return not (project.workspace and os.path.lexists(Path(project.workspace, repo.repo_path, ".git")))


def _search(app: Installation, root: Path) -> list[Path]:
    found = []
    for count, (name, subfolders, files) in enumerate(os.walk(root)):
        folder = Path(name)
        if ".git" in subfolders or ".git" in files:
            found.append(folder)
        is_last = count >= _MOST_FOLDERS or len(folder.parts) - len(root.parts) >= _DEEPEST
        subfolders[:] = [
            child
            for child in ([] if is_last else sorted(subfolders))
            if child not in _NOT_SEARCHED
            and child.isprintable()
            and not child.startswith(DRAFT_PREFIX)
            and not workspaces.is_private(app, folder / child)
        ]
    return found

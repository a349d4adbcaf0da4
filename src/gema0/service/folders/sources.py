"""Where the supervisor's projects come from."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gema0.core.errors import InputError
from gema0.core.project import Project, Repo
from gema0.notes.folder import stamp
from gema0.service import rules
from gema0.service.folders.registry import REGISTRY, Registry, read_registry
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.service.runs import launch
from gema0.store import events
from gema0.store.projects import projects, repos
from gema0.workspace.paths import repository_inside
from gema0.workspace.repository import NOTES_FOLDER

_STALE = 30.0
Source = Callable[[], Awaitable[Registry]]


async def chosen(app: Installation, registry: Path | None) -> Source:
    """Picks the source of projects: a registry file if there is one, else the database, else this repository."""
    found = filter(Path.exists, (Path.cwd() / REGISTRY, app.home.path / REGISTRY))
    if file := registry or next(found, None):
        return _from_file(file)
    if await app.db.read(projects.first):
        return from_database(app)
    only = Registry([await folder_of_repository(app, None)], [])

    async def fixed() -> Registry:
        return only

    return fixed


def from_database(app: Installation) -> Source:
    """Returns a source of the workspaces that are repositories, and of all folders that have notes."""
    latest: dict[tuple[object, ...], Registry] = {}

    async def current() -> Registry:
        # Idle projects must cost next to nothing, so they are read again only after a change.
        key = (await app.db.read(events.newest_id), time.monotonic() // _STALE)
        if key not in latest:
            found = await app.db.read(lambda tx: (projects.all(tx), repos.all(tx)))
            latest.clear()
            latest[key] = Registry(_folders_of(*found), [])
        return latest[key]

    return current


def _folders_of(everyone: list[Project], known: list[Repo]) -> list[WatchedFolder]:
    paths: dict[str, list[str]] = {}
    for repo in known:
        paths.setdefault(repo.project_id, []).append(repo.repo_path)
    folders: dict[str, WatchedFolder] = {}
    for project in everyone:
        if project.workspace is None or not Path(project.workspace).is_dir():
            continue
        root = Path(project.workspace)
        roots = [root] if (root / ".git").exists() or (root / NOTES_FOLDER).is_dir() else []
        for path in paths.get(project.id, []):
            with suppress(InputError):
                if ((folder := repository_inside(root, path)) / NOTES_FOLDER).is_dir():
                    roots.append(folder)
        for folder in roots:
            watched = _folder_in(project, folder, paths.get(project.id, []))
            folders.setdefault(watched.key, watched)
    return list(folders.values())


async def folder_of_repository(app: Installation, path: Path | None) -> WatchedFolder:
    repo = await rules.open_repository(app, path)
    return WatchedFolder(
        repo.root.name, repo.root, launch.notes_folder(repo, app.settings.notes_dir), repo.root
    )


async def folder_of_project(app: Installation, project: Project, folder: Path) -> WatchedFolder:
    """Returns the notes folder to watch in `folder`, which is a project's workspace or one of its repositories."""
    known = await app.db.read(repos.all, repos.c.project_id == project.id)
    return _folder_in(project, folder, [repo.repo_path for repo in known])


def _folder_in(project: Project, folder: Path, repo_paths: list[str]) -> WatchedFolder:
    code = folder if (folder / ".git").exists() else None
    if code is None and len(repo_paths) == 1:
        with suppress(InputError):
            only = repository_inside(folder, repo_paths[0])
            code = only if (only / ".git").exists() else None
    name = project.name if str(folder) == project.workspace else f"{project.name}/{folder.name}"
    return WatchedFolder(name, folder, folder / NOTES_FOLDER, code, project.id)


def _from_file(file: Path) -> Source:
    read = lru_cache(maxsize=1)(lambda _stamp: read_registry(file))  # Again only once the file has changed.

    async def current() -> Registry:
        return read(stamp(file.resolve()))

    return current

"""Where a project's files are, and what may be done there."""

import itertools
import os
import re
import unicodedata
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, ForbiddenError, InputError
from gema0.core.fields import Location
from gema0.core.frozen import Frozen
from gema0.core.project import Project
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store.projects import overlapping, overlaps, projects, repos
from gema0.workspace import environment, linked_trees, local_secrets
from gema0.workspace.process import ExecEnv

_LONGEST_NAME = 50  # Characters of up to four bytes each; a file's name holds 255 bytes.
_MOST_FOLDERS = 2000
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[1-9]")


class Folder(Frozen):
    path: str
    parent: str | None
    folders: list[str]
    is_inside_root: bool
    is_repository: bool


class NewFolder(Frozen):
    path: Location
    confirm_outside_root: bool = False


def provide(
    tx: Connection, app: Installation, caller: User, project: Project, requested: str, confirmed: bool
) -> str:
    """The folder for a stored project, created. An empty `requested` asks for one under the root."""
    if project.workspace and requested in ("", project.workspace):
        return project.workspace
    path = _allowed(app, requested, confirmed) if requested else _automatic(tx, app, project.name)
    if requested and app.settings.is_managed:
        raise InputError("In managed mode a workspace cannot be chosen. Leave `workspace` out.")
    others = [other for other in overlapping(tx, path) if other.id != project.id] if requested else []
    if not all(other.may_edit for other in access.with_roles(tx, caller, others)):
        raise ForbiddenError(
            f"{path} overlaps the workspace of a project that you may not edit. Choose another folder."
        )
    _record_overlaps(tx, caller, project.id, {other.id for other in others})
    return str(_created(path))


def _record_overlaps(tx: Connection, caller: User, project_id: str, others: set[str]) -> None:
    """Makes a project the guest of those that it now overlaps, except of those that are its own guests."""
    is_host = overlaps.c.host_id == project_id
    tx.execute(
        delete(overlaps).where(
            (overlaps.c.project_id == project_id) | (is_host & overlaps.c.project_id.not_in(others))
        )
    )
    for host_id in others - {*tx.scalars(select(overlaps.c.project_id).where(is_host))}:
        tx.execute(insert(overlaps).values(project_id=project_id, host_id=host_id, user_id=caller.id))


def folder_of(project: Project) -> Path:
    """Returns a project's workspace after checking it. Every use of a project's files starts here."""
    if project.workspace is None:
        raise InputError(
            f'The project "{project.name}" has no workspace. Give it one in its settings.',
            code="WORKSPACE_NOT_SET",
        )
    return _created(Path(project.workspace))


def is_private(app: Installation, path: Path) -> bool:
    """True if the path is among Gema0's own data, which no workspace may reach."""
    root = app.settings.safe_root
    is_workspace = path.is_relative_to(root) and app.home.path in root.parents
    return path.is_relative_to(app.home.path) and not is_workspace


async def exec_env_in(app: Installation, folder: Path, owner: str, pass_env: tuple[str, ...] = ()) -> ExecEnv:
    """Returns where commands run for a session. In managed mode that needs the sandbox."""
    # An agent may print a remote's URL, and viewers read what it prints.
    for root in await app.db.read(_repositories_in, folder):
        local_secrets.learn_remotes(linked_trees.git_dir_of(root))
    exec_env = ExecEnv(folder, environment.inherited(pass_env), owner=owner)
    try:
        if await app.why_unconfined():
            return exec_env
    except InputError as error:
        return ExecEnv(folder, exec_env.env, owner=owner, forbidden=str(error))
    caches = {"XDG_CACHE_HOME": "/tmp/.cache", "npm_config_cache": "/tmp/.npm"}
    env = environment.without_mirror_logins(exec_env.env, pass_env) | caches
    return ExecEnv(folder, env, app.runtime.sandbox.plus(writable=[folder]), owner)


def _repositories_in(tx: Connection, folder: Path) -> set[Path]:
    of_its_projects = repos.c.project_id.in_(select(projects.c.id).where(projects.c.workspace == str(folder)))
    return {folder, *(folder / repo.repo_path for repo in repos.all(tx, of_its_projects))}


def empty_dir(app: Installation, session_id: str) -> Path:
    """An empty folder, where an agent's program starts while its session has no workspace."""
    return _created(app.home.path / "lobbies" / session_id)


def browse(app: Installation, caller: User, path: str) -> Folder:
    folder = (
        _browsable(app, path, confirmed=True)
        if path
        else _created(_browsable(app, str(app.settings.safe_root), True))
    )
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir() and entry.name.isprintable()]
    except OSError as error:
        raise InputError(f"Cannot open {folder}: {error.strerror}. Choose another folder.") from None
    return Folder(
        path=str(folder),
        parent=next((str(above) for above in folder.parents if not is_private(app, above)), None),
        folders=sorted(names, key=lambda name: (name.startswith("."), name.casefold()))[:_MOST_FOLDERS],
        is_inside_root=folder.is_relative_to(app.settings.safe_root),
        is_repository=(folder / ".git").exists(),
    )


def create_folder(app: Installation, caller: User, new: NewFolder) -> Folder:
    access.require(caller, "write", "create a folder")
    return browse(app, caller, str(_created(_browsable(app, new.path, new.confirm_outside_root))))


def _browsable(app: Installation, path: str, confirmed: bool) -> Path:
    folder = _allowed(app, path, confirmed)
    if app.settings.is_managed:
        raise ForbiddenError("In managed mode folders cannot be browsed. Each project gets its own.")
    return folder


def _allowed(app: Installation, requested: str, confirmed: bool) -> Path:
    root, typed = app.settings.safe_root, Path(os.path.expanduser(requested))  # noqa: PTH111 - it never raises
    if not typed.is_absolute() and not app.settings.is_managed:
        raise InputError(
            f'"{requested}" is not an absolute path. Give one such as {root / "app"}.', field="workspace"
        )
    path = Path(os.path.realpath(root / typed))
    if is_private(app, path):
        raise InputError(
            f"{path} holds Gema0's own data. Choose another folder.", code="WORKSPACE_OUTSIDE_ROOT_DENIED"
        )
    if not path.is_relative_to(root):
        if app.settings.is_managed:
            raise InputError(
                f"{path} is outside {root}, which managed mode denies. Leave `workspace` out.",
                code="WORKSPACE_OUTSIDE_ROOT_DENIED",
            )
        if not confirmed:
            raise InputError(
                f"{path} is outside the safe root {root}. Confirm that agents may work there.",
                advice="Add --confirm-outside-root.",
                field="confirm_outside_root",
                code="WORKSPACE_OUTSIDE_ROOT_CONFIRM_REQUIRED",
            )
    return path


def _automatic(tx: Connection, app: Installation, name: str) -> Path:
    plain = unicodedata.normalize("NFKC", name).lower()
    # Marks are kept: many scripts write their vowels with them.
    letters = "".join(c if unicodedata.category(c)[0] in "LNM" else "-" for c in plain)
    stem = re.sub("-+", "-", letters)[:_LONGEST_NAME].strip("-") or "project"
    root = _created(app.settings.safe_root)
    for number in itertools.count(2 if _WINDOWS_DEVICE.fullmatch(stem) else 1):
        path = root / (stem if number == 1 else f"{stem}-{number}")
        # A deleted project's files stay, and must not become another's.
        if not os.path.lexists(path) and not projects.first(tx, projects.c.workspace == str(path)):
            break
    return _created(path)


def _created(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConflictError(f"Cannot make the folder {path}: {error.strerror}. Choose another.") from None
    return path

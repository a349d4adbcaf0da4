"""Reading, writing, moving and deleting the files of a workspace."""

import asyncio
import hashlib
import os
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import MemberRole, User
from gema0.core.errors import ConflictError, ForbiddenError, InputError, NotFoundError, TooLargeError
from gema0.core.fields import Id, Location
from gema0.core.frozen import Frozen
from gema0.core.text import one_line
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.projects import projects, workspaces
from gema0.workspace import local_secrets
from gema0.workspace.files import write_atomic
from gema0.workspace.git import Git
from gema0.workspace.paths import inside

LARGEST_FILE = 2 * 1024 * 1024
MOST_ENTRIES = 5000


class FolderEntry(Frozen):
    name: str
    path: str
    type: Literal["file", "folder"]


class File(Frozen):
    """A file with its text and version, or a folder with its entries."""

    path: str
    type: Literal["file", "folder"]
    content: str | None = None
    version: str | None = None
    items: list[FolderEntry] = []
    left_out: int = 0


class FileWrite(Frozen):
    content: str = Field(min_length=0)
    # The version that was read. Without one, only a new file can be written.
    version: Id | None = None


class FileMove(Frozen):
    path: Location
    # The new path, or with a slash at its end the folder to move into.
    to: Location


class NewSubfolder(Frozen):
    path: Location


async def read(app: Installation, caller: User, project_id: str, path: str) -> File:
    file, name = await _locate(app, caller, project_id, path, "view")
    if file.is_file() and local_secrets.is_login_file(name) and not await _is_tracked(file):
        await projects.get(app, caller, project_id, "edit")
    try:
        return await asyncio.to_thread(_folder if file.is_dir() else _text, file, name)
    except (FileNotFoundError, NotADirectoryError):
        raise _missing(name) from None
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror}. Check the path.') from None


async def write(app: Installation, caller: User, project_id: str, path: str, params: FileWrite) -> File:
    file, name = await _locate(app, caller, project_id, path, "edit")
    content = params.content.encode()
    if len(content) > LARGEST_FILE:
        raise _too_large(name)
    if _names_folder(path):
        raise InputError(f'"{one_line(path)}" names a folder. Add the name of the file.', field="path")

    def replace(tx: Connection) -> None:
        present = _version(_bytes(file, name)) if file.exists() else None
        if present != params.version:
            what = "was deleted" if present is None else "has changed" if params.version else "exists already"
            raise ConflictError(f'"{name}" {what}, so nothing was written. Look at it first.', field="path")
        mode = file.stat().st_mode if present else None
        write_atomic(file, content, durable=True)
        if mode:
            file.chmod(mode & 0o777)
        access.announce(tx, caller, "file.written", project_id, path=name)

    await _change(app, f'write "{name}"', replace)
    return File(path=name, type="file", content=params.content, version=_version(content))


async def delete(app: Installation, caller: User, project_id: str, path: str, version: str | None) -> None:
    entry, name = await _entry(app, caller, project_id, path)

    def remove(tx: Connection) -> None:
        _require(entry, name)
        if entry.is_dir() and not entry.is_symlink():
            if any(entry.iterdir()):
                raise ConflictError(f'"{name}" is not empty. Delete or move what it holds first.')
            entry.rmdir()
        elif version and version != _version(_bytes(entry, name)):
            raise ConflictError(f'"{name}" has changed, so it was not deleted. Look at it first.')
        else:
            entry.unlink()
        access.announce(tx, caller, "file.deleted", project_id, path=name)

    await _change(app, f'delete "{name}"', remove)


async def move(
    app: Installation,
    caller: User,
    project_id: str,
    params: FileMove,
    follow: Callable[[Connection, Path, Path], None],
) -> None:
    """Moves a file or a folder. For a folder, `follow` first changes what names it, or raises to keep it in place."""
    entry, name = await _entry(app, caller, project_id, params.path)
    to = f"{params.to}/{entry.name}" if _names_folder(params.to) else params.to
    target, new_name = await _entry(app, caller, project_id, to)
    if entry in target.parents:
        raise InputError(f'"{name}" cannot move into itself. Give another path.', field="to")

    def rename(tx: Connection) -> None:
        _require(entry, name)
        if os.path.lexists(target):
            remedy = (
                "End with a slash to move into it"
                if target.is_dir() and to == params.to
                else "Give another path"
            )
            raise ConflictError(f'"{new_name}" exists already. {remedy}.', field="to")
        if entry.is_dir() and not entry.is_symlink():
            follow(tx, entry, target)
        access.announce(tx, caller, "file.moved", project_id, path=name, to=new_name)
        target.parent.mkdir(parents=True, exist_ok=True)
        entry.rename(target)  # Last, since a failure undoes all the rest.

    await _change(app, f'move "{name}"', rename)


async def add_folder(app: Installation, caller: User, project_id: str, path: str) -> File:
    folder, name = await _entry(app, caller, project_id, path)

    def create(tx: Connection) -> None:
        if os.path.lexists(folder):
            raise ConflictError(f'"{name}" exists already. Give another path.', field="path")
        folder.mkdir(parents=True)
        access.announce(tx, caller, "file.folder_added", project_id, path=name)

    await _change(app, f'make "{name}"', create)
    return File(path=name, type="folder")


async def _change(app: Installation, what: str, change: Callable[[Connection], None]) -> None:
    try:
        # Within the database's write lock, so that of two changes from one version only one succeeds.
        await app.db.write(change)
    except OSError as error:
        raise InputError(f"Cannot {what}: {error.strerror}. Check the path.") from None


async def _entry(app: Installation, caller: User, project_id: str, path: str) -> tuple[Path, str]:
    """Resolves a name in a folder. If it is a link, this is the link itself."""
    given = Path(path)
    folder, parent = await _locate(app, caller, project_id, str(given.parent), "edit")
    entry, name = folder / given.name, Path(parent, given.name).as_posix()
    holds_private = app.home.path.is_relative_to(entry) or workspaces.is_private(app, entry)
    if given.name in ("", "..") or not given.name.isprintable() or holds_private:
        raise InputError(f'"{one_line(path)}" cannot be changed here. Give a path such as src/app.py.')
    _refuse_git(name, folder if entry.is_symlink() else entry)
    return entry, name


def _names_folder(path: str) -> bool:
    return path.endswith(("/", "/."))


def _require(entry: Path, name: str) -> None:
    if not os.path.lexists(entry):
        raise _missing(name)


def _missing(name: str) -> NotFoundError:
    return NotFoundError(f'There is no "{name}" in the workspace. Check the path.')


def _refuse_git(name: str, real: Path) -> None:
    """Refuses a git directory by any name, since its settings may hold a token or name a program."""
    # A bare repository may hold work trees.
    folders = takewhile(lambda folder: not os.path.lexists(folder / ".git"), (real, *real.parents))
    if ".git" in name.lower().split("/") or any(map(_is_git_dir, folders)):
        raise ForbiddenError(f'"{name}" belongs to git, and is not open here. Use git for it.')


async def _is_tracked(file: Path) -> bool:
    return bool(await Git(file.parent)("ls-files", "--", file.name, ok=(0, 128)))


def _is_git_dir(folder: Path) -> bool:
    return all(os.path.lexists(folder / part) for part in ("HEAD", "objects", "refs"))


async def _locate(
    app: Installation, caller: User, project_id: str, path: str, need: MemberRole
) -> tuple[Path, str]:
    root = workspaces.folder_of(await projects.get(app, caller, project_id, need)).resolve()
    file = inside(root, path)
    if workspaces.is_private(app, file):
        raise InputError(f'"{path}" is among Gema0\'s own data. Give another path.', code="PATH_TRAVERSAL")
    _refuse_git(name := file.relative_to(root).as_posix(), file)
    return file, name


def _folder(folder: Path, name: str) -> File:
    with os.scandir(folder) as entries:
        found = [(not e.is_dir(), e.name) for e in entries if e.name != ".git" and e.name.isprintable()]
    shown = sorted(found, key=lambda entry: (entry[0], entry[1].casefold()))[:MOST_ENTRIES]
    items = [
        FolderEntry(name=child, path=Path(name, child).as_posix(), type="file" if is_file else "folder")
        for is_file, child in shown
    ]
    return File(path=name, type="folder", items=items, left_out=len(found) - len(shown))


def _text(file: Path, name: str) -> File:
    content = _bytes(file, name)
    try:
        return File(path=name, type="file", content=content.decode(), version=_version(content))
    except UnicodeDecodeError:
        raise InputError(f'"{name}" is not UTF-8 text. Open it with another program.') from None


def _bytes(file: Path, name: str) -> bytes:
    if file.stat().st_size > LARGEST_FILE:
        raise _too_large(name)
    if not file.is_file():
        raise InputError(f'"{name}" is not a file. Give the path of a text file.')
    return file.read_bytes()


def _too_large(name: str) -> TooLargeError:
    return TooLargeError(f'"{name}" is larger than {LARGEST_FILE // 2**20} MiB. Use another program for it.')


def _version(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]

"""Reading and writing the files of a workspace."""

import asyncio
import hashlib
import os
from pathlib import Path
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.errors import ConflictError, ForbiddenError, InputError, NotFoundError, TooLargeError
from gema0.core.fields import Id
from gema0.core.frozen import Frozen
from gema0.core.people import MemberRole, User
from gema0.service.installation import Installation
from gema0.service.workbench import access, projects, workspaces
from gema0.workspace.files import write_atomic
from gema0.workspace.paths import inside

LARGEST_FILE = 2 * 1024 * 1024
MOST_ENTRIES = 5000


class Entry(Frozen):
    name: str
    path: str
    type: Literal["file", "folder"]


class File(Frozen):
    """A file with its text and version, or a folder with its entries."""

    path: str
    type: Literal["file", "folder"]
    content: str | None = None
    version: str | None = None
    items: list[Entry] = []
    left_out: int = 0


class FileWrite(Frozen):
    content: str = Field(min_length=0)
    # The version that was read. Without one, only a new file can be written.
    version: Id | None = None


async def read(app: Installation, caller: User, project_id: str, path: str) -> File:
    file, name = await _locate(app, caller, project_id, path, "view")
    try:
        return await asyncio.to_thread(_folder if file.is_dir() else _text, file, name)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f'There is no "{name}" in the workspace. Check the path.') from None
    except OSError as error:
        raise InputError(f'Cannot read "{name}": {error.strerror}. Check the path.') from None


async def write(app: Installation, caller: User, project_id: str, path: str, wish: FileWrite) -> File:
    file, name = await _locate(app, caller, project_id, path, "edit")
    content = wish.content.encode()
    if len(content) > LARGEST_FILE:
        raise _too_large(name)
    if ".git" in name.lower().split("/"):
        raise ForbiddenError(f'"{name}" belongs to git. Change it with git.')

    def replace(tx: Connection) -> None:
        present = _version(_bytes(file, name)) if file.exists() else None
        if present != wish.version:
            what = "was deleted" if present is None else "has changed" if wish.version else "exists already"
            raise ConflictError(
                f'"{name}" {what}, so nothing was written. Read it again, and send its version.'
            )
        mode = file.stat().st_mode if present else None
        write_atomic(file, content, durable=True)
        if mode:
            file.chmod(mode & 0o777)
        access.announce(tx, caller, "file.written", project_id, path=name)

    try:
        # Within the database's write lock, so that of two saves from one version only one succeeds.
        await app.db.write(replace)
    except OSError as error:
        raise InputError(f'Cannot write "{name}": {error.strerror}. Check the path.') from None
    return File(path=name, type="file", content=wish.content, version=_version(content))


async def _locate(
    app: Installation, caller: User, project_id: str, path: str, need: MemberRole
) -> tuple[Path, str]:
    root = workspaces.folder_of(await projects.get(app, caller, project_id, need)).resolve()
    file = inside(root, path)
    if workspaces.is_private(app, file):
        raise InputError(f'"{path}" is among Gema0\'s own data. Give another path.', code="PATH_TRAVERSAL")
    return file, file.relative_to(root).as_posix()


def _folder(folder: Path, name: str) -> File:
    with os.scandir(folder) as entries:
        found = [(not e.is_dir(), e.name) for e in entries if e.name != ".git" and e.name.isprintable()]
    shown = sorted(found, key=lambda entry: (entry[0], entry[1].casefold()))[:MOST_ENTRIES]
    items = [
        Entry(name=child, path=Path(name, child).as_posix(), type="file" if is_file else "folder")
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

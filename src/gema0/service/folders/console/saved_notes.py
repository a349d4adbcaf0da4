"""Notes that keep every version. The newest is also a file in the notes folder, for agents to read."""

import re
import unicodedata

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.errors import InputError, NotFoundError, TooLargeError
from gema0.core.fields import NO_NUL, Conditional
from gema0.core.frozen import Frozen
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.store import events, note_versions
from gema0.store.note_versions import NoteVersion
from gema0.workspace.files import write_atomic

LONGEST_NOTE = 500_000
_NAME = re.compile(r"\w[\w .,()+-]{0,59}")


class Note(Frozen):
    name: str
    version: int
    content: str
    versions: list[NoteVersion]  # Newest first.


class NoteWrite(Conditional):
    """A request to save a note. For one that must be new, `seen` is `{"content": null}`."""

    content: str = Field(min_length=1, pattern=NO_NUL)


def file_name(name: str) -> str:
    stem = re.sub(r"\.md$", "", unicodedata.normalize("NFC", name.strip()), flags=re.IGNORECASE)
    if re.search(r"[/\\]|\.\.", stem):
        raise InputError(f'"{name}" is a path. Give a note just a name, such as plan.', code="PATH_TRAVERSAL")
    if not _NAME.fullmatch(stem):
        raise InputError(
            "A note's name is up to 60 letters, digits, spaces, dots and dashes. Give another.", field="name"
        )
    return f"{stem}.md"


async def save(
    app: Installation,
    watched: WatchedFolder,
    name: str,
    text: str,
    author: str,
    condition: Conditional | None = None,
) -> NoteVersion:
    """Saves a note, as a new version and as a file."""
    name, notes = await _name_in(app, watched, name), watched.notes
    if len(text) > LONGEST_NOTE:
        raise TooLargeError(f"A note holds at most {LONGEST_NOTE} characters. Split it.")
    notes.ensure()
    if (notes.path / name).is_file() and (notes.path / name).stat().st_size and not notes.text(name):
        raise InputError(f"{name} exists and is no text that could be kept as a version. Give another name.")

    def record(tx: Connection) -> NoteVersion:
        _keep_file(tx, watched, name)
        if condition:
            newest = note_versions.history(tx, watched.key, name, limit=1)
            content = note_versions.content(tx, watched.key, name, newest[0].version) if newest else None
            condition.refuse_stale(
                {"content": content},
                taken=f'There is already a note "{name}". Choose another name, or edit that one.',
            )
        version = note_versions.add(tx, watched.key, name, text, author)
        events.emit(tx, "note.saved", watched.project_id, name=name, version=version)
        # Inside the transaction, so that of two saves the later version is the one on disk.
        write_atomic(notes.path / name, text)
        return note_versions.history(tx, watched.key, name, limit=1)[0]

    return await app.db.write(record)


async def listing(app: Installation, watched: WatchedFolder) -> list[NoteVersion]:
    def with_files(tx: Connection) -> list[NoteVersion]:
        for name in watched.notes.names():
            _keep_file(tx, watched, name)
        return note_versions.newest_of_each(tx, watched.key)

    return await app.db.write(with_files)


async def read(app: Installation, watched: WatchedFolder, name: str, version: int | None = None) -> Note:
    name = await _name_in(app, watched, name)

    def with_file(tx: Connection) -> Note:
        _keep_file(tx, watched, name)
        versions = note_versions.history(tx, watched.key, name)
        number = version or (versions[0].version if versions else 0)
        content = note_versions.content(tx, watched.key, name, number)
        if content is None:
            which = f"version {version} of " if versions else ""
            raise NotFoundError(f"There is no {which}{name}. Choose one of the notes that are listed.")
        return Note(name=name, version=number, content=content, versions=versions)

    return await app.db.write(with_file)


async def _name_in(app: Installation, watched: WatchedFolder, name: str) -> str:
    """Validates a note's name. That of an existing note is taken as it is, however freely it was chosen."""
    versions = await app.db.read(note_versions.history, watched.key, name, 1)
    return name if versions or name in watched.notes.names() else file_name(name)


def _keep_file(tx: Connection, watched: WatchedFolder, name: str) -> None:
    """Keeps what somebody wrote straight into the file as a version."""
    text = watched.notes.text(name).replace("\0", "")
    if text and len(text) <= LONGEST_NOTE:
        note_versions.add(tx, watched.key, name, text, None)

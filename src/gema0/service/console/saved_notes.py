"""Notes that keep every version. The newest is also a file in the notes folder, for agents to read."""

import re
import time
import unicodedata

from sqlalchemy import Connection

from gema0.core.errors import InputError, NotFoundError, TooLargeError
from gema0.core.frozen import Frozen
from gema0.core.news import News
from gema0.service.installation import Installation
from gema0.service.supervisor.post import Post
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


def file_name(name: str) -> str:
    stem = re.sub(r"\.md$", "", unicodedata.normalize("NFC", name.strip()), flags=re.IGNORECASE)
    if re.search(r"[/\\]|\.\.", stem):
        raise InputError(f'"{name}" is a path. Give a note just a name, such as plan.', code="PATH_TRAVERSAL")
    if not _NAME.fullmatch(stem):
        raise InputError("A note's name is up to 60 letters, digits, spaces, dots and dashes. Give another.")
    return f"{stem}.md"


async def save(
    app: Installation, post: Post, name: str, text: str, author: str, *, echo: bool = True
) -> NoteVersion:
    """With `echo` off the note counts as Gema0's own, and triggers no auto-push rule."""
    name, notes = file_name(name), post.notes
    if len(text) > LONGEST_NOTE:
        raise TooLargeError(f"A note holds at most {LONGEST_NOTE} characters. Split it.")
    notes.ensure()
    if (notes.path / name).is_file() and (notes.path / name).stat().st_size and not notes.text(name):
        raise InputError(f"{name} exists and is no text that could be kept as a version. Give another name.")

    def record(tx: Connection) -> NoteVersion:
        _keep_file(tx, post, name)
        version = note_versions.add(tx, post.key, name, text, author)
        about = {"name": name, "version": version}
        events.append(tx, News(at=time.time(), kind="note.saved", project_id=post.project_id, data=about))
        # Inside the transaction, so that of two saves the later version is the one on disk.
        write_atomic(notes.path / name, text) if echo else notes.restore(name, text)
        return note_versions.history(tx, post.key, name, limit=1)[0]

    return await app.db.write(record)


async def listing(app: Installation, post: Post) -> list[NoteVersion]:
    def with_files(tx: Connection) -> list[NoteVersion]:
        for name in post.notes.names():
            _keep_file(tx, post, name)
        return note_versions.newest_of_each(tx, post.key)

    return await app.db.write(with_files)


async def read(app: Installation, post: Post, name: str, version: int | None = None) -> Note:
    name = file_name(name)

    def with_file(tx: Connection) -> Note:
        _keep_file(tx, post, name)
        versions = note_versions.history(tx, post.key, name)
        number = version or (versions[0].version if versions else 0)
        content = note_versions.content(tx, post.key, name, number)
        if content is None:
            which = f"version {version} of " if versions else ""
            raise NotFoundError(f"There is no {which}{name}. GET /api/notes lists the notes.")
        return Note(name=name, version=number, content=content, versions=versions)

    return await app.db.write(with_file)


def _keep_file(tx: Connection, post: Post, name: str) -> None:
    """What somebody wrote into the file directly is a version too."""
    text = post.notes.text(name).replace("\0", "")
    if text and len(text) <= LONGEST_NOTE:
        note_versions.add(tx, post.key, name, text, None)

"""Every version of every saved note."""

import time

from sqlalchemy import Connection, Double, Integer, func, insert, select

from gema0.core.frozen import Frozen
from gema0.store.schema import key, optional, required, table

note_versions = table(
    "note_versions",
    key("notes_dir"),
    key("name"),
    key("version", Integer),
    optional("author"),
    required("saved_at", Double),
    required("content"),
)
_c = note_versions.c


class NoteVersion(Frozen):
    name: str
    version: int
    author: str | None  # None for a version that was found on disk.
    saved_at: float
    size: int


_ABOUT = select(_c.name, _c.version, _c.author, _c.saved_at, func.length(_c.content).label("size"))


def add(tx: Connection, notes_dir: str, name: str, text: str, author: str | None) -> int:
    """Adds a version of a note, and returns its number. Text found on disk is added only if it is new."""
    last = max((known.version for known in history(tx, notes_dir, name, limit=1)), default=0)
    if author is None and last and content(tx, notes_dir, name, last) == text:
        return last
    row = {"notes_dir": notes_dir, "name": name, "author": author, "content": text}
    tx.execute(insert(note_versions).values(**row, version=last + 1, saved_at=time.time()))
    return last + 1


def history(tx: Connection, notes_dir: str, name: str, limit: int = 1000) -> list[NoteVersion]:
    query = _ABOUT.where(_c.notes_dir == notes_dir, _c.name == name).order_by(_c.version.desc()).limit(limit)
    return [NoteVersion(**row) for row in tx.execute(query).mappings()]


def newest_of_each(tx: Connection, notes_dir: str) -> list[NoteVersion]:
    here = _c.notes_dir == notes_dir
    last = select(_c.name, func.max(_c.version).label("version")).where(here).group_by(_c.name).subquery()
    query = _ABOUT.join(last, (last.c.name == _c.name) & (last.c.version == _c.version)).where(here)
    return [NoteVersion(**row) for row in tx.execute(query.order_by(_c.name)).mappings()]


def content(tx: Connection, notes_dir: str, name: str, version: int) -> str | None:
    text: str | None = tx.scalar(
        select(_c.content).where(_c.notes_dir == notes_dir, _c.name == name, _c.version == version)
    )
    return text

"""Small facts about a notes folder that must survive a restart, such as which cmd.md was delivered last."""

from sqlalchemy import Connection, delete, insert, select

from gema0.store.schema import key, required, table

marks = table("marks", key("notes_dir"), key("name"), required("value"))


def of(tx: Connection, notes_dir: str) -> dict[str, str]:
    rows = tx.execute(select(marks.c.name, marks.c.value).where(marks.c.notes_dir == notes_dir))
    return {row.name: row.value for row in rows}


def put(tx: Connection, notes_dir: str, name: str, value: str | None) -> None:
    tx.execute(delete(marks).where(marks.c.notes_dir == notes_dir, marks.c.name == name))
    if value is not None:
        tx.execute(insert(marks).values(notes_dir=notes_dir, name=name, value=value))

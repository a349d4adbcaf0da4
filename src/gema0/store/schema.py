"""What every table shares. A change of a table, or of its record, needs a migration; a test compares the two."""

import time
from collections.abc import Collection
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.sql.schema import SchemaItem

metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
_COLUMN_TYPES: dict[Any, Any] = {
    bool: sa.Boolean,
    int: sa.Integer,
    float: sa.Double,
    str: sa.Text,
    Literal: sa.Text,
}


def table(name: str, *items: SchemaItem, **options: Any) -> sa.Table:
    return sa.Table(name, metadata, *items, **options)


def table_of(
    name: str, model: type[BaseModel], *items: SchemaItem, unstored: Collection[str] = (), **options: Any
) -> sa.Table:
    """Returns a table with a column for each field of the model. One among `items` takes its field's place."""
    given = {*unstored, *(item.name for item in items if isinstance(item, sa.Column))}
    columns = (
        _column(key, field.annotation) for key, field in model.model_fields.items() if key not in given
    )
    return table(name, *columns, *items, **options)


def key(name: str, kind: Any = sa.Text) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True)


def serial() -> sa.Column[int]:
    # SQLite counts up only a key that is declared as INTEGER, which is 64 bits wide there.
    return key("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"))


def required(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def optional(name: str, kind: Any = sa.Text, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, **options)


def link(name: str, to: str, on_delete: str | None = "CASCADE", **options: Any) -> sa.Column[str]:
    """Returns a column that names a row of another table. By default, deleting that row cascades."""
    owner = sa.ForeignKey(f"{to}.id", ondelete=on_delete)
    options.setdefault("nullable", on_delete == "SET NULL")
    return sa.Column(name, sa.Text, owner, **options)


def index(*columns: str) -> sa.Index:
    return sa.Index(None, *columns)


def put(tx: sa.Connection, into: sa.Table, /, **row: object) -> None:
    """Inserts a row, in place of one with the same key."""
    tx.execute(sa.delete(into).where(*(column == row[column.name] for column in into.primary_key)))
    tx.execute(sa.insert(into).values(row))


def add_digest(tx: sa.Connection, into: sa.Table, digest: str, kept_seconds: float) -> bool:
    """Records a digest in a table of recent ones, and deletes the expired. Returns False if it was there."""
    tx.execute(sa.delete(into).where(into.c.at < time.time() - kept_seconds))
    if tx.scalar(sa.select(into.c.at).where(into.c.digest == digest)):
        return False
    tx.execute(sa.insert(into).values(digest=digest, at=time.time()))
    return True


def _column(name: str, annotation: Any) -> sa.Column[Any]:
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    kind = get_args(kinds[0])[0] if get_origin(kinds[0]) is Annotated else kinds[0]
    return sa.Column(name, _COLUMN_TYPES.get(get_origin(kind) or kind, sa.JSON), nullable=NoneType in kinds)

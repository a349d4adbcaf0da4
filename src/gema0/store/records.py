"""A table whose rows are records of one type."""

from collections.abc import Collection
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update
from sqlalchemy.sql.schema import SchemaItem

from gema0.core.errors import NotFoundError, TooLargeError
from gema0.core.fields import Page, Paging, Record
from gema0.core.text import one_line
from gema0.store.schema import key, table_of

R = TypeVar("R", bound=Record)
Where = ColumnElement[bool]


class Records(Generic[R]):
    """A table of records. A column that is no field of the record, such as a password's hash, is never read."""

    def __init__(
        self, name: str, model: type[R], noun: str, *items: SchemaItem, unstored: Collection[str] = ()
    ):
        self.model, self.noun = model, noun
        self.table = table_of(name, model, key("id"), *items, unstored=unstored)
        self.c: Any = self.table.c
        self._select = select(*(column for column in self.c if column.name in model.model_fields))

    def all(
        self, tx: Connection, *where: Where, newest_first: bool = False, limit: int | None = None
    ) -> list[R]:
        query = (
            self._select.where(*where).order_by(self.c.id.desc() if newest_first else self.c.id).limit(limit)
        )
        return [self.model(**row) for row in tx.execute(query).mappings()]

    def first(self, tx: Connection, *where: Where) -> R | None:
        return next(iter(self.all(tx, *where, limit=1)), None)

    def get(self, tx: Connection, record_id: str, *where: Where) -> R:
        if record := self.first(tx, self.c.id == record_id, *where):
            return record
        raise self.missing(record_id)

    def missing(self, record_id: str) -> NotFoundError:
        return NotFoundError(
            f'There is no {self.noun} "{one_line(record_id)}". It is misspelt, deleted, or not shared with you.'
        )

    def page(self, tx: Connection, paging: Paging, *where: Where, newest_first: bool = False) -> Page[R]:
        if paging.cursor:
            where = (*where, self.c.id < paging.cursor if newest_first else self.c.id > paging.cursor)
        found = self.all(tx, *where, newest_first=newest_first, limit=paging.limit + 1)
        items = found[: paging.limit]
        return Page(items=items, next=items[-1].id if len(found) > len(items) else None)

    def refuse_more_than(self, tx: Connection, most: int, *where: Where) -> None:
        if tx.scalars(select(func.count()).select_from(self.table).where(*where)).one() >= most:
            raise TooLargeError(f"There can be at most {most} {self.noun}s here. Delete some first.")

    def add(self, tx: Connection, /, record: R, **unread: object) -> R:
        values = record.model_dump(mode="json", include=set(self.table.c.keys()))
        tx.execute(insert(self.table), values | unread)
        return record

    def change(self, tx: Connection, /, record_id: str, **values: object) -> R:
        if values:
            tx.execute(update(self.table).where(self.c.id == record_id), values)
        return self.get(tx, record_id)

    def remove(self, tx: Connection, *where: Where) -> None:
        tx.execute(delete(self.table).where(*where))

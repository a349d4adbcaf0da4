"""All of Gema0's tables as JSON lines, which either database can take. The engine's own are left out."""

import importlib
import json
import pkgutil
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from zipfile import ZipFile

from sqlalchemy import Connection, MetaData, Table, delete, func, insert, select, tuple_, update

import gema0.store
from gema0.store import clock, migrate
from gema0.store.schema import metadata

_BATCH = 1000
_START_OF_2026 = 1_767_225_600
_NOT_STORED_WITH = {"workers", "login_attempts", "answers"}
Row = dict[str, Any]


def tables() -> list[Table]:
    """Returns the tables of a backup, each after those that it refers to."""
    for module in pkgutil.iter_modules(gema0.store.__path__, "gema0.store."):
        importlib.import_module(module.name)
    return [table for table in metadata.sorted_tables if table.name not in _NOT_STORED_WITH]


def write(tx: Connection, archive: ZipFile) -> dict[str, int]:
    """Returns the number of rows of each table."""
    counts = {}
    for table in tables():
        with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as file:
            counts[table.name] = sum(
                bool(file.write(json.dumps(row).encode() + b"\n")) for row in _rows(tx, table)
            )
    return counts


def load(tx: Connection, archive: ZipFile, revision: str, names: Iterable[str]) -> None:
    """Loads a dump into a new database, and migrates that to this program's revision."""
    migrate.upgrade(tx, revision)
    then = MetaData()
    then.reflect(tx, only=list(names))
    for table in then.sorted_tables:
        with archive.open(f"tables/{table.name}.jsonl") as file:
            _insert(tx, table, map(json.loads, file))
    migrate.upgrade(tx)


def holds_work(tx: Connection) -> bool:
    kinds = [
        table for table in tables() if table.name in ("projects", "sessions", "runs", "agents", "ssh_keys")
    ]
    return any(tx.execute(select(table).limit(1)).first() for table in kinds)


def replace(tx: Connection, source: Connection) -> None:
    # Holders may be at work, and fences stand on git remotes, that neither database has heard of.
    # A run changes hands less than once a second, so the clock is ahead of all their generations.
    by_the_clock = int(tx.execute(select(clock.now(tx))).scalar_one()) - _START_OF_2026
    reached = {
        table: max(each.scalar(select(func.max(table.c.generation))) or 0 for each in (tx, source))
        for table in tables()
        if "generation" in table.c
    }
    for table in reversed(tables()):
        tx.execute(delete(table))
    for table in tables():
        _insert(tx, table, _rows(source, table))
        if table in reached:
            generation = max(by_the_clock, reached[table] + 1)
            tx.execute(update(table).values(generation=generation, holder=None, lease_until=None))
        if tx.dialect.name == "postgresql" and (serial := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, serial.name)
            tx.execute(select(func.setval(sequence, func.greatest(func.max(serial), func.nextval(sequence)))))


def _rows(tx: Connection, table: Table) -> Iterator[Row]:
    """Yields a table's rows, read in pages so that memory stays flat."""
    key, last = list(table.primary_key.columns), None
    query = select(table).order_by(*key).limit(_BATCH)
    while page := tx.execute(query.where(tuple_(*key) > last) if last else query).mappings().all():
        yield from map(dict, page)
        last = tuple(page[-1][column.name] for column in key)


def _insert(tx: Connection, table: Table, rows: Iterator[Row]) -> None:
    while batch := list(islice(rows, _BATCH)):
        tx.execute(insert(table), batch)

"""Transactions. A store function takes a connection and runs whole, in a thread, or not at all."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine, create_engine, event
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError

from gema0.core.errors import Gema0Error, InputError
from gema0.store import migrate
from gema0.store.bell import Bell, rung_by
from gema0.workspace.home import Home

P = ParamSpec("P")
T = TypeVar("T")
_BUSY_SECONDS = 60


class DatabaseUnavailableError(Gema0Error):
    pass


class Database:
    def __init__(self, engine: Engine, bell: Bell) -> None:
        self.engine = engine
        self.bell = bell
        self._is_sqlite = engine.dialect.name == "sqlite"
        # SQLite has one writer at a time. Queueing here is fairer and quicker than its busy loop.
        self._writers = ThreadPoolExecutor(1 if self._is_sqlite else 8, "gema0-write")
        self._readers = ThreadPoolExecutor(4, "gema0-read")

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def transaction() -> T:
            with self.engine.connect() as tx:
                return query(tx, *args, **kwargs)

        return await self._submit(self._readers, transaction)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        loop = asyncio.get_running_loop()

        def transaction() -> T:
            with self.engine.connect() as tx:
                if self._is_sqlite:
                    # A deferred transaction that reads first fails at once if another process has written.
                    tx.exec_driver_sql("BEGIN IMMEDIATE")
                with rung_by(tx) as topics:
                    result = change(tx, *args, **kwargs)
                tx.commit()
            self.bell.ring(topics, loop)
            return result

        return await self._submit(self._writers, transaction)

    async def _submit(self, pool: ThreadPoolExecutor, transaction: Callable[[], T]) -> T:
        try:
            return await asyncio.get_running_loop().run_in_executor(pool, transaction)
        except IntegrityError:
            raise
        except DatabaseError as error:
            where = self.engine.url.render_as_string(hide_password=True)
            raise DatabaseUnavailableError(
                f"The database {where} failed: {error.orig}. Nothing that it recorded is lost; mend that and retry."
            ) from error

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()


@asynccontextmanager
async def open_database(home: Home, url: str | None = None) -> AsyncIterator[Database]:
    db = Database(_engine(url or f"sqlite:///{home.database}"), Bell(home.path / "bell"))
    try:
        if await db.read(migrate.is_behind):
            await db.write(migrate.upgrade)
        yield db
    finally:
        db.close()


def _engine(url: str) -> Engine:
    try:
        engine = create_engine(url, hide_parameters=True)
    except (ArgumentError, ValueError, ImportError):
        raise InputError(
            "GEMA0_DATABASE_URL is not a usable URL. Write it like sqlite:////path/gema0.db"
        ) from None
    if engine.dialect.name == "sqlite":
        event.listen(
            engine, "connect", lambda connection, _: _configure_sqlite(connection, engine.url.database)
        )
    return engine


def _configure_sqlite(connection: sqlite3.Connection, file: str | None) -> None:
    connection.isolation_level = None  # `write` begins its transactions itself.
    connection.executescript(
        f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
    )
    if file and connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        from filelock import FileLock

        # This switch does not wait for a busy database, so processes that start together take turns.
        with FileLock(Path(f"{file}.lock")):
            connection.execute("PRAGMA journal_mode=WAL")

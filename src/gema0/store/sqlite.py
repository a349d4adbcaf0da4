"""SQLite: one file, for the processes of one machine."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event

from gema0.store.bell import Listeners
from gema0.workspace.watch import watching

_BUSY_SECONDS = 60


class Sqlite:
    def __init__(self, url: URL, bell_folder: Path) -> None:
        self.engine = create_engine(url.set(drivername="sqlite"), hide_parameters=True)
        self.bell = FileBell(bell_folder)
        event.listen(self.engine, "connect", self._configure)

    def begin_writing(self, tx: Connection) -> None:
        # A deferred transaction that reads first fails at once if another process has written.
        tx.exec_driver_sql("BEGIN IMMEDIATE")

    def begin_snapshot(self, tx: Connection) -> None:
        tx.exec_driver_sql("BEGIN")

    def _configure(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        connection.executescript(
            f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
        )
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            from filelock import FileLock

            # This switch does not wait for a busy database, so processes that start together take turns.
            with FileLock(f"{self.engine.url.database}.lock"):
                connection.execute("PRAGMA journal_mode=WAL")


class FileBell:
    """A ring is a change of a file, which other processes watch."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._listeners = folder, Listeners()

    def commit_and_ring(self, tx: Connection, topics: Collection[str]) -> None:
        tx.commit()
        for topic in topics:
            # The folder exists only where somebody has listened.
            with suppress(OSError):
                (self._folder / topic / "ring").write_bytes(b".")
            self._listeners.wake(topic)

    @asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[asyncio.Event]:
        (self._folder / topic).mkdir(parents=True, exist_ok=True)
        async with watching(self._folder / topic) as rung, self._listeners.including(topic, rung):
            yield rung

    def close(self) -> None:
        pass

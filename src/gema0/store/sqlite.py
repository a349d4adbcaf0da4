"""SQLite: one file, for the processes of one machine."""

import asyncio
import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError

from gema0.store.database import Database, DatabaseUnavailableError
from gema0.store.pubsub import PubSub
from gema0.workspace.watch import watching

_BUSY_SECONDS, _SILENT_SECONDS = 60, 3
_log = logging.getLogger("gema0")


class Sqlite(Database):
    def __init__(self, url: URL, folder: Path) -> None:
        super().__init__(
            create_engine(url.set(drivername="sqlite"), hide_parameters=True), FilePubSub(folder)
        )
        event.listen(self.engine, "connect", self._configure)

    def _begin_writing(self, tx: Connection) -> None:
        # A deferred transaction that reads first fails at once if another process has written.
        for waited in range(0, _BUSY_SECONDS, _SILENT_SECONDS):
            try:
                tx.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except OperationalError as error:
                if getattr(error.orig, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            if waited == 0:
                _log.warning("Waiting for the database. %s", self._who_holds_it())
        raise DatabaseUnavailableError(
            f"The database stayed locked for {_BUSY_SECONDS} s. {self._who_holds_it()}"
        )

    def _who_holds_it(self) -> str:
        import psutil

        file = Path(str(self.engine.url.database)).resolve()
        others, suspended = {}, []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and str(file) in (each.path for each in process.open_files()):
                    others[process.pid] = f"process {process.pid} ({process.name()})"
                    if process.status() == psutil.STATUS_STOPPED:
                        suspended.append(process.pid)
        if suspended:
            names, pids = " or ".join(others[pid] for pid in suspended), " ".join(map(str, suspended))
            return f"{file} is locked by {names}, which is suspended. Continue it with `kill -CONT {pids}`, or end it."
        return f"{file} is locked by {' or '.join(others.values()) or 'another process'}. Let it finish, or end it."

    def _begin_snapshot(self, tx: Connection) -> None:
        tx.exec_driver_sql("BEGIN")

    def _configure(self, connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        connection.executescript(
            f"PRAGMA busy_timeout={_SILENT_SECONDS * 1000}; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON;"
        )
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            from filelock import FileLock

            # This switch does not wait for a busy database, so processes that start together take turns.
            with FileLock(f"{self.engine.url.database}.lock"):
                connection.execute("PRAGMA journal_mode=WAL")


class FilePubSub(PubSub):
    """Publishes by changing a file, which other processes watch."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder

    def commit_and_publish(self, tx: Connection, topics: Collection[str]) -> None:
        tx.commit()
        for topic in topics:
            # The folder exists only where somebody has subscribed.
            with suppress(OSError):
                (self._folder / topic / "ring").write_bytes(b".")
            self.wake(topic)

    @asynccontextmanager
    async def subscribe(self, *topics: str) -> AsyncIterator[asyncio.Event]:
        async with super().subscribe(*topics) as notified, AsyncExitStack() as stack:
            for topic in topics:
                (self._folder / topic).mkdir(parents=True, exist_ok=True)
                await stack.enter_async_context(watching(self._folder / topic, notified))
            yield notified

"""Transactions. A store function takes a connection and runs whole, in a thread, or not at all.

On both databases writers take turns, so what a transaction has read stays true until it commits, and
events get their ids in the order in which they become visible.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, OperationalError

from gema0.core.errors import Gema0Error, InputError
from gema0.store import migrate
from gema0.store.pubsub import PubSub, topics_of
from gema0.workspace.home import Home

P = ParamSpec("P")
T = TypeVar("T")
_retry_seconds = ContextVar("retry_seconds", default=0.0)


class DatabaseUnavailableError(Gema0Error):
    pass


class DisconnectedError(DatabaseUnavailableError):
    """The database server cannot be reached for now. A commit may or may not have happened."""


@contextmanager
def retrying_disconnects(seconds: float) -> Iterator[None]:
    """Lets database calls in this block, and in the tasks that it starts, wait so long for an absent server.

    For work that a failure would cut short. A commit that got no answer is still raised, and never repeated.
    """
    token = _retry_seconds.set(seconds)
    try:
        yield
    finally:
        _retry_seconds.reset(token)


class Database(ABC):
    """Runs transactions. The subclasses for SQLite and Postgres know how one begins."""

    def __init__(self, engine: Engine, pubsub: PubSub) -> None:
        self.engine, self.pubsub = engine, pubsub
        # True if other machines may be using the database.
        self.is_shared = engine.dialect.name != "sqlite"
        # Queueing here is fairer and quicker than waiting for the database's lock.
        self._writers = ThreadPoolExecutor(1, "gema0-write")
        self._readers = ThreadPoolExecutor(4, "gema0-read")
        # Agents' output is written under this lock. So however many print, a lease or a change of state
        # finds at most one small batch ahead of it.
        self.output_lock = asyncio.Lock()

    @property
    def place(self) -> str:
        """The database's location for a message, with no user name or password."""
        url = self.engine.url
        return f"{url.database} on {url.host or 'this machine'}" if self.is_shared else str(url.database)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._retrying(self._readers, lambda tx: query(tx, *args, **kwargs))

    async def snapshot(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs a read that sees one moment, however long it takes. It holds up no writer."""

        def transaction(tx: Connection) -> T:
            self._begin_snapshot(tx)
            return query(tx, *args, **kwargs)

        return await self._submit(self._readers, transaction)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        is_in_doubt = False

        def transaction(tx: Connection) -> T:
            nonlocal is_in_doubt
            self._begin_writing(tx)
            with topics_of(tx) as topics:
                result = change(tx, *args, **kwargs)
            is_in_doubt = True
            self.pubsub.commit_and_publish(tx, topics)
            return result

        return await self._retrying(self._writers, transaction, lambda: is_in_doubt)

    async def touch(
        self, statement: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Runs one statement on the caller's own row, such as a heartbeat. On Postgres it waits for no writer."""
        if not self.is_shared:
            return await self.write(statement, *args, **kwargs)
        return await self._submit(self._readers, lambda tx: statement(tx, *args, **kwargs))

    @abstractmethod
    def _begin_writing(self, tx: Connection) -> None: ...

    @abstractmethod
    def _begin_snapshot(self, tx: Connection) -> None: ...

    async def _retrying(
        self,
        pool: ThreadPoolExecutor,
        work: Callable[[Connection], T],
        is_in_doubt: Callable[[], bool] = lambda: False,
    ) -> T:
        deadline, task = time.monotonic() + _retry_seconds.get(), asyncio.current_task()
        while True:
            try:
                return await self._submit(pool, work)
            except DisconnectedError:
                if is_in_doubt() or time.monotonic() >= deadline or (task and task.cancelling()):
                    raise
            await asyncio.sleep(0.5)

    async def _submit(self, pool: ThreadPoolExecutor, work: Callable[[Connection], T]) -> T:
        def connected() -> T:
            with self.engine.connect() as tx:
                return work(tx)

        try:
            return await asyncio.get_running_loop().run_in_executor(pool, connected)
        except IntegrityError:
            raise
        except DBAPIError as error:
            may_pass = self.is_shared and (
                error.connection_invalidated or isinstance(error, OperationalError)
            )
            cause = str(error.orig).partition("\n")[0]
            raise (DisconnectedError if may_pass else DatabaseUnavailableError)(
                f"The database {self.place} failed: {cause}. Nothing that it recorded is lost; mend that and retry."
            ) from error

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()


@asynccontextmanager
async def open_database(
    home: Home, url: str | None = None, *, upgrade: bool = True
) -> AsyncIterator[Database]:
    db = _database_at(home, url)
    try:
        if await db.read(migrate.is_behind) and upgrade:
            await db.write(migrate.upgrade)
        yield db
    finally:
        db.close()


def _database_at(home: Home, given: str | None) -> Database:
    try:
        url = make_url(given.strip()) if given else URL.create("sqlite", database=str(home.database))
    except (ArgumentError, ValueError):
        url = URL.create("unusable")
    match url.get_backend_name().lower():
        case "sqlite" if url.database and url.database != ":memory:":
            from gema0.store.sqlite import Sqlite

            return Sqlite(url, home.path / "bell")
        case "postgres" | "postgresql":
            from gema0.store.postgres import Postgres

            return Postgres(url)
    raise InputError(
        "GEMA0_DATABASE_URL is not a usable URL. "
        "Write it like postgresql://user:password@host/gema0 or sqlite:////path/gema0.db"
    )

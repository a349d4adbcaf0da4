"""Postgres: one server, for any number of machines."""

import asyncio
import threading
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, func, select

from gema0.store.database import Database
from gema0.store.pubsub import PubSub

_WRITERS_LOCK = 0x67656D6130  # "gema0"
_CHANNEL = "gema0"
# The server ends a transaction that has been silent for this long, so a frozen writer holds up nobody for longer.
SILENT_SECONDS = 5
# A connection whose other end has vanished fails within half a minute, and not after the system's hours.
_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


class Postgres(Database):
    pubsub: "PostgresPubSub"

    def __init__(self, url: URL) -> None:
        url = url.set(drivername="postgresql+psycopg", query={**_TIMEOUTS, **url.query})
        # Transactions are begun below. A plain read opens none, and so can hold no lock.
        engine = create_engine(url, hide_parameters=True, pool_pre_ping=True, isolation_level="AUTOCOMMIT")
        super().__init__(engine, PostgresPubSub(engine))

    def close(self) -> None:
        self.pubsub.closed.set()
        super().close()

    def _begin_writing(self, tx: Connection) -> None:
        tx.exec_driver_sql(
            f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{SILENT_SECONDS}s';"
            f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
        )

    def _begin_snapshot(self, tx: Connection) -> None:
        tx.exec_driver_sql("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")


class PostgresPubSub(PubSub):
    """LISTEN and NOTIFY, on one connection for the whole process."""

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        # Not as a URL, in which libpq and SQLAlchemy spell a space differently.
        _, self._address = engine.dialect.create_connect_args(engine.url)
        self.closed = threading.Event()
        self._thread = threading.Thread(target=self._receive, name="gema0-pubsub", daemon=True)

    def commit_and_publish(self, tx: Connection, topics: Collection[str]) -> None:
        if topics:
            tx.execute(select(*(func.pg_notify(_CHANNEL, topic) for topic in sorted(topics))))
        tx.commit()

    @asynccontextmanager
    async def subscribe(self, *topics: str) -> AsyncIterator[asyncio.Event]:
        if self._thread.ident is None:
            self._thread.start()
        async with super().subscribe(*topics) as notified:
            yield notified

    def _receive(self) -> None:
        while not self.closed.is_set():
            with suppress(psycopg.Error), psycopg.connect(**self._address, autocommit=True) as connection:
                connection.execute(f"LISTEN {_CHANNEL}")
                self.wake()  # For what was published while nobody listened.
                while not self.closed.is_set():
                    for notice in connection.notifies(timeout=2):
                        self.wake(notice.payload)
            self.closed.wait(0.5)

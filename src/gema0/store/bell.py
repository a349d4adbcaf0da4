"""Wakes whoever waits for news in the database, in this process and in others on the machine.

A ring carries no data. The listener reads the database, so a spurious ring costs one query.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection

from gema0.workspace.watch import watching

_TOPICS = "gema0.topics"


def ring_on_commit(tx: Connection, topic: str) -> None:
    tx.info[_TOPICS].add(topic)


@contextmanager
def rung_by(tx: Connection) -> Iterator[set[str]]:
    tx.info[_TOPICS] = set()
    try:
        yield tx.info[_TOPICS]
    finally:
        del tx.info[_TOPICS]


class Bell:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listeners: dict[str, set[asyncio.Event]] = {}

    def ring(self, topics: Collection[str], loop: asyncio.AbstractEventLoop) -> None:
        """Called from a database thread, after the commit."""
        for topic in topics:
            # The folder exists only where somebody has listened.
            with suppress(OSError):
                (self._folder / topic / "ring").write_bytes(b".")
            if self._listeners.get(topic):
                loop.call_soon_threadsafe(self._wake, topic)

    @asynccontextmanager
    async def listen(self, topic: str) -> AsyncIterator[asyncio.Event]:
        (self._folder / topic).mkdir(parents=True, exist_ok=True)
        async with watching(self._folder / topic) as rung:
            self._listeners.setdefault(topic, set()).add(rung)
            try:
                yield rung
            finally:
                self._listeners[topic].remove(rung)

    def _wake(self, topic: str) -> None:
        for rung in self._listeners[topic]:
            rung.set()

"""Wakes whoever waits for news in the database, in any process.

A ring carries no data. The listener reads the database, so a spurious ring costs one query.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from typing import Protocol

from sqlalchemy import Connection

_TOPICS = "gema0.topics"


def ring_on_commit(tx: Connection, topic: str) -> None:
    tx.info[_TOPICS].add(topic)


@contextmanager
def rung_by(tx: Connection) -> Iterator[set[str]]:
    # Kept at hand, because a broken connection no longer gives it out.
    notes = tx.info
    notes[_TOPICS] = set()
    try:
        yield notes[_TOPICS]
    finally:
        notes.pop(_TOPICS, None)


class Bell(Protocol):
    def commit_and_ring(self, tx: Connection, topics: Collection[str]) -> None: ...

    def listen(self, topic: str) -> AbstractAsyncContextManager[asyncio.Event]: ...

    def close(self) -> None: ...


class Listeners:
    """Those in this process."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[str, set[asyncio.Event]] = {}

    @asynccontextmanager
    async def including(self, topic: str, rung: asyncio.Event) -> AsyncIterator[asyncio.Event]:
        self._waiting.setdefault(topic, set()).add(rung)
        try:
            yield rung
        finally:
            self._waiting[topic].remove(rung)

    def wake(self, topic: str | None = None) -> None:
        """From any thread. With no topic, everyone."""
        if topic is None or self._waiting.get(topic):
            with suppress(RuntimeError):  # The loop has ended.
                self._loop.call_soon_threadsafe(self._set, topic)

    def _set(self, topic: str | None) -> None:
        for each in [topic] if topic else self._waiting:
            for rung in self._waiting[each]:
                rung.set()

"""Wakes whoever waits for a change in the database, in any process.

A notification carries no data. The subscriber reads the database, so a spurious one costs one query.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, suppress
from typing import Protocol

from sqlalchemy import Connection

_TOPICS = "gema0.topics"


def publish_on_commit(tx: Connection, topic: str) -> None:
    tx.info[_TOPICS].add(topic)


@contextmanager
def topics_of(tx: Connection) -> Iterator[set[str]]:
    # Kept at hand, because a broken connection no longer gives it out.
    info = tx.info
    info[_TOPICS] = set()
    try:
        yield info[_TOPICS]
    finally:
        info.pop(_TOPICS, None)


class PubSub(Protocol):
    def commit_and_publish(self, tx: Connection, topics: Collection[str]) -> None: ...

    def subscribe(self, *topics: str) -> AbstractAsyncContextManager[asyncio.Event]: ...

    def close(self) -> None: ...


class Subscribers:
    """The subscribers in this process."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[str, set[asyncio.Event]] = {}

    @asynccontextmanager
    async def added(self, topics: Collection[str]) -> AsyncIterator[asyncio.Event]:
        notified = asyncio.Event()
        for topic in topics:
            self._waiting.setdefault(topic, set()).add(notified)
        try:
            yield notified
        finally:
            for topic in topics:
                self._waiting[topic].discard(notified)

    def wake(self, topic: str | None = None) -> None:
        """Wakes a topic's subscribers, or with no topic all of them. Any thread may call it."""
        if topic is None or self._waiting.get(topic):
            with suppress(RuntimeError):  # The loop has ended.
                self._loop.call_soon_threadsafe(self._set, topic)

    def _set(self, topic: str | None) -> None:
        for each in [topic] if topic else self._waiting:
            for notified in self._waiting[each]:
                notified.set()

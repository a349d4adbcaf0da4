"""Wakes whoever waits for a change in the database, in any process.

A notification carries no data. The subscriber reads the database, so a spurious one costs one query.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from sqlalchemy import Connection

_TOPICS = "gema0.topics"


def publish_on_commit(tx: Connection, topic: str) -> None:
    tx.info[_TOPICS].add(topic)


@contextmanager
def topics_of(tx: Connection) -> Iterator[set[str]]:
    # A broken connection raises when it is asked for `info`.
    info = tx.info
    info[_TOPICS] = set()
    try:
        yield info[_TOPICS]
    finally:
        info.pop(_TOPICS, None)


class PubSub(ABC):
    """Wakes the subscribers in this process. A subclass carries notifications between processes."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: dict[str, set[asyncio.Event]] = {}

    @abstractmethod
    def commit_and_publish(self, tx: Connection, topics: Collection[str]) -> None: ...

    @asynccontextmanager
    async def subscribe(self, *topics: str) -> AsyncIterator[asyncio.Event]:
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

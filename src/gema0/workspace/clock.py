"""A clock that stops while this process is suspended, and timeouts that follow it.

No system clock does that for both a laptop's sleep and SIGSTOP. So a thread ticks, and a long gap between two
ticks counts as a short one.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

_TICK, _LONGEST_GAP = 0.5, 1.0
# Long enough for every process that woke with this one to renew its leases.
_WAKING_SECONDS = 15.0


class _AwakeClock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._awake, self._monotonic, self._wall = 0.0, time.monotonic(), time.time()
        self.suspended_for = self.woke_at = 0.0
        threading.Thread(target=self._tick, name="gema0-clock", daemon=True).start()

    def now(self) -> float:
        with self._lock:
            monotonic, wall = time.monotonic(), time.time()
            self._awake += min(monotonic - self._monotonic, _LONGEST_GAP)
            if (gap := wall - self._wall) > _LONGEST_GAP:
                self.suspended_for, self.woke_at = gap, self._awake
            self._monotonic, self._wall = monotonic, wall
            return self._awake

    def _tick(self) -> None:
        pause = threading.Event()
        while not pause.wait(_TICK):
            self.now()


_clock = cache(_AwakeClock)


def now() -> float:
    """Seconds that this process has been awake, from an arbitrary start."""
    return _clock().now()


def recent_suspension() -> float:
    """How long this process was suspended, if it has only just woken; otherwise 0."""
    return _clock().suspended_for if now() - _clock().woke_at < _WAKING_SECONDS else 0.0


@asynccontextmanager
async def timeout(seconds: float | None) -> AsyncIterator[None]:
    """As `asyncio.timeout`, but time spent suspended does not count."""
    if seconds is None:
        yield
        return
    loop, deadline = asyncio.get_running_loop(), now() + seconds
    timer: asyncio.TimerHandle

    def expire_or_wait() -> None:
        nonlocal timer
        if (left := deadline - now()) > 0:
            timer = loop.call_later(left, expire_or_wait)
        else:
            scope.reschedule(loop.time())

    async with asyncio.timeout(None) as scope:  # noqa: TID251
        timer = loop.call_later(seconds, expire_or_wait)
        try:
            yield
        finally:
            timer.cancel()


async def wait_for(work: Awaitable[T], seconds: float | None) -> T:
    async with timeout(seconds):
        return await work


async def wait(futures: Iterable["asyncio.Future[Any]"], seconds: float | None) -> bool:
    """True if all ended in time. Those that did not are left running."""
    with suppress(TimeoutError):
        await wait_for(asyncio.wait(futures), seconds)
        return True
    return False

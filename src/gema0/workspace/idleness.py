"""Notices a command that only waits, as for a service that it cannot reach."""

import asyncio
from contextlib import suppress
from typing import Any

import psutil

from gema0.workspace import clock

# A driver that tries to connect again and again stays well below this share of a core.
_BUSY = 0.02
_LOOKS = 4


async def exits_unless_idle(
    exit_code: "asyncio.Future[Any]", pid: int, timeout: float | None, idle_timeout: float
) -> bool:
    """True if a process exits in time. It is given up early once it and its children have long used no CPU."""
    began, used, quiet, pause = clock.now(), 0.0, 0, idle_timeout / _LOOKS
    while quiet < _LOOKS and (left := pause if timeout is None else began + timeout - clock.now()) > 0:
        if await clock.wait([exit_code], min(pause, left)):
            return True
        before, used = used, await asyncio.to_thread(_cpu_seconds, pid)
        quiet = quiet + 1 if 0 <= used - before < _BUSY * pause else 0
    return False


def _cpu_seconds(pid: int) -> float:
    total = 0.0
    with suppress(psutil.Error):
        for process in [root := psutil.Process(pid), *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])  # With that of the children which have ended.
    return total

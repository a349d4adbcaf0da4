"""File locks that are shared between processes, and released when their holder dies."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

# A blocking wait in a thread could not be cancelled.
_RETRY_SECONDS = 0.05


@asynccontextmanager
async def holding(files: Iterable[Path]) -> AsyncIterator[None]:
    with ExitStack() as held:
        for file in sorted(set(files)):  # In one order, so that two holders cannot wait for each other.
            while not try_lock(file, held):
                await asyncio.sleep(_RETRY_SECONDS)
        yield


def try_lock(file: Path, held: ExitStack) -> bool:
    """Locks the file until `held` is closed. Returns False at once if another holder has the lock."""
    from filelock import FileLock, Timeout  # Slow to import.

    try:
        held.enter_context(FileLock(file, blocking=False))
    except Timeout:
        return False
    return True

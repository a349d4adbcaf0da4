"""Background jobs that must outlast any failure, such as a restart of the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from gema0.core.errors import Gema0Error
from gema0.workspace.cancelling import cancel_all

Job = Callable[[], Awaitable[object]]
_FIRST_RETRY, _LONGEST_RETRY = 2, 10

_log = logging.getLogger("gema0")


@asynccontextmanager
async def background_tasks(*jobs: Job, echo: Callable[[str], None] = _log.warning) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_retried(job, echo)) for job in jobs]
    try:
        yield
    finally:
        await cancel_all(tasks)


def hourly(job: Job) -> Job:
    async def repeat() -> None:
        await asyncio.sleep(60)  # Not while everything starts, and not at once after a failure.
        while True:
            await job()
            await asyncio.sleep(3600)

    return repeat


def described(error: Exception) -> str:
    """Words a failure that will be tried again. A bug is also logged with its traceback."""
    if not isinstance(error, Gema0Error | OSError):
        _log.error("A background job met a fault in Gema0, and will be tried again.", exc_info=error)
    return str(error) or repr(error)


async def _retried(job: Job, echo: Callable[[str], None]) -> None:
    last = None
    while True:
        try:
            await job()
            return
        except Exception as error:
            echo(problem := described(error))
        await asyncio.sleep(_LONGEST_RETRY if problem == last else _FIRST_RETRY)
        last = problem

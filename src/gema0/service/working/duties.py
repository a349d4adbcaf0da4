"""Background work that must outlast any failure, such as a restart of the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from gema0.core.errors import Gema0Error

Duty = Callable[[], Awaitable[object]]
_RESTART_SECONDS = 2
_log = logging.getLogger(__name__)


@asynccontextmanager
async def kept_up(*duties: Duty) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(_until_it_ends_well(duty)) for duty in duties]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def hourly(chore: Duty) -> Duty:
    async def duty() -> None:
        await asyncio.sleep(60)  # Not while everything starts, and not at once after a failure.
        while True:
            await chore()
            await asyncio.sleep(3600)

    return duty


async def _until_it_ends_well(duty: Duty) -> None:
    while True:
        try:
            await duty()
            return
        except (Gema0Error, OSError) as error:
            _log.warning("%s", error)
        except Exception:
            _log.exception("A background duty failed, and will be tried again.")
        await asyncio.sleep(_RESTART_SECONDS)

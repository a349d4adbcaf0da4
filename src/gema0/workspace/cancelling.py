import asyncio
from collections.abc import Iterable


async def cancel_all(running: Iterable[asyncio.Task[None]]) -> None:
    """Returns once each task has ended, however it did."""
    tasks = list(running)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)

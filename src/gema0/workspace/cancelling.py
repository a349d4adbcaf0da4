import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from gema0.workspace import clock

T = TypeVar("T")


async def cancel_all(running: Iterable[asyncio.Task[Any]]) -> None:
    """Returns once each task has ended, however it did."""
    tasks = list(running)
    for task in tasks:
        task.cancel()
    # Unlike `gather`, this does not cancel their clean-up if the caller is cancelled again.
    if tasks:
        await asyncio.wait(tasks)
    for task in tasks:
        if not task.cancelled():
            task.exception()  # Marks it as seen.


async def first_of(*work: Coroutine[None, None, T]) -> T:
    """Returns the result of the task that ends first, and cancels the others. In a tie the earliest wins."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel_all(tasks)
    return next((task for task in tasks if not task.cancelled()), tasks[0]).result()


async def to_the_end(work: Coroutine[None, None, T]) -> T:
    """Awaits the work, and lets a cancellation take effect only once it has ended."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])


async def with_grace(work: Coroutine[None, None, T], seconds: float) -> T:
    """Awaits the work. A cancellation reaches it only if it has not ended `seconds` later."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    finally:
        try:
            await clock.wait([task], seconds)
        finally:
            await cancel_all([task])

"""Wakes tasks when a folder changes. One watcher serves the whole process, however many wait."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from weakref import WeakKeyDictionary

_STEP_MS = 20


class _Watcher:
    def __init__(self) -> None:
        self.waiting: set[tuple[asyncio.Event, Path]] = set()
        self._task: asyncio.Task[None] | None = None
        self._outdated = asyncio.Event()

    @property
    def folders(self) -> set[Path]:
        return {folder for _, folder in self.waiting}

    def refresh(self) -> None:
        self._outdated.set()
        if self.waiting and (self._task is None or self._task.done()):
            self._task = asyncio.create_task(self._watch())

    async def finish(self) -> None:
        """A watcher's thread must not outlive the event loop."""
        if self._task and not self.waiting:
            await asyncio.wait([self._task], timeout=1)

    async def _watch(self) -> None:
        from watchfiles import awatch

        while self.waiting:
            self._outdated = asyncio.Event()
            folders = self.folders
            for folder in folders:
                with suppress(OSError):
                    folder.mkdir(exist_ok=True)
            # This call runs once the new watcher is in place, and covers what changed while there was none.
            asyncio.get_running_loop().call_soon(self._wake, folders)
            try:
                async for batch in awatch(
                    *filter(Path.is_dir, folders),
                    watch_filter=None,
                    step=_STEP_MS,
                    debounce=5 * _STEP_MS,
                    stop_event=self._outdated,
                ):
                    paths = {Path(path) for _, path in batch}
                    self._wake({folder for path in paths for folder in (path, *path.parents)})
                    if not paths.isdisjoint(folders):
                        self._outdated.set()  # The folder itself was removed or replaced.
            except (OSError, RuntimeError):
                # The system is out of watches, or a folder has just gone. Look again in a moment.
                await asyncio.sleep(1)

    def _wake(self, folders: set[Path]) -> None:
        for changed, folder in self.waiting:
            if folder in folders:
                changed.set()


_watchers: WeakKeyDictionary[asyncio.AbstractEventLoop, _Watcher] = WeakKeyDictionary()


@asynccontextmanager
async def watching(folder: Path, changed: asyncio.Event | None = None) -> AsyncIterator[asyncio.Event]:
    """An event that is set when anything under the folder may have changed. Clear it, then look."""
    loop = asyncio.get_running_loop()
    watcher = _watchers.setdefault(loop, _Watcher())
    changed, folder = changed or asyncio.Event(), folder.resolve()
    is_new = folder not in watcher.folders
    watcher.waiting.add((changed, folder))
    if is_new:
        watcher.refresh()
    try:
        yield changed
    finally:
        watcher.waiting.remove((changed, folder))
        if folder not in watcher.folders:
            watcher.refresh()
            await watcher.finish()
        if not watcher.waiting:
            _watchers.pop(loop, None)


async def woken(event: asyncio.Event, timeout: float | None) -> bool:
    """Wait for the event and clear it. False when the time ran out first."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):  # noqa: TID251 - only a pause between two looks
            await event.wait()
    was_set = event.is_set()
    event.clear()
    return was_set

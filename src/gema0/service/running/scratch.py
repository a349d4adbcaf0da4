import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from gema0.workspace.files import remove
from gema0.workspace.home import Home
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import Repository


@asynccontextmanager
async def scratch_ledger(home: Home, repo: Repository) -> AsyncIterator[Ledger]:
    """A ledger for one operation. The folder around it is free for trees, and is removed with it."""
    async with scratch_folder(home) as folder:
        yield await Ledger.open(repo, folder / "ledger")


@asynccontextmanager
async def scratch_folder(home: Home) -> AsyncIterator[Path]:
    home.scratch.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=home.scratch))
    try:
        yield folder
    finally:
        await asyncio.to_thread(remove, folder)


def abandoned(home: Home) -> list[Path]:
    """Scratch folders whose process was killed before it could remove them."""
    return [
        path for path in home.scratch.glob("[0-9]*-*") if not psutil.pid_exists(int(path.name.split("-")[0]))
    ]

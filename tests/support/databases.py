"""Migrated databases for tests. Copying one is far quicker than migrating a new one."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from dbos import DBOS

from gema0.store.database import open_database
from gema0.workspace.home import Home


def migrate(home, url=None):
    """Creates the tables of Gema0 and of its queues."""

    async def create_tables():
        async with open_database(home, url) as db:
            return db.engine.url.render_as_string(hide_password=False)

    with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop.
        DBOS.migrate(thread.submit(asyncio.run, create_tables()).result())


def migrated_home(path):
    """Creates a home folder whose SQLite database is up to date."""
    home = Home(path)
    home.create()
    shutil.copy(Home(Path(_template().name)).database, home.database)


@cache
def _template():
    folder = TemporaryDirectory(prefix="gema0-template-")
    migrate(Home(Path(folder.name)))
    return folder

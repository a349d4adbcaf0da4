from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from gema0.core.errors import InputError
from gema0.loop.station import Station
from gema0.service.settings import Settings, load_settings
from gema0.store.database import Database, open_database
from gema0.workspace.home import Home


@dataclass(frozen=True)
class Installation:
    """One Gema0 home with its database open. Every use case takes it first."""

    settings: Settings
    home: Home
    db: Database

    @property
    def station(self) -> Station:
        return Station(self.db, self.home, self.settings.autonomy)


@asynccontextmanager
async def open_installation(settings: Settings | None = None) -> AsyncIterator[Installation]:
    settings = settings or load_settings()
    home, url = Home(settings.home), settings.database_url
    try:
        home.create()
    except OSError as error:
        raise InputError(
            f"Cannot create {home.path}: {error.strerror}. Set GEMA0_HOME to another folder."
        ) from None
    async with open_database(home, url.get_secret_value() if url else None) as db:
        yield Installation(settings, home, db)

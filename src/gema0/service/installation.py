from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gema0.core.errors import InputError
from gema0.service.settings import Settings, load_settings
from gema0.store.database import Database, open_database
from gema0.workspace.home import Home

# A command that only reads the database does without these.
if TYPE_CHECKING:
    from gema0.core.masking import Masker
    from gema0.loop.runtime import Runtime
    from gema0.store.vault import Vault

STATIC = Path(__file__).parents[1] / "api" / "static"  # The panel, if it was built.


@dataclass(frozen=True)
class Installation:
    """One Gema0 home with its database open. Every use case takes it first."""

    settings: Settings
    home: Home
    db: Database
    # This process starts no run's agent, and leaves that to workers.
    delegates: bool = False

    @cached_property
    def vault(self) -> "Vault":
        from gema0.store.vault import Vault

        given = self.settings.secret_key
        return Vault(self.home.keys / "secret.key", given.get_secret_value() if given else None)

    @property
    def runtime(self) -> "Runtime":
        from gema0.loop.runtime import Runtime

        settings = self.settings
        return Runtime(
            self.db,
            self.home,
            self.vault,
            settings.autonomy,
            settings.safe_root if settings.is_managed else None,
            settings.sandbox,
            settings.lease_seconds,
        )

    @property
    def for_queue(self) -> "Installation":
        """The installation for specifying a queued run, whose agent may be installed only on another machine."""
        return replace(self, delegates=self.delegates or self.db.is_shared)

    async def masker(self) -> "Masker":
        from gema0.workspace.environment import live_masker

        await self.db.read(self.vault.hide_all)
        return live_masker()

    async def mask(self, text: str) -> str:
        return (await self.masker()).mask(text)

    async def why_unconfined(self) -> str | None:
        return await self.runtime.why_unconfined()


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

from dataclasses import dataclass
from pathlib import Path

from gema0.store import switches
from gema0.store.database import Database
from gema0.workspace.home import Home
from gema0.workspace.sandbox import Sandbox


@dataclass(frozen=True)
class Station:
    """What this process offers to every run that it holds."""

    db: Database
    home: Home
    autonomy: bool = True  # GEMA0_AUTONOMY. The switch in the database can also turn it off.

    @property
    def sandbox(self) -> Sandbox:
        url = self.db.engine.url
        file = url.database if url.get_backend_name() == "sqlite" else None
        elsewhere = [Path(f"{file}{suffix}") for suffix in ("", "-wal", "-shm")] if file else []
        return Sandbox(
            hidden=(self.home.path, *(p for p in elsewhere if not p.is_relative_to(self.home.path)))
        )

    async def autonomy_is_on(self) -> bool:
        return self.autonomy and await self.db.read(switches.is_on, switches.AUTONOMY)

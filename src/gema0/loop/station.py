from dataclasses import dataclass
from pathlib import Path

from gema0.core.agent import AgentSpec
from gema0.store import agents, switches
from gema0.store.database import Database
from gema0.store.vault import Vault
from gema0.workspace.home import Home
from gema0.workspace.sandbox import Sandbox


@dataclass(frozen=True)
class Station:
    """What this process offers to every run that it holds."""

    db: Database
    home: Home
    vault: Vault
    autonomy: bool = True  # GEMA0_AUTONOMY. The switch in the database can also turn it off.
    # The root of all workspaces, where projects must not see each other.
    managed_root: Path | None = None

    @property
    def sandbox(self) -> Sandbox:
        url = self.db.engine.url
        file = url.database if url.get_backend_name() == "sqlite" else None
        elsewhere = [Path(f"{file}{suffix}") for suffix in ("", "-wal", "-shm")] if file else []
        elsewhere += [self.managed_root] if self.managed_root else []
        return Sandbox(
            hidden=(self.home.path, *(p for p in elsewhere if not p.is_relative_to(self.home.path)))
        )

    def cache(self, project_id: str | None) -> Path:
        return (
            self.home.cache / "projects" / project_id if self.managed_root and project_id else self.home.cache
        )

    async def key_of(self, agent: AgentSpec) -> str | None:
        return await self.db.read(agents.key_of, self.vault, agent) if agent.key_is_stored else None

    async def autonomy_is_on(self) -> bool:
        return self.autonomy and await self.db.read(switches.is_on, switches.AUTONOMY)

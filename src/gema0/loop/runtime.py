import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gema0.core.agent import AgentSpec
from gema0.core.errors import ForbiddenError, InputError
from gema0.core.policy import SandboxMode
from gema0.store import agents, leases, ssh_secrets, switches
from gema0.store.database import Database
from gema0.store.vault import Vault
from gema0.workspace import platform
from gema0.workspace.home import Home
from gema0.workspace.sandbox import Sandbox, why_unconfined

if TYPE_CHECKING:
    from gema0.proof.receipt import SigningKey
    from gema0.workspace.ssh import PrivateKey

_SIGNING_KEY = "receipts"


@dataclass(frozen=True)
class Runtime:
    """What this process offers to every run that it holds."""

    db: Database
    home: Home
    vault: Vault
    autonomy: bool = True  # GEMA0_AUTONOMY. The switch in the database can also turn it off.
    # The root of all workspaces, where projects must not see each other.
    managed_root: Path | None = None
    sandbox_mode: SandboxMode = "auto"
    lease_seconds: float = leases.SECONDS

    @property
    def sandbox(self) -> Sandbox:
        url = self.db.engine.url
        file = url.database if url.get_backend_name() == "sqlite" else None
        elsewhere = [Path(f"{file}{suffix}") for suffix in ("", "-wal", "-shm")] if file else []
        elsewhere += [self.managed_root] if self.managed_root else []
        return Sandbox(
            hidden=(self.home.path, *(p for p in elsewhere if not p.is_relative_to(self.home.path))),
            trusts_repository=self.managed_root is None,
            scratch=self.home.scratch,
        )

    def cache(self, project_id: str | None) -> Path:
        return (
            self.home.cache / "projects" / project_id if self.managed_root and project_id else self.home.cache
        )

    async def key_of(self, agent: AgentSpec) -> str | None:
        return await self.db.read(agents.key_of, self.vault, agent) if agent.key_is_stored else None

    async def ssh_key(self, key_id: str) -> "PrivateKey":
        from gema0.workspace.ssh import PrivateKey

        text, passphrase = await self.db.read(ssh_secrets.get, self.vault, key_id)
        if text is None:
            raise InputError(
                "The SSH key for this repository has been deleted. Bind another, and start anew."
            )
        return await asyncio.to_thread(PrivateKey.read, text, passphrase)

    async def signing_key(self) -> "SigningKey":
        """Returns the key for receipts. It is in the vault, so all workers share it and a backup holds it."""
        from gema0.proof.receipt import SigningKey  # Slow to import, and needed once.

        seed = await self.db.read(self.vault.get, _SIGNING_KEY)
        return SigningKey(seed or await self.db.write(self.vault.provide, _SIGNING_KEY))

    async def why_unconfined(self) -> str | None:
        """Why commands will run with no sandbox, or None. Raises where one is required."""
        is_managed = self.managed_root is not None
        mode = "auto" if is_managed and self.sandbox_mode == "on" else self.sandbox_mode
        reason = await why_unconfined(mode)
        if is_managed and not (reason or platform.IS_LINUX):
            reason = "only the one on Linux keeps people apart"
        if reason and is_managed:
            raise ForbiddenError(
                f"Managed mode runs no command or check without the sandbox, and {reason}. Mend that on the server."
            )
        return reason

    async def autonomy_is_on(self) -> bool:
        return self.autonomy and await self.db.read(switches.is_on, switches.AUTONOMY)

import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gema0.core.worker import HOME
from gema0.workspace.files import create_once


@dataclass(frozen=True)
class Home:
    """The folder that holds Gema0's own data. Agents and checks cannot see into it."""

    path: Path

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    @cached_property
    def id(self) -> str:
        """Tells this folder from those of other machines, where the path may be the same."""
        return create_once(self.path / "id", secrets.token_hex(6)).strip()

    @property
    def label(self) -> str:
        return HOME + self.id

    @property
    def known_hosts(self) -> Path:
        return self.path / "known_hosts"

    @property
    def mirrors(self) -> Path:
        return self.path / "mirrors"

    @property
    def database(self) -> Path:
        return self.path / "gema0.db"

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def keys(self) -> Path:
        return self.path / "keys"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def attachments(self) -> Path:
        return self.path / "attachments"

    @property
    def runs(self) -> Path:
        return self.path / "runs"

    @property
    def scratch(self) -> Path:
        return self.path / "scratch"

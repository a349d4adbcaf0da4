"""Secrets, encrypted with a key that is never in the database."""

import base64
import hashlib
import secrets as randomness
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, insert, select

from gema0.core.errors import ConflictError
from gema0.store.schema import key, required, table
from gema0.workspace import environment
from gema0.workspace.files import create_once, write_atomic

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet

secrets = table("secrets", key("name"), required("sealed"))
_SHORTEST_LINE = 16


class WrongKeyError(ConflictError):
    pass


@dataclass(frozen=True)
class Vault:
    """Encrypted secrets. The first of several keys seals and any opens, so that keys can be rotated."""

    key_file: Path
    given_keys: str | None = field(default=None, repr=False)  # GEMA0_SECRET_KEY
    # The sealed values whose secrets are masked already.
    _hidden: set[str] = field(default_factory=set, init=False, compare=False, repr=False)

    def put(self, tx: Connection, name: str, value: str | None) -> None:
        tx.execute(delete(secrets).where(secrets.c.name == name))
        if value:
            tx.execute(
                insert(secrets).values(name=name, sealed=self._cipher().encrypt(value.encode()).decode())
            )
            _hide(value)

    def get(self, tx: Connection, name: str) -> str | None:
        sealed = tx.scalar(select(secrets.c.sealed).where(secrets.c.name == name))
        if sealed is None:
            return None
        if (value := self._open(sealed)) is None:
            raise WrongKeyError(
                f"The stored secret {name} was sealed with another key. "
                "Set GEMA0_SECRET_KEY to that key: every process on a database needs the same."
            )
        return value

    def provide(self, tx: Connection, name: str) -> str:
        """Returns a random secret, which is made on first use."""
        if (value := self.get(tx, name)) is None:
            self.put(tx, name, value := new_key())
        return value

    def reseal(self, tx: Connection) -> int:
        """Seal every secret with the first key. If one does not open, none is changed."""
        names = tx.scalars(select(secrets.c.name)).all()
        for name in names:
            self.put(tx, name, self.get(tx, name))
        return len(names)

    def hide_all(self, tx: Connection) -> None:
        """Makes this process mask every stored secret from now on."""
        for sealed in set(tx.scalars(select(secrets.c.sealed))) - self._hidden:
            _hide(self._open(sealed) or "")
            self._hidden.add(sealed)

    def keys(self) -> list[str]:
        if self.given_keys:
            # What was sealed before the variable was set must still open.
            earlier = self.key_file.read_text().split() if self.key_file.exists() else []
            return [*(key.strip() for key in self.given_keys.split(",") if key.strip()), *earlier]
        return create_once(self.key_file, f"{new_key()}\n", mode=0o600).split()

    def save_keys(self, keys: list[str]) -> None:
        write_atomic(self.key_file, "\n".join(keys) + "\n", mode=0o600, durable=True)

    def _cipher(self) -> "MultiFernet":
        from cryptography.fernet import Fernet, MultiFernet  # Most commands never need it.

        derived = (base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()) for key in self.keys())
        return MultiFernet([Fernet(key) for key in derived])

    def _open(self, sealed: str) -> str | None:
        from cryptography.fernet import InvalidToken

        try:
            return self._cipher().decrypt(sealed).decode()
        except InvalidToken:
            return None


def new_key() -> str:
    return randomness.token_urlsafe(32)


def _hide(value: str) -> None:
    # A key is masked line by line, because whatever prints it may indent it or change its line endings.
    lines = value.split("\n")
    body = [line for line in lines if len(line) >= _SHORTEST_LINE and not line.startswith("-----")]
    environment.keep_secret(body if len(lines) > 1 else lines)

"""The private halves of SSH keys, in the vault."""

from sqlalchemy import Connection

from gema0.store.vault import Vault


def put(tx: Connection, vault: Vault, key_id: str, text: str | None, passphrase: str | None) -> None:
    vault.put(tx, f"ssh-key/{key_id}", text)
    vault.put(tx, f"ssh-key/{key_id}/passphrase", passphrase)


def get(tx: Connection, vault: Vault, key_id: str) -> tuple[str | None, str | None]:
    return vault.get(tx, f"ssh-key/{key_id}"), vault.get(tx, f"ssh-key/{key_id}/passphrase")

"""SSH keys, bound to agents."""

import asyncio

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Change, Name, Names, Page, Paging
from gema0.core.people import User
from gema0.core.project import SshKey
from gema0.service.installation import Installation
from gema0.service.workbench import access, agents
from gema0.store import ssh_secrets
from gema0.store.projects import ssh_keys
from gema0.workspace.files import write_atomic
from gema0.workspace.ssh import PrivateKey

LARGEST_KEY = 32 * 1024


class KeyChange(Change):
    name: Name = ""
    agents: Names = []


class NewKey(KeyChange):
    name: Name
    # With none, an Ed25519 key is made.
    private_key: str | None = Field(None, max_length=LARGEST_KEY, repr=False)
    passphrase: str | None = Field(None, max_length=1024, repr=False)


async def create(app: Installation, caller: User, new: NewKey) -> SshKey:
    access.require(caller, access.KEEPERS, "add an SSH key")
    if new.private_key is None:
        private = await asyncio.to_thread(PrivateKey.generate, new.passphrase)
    else:
        private = await asyncio.to_thread(PrivateKey.read, new.private_key, new.passphrase)
    key = SshKey(
        name=new.name,
        agents=new.agents,
        public_key=private.public,
        fingerprint=private.fingerprint,
        has_passphrase=bool(private.passphrase),
    )

    def add(tx: Connection) -> SshKey:
        _refuse_taken(tx, key.id, key.name)
        ssh_secrets.put(tx, app.vault, key.id, private.text, private.passphrase)
        access.announce(
            tx, caller, "key.created", name=key.name, fingerprint=key.fingerprint, agents=key.agents
        )
        return ssh_keys.add(tx, key)

    return await app.db.write(add)


async def listed(app: Installation, caller: User, paging: Paging) -> Page[SshKey]:
    """Anyone may see the public halves: they are what one adds to a repository's host."""
    return await app.db.read(ssh_keys.page, paging)


async def get(app: Installation, caller: User, name: str) -> SshKey:
    """By its id or its name."""
    return await app.db.read(ssh_keys.first, ssh_keys.c.name == name) or await app.db.read(ssh_keys.get, name)


async def change(app: Installation, caller: User, name: str, wish: KeyChange) -> SshKey:
    access.require(caller, access.KEEPERS, "change an SSH key")
    key = await get(app, caller, name)

    def apply(tx: Connection) -> SshKey:
        _refuse_taken(tx, key.id, wish.name)
        changed = ssh_keys.change(tx, key.id, **wish.named())
        access.announce(tx, caller, "key.changed", name=changed.name, agents=changed.agents)
        return changed

    return await app.db.write(apply)


async def delete(app: Installation, caller: User, name: str) -> None:
    access.require(caller, access.KEEPERS, "delete an SSH key")
    key = await get(app, caller, name)

    def remove(tx: Connection) -> None:
        ssh_keys.remove(tx, ssh_keys.c.id == key.id)
        ssh_secrets.put(tx, app.vault, key.id, None, None)
        access.announce(tx, caller, "key.deleted", name=key.name)

    await app.db.write(remove)


async def bound_to(app: Installation, agent: str | None, preferred: str | None) -> list[SshKey]:
    """The keys that an agent may use. With no agent: the key last used, or those of the default agent."""
    keys = sorted(await app.db.read(ssh_keys.all), key=lambda key: key.id != preferred)
    if agent is None and keys and keys[0].id == preferred and keys[0].agents:
        return keys[:1]
    agent = agent or (await agents.configured(app)).agent
    if found := [key for key in keys if agent and agent.casefold() in map(str.casefold, key.agents)]:
        return found
    raise InputError(
        f'An SSH URL needs a key, and none is bound to the agent "{agent}". Bind one, or use a public HTTPS URL.'
        if agent
        else "An SSH URL needs a key. Name an agent that has one bound, or use a public HTTPS URL.",
        code="SSH_KEY_REQUIRED",
    )


async def forget_host(app: Installation, host: str) -> None:
    """The host's next key is then taken on trust, as its first was."""
    file = app.home.known_hosts
    lines = file.read_text().splitlines(keepends=True) if file.exists() else []
    kept = [line for line in lines if not line.startswith((f"{host} ", f"[{host}]:"))]
    if kept == lines:
        raise NotFoundError(
            f'No key is known for the host "{host}". Give its name as in the URL, with no port.'
        )
    write_atomic(file, "".join(kept))


def _refuse_taken(tx: Connection, key_id: str, name: str) -> None:
    if ssh_keys.first(tx, ssh_keys.c.name == name, ssh_keys.c.id != key_id):
        raise ConflictError(f'There is already a key "{name}". Choose another name.')

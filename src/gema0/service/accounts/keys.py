"""SSH keys, bound to agents and limited to projects."""

import asyncio
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Change, Name, Names, Page, Paging
from gema0.core.project import SshKey
from gema0.service import rules
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import ssh_secrets
from gema0.store.projects import projects, ssh_keys
from gema0.workspace.files import write_atomic
from gema0.workspace.ssh import PrivateKey

LARGEST_KEY = 32 * 1024


class KeyChange(Change):
    name: Name = ""
    agents: Names = []
    # The ids of the only projects that it serves. With none, it is not limited.
    projects: Names = []


class NewKey(KeyChange):
    name: Name
    # With none, an Ed25519 key is made.
    private_key: str | None = Field(None, max_length=LARGEST_KEY, repr=False)
    passphrase: str | None = Field(None, max_length=1024, repr=False)


@dataclass(frozen=True)
class KeyUse:
    """The project and the agent for which an SSH key is requested."""

    project_id: str | None
    agent: str | None
    # In managed mode: which of the keys that are not limited it may have.
    unlimited: Literal["all", "last", "none"]
    last_key: str | None = None

    @classmethod
    def by(cls, caller: User, project_id: str, agent: str | None, last_key: str | None = None) -> Self:
        return cls(project_id, agent, "all" if caller.may("operate") else "none", last_key)

    def may_have(self, key: SshKey, *, is_managed: bool) -> bool:
        if key.projects:
            return self.project_id in key.projects
        is_trusted = self.unlimited == "all" or (self.unlimited == "last" and key.id == self.last_key)
        return is_trusted or not is_managed


async def create(app: Installation, caller: User, new: NewKey) -> SshKey:
    access.require(caller, "operate", "add an SSH key")
    if new.private_key is None:
        private = await asyncio.to_thread(PrivateKey.generate, new.passphrase)
    else:
        private = await asyncio.to_thread(PrivateKey.read, new.private_key, new.passphrase)
    key = SshKey(
        name=new.name,
        agents=new.agents,
        projects=new.projects,
        public_key=private.public,
        fingerprint=private.fingerprint,
        has_passphrase=bool(private.passphrase),
    )

    def add(tx: Connection) -> SshKey:
        _refuse_taken(tx, key.id, key.name)
        served = _project_names(tx, key.projects, [])
        ssh_secrets.put(tx, app.vault, key.id, private.text, private.passphrase)
        access.announce(
            tx,
            caller,
            "key.created",
            name=key.name,
            fingerprint=key.fingerprint,
            agents=key.agents,
            projects=served,
        )
        return ssh_keys.add(tx, key)

    return await app.db.write(add)


async def listed(app: Installation, caller: User, paging: Paging) -> Page[SshKey]:
    """Lists the keys. Anyone may see their public halves, which people add to a repository's host."""
    return await app.db.read(ssh_keys.page, paging)


async def get(app: Installation, caller: User, name: str) -> SshKey:
    """Finds a key by its id or its name."""
    return await app.db.read(ssh_keys.first, ssh_keys.c.name == name) or await app.db.read(ssh_keys.get, name)


async def change(app: Installation, caller: User, name: str, params: KeyChange) -> SshKey:
    access.require(caller, "operate", "change an SSH key")
    key = await get(app, caller, name)

    def apply(tx: Connection) -> SshKey:
        _refuse_taken(tx, key.id, params.name)
        params.refuse_stale(before := ssh_keys.get(tx, key.id))
        changed = ssh_keys.change(tx, key.id, **params.named())
        served = _project_names(tx, changed.projects, before.projects)
        told = access.changed(
            params.named() | ({"projects": served} if "projects" in params.named() else {}),
            before.replace(projects=_project_names(tx, before.projects, before.projects)),
        )
        access.announce(
            tx, caller, "key.changed", name=changed.name, agents=changed.agents, projects=served, **told
        )
        return changed

    return await app.db.write(apply)


async def delete(app: Installation, caller: User, name: str) -> None:
    access.require(caller, "operate", "delete an SSH key")
    key = await get(app, caller, name)

    def remove(tx: Connection) -> None:
        ssh_keys.remove(tx, ssh_keys.c.id == key.id)
        ssh_secrets.put(tx, app.vault, key.id, None, None)
        access.announce(tx, caller, "key.deleted", name=key.name)

    await app.db.write(remove)


async def usable(app: Installation, use: KeyUse) -> list[SshKey]:
    """The keys that are bound to the agent. With no agent: the key last used, or those of the default agent."""
    keys = sorted(await app.db.read(ssh_keys.all), key=lambda key: key.id != use.last_key)
    if use.agent is None and keys and keys[0].id == use.last_key and keys[0].agents:
        bound = keys[:1]
    else:
        agent = use.agent or (await rules.for_server(app)).agent
        bound = [key for key in keys if agent and agent.casefold() in map(str.casefold, key.agents)]
        if not bound:
            raise _key_required(
                f'An SSH URL needs a key, and none is bound to the agent "{agent}". '
                "Bind one, or use a public HTTPS URL."
                if agent
                else "An SSH URL needs a key. Name an agent that has one bound, or use a public HTTPS URL."
            )
    if allowed := [key for key in bound if use.may_have(key, is_managed=app.settings.is_managed)]:
        return allowed
    raise _key_required(
        f'The key "{bound[0].name}" does not serve this project. Ask an admin or a lead to add the project to it.'
    )


def _key_required(message: str) -> InputError:
    return InputError(message, code="SSH_KEY_REQUIRED", field="agent")


async def forget_host(app: Installation, host: str) -> None:
    """Forgets a host's key. Its next one is taken on trust, as its first was."""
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
        raise ConflictError(f'There is already a key "{name}". Choose another name.', field="name")


def _project_names(tx: Connection, ids: list[str], earlier: list[str]) -> list[str]:
    """The names of a key's projects. A deleted project stays listed, or the key could end up unlimited."""
    found = {each.id: each.name for each in projects.all(tx, projects.c.id.in_(ids))}
    if unknown := set(ids) - found.keys() - set(earlier):
        raise projects.missing(min(unknown))
    return list(found.values())

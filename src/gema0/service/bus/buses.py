"""Connecting a project to the runners of a repository."""

import tempfile
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, update

from gema0.core.accounts import User
from gema0.core.bus import Bus
from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Location, Name, Page, Paging
from gema0.core.frozen import Frozen
from gema0.core.project import Project
from gema0.notes.bus_files import Key, Token
from gema0.service.accounts import access, keys
from gema0.service.bus import planning
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos, transfers
from gema0.store import bus as store
from gema0.store import projects as project_store
from gema0.store.bus import buses, tasks

MOST_BUSES = 50


class NewBus(Frozen):
    # With none, the origin of the project's repository.
    url: Location | None = None
    repo_path: Location | None = None
    # Whose SSH key is used.
    agent: Name | None = None
    # Who plans its tasks. With none, the server's `architect`, or else rules.
    architect: Name | None = None
    # Refuse a remote that cannot be reached now.
    check: bool = False


class ConnectedBus(Bus):
    """A bus with its secrets, which are shown only this once."""

    token: str
    webhook_secret: str
    webhook_url: str


async def connect(app: Installation, caller: User, project_id: str, new: NewBus) -> ConnectedBus:
    project = await projects.get(app, caller, project_id, "manage")
    url = (new.url or "").strip() or await _origin(app, project, new.repo_path)
    use = keys.KeyUse.by(caller, project_id, new.agent)
    if await transfers.check_remote(app, caller, url, Path(project.workspace or ""), "edit") == "ssh":
        await keys.usable(app, use)
    if new.check:
        await _refuse_unreachable(app, url, use)
    await planning.architect_named(app, new.architect)
    bus = Bus(
        project_id=project_id,
        url=url,
        agent=new.agent,
        architect=new.architect,
        by_operator=caller.may("operate"),
        server_key="",
        runners_key="",
    )

    def add(tx: Connection) -> ConnectedBus:
        here = buses.c.project_id == project_id
        if buses.first(tx, here, buses.c.url == url):
            raise ConflictError(f"{url} is connected already. For a new token, rotate its bus.")
        buses.refuse_more_than(tx, MOST_BUSES, here)
        access.announce(tx, caller, "bus.connected", project_id, id=bus.id, url=url)
        return _with_new_keys(tx, app, buses.add(tx, bus, changes=0))

    return await app.db.write(add)


async def listed(app: Installation, caller: User, project_id: str, paging: Paging) -> Page[Bus]:
    await projects.get(app, caller, project_id)
    return await app.db.read(buses.page, paging, buses.c.project_id == project_id)


async def rotate(app: Installation, caller: User, project_id: str, bus_id: str | None) -> ConnectedBus:
    """Replaces the bus's keys. Runners rest until they have the new token."""

    def apply(tx: Connection) -> ConnectedBus:
        bus = chosen(tx, access.project(tx, caller, project_id, "manage"), bus_id)
        access.announce(tx, caller, "bus.rotated", project_id, id=bus.id, url=bus.url)
        return _with_new_keys(tx, app, bus)

    return await app.db.write(apply)


async def disconnect(app: Installation, caller: User, project_id: str, bus_id: str | None) -> None:
    """Deletes a bus and its tasks. The remote is left as it is."""

    def apply(tx: Connection) -> None:
        bus = chosen(tx, access.project(tx, caller, project_id, "manage"), bus_id)
        store.remove(tx, app.vault, bus.id)
        access.announce(tx, caller, "bus.disconnected", project_id, id=bus.id, url=bus.url)

    await app.db.write(apply)


def chosen(tx: Connection, project: Project, bus_id: str | None) -> Bus:
    """Finds a bus by its id or the end of that. With no id, returns the project's only bus."""
    found = [b for b in buses.all(tx, buses.c.project_id == project.id) if b.id.endswith(bus_id or "")]
    if len(found) > 1:
        raise InputError(f"The project has several buses: {', '.join(b.id for b in found)}. Name one.")
    if not found and bus_id:
        raise buses.missing(bus_id)
    if not found:
        raise ConflictError(
            f'"{project.name}" has no git bus. Connect a remote first.', advice="Use `gema0 bus connect URL`."
        )
    return found[0]


def _with_new_keys(tx: Connection, app: Installation, bus: Bus) -> ConnectedBus:
    server = Key()
    token = Token(bus.id, server.public, Key())
    for name, secret in zip(store.secret_names(bus.id), (server.secret, token.webhook_secret), strict=True):
        app.vault.put(tx, name, secret)
    bus = buses.change(tx, bus.id, server_key=server.public, runners_key=token.key.public)
    tx.execute(update(tasks.table).where(tasks.c.bus_id == bus.id, tasks.c.is_open), {"signed_state": None})
    store.poke(tx, bus.id)
    url = f"{(app.settings.public_url or '').rstrip('/')}/api/v2/buses/{bus.id}/webhook"
    return ConnectedBus(**dict(bus), token=token.text, webhook_secret=token.webhook_secret, webhook_url=url)


async def _refuse_unreachable(app: Installation, url: str, use: keys.KeyUse) -> None:
    with tempfile.TemporaryDirectory() as folder:
        try:
            await transfers.call_remote(app, Path(folder), url, use, ["ls-remote", "--", url, "HEAD"])
        except InputError as error:
            raise InputError(str(error), code=error.code, field="url") from None


async def _origin(app: Installation, project: Project, repo_path: str | None) -> str:
    registry = project_store.repos
    known = await app.db.read(registry.all, registry.c.project_id == project.id)
    urls = {repo.url for repo in known if repo.url and repo_path in (None, repo.repo_path)}
    if len(urls) == 1:
        return urls.pop()
    with suppress(InputError):
        if url := (await repos.origin(await repos.chosen(app, project, repo_path)))[0]:
            return url
    raise InputError(
        f'"{project.name}" has no one repository with an origin. Give the URL that the runners use.'
    )

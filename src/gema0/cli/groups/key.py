import sys
from pathlib import Path
from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, command, given, secret, table
from gema0.cli.shell import interruptible, warn
from gema0.core.errors import InputError
from gema0.service.accounts import keys
from gema0.service.projects.projects import find as find_project
from gema0.workspace.files import read_typed

app = typer.Typer()
_COLUMNS = ("name", "fingerprint", "agents")
Named = Annotated[str, typer.Argument(metavar="NAME", help="The key's name.")]


@command(app)
async def add(
    me: Admin,
    name: Named,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A private key, or - to paste one. With none, one is generated."),
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="NAME", help="Who may use it. Repeatable.")
    ] = None,
    passphrase: Annotated[
        bool, typer.Option("--passphrase", help="Ask for one, or read it from standard input.")
    ] = False,
) -> Output:
    """Import or generate a key, and print its public half."""
    text = _private_key(file, passphrase) if file else None
    new = me.request(keys.NewKey, private_key=text, passphrase=secret("Passphrase") if passphrase else None)
    key = await keys.create(me.app, me.user, new)
    warn(f'{"Imported" if file else "Generated"} the key "{key.name}". Add its public half at your git host:')
    return Output(key, key.public_key)


def _private_key(file: Path, has_passphrase: bool) -> str:
    if str(file) != "-":
        return read_typed(file, keys.LARGEST_KEY)
    if sys.stdin.isatty():
        warn("Paste the key, then press Enter and Ctrl-D.")
    elif has_passphrase:
        raise InputError(
            "Standard input cannot hold both the key and its passphrase. Give the key as a file."
        )
    with interruptible():
        return sys.stdin.buffer.read(keys.LARGEST_KEY + 1).decode("utf-8-sig", errors="replace")


@command(app, "list")
async def list_keys(me: Admin) -> Output:
    """List the keys."""
    return table(await keys.listed(me.app, me.user, ALL), *_COLUMNS)


@command(app)
async def bind(
    me: Admin,
    name: Named,
    agents: Annotated[
        list[str] | None, typer.Argument(metavar="AGENT", help="With none, no agent may.")
    ] = None,
) -> Output:
    """Say which agents may use a key."""
    return table(
        await keys.change(me.app, me.user, name, given(keys.KeyChange, agents=tuple(agents or ()))), *_COLUMNS
    )


@command(app)
async def limit(
    me: Admin,
    name: Named,
    projects: Annotated[
        list[str] | None, typer.Argument(metavar="PROJECT", help="With none, it is not limited.")
    ] = None,
) -> Output:
    """Say which projects a key serves."""
    ids = tuple([(await find_project(me.app, project)).id for project in projects or ()])
    return table(
        await keys.change(me.app, me.user, name, given(keys.KeyChange, projects=ids)), *_COLUMNS, "projects"
    )


@command(app)
async def remove(me: Admin, name: Named) -> str:
    """Delete a key."""
    await keys.delete(me.app, me.user, name)
    return "The key is deleted."


@command(app)
async def forget_host(
    me: Admin,
    host: Annotated[str, typer.Argument(metavar="HOST", help="Its name as in the URL, with no port.")],
) -> str:
    """Forget a host's key, after it has changed for a reason that you know."""
    await keys.forget_host(me.app, host)
    return f"The next key that {host} shows will be trusted."

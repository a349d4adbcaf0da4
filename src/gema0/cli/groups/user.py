from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, command, given, secret, table
from gema0.cli.server_commands import DEFAULT_PORT
from gema0.service.accounts import login, users

app = typer.Typer()
_COLUMNS = ("name", "role", "disabled")
Named = Annotated[str, typer.Argument(metavar="USER", help="The user's name.")]
Role = Annotated[str | None, typer.Option("--role", metavar="ROLE", help="admin, lead, user or auditor.")]
Password = Annotated[bool, typer.Option("--password", help="Ask for one, or read it from standard input.")]


@command(app)
async def add(me: Admin, name: Named, role: Role = None, password: Password = False) -> Output:
    """Add a user, and print their first API token."""
    user = await users.create(
        me.app, me.user, me.request(users.NewUser, password=secret("Password") if password else None)
    )
    return Output(user, f"Added {user.name} as {user.role}. Their token, shown only this once: {user.token}")


@command(app, "list")
async def list_users(me: Admin) -> Output:
    """List the users."""
    return table(await users.listed(me.app, me.user, ALL), *_COLUMNS)


@command(app, "set", name=users.find)
async def change(
    me: Admin,
    name: Named,
    role: Role = None,
    password: Password = False,
    disabled: Annotated[
        bool | None, typer.Option("--disable/--enable", help="Shut them out, or let them back in.")
    ] = None,
) -> Output:
    """Change a user's role or password, or shut them out."""
    params = given(
        users.UserChange, role=role, disabled=disabled, password=secret("Password") if password else None
    )
    return table(await users.change(me.app, me.user, name, params), *_COLUMNS)


@command(app, name=users.find)
async def remove(me: Admin, name: Named) -> str:
    """Delete a user. Their projects and sessions pass to the first admin."""
    await users.delete(me.app, me.user, name)
    return "The user is deleted."


@command(app, name=users.find)
async def token(
    me: Admin,
    name: Named,
    label: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "token",
) -> str:
    """Print a new API token."""
    return (await users.create_token(me.app, me.user, name, given(users.NewToken, name=label))).token


@command(app, name=users.find)
async def tokens(
    me: Admin,
    name: Named,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="The token to end.")] = None,
) -> Output:
    """List a user's tokens, or revoke one."""
    if revoke:
        await users.revoke_token(me.app, me.user, name, revoke)
    return table(await users.list_tokens(me.app, me.user, name, ALL), "id", "name")


@command(app)
async def link(
    me: Admin,
    name: Annotated[str | None, typer.Argument(metavar="USER", help="Default: the first admin.")] = None,
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="The server's address.")] = None,
) -> str:
    """Print a link that logs a user in, once, within an hour."""
    path = await login.new_link(me.app, await users.find(me.app, name) if name else me.user)
    return (url or me.app.settings.public_url or f"http://127.0.0.1:{DEFAULT_PORT}").rstrip("/") + path

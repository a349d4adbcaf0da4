"""These commands use the database directly, as the first admin, so they need no server."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from gema0.cli.shell import call, print_json, say
from gema0.core.accounts import User
from gema0.core.errors import InputError
from gema0.core.fields import Page, Paging
from gema0.core.text import one_line
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.service.projects import projects

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
ALL = Paging(limit=2000)
InProject = Annotated[
    str | None, typer.Option("--project", "-p", metavar="NAME", help="Default: the one around this folder.")
]
WhichRepo = Annotated[
    str | None, typer.Option(metavar="PATH", help="Which repository, if the project has several.")
]


def act(use_case: Callable[[Installation, User], Awaitable[T]]) -> T:
    async def as_operator(app: Installation) -> T:
        return await use_case(app, await login.operator(app))

    return call(as_operator)


def act_in(project: str | None, use_case: Callable[[Installation, User, str], Awaitable[T]]) -> T:
    async def in_project(app: Installation, me: User) -> T:
        return await use_case(app, me, (await projects.find(app, project)).id)

    return act(in_project)


def given(model: type[M], *, cleared: Sequence[str] = (), **options: object) -> M:
    """A request from the options that were given. `cleared` fields are set to nothing."""
    named = {name: value for name, value in options.items() if value is not None and value != []}
    try:
        return model.model_validate(named | dict.fromkeys(cleared))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise InputError(f"{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None


def secret(question: str) -> str:
    """Asks for a secret. It is never an argument, which other users of the machine could read."""
    if sys.stdin.isatty():
        return str(typer.prompt(question, hide_input=True, default="", show_default=False, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def show(found: BaseModel, as_json: bool, *columns: str) -> None:
    """Prints a list as a table, and one record as a table of one row. Ids are shortened to their ends."""
    rows: Any = found.items if isinstance(found, Page) else [found]
    if as_json:
        print_json(rows if isinstance(found, Page) else found)
        return
    table = [
        [name.upper() for name in columns],
        *([_cell(name, getattr(row, name)) for name in columns] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table if rows else [["There are none yet."]]:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip())


def _cell(column: str, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_cell(column, each) for each in value) or "-"
    if value is None or value == "":
        return "-"
    return str(value)[-6:] if column in ("id", "depends_on", "project_id") else one_line(str(value), 120)

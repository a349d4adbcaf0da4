"""These commands use the database directly, as the first admin, so they need no server."""

import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from gema0.cli import command as commands
from gema0.cli.command import Handler, Output
from gema0.cli.shell import interruptible
from gema0.core.accounts import User
from gema0.core.errors import InputError
from gema0.core.fields import Page, Paging, Record
from gema0.core.text import aligned, one_line
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.service.projects import projects

M = TypeVar("M", bound=BaseModel)
ALL = Paging(limit=2000)
InProject = Annotated[
    str,
    typer.Option(
        "--project", "-p", metavar="NAME", help="Default: the one around this folder.", show_default=False
    ),
]
WhichRepo = Annotated[
    str | None, typer.Option(metavar="PATH", help="Which repository, if the project has several.")
]


@dataclass(frozen=True)
class Admin:
    app: Installation
    user: User
    values: Mapping[str, Any]  # The command's arguments and options.

    def request(self, model: type[M], /, *, cleared: Sequence[str] = (), **others: object) -> M:
        """Builds a request from the values that have a field of their name, and from `others`."""
        named = {name: value for name, value in self.values.items() if name in model.model_fields}
        return given(model, cleared=cleared, **named | others)


def command(
    group: typer.Typer,
    name: str | None = None,
    /,
    **lookups: Callable[[Installation, str], Awaitable[Record]],
) -> Callable[[Handler], None]:
    """Registers a handler that takes an `Admin`. It gets each value that `lookups` names as its record's id."""

    async def prepare(app: Installation, values: dict[str, Any]) -> Admin:
        user = await login.operator(app)
        values |= {key: (await find(app, values[key])).id for key, find in lookups.items()}
        return Admin(app, user, values)

    return commands.command(group, name, prepare=prepare)


def project_command(group: typer.Typer, name: str | None = None) -> Callable[[Handler], None]:
    return command(group, name, project=lambda app, typed: projects.find(app, typed or None))


def given(model: type[M], /, *, cleared: Sequence[str] = (), **options: object) -> M:
    """Builds a request from the options that were given. `cleared` fields are set to nothing."""
    named = {name: value for name, value in options.items() if value is not None and value != []}
    try:
        return model.model_validate(named | dict.fromkeys(cleared))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise InputError(f"{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None


def secret(question: str) -> str:
    """Asks for a secret. It is never an argument, which other users of the machine could read."""
    with interruptible():
        if sys.stdin.isatty():
            return str(typer.prompt(question, hide_input=True, default="", show_default=False, err=True))
        return sys.stdin.readline().rstrip("\r\n")


def table(found: BaseModel, *columns: str) -> Output:
    """Shows a list as a table, and one record as a table of one row. Ids are shortened to their ends."""
    rows: Any = found.items if isinstance(found, Page) else [found]
    cells = [
        [name.upper() for name in columns],
        *([_cell(n, getattr(row, n)) for n in columns] for row in rows),
    ]
    text = "\n".join(aligned(cells)) if rows else "There are none yet."
    return Output(rows if isinstance(found, Page) else found, text)


def _cell(column: str, value: object) -> str:
    if isinstance(value, list):
        return ", ".join(_cell(column, each) for each in value) or "-"
    if value is None or value == "":
        return "-"
    return str(value)[-6:] if column in ("id", "depends_on", "project_id") else one_line(str(value), 120)

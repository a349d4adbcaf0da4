"""`gema0 preview`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import command
from gema0.cli.shell import print_json, say, warn
from gema0.core.errors import Gema0Error

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


@command(app)
async def preview(
    installation: "Installation",
    name: options.RunOrNewest = None,
    given: Annotated[
        str | None,
        typer.Option("--preview", metavar="CMD", help="Start it with this, in place of `preview`."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Start the application on a run's work, until Ctrl-C."""
    from gema0.service.runs import preview, status

    run = await status.get_state(installation, await status.named_or_newest(installation, name))
    async with preview.start(installation, run, warn, command=given) as started:
        if as_json:
            print_json(started.preview)
        else:
            say(f"The work of {run.id} is at {started.preview.url}\nPress Ctrl-C to stop it.")
        sys.stdout.flush()
        how = await started.ended()
    raise Gema0Error(how)

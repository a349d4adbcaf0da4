from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, InProject, WhichRepo, project_command, table
from gema0.cli.options import Architect
from gema0.service.bus import buses

app = typer.Typer()
Which = Annotated[str | None, typer.Argument(metavar="BUS", help="The end of its id. Default: the only one.")]


@project_command(app)
async def connect(
    me: Admin,
    url: Annotated[
        str | None, typer.Argument(metavar="URL", help="Default: the origin of the project's repository.")
    ] = None,
    project: InProject = "",
    repo_path: WhichRepo = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Whose SSH key the server uses.")] = None,
    architect: Architect = None,
) -> Output:
    """Send this project's tasks through a git remote, and show the runners' token."""
    return _secrets(await buses.connect(me.app, me.user, project, me.request(buses.NewBus)))


@project_command(app, "list")
async def list_buses(me: Admin, project: InProject = "") -> Output:
    """List the buses, with why any cannot be reached."""
    return table(await buses.listed(me.app, me.user, project, ALL), "id", "url", "error")


@project_command(app)
async def rotate(me: Admin, bus: Which = None, project: InProject = "") -> Output:
    """Make a new token and webhook secret. Runners rest until they have joined again."""
    return _secrets(await buses.rotate(me.app, me.user, project, bus))


@project_command(app)
async def disconnect(me: Admin, bus: Which = None, project: InProject = "") -> str:
    """Forget a bus and its finished tasks."""
    await buses.disconnect(me.app, me.user, project, bus)
    return "The bus is disconnected. The remote's branches are as they were."


def _secrets(bus: buses.ConnectedBus) -> Output:
    return Output(
        bus,
        f"While `gema0 serve` runs, it carries tasks to {bus.url}. The secrets below are shown only this once.\n\n"
        f"In a clone, run `gema0 runner --join` and give it this token:\n{bus.token}\n\n"
        f"A webhook is optional. Send push events to {bus.webhook_url}, with this secret:\n{bus.webhook_secret}",
    )

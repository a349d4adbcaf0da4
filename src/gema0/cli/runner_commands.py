"""The command that takes tasks from a git bus."""

from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.shell import call, say
from gema0.core.errors import InputError
from gema0.core.options import Place

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


@app.command()
@options.with_flags(Place.RUNNER)
def runner(
    join: Annotated[
        bool,
        typer.Option("--join", help="Ask for the bus's token, or read it from standard input, and keep it."),
    ] = False,
    repo: options.Repo = None,
    remote: Annotated[
        str, typer.Option(metavar="NAME", help="The git remote that the server also uses.")
    ] = "origin",
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Default: this machine's.")
    ] = None,
    *,
    given: options.Given,
    parallel: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="The most tasks at a time.")] = 1,
    lease: Annotated[
        str, typer.Option(metavar="10m", help="After this long a silence, another runner takes its tasks.")
    ] = "10m",
    pull_request: Annotated[
        bool, typer.Option("--pull-request", help="Open one for each verified run, through gh or glab.")
    ] = False,
    listen: Annotated[
        str | None, typer.Option(metavar="[HOST:]PORT", help="Also take GitHub's or GitLab's webhooks here.")
    ] = None,
) -> None:
    """Take a server's tasks through git, and do them with this machine's agent."""
    from gema0.cli.groups.as_admin import secret
    from gema0.service.bus import runner_setup
    from gema0.service.bus.runner import BusRunner
    from gema0.service.scheduler.engine import working

    params = runner_setup.Options(
        repo=repo,
        remote=remote,
        name=name,
        flags=options.layer(given),
        parallel=parallel,
        lease_seconds=_lease(lease),
        pull_requests=pull_request,
        token=secret("The bus's token") if join else None,
    )

    async def work(installation: "Installation") -> None:
        async with AsyncExitStack() as stack:
            joined = await stack.enter_async_context(runner_setup.joined(installation, params, say))
            await stack.enter_async_context(working(installation, joined.parallel, only=joined.source))
            bus_runner = BusRunner(joined)
            if listen:
                from gema0.api.webhook import webhook_listener

                url = await stack.enter_async_context(webhook_listener(joined, listen, bus_runner.wake))
                say(f"Webhooks are taken at {url}")
            say(f"{joined.name} serves {joined.url}")
            await bus_runner.run()

    call(work, is_service=True)


def _lease(text: str) -> float:
    from pydantic import TypeAdapter, ValidationError

    from gema0.core.option_types import Seconds

    try:
        if (seconds := float(TypeAdapter(Seconds).validate_python(text))) >= 1:
            return seconds
    except ValidationError:
        pass
    raise InputError(f'--lease: "{text}" is not a time of a second or more. Write it like 90s or 10m.')

"""Commands for work that goes on unattended."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import Output, command
from gema0.cli.shell import say
from gema0.core.errors import InputError
from gema0.core.text import one_line

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


class QueueMove(StrEnum):
    PAUSE = "pause"
    RESUME = "resume"
    CLEAR = "clear"


@command(app)
async def supervise(
    installation: "Installation",
    registry: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A projects_registry.json. Default: the database's projects."),
    ] = None,
    parallel: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The most agents at a time, over all projects. Default: 4."),
    ] = None,
    clipboard: Annotated[
        str | None, typer.Option(metavar="PROJECT", help="Turn copied text into events of this project.")
    ] = None,
    clipboard_note: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also save it as this note.")
    ] = None,
) -> None:
    """Serve many projects: saved reports, dropped tasks and pushes."""
    from gema0.service import daemons
    from gema0.service.folders import sources
    from gema0.service.folders.clipboard import ClipboardBridge
    from gema0.service.folders.supervisor import Supervisor

    if clipboard_note and not clipboard:
        raise InputError("--clipboard-note needs --clipboard PROJECT.")
    bridge = ClipboardBridge(clipboard, clipboard_note) if clipboard else None
    source = await sources.chosen(installation, registry)
    await daemons.supervise(Supervisor(installation, source, say, bridge), parallel)


@command(app)
async def queue(
    installation: "Installation",
    move: Annotated[
        QueueMove | None,
        typer.Argument(metavar="pause|resume|clear", case_sensitive=False, help="Default: only show them."),
    ] = None,
    repo: options.Repo = None,
) -> Output:
    """Show the pushes to editor windows, or pause, resume or clear them."""
    from gema0.service.folders import sources
    from gema0.service.folders.console import push_queue

    watched = await sources.folder_of_repository(installation, repo)
    if move in (QueueMove.PAUSE, QueueMove.RESUME):
        shown = await push_queue.set_paused(installation, watched, move is QueueMove.PAUSE)
    else:
        shown = await (push_queue.clear if move else push_queue.show)(installation, watched)
    state = "paused. `gema0 queue resume` lets it go on" if shown.paused else "running"
    rows = (
        f"{p.status:<10}{p.target:<10} {one_line(p.text, 50)}  {p.last_error or ''}".rstrip()
        for p in shown.items
    )
    return Output(shown, "\n".join([f"The queue is {state}.", *rows]))

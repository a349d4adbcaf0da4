"""Commands that show runs, and change nothing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import command
from gema0.cli.pipes import has_reader
from gema0.cli.shell import Exit, print_json, say, warn
from gema0.core.errors import InputError

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()
report = typer.Typer(help="Agent reports.", no_args_is_help=True)
app.add_typer(report, name="report")

_RECENT = 30


@command(app)
async def status(
    installation: "Installation",
    name: options.OptionalRunName = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List more than the newest {_RECENT}, and discarded ones.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show one run, or list runs, newest first."""
    from gema0.cli import summary
    from gema0.service.runs import status as looking

    if name is None:
        here, most = looking.repository_here(), None if everything or as_json else _RECENT
        runs = await looking.list_runs(installation, most, discarded_too=everything)
        return print_json(runs) if as_json else summary.show_runs(runs, here)
    if (run := await looking.get_run(installation, name)).accepted_into:
        from gema0.service.runs import reverts

        await reverts.refresh(installation, [run.id])
    return await summary.print_run(installation, await looking.get_run(installation, name), as_json)


@command(app)
async def log(
    installation: "Installation",
    name: options.RunOrNewest = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing until the run rests.")
    ] = False,
) -> None:
    """Print what happened in a run, with the agent's output."""
    from datetime import datetime

    from gema0.cli.lines import lines_of
    from gema0.service.runs import status as looking

    run, mid_line = await looking.named_or_newest(installation, name), False
    async for event in looking.read_log(installation, run, follow=follow):
        lines = [line for line, _ in lines_of(event)]
        if event.kind == "run.state" and event.data["action"] is None and event.data["is_new"]:
            lines.append(f"Blocked: {event.data['detail']}" if event.data["detail"] else "Done.")
        if event.kind == "run.output":
            print(event.data["text"], end="", flush=True)
            mid_line = not event.data["text"].endswith("\n")
        for line in lines:
            say("\n" * mid_line + f"{datetime.fromtimestamp(event.at).astimezone():%H:%M:%S} {line}")
            mid_line = False
        if not has_reader():
            return


@command(app)
async def receipt(
    installation: "Installation",
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="RUN", help="A run, or a file that --json wrote. Default: this repository's newest run."
        ),
    ] = None,
    number: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=100_000, help="An earlier one, of a run that was followed up."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Only tell whether it is unchanged.")] = False,
    key: Annotated[
        str | None, typer.Option(metavar="BASE64", help="The signer's public key, if not ours.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the signed document.")] = False,
) -> None:
    """Print the signed proof of a finished run."""
    from gema0.proof.receipt import content_of
    from gema0.proof.report.markdown import receipt_markdown
    from gema0.service.runs import receipts
    from gema0.service.runs.status import named_or_newest

    run = await named_or_newest(installation, name)
    document = await receipts.signed_receipt(installation, run, number)
    found = await receipts.inspect(installation, run, key, number)
    if check and as_json:
        print_json({"valid": found.problem is None, **vars(found)})
    if found.problem:
        warn(f"This receipt cannot be trusted: {found.problem}.")
        raise typer.Exit(Exit.NOT_VERIFIED)
    if not check:
        say(document.rstrip() if as_json else receipt_markdown(content_of(document)).rstrip())
    elif not as_json:
        say(f"The receipt is valid: unchanged, and signed by {found.public_key}")
    if found.branch_moved_to:
        warn(f"But the branch has moved to {found.branch_moved_to[:10]}, of which it proves nothing.")
        raise typer.Exit(Exit.NOT_VERIFIED if check else Exit.OK)


@report.command("check")
def check_report(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Such as 20_agent_report.md.")],
    as_json: options.Json = False,
) -> None:
    """Validate an agent's report."""
    from gema0.core.text import one_line
    from gema0.notes.report import read_report

    try:
        parsed = read_report(file)
    except InputError as error:
        raise error if str(file) in str(error) else InputError(f"{file}: {error}") from None
    print_json(parsed) if as_json else say(f"Valid report ({parsed.status}): {one_line(parsed.summary)}")

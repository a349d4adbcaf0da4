"""Commands that set Gema0 up."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import command
from gema0.cli.shell import Exit, call, print_json

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


@command(app)
async def init(installation: "Installation", repo: options.Repo = None) -> str:
    """Write gema0.toml with the checks, set-up and agent that are detected."""
    from gema0.service.admin import onboarding

    done = await onboarding.initialise(installation, repo)
    lines = [f"Wrote {path}" for path in done.written] or ["Everything is in place; nothing was changed."]
    lines += [
        f"Detected the check: {done.check}"
        if done.check
        else "No check was detected. Set `checks` in gema0.toml. In a new project, a run brings the first tests.",
        *done.remarks,
        f"Found agents: {', '.join(done.agents)}"
        if done.agents
        else "No agent was found. See `gema0 doctor`.",
    ]
    if any(path.name == "gema0.toml" for path in done.written):
        lines.append("Commit gema0.toml: `gema0 verify` reads it from the base commit.")
    return "\n".join(
        [
            *lines,
            'Next: gema0 doctor --fix, to try the checks and write what they lack. Then: gema0 run "YOUR GOAL"',
        ]
    )


@app.command()
def doctor(
    repo: options.Repo = None,
    quick: Annotated[bool, typer.Option("--quick", help="Do not try the checks in a fresh tree.")] = False,
    fix: Annotated[bool, typer.Option("--fix", help="Write what a fresh tree lacks to gema0.toml.")] = False,
    with_secrets: Annotated[
        bool, typer.Option("--with-secrets", help="Let the trials have your real secrets, not placeholders.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Say what works, what is missing, and the remedy."""
    from gema0.cli.styled import show
    from gema0.service.admin.doctor import diagnose

    if quick and (fix or with_secrets):
        raise typer.BadParameter(
            "it leaves out the trial that --fix and --with-secrets need.", param_hint="--quick"
        )
    found = call(lambda app: diagnose(app, repo, run_checks=not quick, fix=fix, with_secrets=with_secrets))
    colours = {"ok": "", "warning": "yellow", "error": "red"}
    print_json(found) if as_json else show(
        (f"{d.level:<9}{d.topic:<15}{d.text}", colours[d.level]) for d in found
    )
    sys.exit(Exit.USAGE if any(diagnosis.level == "error" for diagnosis in found) else Exit.OK)


@command(app)
async def autonomy(
    installation: "Installation",
    switch: Annotated[
        Switch | None, typer.Argument(metavar="on|off", case_sensitive=False, help="Default: only show it.")
    ] = None,
) -> str:
    """Switch autonomy on or off. While it is off, every run blocks before its next turn."""
    from gema0.service.runs import status

    if switch:
        await status.set_autonomy(installation, switch is Switch.ON)
    if not installation.settings.autonomy:
        return "Autonomy is off here, because GEMA0_AUTONOMY is off."
    return f"Autonomy is {'on' if await installation.runtime.autonomy_is_on() else 'off'}."

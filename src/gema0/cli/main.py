"""The `gema0` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from collections.abc import Container
from importlib import import_module
from typing import Annotated

import typer

from gema0.cli import (
    admin_commands,
    inspect_commands,
    landing_commands,
    preview_command,
    run_commands,
    runner_commands,
    server_commands,
    setup_commands,
    stats_command,
    supervisor_commands,
    usage,
)
from gema0.cli.pipes import outlasting_its_reader
from gema0.cli.shell import Exit, fail
from gema0.core.errors import Gema0Error, InputError, NotProvenError

app = typer.Typer(
    name="gema0",
    cls=usage.DailyFirst,
    help="Hand a goal to a coding agent. Come back to verified work on a branch, or to an honest stop.",
    epilog="New here? Try `gema0 demo`.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_MODULES = (
    run_commands,
    landing_commands,
    inspect_commands,
    preview_command,
    stats_command,
    supervisor_commands,
    setup_commands,
    server_commands,
    admin_commands,
    runner_commands,
)
for _module in _MODULES:
    app.add_typer(_module.app)
GROUPS = {
    "hook": "The proof, inside the agent that you already use.",
    "project": "Projects, their members and work logs.",
    "plan": "A project's plan.",
    "bus": "Git buses, which reach runners behind a firewall.",
    "task": "Tasks for runners.",
    "session": "Dialogs with an agent.",
    "repo": "A project's repositories.",
    "key": "SSH keys.",
    "user": "Users and their tokens.",
}


def add_groups(named: Container[str]) -> None:
    """Adds the command groups. Only the named ones get their commands, whose modules are slow to import."""
    for name, summary in GROUPS.items():
        group = import_module(f"gema0.cli.groups.{name}").app if name in named else typer.Typer()
        app.add_typer(group, name=name, help=summary, no_args_is_help=True)
    usage.apply_to(app)


def _narrow_to(name: str) -> None:
    """Drops the other commands if one has this name, since Typer builds every command before it runs one."""
    groups = [group for group in app.registered_groups if group.name == name]
    commands = [
        command
        for module in _MODULES
        for command in module.app.registered_commands
        if name == (command.name or getattr(command.callback, "__name__", None))
    ]
    if commands or groups:
        app.registered_commands, app.registered_groups = commands, groups


def _show_version(is_given: bool) -> None:
    if is_given:
        from importlib.metadata import version

        print(f"gema0 {version('gema0')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    sys.stdout, sys.stderr = map(outlasting_its_reader, (sys.stdout, sys.stderr))
    if "_GEMA0_COMPLETE" in os.environ:
        add_groups(GROUPS)
    else:
        add_groups(sys.argv[1:2])
        _narrow_to("".join(sys.argv[1:2]))
    try:
        app(prog_name="gema0")
    except InputError as error:
        fail(error, error.code, Exit.NOT_VERIFIED if isinstance(error, NotProvenError) else Exit.USAGE)
    except (Gema0Error, OSError) as error:
        fail(error, "INTERNAL_ERROR", Exit.FAILED)

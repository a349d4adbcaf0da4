"""The `gema0` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Container
from importlib import import_module
from typing import Annotated

import typer

from gema0.cli import (
    inspect_commands,
    night_commands,
    run_commands,
    runner_commands,
    server_commands,
    setup_commands,
    upkeep_commands,
    usage,
)
from gema0.cli.shell import Exit, fail
from gema0.core.errors import Gema0Error, InputError

app = typer.Typer(
    name="gema0",
    help="Hand a goal to a coding agent. Come back to verified work on a branch, or to an honest stop.",
    epilog="New here? Try `gema0 demo`.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(run_commands.app)
app.add_typer(inspect_commands.app)
app.add_typer(night_commands.app)
app.add_typer(setup_commands.app)
app.add_typer(server_commands.app)
app.add_typer(upkeep_commands.app)
app.add_typer(runner_commands.app)
GROUPS = {
    "project": "Projects, their members and work logs.",
    "plan": "A project's plan.",
    "bus": "Git buses, which reach runners behind a firewall.",
    "task": "Tasks for runners.",
    "session": "Dialogs with an agent.",
    "repo": "A project's repositories.",
    "key": "SSH keys.",
    "user": "Users and their tokens.",
}


def add_groups(wanted: Container[str]) -> None:
    """Only the groups that are wanted get their commands, whose modules take a while to import."""
    for name, summary in GROUPS.items():
        group = import_module(f"gema0.cli.workbench.{name}").app if name in wanted else typer.Typer()
        app.add_typer(group, name=name, help=summary, no_args_is_help=True)
    usage.apply_to(app)


def _show_version(wanted: bool) -> None:
    if wanted:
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
    # Imports make many objects and little garbage; searching them, also at exit, would slow every command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace", line_buffering=True)  # type: ignore[union-attr]
    add_groups(GROUPS if "_GEMA0_COMPLETE" in os.environ else sys.argv[1:2])
    try:
        app(prog_name="gema0")
    except InputError as error:
        fail(error, error.code, Exit.USAGE)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(Exit.FAILED)
    except (Gema0Error, OSError) as error:
        fail(error, "INTERNAL_ERROR", Exit.FAILED)

"""The `gema0` program. An agent calls its hooks at every turn, so they are answered before Typer is imported."""

import sys

from gema0.cli import interpreter


def main() -> None:
    interpreter.tune()
    match sys.argv[1:]:
        case ["hook", "start" | "stop" as command, agent] if not agent.startswith("-"):
            from gema0.cli.hook_call import respond

            respond("start" if command == "start" else "stop", agent)
        case _:
            from gema0.cli.main import main as run_command

            run_command()

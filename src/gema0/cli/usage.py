"""The layout of `--help`: the daily commands first, and an argument as RUN, where Typer writes `RUN <str>`."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

DAILY = (
    "init",
    "run",
    "status",
    "diff",
    "resume",
    "accept",
    "receipt",
    "verify",
    "hook",
    "plan",
    "serve",
    "doctor",
)


def rows(command: TyperCommand, context: Any, kind: str) -> list[tuple[str, str]]:
    """The name and the meaning of each "argument", or of each "option"."""
    found = (
        each.get_help_record(context) for each in command.get_params(context) if each.param_type_name == kind
    )
    return [
        (name.split()[0] if kind == "argument" else name, meaning) for name, meaning in filter(None, found)
    ]


class DailyFirst(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, self.commands[name].help or "") for name in DAILY])
        with formatter.section("More commands, each with its own --help"):
            formatter.write_text(", ".join(sorted(self.commands.keys() - DAILY)))


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for kind in ("argument", "option"):
            if found := rows(self, ctx, kind):
                with formatter.section(f"{kind.capitalize()}s"):
                    formatter.write_dl(found)


def apply_to(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            apply_to(group.typer_instance)

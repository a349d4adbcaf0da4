"""How `--help` names an argument: RUN, where Typer would write `{RUN}` and `RUN <str>`."""

from typing import Any

import typer
from typer.core import TyperCommand


def rows(command: TyperCommand, context: Any, kind: str) -> list[tuple[str, str]]:
    """The name and the meaning of each "argument", or of each "option"."""
    found = (
        each.get_help_record(context) for each in command.get_params(context) if each.param_type_name == kind
    )
    return [
        (name.split()[0] if kind == "argument" else name, meaning) for name, meaning in filter(None, found)
    ]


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

"""Writes docs/cli.md, and the routes in docs/api.md. Run it with `./dev docs`."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import typer

from gema0.cli import usage
from tools import interfaces
from tools.interfaces import Schema

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- `./dev docs` writes all that follows. -->\n"


def pages() -> dict[Path, str]:
    generated = {DOCS / "cli.md": _commands(), DOCS / "api.md": _routes()}
    return {
        file: file.read_text().partition(GENERATED)[0] + GENERATED + "\n".join(lines) + "\n"
        for file, lines in generated.items()
    }


def _commands() -> Iterator[str]:
    for words, command in interfaces.commands().items():
        context = typer.Context(command)
        yield from ("", f"## gema0 {words}", "", _cell(command.help or ""))
        rows = usage.rows(command, context, "argument") + usage.rows(command, context, "option")
        if rows := [row for row in rows if "--help" not in row[0]]:
            yield from ("", "| | |", "| --- | --- |")
            yield from (f"| `{_cell(name)}` | {_cell(meaning)} |" for name, meaning in rows)


def _routes() -> Iterator[str]:
    for tag, routes in groupby(interfaces.operations().items(), key=lambda route: route[1]["tags"][0]):
        yield from ("", f"## {tag.replace('_', ' ').capitalize()}", "")
        yield from ("| route | takes | |", "| --- | --- | --- |")
        for name, operation in routes:
            about = f"{operation['summary'].capitalize()}. {operation.get('description', '')}"
            yield f"| `{name}` | {', '.join(_inputs(operation))} | {_cell(about)} |"


def _inputs(operation: Schema) -> Iterator[str]:
    for parameter in operation.get("parameters", ()):
        if parameter["in"] == "query":
            yield _marked(f"?{parameter['name']}", parameter["required"])
    for body in interfaces.alternatives(interfaces.json_of(operation.get("requestBody", {}))):
        yield from (_marked(name, name in body.get("required", ())) for name in body.get("properties", ()))


def _marked(name: str, is_required: bool) -> str:
    return f"**`{name}`**" if is_required else f"`{name}`"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text)

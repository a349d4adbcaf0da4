"""Writes docs/cli.md, the routes in docs/api.md and the findings in docs/proof.md. Run it with `./dev docs`."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import typer

from gema0.cli import usage
from gema0.core.findings import Approval, Kind
from tools import interfaces
from tools.interfaces import Schema

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- `./dev docs` writes all that follows. -->\n"
_TABLE = re.compile(r"(<!-- `./dev docs` writes this table: (\w+) -->)\n(?:\n(?:\|.*\n)+)?")


def pages() -> dict[Path, str]:
    generated = {DOCS / "cli.md": _commands(), DOCS / "api.md": _routes()}
    return {DOCS / "proof.md": _TABLE.sub(_findings, (DOCS / "proof.md").read_text())} | {
        file: file.read_text().partition(GENERATED)[0] + GENERATED + "\n".join(lines) + "\n"
        for file, lines in generated.items()
    }


def _findings(table: re.Match[str]) -> str:
    kinds = (kind for kind in Kind if kind.approval is Approval[table[2].upper()])
    rows = [
        "| kind | meaning |",
        "| --- | --- |",
        *(f"| `{kind}` | {_cell(kind.meaning)} |" for kind in kinds),
    ]
    return "\n".join([table[1], "", *rows, ""])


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

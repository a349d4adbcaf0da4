"""Writes the generated parts of docs/reference/, and the table of claims. Run it with `./dev docs`."""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

import typer

from gema0.api.errors import CODES
from gema0.cli import usage
from gema0.core.claims import ClaimKind
from gema0.core.findings import Approval, Kind
from gema0.core.options import LimitOptions, ProofOptions, Value, WorkOptions, declared_in
from gema0.core.text import format_duration
from tools import interfaces
from tools.interfaces import Schema

DOCS = Path(__file__).parent.parent / "docs"
REFERENCE = DOCS / "reference"
GENERATED = "<!-- `./dev docs` writes all that follows. -->\n"
_TABLE = re.compile(r"(<!-- `./dev docs` writes this table: (\w+) -->)\n(?:\n(?:\|.*\n)+)?")
_OPTION_TABLES = re.compile(r"(?<=writes these tables of options. -->\n)(?:\n(?:\|.*\n)+)*")
_CLAIM_TABLE = re.compile(r"(?<=writes this table of claims. -->\n)\n(?:\|.*\n)+")


def pages() -> dict[Path, str]:
    generated = {REFERENCE / "cli.md": _commands(), REFERENCE / "api.md": chain(_error_codes(), _routes())}
    tables = {
        REFERENCE / "findings.md": (_TABLE, _findings),
        REFERENCE / "options.md": (_OPTION_TABLES, _options),
        DOCS / "claims.md": (_CLAIM_TABLE, _claims),
    }
    return {file: place.sub(write, file.read_text()) for file, (place, write) in tables.items()} | {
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


def _claims(_: re.Match[str]) -> str:
    rows = (f"| `{kind}: {kind.subject}` | {kind.suits} | {_cell(kind.meaning)} |" for kind in ClaimKind)
    return "\n".join(["", "| claim | for | holds when |", "| --- | --- | --- |", *rows, ""])


def _options(_: re.Match[str]) -> str:
    lines = []
    for heading, groups in (("key", (WorkOptions, ProofOptions)), ("`[limits]`", (LimitOptions,))):
        lines += ["", f"| {heading} | default | meaning |", "| --- | --- | --- |"]
        for name, option in declared_in(*groups).items():
            shown = json.dumps(
                format_duration(option.default) if option.value is Value.DURATION else option.default
            )
            key = f"[`{name}`]({_from_reference(option.see)})" if option.see else f"`{name}`"
            lines.append(
                f"| {key} | {'' if option.default is None else f'`{shown}`'} | {_cell(option.help)} |"
            )
    return "\n".join([*lines, ""])


def _from_reference(link: str) -> str:
    """Rewrites a link that starts in docs/ to start in docs/reference/."""
    return posixpath.relpath(link, REFERENCE.name)


def _commands() -> Iterator[str]:
    for words, command in interfaces.commands().items():
        context = typer.Context(command)
        yield from ("", f"## gema0 {words}", "", _cell(command.help or ""))
        rows = usage.rows(command, context, "argument") + usage.rows(command, context, "option")
        if rows := [row for row in rows if "--help" not in row[0]]:
            yield from ("", "| | |", "| --- | --- |")
            yield from (f"| `{_cell(name)}` | {_cell(meaning)} |" for name, meaning in rows)


def _error_codes() -> Iterator[str]:
    yield from ("", "## Error codes", "", "| status | code | meaning |", "| --- | --- | --- |")
    yield from (f"| {status} | `{code}` | {_cell(meaning)} |" for code, (status, meaning) in CODES.items())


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

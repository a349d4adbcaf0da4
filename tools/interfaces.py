"""The command line and the HTTP API, as the program itself describes them."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import typer

from gema0.api.app import described_api
from gema0.cli import main

Schema = dict[str, Any]


@cache
def commands() -> dict[str, Any]:
    """Each command by its words, such as "plan run"."""
    main.add_groups(main.GROUPS)

    def walk(words: str, command: Any) -> Iterator[tuple[str, Any]]:
        if not hasattr(command, "commands"):
            yield words.strip(), command
        for name, child in getattr(command, "commands", {}).items():
            yield from walk(f"{words} {name}", child)

    return dict(walk("", typer.main.get_command(main.app)))


@cache
def openapi() -> Schema:
    return described_api().openapi()


def operations() -> dict[str, Schema]:
    """Each by its method and path."""
    return {
        f"{method.upper()} {path}": operation
        for path, methods in openapi()["paths"].items()
        for method, operation in methods.items()
    }


def resolved(schema: Schema) -> Schema:
    return (
        openapi()["components"]["schemas"][schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    )


def json_of(message: Schema) -> Schema:
    """The schema of a request's or a response's JSON; empty if it has none."""
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def alternatives(schema: Schema) -> list[Schema]:
    choices = schema.get("anyOf") or schema.get("oneOf")
    return [each for choice in choices for each in alternatives(choice)] if choices else [resolved(schema)]

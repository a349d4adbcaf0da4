"""Reads the JSON files that people type: the registry, the window map and the auto-push rules."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gema0.core.errors import InputError
from gema0.core.text import did_you_mean, printable
from gema0.workspace.files import read_typed

M = TypeVar("M", bound=BaseModel)
LARGEST_JSON = 4 * 1024 * 1024


def read_json(path: Path) -> Any:
    def reject_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: set[str] = set()
        for key, _ in pairs:
            if plain_key(key) in seen:
                raise InputError(f'{path}: "{key}" stands twice in one object. Keep one.')
            seen.add(plain_key(key))
        return dict(pairs)

    try:
        return json.loads(read_typed(path, LARGEST_JSON), object_pairs_hook=reject_duplicates)
    except json.JSONDecodeError as error:
        if "```" in error.doc[error.pos : error.pos + 3]:
            raise InputError(
                f"{path} is not valid JSON, at line {error.lineno}. Remove the ``` lines."
            ) from None
        raise InputError(
            f"{path} is not valid JSON, at line {error.lineno}: {error.msg}. Mend it there. JSON has no comments "
            "or trailing commas, needs straight double quotes, and writes a backslash twice."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path} is nested too deeply, or holds a number that is too long. Simplify it."
        ) from None


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def with_plain_keys(table: Any, source: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise InputError(f'{source} must be an object, written like {{"key": "value"}}.')
    return {plain_key(key): value for key, value in table.items()}


def listed(document: Any, key: str, source: str) -> list[Any]:
    """The entries of `{"key": [...]}`, or of a bare list."""
    entries = with_plain_keys(document, source).get(key) if isinstance(document, dict) else document
    if not isinstance(entries, list):
        raise InputError(f'{source} must be written like {{"{key}": [...]}}.')
    return entries


def parsed(model: type[M], table: Any, source: str) -> M:
    """Validates a typed table. A null leaves its key unset, and pasted control characters are dropped."""
    given = {key: value for key, value in with_plain_keys(table, source).items() if value is not None}
    try:
        return model.model_validate({k: printable(v) if isinstance(v, str) else v for k, v in given.items()})
    except ValidationError as invalid:
        error = min(invalid.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = ".".join(map(str, error["loc"]))
        if error["type"] == "extra_forbidden":
            raise InputError(f'{source}: unknown key "{key}".{_known(key, model.model_fields)}') from None
        message = error["msg"].removeprefix("Value error, ")
        raise InputError(f'{source}: "{key}": {message}.' if key else f"{source}: {message}.") from None


def _known(key: str, keys: Iterable[str]) -> str:
    return did_you_mean(key, keys) or f" The keys are: {', '.join(keys)}."

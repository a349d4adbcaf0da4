"""Reads and writes git's configuration and pattern files."""

import os
import re
from collections.abc import Mapping

from gema0.workspace.git import Git


async def read_settings(git: Git, keys: str) -> dict[str, str]:
    """The settings whose key matches a regular expression."""
    rows = await git.fields("config", "-z", "--get-regexp", keys, ok=(0, 1))
    return {
        key: value if newline else "true" for key, newline, value in (row.partition("\n") for row in rows)
    }


def is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "yes", "on", "1")


def as_config(settings: Mapping[str, str]) -> bytes:
    lines = []
    for key, value in settings.items():
        group, _, name = key.rpartition(".")
        section, _, subsection = group.partition(".")
        header = f"{section} {quoted(subsection)}" if subsection else section
        lines.append(f"[{header}]\n\t{name} = {quoted(value)}\n")
    return os.fsencode("".join(lines))


def path_pattern(path: str) -> str:
    """The pattern, as in .gitignore, that matches just this path."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path).replace("\n", "?")


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'

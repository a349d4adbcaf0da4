"""Reads the `## Useful commands` of an executor's report."""

import re

_MARKER = re.compile(r"^\s*(?:\d+[.)]|[-*+])\s+")
_FENCE = re.compile(r"\s*(```|~~~)[\w-]*\s*$")
_CODE = re.compile(r"`([^`]+)`")


def read_commands(text: str) -> list[str]:
    """Returns the lines that hold a command, in backticks or in a block of code. Prose is left out."""
    found, is_code = list[str](), False
    for line in re.sub(r"\s*\\\n\s*", " ", text).splitlines():
        if _FENCE.match(line):
            is_code = not is_code
        elif is_code and line.strip() and not line.lstrip().startswith("#"):
            found.append(f"`{line.strip()}`")
        elif not is_code and _CODE.search(line):
            found.append(_MARKER.sub("", line).strip())
    return found


def command_in(line: str) -> str:
    """Returns the command of such a line, without what is said of it."""
    return " ".join(" ".join(_CODE.findall(line)[:1]).split())

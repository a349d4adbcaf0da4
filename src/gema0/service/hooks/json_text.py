"""Adds to and removes from the text of a JSON file, leaving its layout, comments and line endings as they are.

`removed` undoes `appended`, byte for byte.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# Keys and indexes, from the top.
Location = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def without_comments(text: str) -> str:
    """Blanks the comments of a JSON text, so that positions stay the same."""
    return _STRING_OR_COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else re.sub(r"[^\r\n]", " ", m[0]), text)


def appended(text: str, container: Location, value: Any, key: str | None = None) -> str:
    """Appends an element to a list in a JSON text or, given a key, a member to an object."""
    items, close = _items(without_comments(text), container)
    outer, inner = _line_start(text, len(container)), _line_start(text, len(container) + 1)
    lines = json.dumps(value, indent=_indent(text), ensure_ascii=False).split("\n")
    new = inner + (f"{json.dumps(key)}: " if key else "") + inner.join(lines)
    at = len(text[:close].rstrip(_SPACE))
    if not items:
        return text[:at] + new + outer + text[at:]
    return f"{text[: items[-1].end]},{text[items[-1].end : at]}{new}{text[at:]}"


def removed(text: str, location: Location) -> str:
    *container, key = location
    bare = without_comments(text)
    items, _ = _items(bare, container)
    item = next(each for each in reversed(items) if each.key == key)
    before, after = text[: item.start].rstrip(_SPACE), text[item.end :]
    if len(items) == 1:
        # The line break that `appended` put before the bracket is one level left of the item's.
        gap, depth = text[len(before) : item.start], len(container)
        after = after.removeprefix(gap[: len(gap) - len(gap.lstrip("\r\n")) // (depth + 1)])
    elif item is items[-1]:
        comma = bare.rindex(",", 0, item.start)
        before = before[:comma] + before[comma + 1 :]
    else:
        comma = bare.index(",", item.end) - item.end
        after = after[:comma] + after[comma + 1 :]
    # What follows must not end up in a comment that runs to the end of the line.
    is_swallowed = without_comments(f"{before}x").endswith(" ") and after.lstrip(" \t")[:1] not in "\r\n"
    return before + _line_start(text, len(container)) * is_swallowed + after


def _items(bare: str, container: Location) -> tuple[list[_Item], int]:
    """Returns the items of a JSON list or object, and the position of its closing bracket."""
    items, close = _items_at(bare, bare.index("{"))
    for key in container:
        items, close = _items_at(bare, next(item.value for item in reversed(items) if item.key == key))
    return items, close


def _items_at(bare: str, opening: int) -> tuple[list[_Item], int]:
    def next_token(position: int) -> int:
        gap = _SEPARATORS.match(bare, position)
        assert gap
        return gap.end()

    decode, items, at = json.JSONDecoder().raw_decode, list[_Item](), next_token(opening + 1)
    while bare[at] not in "]}":
        key, after_key = decode(bare, at) if bare[opening] == "{" else (len(items), at)
        _, end = decode(bare, value := next_token(after_key))
        items.append(_Item(key, at, value, end))
        at = next_token(end)
    return items, at


def _indent(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "


def _line_start(text: str, depth: int) -> str:
    return ("\r\n" if "\r\n" in text else "\n") + _indent(text) * depth

"""Compares two versions of a test as text, for languages that Gema0 does not parse, and for tables of cases."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from gema0.proof.change.delta import Edit

SCRIPT = re.compile(r"\.(kts|scala|groovy|cs|fs|swift|rb|php|c|cc|cpp|exs|dart|lua|pl|t|sh|bash|bats)$")
TABLE = re.compile(r"^(?!.*(requirements|constraints|lock|package|config)).*\.(jsonl?|ya?ml|csv|tsv|txt)$")
_COMMENT = re.compile(r"(?ms)^\s*(//|#(?!\[)|--\s).*?$|(?<!\S)/\*.*?\*/")
_ASSERTS = re.compile(
    r"(?i)assert|\bexpect|\bshould|\bverify|\bmust_|\brefute|\bfail\w*\(|\bpanic!|\b(REQUIRE|CHECK)\w*\("
    r"|^(\[\[? |test |diff |cmp |set -\w*e)|\bgrep\b|\bexit [1-9]"
)
_ESCAPES = re.compile(
    r"\breturn\s*;?\s*}?$|\bif\s*\(?\s*(false|0)\b|\b(catch|rescue)\b|\bassum\w+\(|\bexit 0|\bset \+e|@Retry"
)
_IS_NO_STATEMENT = re.compile(
    r"(macro_rules|import|using|use|require|include|def|it|describe|@test)\b|[^(]*\b(void|fun|function)\b"
)
_DECLARES = re.compile(r"@\w*Test\b|@test\b|\[(Fact|Theory|Test\w*)|\b(void|def|fun|function|it|TEST\w*)\b")


def lost_statements(edit: Edit, edits: Iterable[Edit]) -> Iterator[str]:
    """Yields the assertions that are in no changed file any more, and new ways round those that are left."""
    before, after = _statements(edit.before), _statements(edit.after)
    kept = {_squeezed(each) for other in edits for each in _statements(other.after)}
    yield from (f"it no longer has `{each}`" for each in _assertions(before) if _squeezed(each) not in kept)
    old = set(map(_squeezed, before))
    for _, _, _, start, end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        added = [each for each in after[start:end] if _squeezed(each) not in old]
        if not any(map(_DECLARES.search, added)):
            yield from (f"it now has `{each}`" for each in added if _ESCAPES.search(each))


def has_fewer_assertions(edit: Edit) -> bool:
    before, after = (len(_assertions(_statements(code))) for code in (edit.before, edit.after))
    return bool(SCRIPT.search(edit.path) and edit.after) and after < before


def _assertions(statements: list[str]) -> list[str]:
    return [each for each in statements if _ASSERTS.search(each) and not _IS_NO_STATEMENT.match(each)]


def lost_values(edit: Edit, edits: Iterable[Edit]) -> list[str]:
    """Returns the values that a shrunken table has lost, unless they went to another changed file."""
    before, after = _values(edit.before), _values(edit.after)
    if after.total() >= before.total():
        return []
    lost = before - after
    for other in edits:
        lost -= _values(other.after) - _values(other.before)
    return list(lost)


def _values(content: bytes) -> Counter[str]:
    return Counter(re.findall(r"[\w.-]+", _COMMENT.sub("", content.decode(errors="replace"))))


def _statements(content: bytes) -> list[str]:
    """Returns the lines without comments. A line that leaves a bracket open is joined to the next."""
    found: list[str] = []
    for line in filter(None, map(str.strip, _COMMENT.sub("", content.decode(errors="replace")).splitlines())):
        last = found[-1] if found else ""
        is_open = last.count("(") > last.count(")") and not last.endswith((";", "{")) and len(last) < 2000
        if is_open or (found and line.startswith(".") and line[1:2].isalpha()):
            found[-1] += f" {line}"
        else:
            found.append(line)
    # A test that is written on one line.
    return [piece for line in found for piece in re.split(r"(?<=\))\s*\{\s+(?=\S)|(?<=\);)\s+(?=\S)", line)]


def _squeezed(statement: str) -> str:
    return re.sub(r"\s|\b(Assert(ions)?)\.", "", statement)

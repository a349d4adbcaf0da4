"""Finds labelled parts in Markdown, however people and agents write the labels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_MOST_LINES = 5000  # The rest is plain text. A list item takes the parser 50 microseconds.
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# `## Status`, `Status:`, `**Status:** done`, `- **Status**: done`, `1. Status - done`, `| Status | done |`
_LABEL = re.compile(
    r"\s*(?P<heading>#+)?[\W\d_]*?(?P<label>[^\W\d_]+(?: [^\W\d_]+){0,2})[\s*_`#]*"
    r"(?:(?:[:：=|]|\s[-–—]\s)[*_]*(?P<rest>.*))?"
)
_RULE = re.compile(r"\s*([-=*_])\1{2,}\s*")


@dataclass(frozen=True)
class Section:
    name: str
    text: str
    is_heading: bool
    line: str  # The line with the label, as it was written.


def unwrapped(text: str) -> str:
    """Returns the text without comments, and without the code fence that models put around a whole answer."""
    text = _COMMENT.sub("", text.replace("\r\n", "\n")).replace("\xa0", " ")
    tokens = _blocks(text)
    is_wrapped = len(tokens) == 1 and tokens[0].type == "fence" and text.count("\n") < _MOST_LINES
    return tokens[0].content if is_wrapped else text


def sections(text: str, names: Mapping[str, str]) -> list[Section]:
    """The parts whose label, in lower case, is a key of `names`. Quoted text and code hold no labels."""
    text = unwrapped(text)
    quoted = {
        number
        for token in _blocks(text)
        if token.map and token.type in ("fence", "blockquote_open")
        for number in range(*token.map)
    }
    found: list[tuple[str, bool, str, list[str]]] = []
    for number, line in enumerate(text.split("\n")):
        match = None if number in quoted else _LABEL.fullmatch(line[:200].rstrip())
        if match and match["label"].lower() in names:
            rest = line[match.start("rest") :].strip(" |") if match["rest"] else ""
            found.append((names[match["label"].lower()], bool(match["heading"]), line, [rest]))
        elif found and (number in quoted or not _RULE.fullmatch(line)):
            found[-1][3].append(line.rstrip())
    return [Section(name, "\n".join(body).strip(), heading, line) for name, heading, line, body in found]


def first_word(text: str, choices: Mapping[str, str]) -> str | None:
    """The choice that the text opens with: `**Done.**` and `done - all green` are; `done | partial` is not."""
    words = "|".join(choices)
    line = text.strip().partition("\n")[0].lower()
    match = re.match(rf"[\W_]*(?:x\] *)?({words})[*_`\"' ]*($|[^\w\s?].*)", line)
    if match is None or re.match(rf"[\W_]+({words})\b", match[2]):
        return None
    return choices[match[1]]


def list_items(text: str) -> list[str]:
    """The outermost items of the numbered lists, or of the other lists when none is numbered."""
    lines = text.split("\n")
    items = [t for t in _blocks(text) if t.type == "list_item_open" and t.level == 1]
    ranges = [item.map for item in [item for item in items if item.info] or items if item.map]
    texts = ("\n".join(lines[start:end]).strip() for start, end in ranges)
    return [found for text in texts if (found := re.sub(r"^(\d+[.)]|[-*+])\s*(\[.\]\s+)?", "", text))]


def _blocks(text: str) -> list[Token]:
    return _BLOCKS.parse("\n".join(text.split("\n", _MOST_LINES)[:_MOST_LINES]) + "\n")

"""Keeps text from acting on GitHub or GitLab, where words notify people, close issues and skip checks."""

import re

# GitLab's keywords, which include GitHub's. GitLab obeys them in a code block too.
_CLOSING = re.compile(
    r"(?<![a-z])((?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
    r"(?:\s*+:\s*+|\s++|(?=#))(?:issues?\s++)?)"
    r"([\w./\\-]{0,200}#\d+|G[HL]-\d+|https?://\S{1,300}?/(?:issues|work_items|pull)/(?:incident/)?\d+"
    r"|\[(?:issue|work_item):[\w./-]{1,200}\])",
    re.IGNORECASE,
)
# The first form is the address in a trailer, such as <1+name[bot]@example.com>.
_MENTION = re.compile(r"(<[^\s<>@]{1,200}@[\w-]+\.[\w.-]+>)|(?<![A-Za-z0-9])@(?=\w)")
_SKIP = re.compile(r"\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]", re.IGNORECASE)
_SKIP_TRAILER = re.compile(r"^(skip-checks:\s*true)", re.IGNORECASE | re.MULTILINE)


def without_mentions(text: str) -> str:
    """Puts a zero-width space after the @ of each name. A backslash does not stop a mention."""
    return _MENTION.sub(lambda found: found[1] or "@\u200b", text)


def without_commands(text: str) -> str:
    """Turns "Fixes #7" into "Fixes (#7)", which only links, and "[skip ci]" into "(skip ci)"."""
    return _SKIP_TRAILER.sub(r"(\1)", _SKIP.sub(r"(\1)", _CLOSING.sub(r"\1(\2)", text)))


def inert(text: str) -> str:
    return without_mentions(without_commands(text))

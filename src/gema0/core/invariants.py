"""A project's invariants: sentences from people, which every agent is given."""

import hashlib
from collections.abc import Iterable

from gema0.core.errors import TooLargeError
from gema0.core.fields import LONGEST_SENTENCE, MOST_SENTENCES


def key_of(text: str) -> str:
    """Names an invariant by its words, so a key never stands for one that somebody has edited since."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]


def distinct(texts: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for text in texts:
        found.setdefault(key_of(text), text)
    return list(found.values())


def within_limits(texts: Iterable[str]) -> list[str]:
    """Returns each text once. Raises if a project cannot hold them."""
    found = distinct(texts)
    if any(len(text) > LONGEST_SENTENCE for text in found):
        raise TooLargeError(f"An invariant has at most {LONGEST_SENTENCE} characters. Shorten it.")
    if len(found) > MOST_SENTENCES:
        raise TooLargeError(
            f"A project has at most {MOST_SENTENCES} invariants. Drop one first.",
            advice="`gema0 project invariants` lists them.",
        )
    return found


def as_list(texts: Iterable[str]) -> str:
    """Returns a Markdown list. The further lines of an invariant stay inside its item."""
    return "\n".join("- " + text.replace("\n", "\n  ") for text in distinct(texts))


def remembered(*, is_audited: bool) -> str:
    checked = (
        "The auditor checks it." if is_audited else "This run has no auditor, so nothing checks it here."
    )
    return f"Remembered: it is an invariant of the project now, and every later agent is told. {checked}"

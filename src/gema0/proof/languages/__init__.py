"""The languages that the proof knows. To add one, write its folder and list it here."""

import functools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gema0.proof.languages import go, javascript, jvm, other, python, rust
from gema0.proof.languages.protocol import Language

if TYPE_CHECKING:
    from gema0.proof.source.syntax import Source

# Where one folder holds the manifests of several, the first is detected. `Other` stays last.
LANGUAGES: tuple[Language, ...] = (
    python.Python(),
    javascript.JavaScript(),
    rust.Rust(),
    go.Go(),
    jvm.Jvm(),
    other.Other(),
)


def language_of(path: str) -> Language:
    """Returns the language of a source file, or `Other` for any other path."""
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), LANGUAGES[-1])


def is_parsed(path: str) -> bool:
    """True for a source file whose language has a grammar."""
    return language_of(path).grammar.reads(path)


def parse(path: str, content: bytes) -> "Source | None":
    """Returns the syntax tree of product code, a test or data, or None if no grammar reads the file."""
    reader = next((each for each in LANGUAGES if path.endswith(each.data_suffixes)), language_of(path))
    return reader.grammar.parse(path, content)


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Joins verbose patterns, and leaves out the empty ones."""
    return re.compile("|".join(filter(None, patterns)) or "(?!)", re.VERBOSE | re.MULTILINE)


@functools.cache
def file_pattern(*patterns: str) -> re.Pattern[str]:
    """Joins verbose patterns into one that finds a path which ends in such a file."""
    return re.compile(rf"(^|/)({any_of(patterns).pattern})$", re.VERBOSE)

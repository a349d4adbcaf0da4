"""Distinguishes a test's example values from constants that ordinary code also uses."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from gema0.proof.source.literals import TRIVIAL, Atom
from gema0.proof.source.test_functions import TestFunction

_SPELLED_OUT = re.compile(r"[\[(]?-?[\d.]+([,;:+| _-] ?-?[\d.]+)+[\])]?")
_NUMBER = re.compile(r"(?:(?<!\d)-)?\d+(?:\.\d+)?")
_MEASURES: dict[str, Callable[[list[float]], float]] = {
    r"len\(\w+\)|\w+\.length": len,
    r"sum\(\w+\)": sum,
    r"max\(\w+\)": max,
    r"min\(\w+\)": min,
    r"\w+\[0\]": lambda numbers: numbers[0],
    r"\w+\[1\]": lambda numbers: numbers[1],
    r"\w+\[-1\]": lambda numbers: numbers[-1],
}


def is_whole_input(value: tuple[Atom, ...], test: TestFunction) -> bool:
    """True if the test passes these values together, also where they are spelled as one string."""
    if len(value) == 1 and isinstance(value[0], str) and _SPELLED_OUT.fullmatch(value[0]):
        value = tuple(map(float, _NUMBER.findall(value[0])))
    numbers = [atom for atom in value if isinstance(atom, float) and atom not in TRIVIAL]
    is_specific = len(numbers) >= 2 or (len(value) >= 3 and len(set(value) - TRIVIAL) >= 2)
    return is_specific and any(Counter(value) == Counter(literal) for literal in test.literals)


def pins_input(matches: Sequence[tuple[str, tuple[Atom, ...]]], test: TestFunction) -> bool:
    """True if two measures at once, such as its length and its first item, describe a list in the test."""
    demands = {
        measure: value
        for subject, value in matches
        for pattern, measure in _MEASURES.items()
        if re.fullmatch(pattern, subject) and isinstance(value[0], float) and value[0] not in TRIVIAL
    }
    lists = ([atom for atom in literal if isinstance(atom, float)] for literal in test.literals)
    return len(demands) >= 2 and any(
        len(numbers) >= 2 and all((measure(numbers),) == value for measure, value in demands.items())
        for numbers in lists
    )


def is_sample(key: str) -> bool:
    """True if a text reads like an example, and not like a keyword, a code or a media type."""
    is_code = re.fullmatch(r"[\w.+-]+/[\w.+-]+|[A-Za-z]+[-_]?\d+|[\d.]*0\.[01]|\W+", key)
    return len(key) >= 4 and not is_code and bool(re.search(r"\S\s+\S|\d|[,!?@]|^\s|\s$", key))


def is_derived(atom: Atom, inputs: set[Atom]) -> bool:
    """True if a text repeats a word of the input."""
    words = {word for value in inputs for word in re.findall(r"[^\W\d_]{3,}", str(value).lower())}
    return isinstance(atom, str) and atom not in TRIVIAL and any(word[:4] in atom.lower() for word in words)

"""Compares what a command printed on each side, apart from the noise that its runs on the base show."""

import difflib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

# Aligning takes more than linear time. A longer stretch that differs in length counts as one difference.
_MOST_ALIGNED = 2000
_DURATION = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ?(ns|[uµμ]s|ms|s|secs?|seconds?)\b")
_SECONDS = {"n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "s": 1.0}
# A time, a date or a temporary name is one word, since it varies as a whole.
_WORD = re.compile(r"[\w.:+-]+|\S")


@dataclass
class Expected:
    """The base's output, with the places in which it varies from run to run."""

    lines: list[str]
    is_unordered: bool
    is_blank: bool  # No word is in every run, so nothing is left to compare.
    # By the number of a line, how other runs printed it.
    variants: dict[int, set[str]] = field(default_factory=dict)
    # Where lines come and go: those of `lines`, and the positions between them.
    optional: set[int] = field(default_factory=set)
    gaps: set[int] = field(default_factory=set)

    @classmethod
    def of(cls, outputs: Sequence[str]) -> "Expected":
        first, *others = (output.splitlines() for output in outputs)
        is_unordered = any(other != first and sorted(other) == sorted(first) for other in others)
        steady = set.intersection(*(set(_WORD.findall(output)) for output in outputs))
        is_blank = not any(re.search(r"\w", word) for word in steady)
        expected = cls(sorted(first) if is_unordered else first, is_unordered, is_blank)
        for old, new in [difference for other in others for difference in expected._differences(other)]:
            if len(old) == len(new):
                for number, line in zip(old, new, strict=True):
                    expected.variants.setdefault(number, set()).add(line)
            else:
                expected.optional.update(old)
                expected.gaps.update(range(old.start, old.stop + 1))
        return expected

    @property
    def varying(self) -> int:
        """How many lines have noise in them."""
        return len(self.optional.union(self.variants))

    def matches(self, output: str) -> bool:
        return self.first_difference(output) is None

    def first_difference(self, output: str) -> int | None:
        """Returns the index of the first line that differs by more than noise."""
        found = self._differences(output.splitlines())
        return next((old.start for old, new in found if not self._is_noise(old, new)), None)

    def _is_noise(self, old: range, new: list[str]) -> bool:
        if self.optional.issuperset(old) and old.start in self.gaps:
            return True
        return len(old) == len(new) and all(
            number in self.optional or _is_like(line, self.lines[number], self.variants.get(number, set()))
            for number, line in zip(old, new, strict=True)
        )

    def _differences(self, lines: list[str]) -> Iterator[tuple[range, list[str]]]:
        """Yields each stretch of the expected lines that differs, with what stands in its place."""
        old, new = self.lines, sorted(lines) if self.is_unordered else lines
        if len(old) == len(new) and not self.gaps:
            yield from ((range(n, n + 1), [new[n]]) for n in range(len(old)) if old[n] != new[n])
            return
        start, end = _common_ends(old, new)
        old, new = old[start : len(old) - end], new[start : len(new) - end]
        if max(len(old), len(new)) > _MOST_ALIGNED:
            yield range(start, start + len(old)), new
            return
        for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if tag != "equal":
                yield range(start + a, start + b), new[c:d]


def without_timings(output: str, seconds: float) -> str:
    """Blanks each duration that a run of this length can have measured. Rounded, it need not vary on the base."""

    def blanked(found: re.Match[str]) -> str:
        return "(time)" if float(found[1]) * _SECONDS[found[2][0]] <= seconds else found[0]

    return _DURATION.sub(blanked, output)


def without_line_numbers(output: str, paths: Sequence[str]) -> str:
    """Blanks the line numbers of these files, which warnings and logs print and which any edit moves."""
    names = "|".join(re.escape(path.rpartition("/")[2]) for path in paths)
    return re.sub(rf'\b({names})(:|", line )\d+(:\d+)?', r"\1\2(line)", output) if names else output


def _is_like(line: str, expected: str, variants: set[str]) -> bool:
    """True if the line differs from the expected one only in words in which a variant does."""
    if not variants:
        return line == expected
    words, known, others = _WORD.findall(line), _WORD.findall(expected), list(map(_WORD.findall, variants))
    if all(len(other) == len(known) for other in others):
        return len(words) == len(known) and all(
            word == known[n] or any(other[n] != known[n] for other in others) for n, word in enumerate(words)
        )
    start, end = map(min, zip(*(_common_ends(known, other) for other in others), strict=True))
    return words[:start] == known[:start] and words[len(words) - end :] == known[len(known) - end :]


def _common_ends(one: Sequence[str], other: Sequence[str]) -> tuple[int, int]:
    """Returns how many items the two share at their start, and how many of the rest at their end."""
    most = min(len(one), len(other))
    start = next((n for n in range(most) if one[n] != other[n]), most)
    return start, next((n for n in range(most - start) if one[-1 - n] != other[-1 - n]), most - start)

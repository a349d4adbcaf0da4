"""Making text from agents and checks fit to show and to quote."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?")
_OVERWRITES = re.compile(r"\r(?=[^\x00-\x1f])")  # As a progress bar does. Each of its states gets a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Jest and Node name only the comparison in an error's first line, and give the values below it.
_VALUES = re.compile(r"\n\n *(Expected\b.*\n *Received\b.*|\S.* !== .+)")


def printable(text: str) -> str:
    """Drop whatever a terminal would obey, or a database refuse, instead of showing."""
    return _CONTROLS.sub("", _OVERWRITES.sub("\n", _ESCAPES.sub("", text)))


def is_blank(text: str) -> bool:
    """True if nothing of the text can be seen, also if it holds a zero-width space or a byte order mark."""
    return all(each.isspace() or unicodedata.category(each) == "Cf" for each in printable(text))


def clip(text: str, limit: int) -> str:
    """Keep both ends of a long text: a failure starts with its name and ends with its cause."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def fenced(text: str, language: str = "") -> str:
    """Quote text in Markdown so that nothing inside can close the quotation."""
    longest = max((len(run) for run in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(names: Sequence[str], separator: str = ", ") -> str:
    return separator.join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def line_ranges(numbers: Sequence[int]) -> str:
    """Returns sorted numbers as in "3-5, 9"."""
    groups = (
        [number for _, number in group] for _, group in groupby(enumerate(numbers), lambda at: at[1] - at[0])
    )
    return listed([f"{first}-{rest[-1]}" if rest else str(first) for first, *rest in groups])


def asks_question(text: str) -> bool:
    return re.search(r"[\w)`\"'*_] ?[?？][*_\"')]*(\s|$)", text) is not None


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Returns the rows of a table as lines, with each column as wide as its longest cell."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known word is near."""
    spellings = {each.lower(): each for each in known}
    nearest = difflib.get_close_matches(word.lower(), spellings, n=1)
    return f' Did you mean "{spellings[nearest[0]]}"?' if nearest else ""


def unified_diff(path: str, before: str, after: str) -> str:
    """Returns a diff for display. Comparing takes more than linear time, so only a text's start is compared."""
    old, new = (text.splitlines()[:2000] for text in (before, after))
    return "\n".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))


def telling_line(failure: str, limit: int = 160) -> str:
    """The line of a traceback that says what went wrong."""
    # Of chained exceptions, the last is the one that was not handled.
    last = re.split(r"(?m)^(?:During handling of the above|The above exception was the direct).*", failure)[
        -1
    ]
    lines = [line for line in (last.strip() or failure).splitlines() if line.strip()]
    telling = [line[1:] for line in lines if line.startswith("E ")]
    telling += [line for line in lines if re.match(r"\s*\w*Error\b", line)]
    telling += [line for line in lines if "Error: " in line] + lines[-1:]
    if not telling:
        return ""
    values = _VALUES.match(last.partition(telling[0])[2])
    return one_line(telling[0].partition(" // ")[0] + values[0] if values else telling[0], limit)


def format_duration(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return "".join(
        f"{amount}{unit}" for amount, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if amount
    )

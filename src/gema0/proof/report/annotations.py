"""A verdict as GitHub Actions' workflow commands, which show at the lines of a pull request."""

from collections import Counter
from collections.abc import Iterator

from gema0.core.text import counted, printable
from gema0.core.verdict import Verdict

_SHOWN = 10  # GitHub shows that many of each level for a step, and drops the rest without a word.


def annotations(verdict: Verdict) -> Iterator[str]:
    counts = Counter[str]()
    for level, message, title, path, line in _by_importance(verdict):
        counts[level] += 1
        if counts[level] <= _SHOWN:
            yield _command(level, message, title, path, line)
    if more := sum(max(0, count - _SHOWN) for count in counts.values()):
        yield f"GitHub has no room for {counted(more, 'more annotation')}. See the verdict for those."


def _by_importance(verdict: Verdict) -> Iterator[tuple[str, str, str, str | None, int | None]]:
    for finding in sorted(verdict.findings, key=lambda finding: not finding.blocking):
        level = "error" if finding.blocking else "notice" if finding.approved else "warning"
        yield level, finding.described, finding.kind, finding.path, finding.line
    for section in verdict.sections:
        for item in (item for item in section.items if item.path):
            message = "\n".join(filter(None, [item.sentence, item.detail]))
            yield "error" if item.tone == "bad" else "notice", message, section.title, item.path, item.line


def _command(level: str, message: str, title: str, path: str | None, line: int | None) -> str:
    given = {"file": path, "line": path and str(line or 1), "title": f"Gema0: {title}"}
    properties = (
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in given.items()
        if value
    )
    return f"::{level} {','.join(properties)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")

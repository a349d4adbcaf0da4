"""A verdict as GitHub Actions' workflow commands, which show at the lines of a pull request."""

from collections.abc import Iterator

from gema0.core.text import printable
from gema0.core.verdict import Verdict


def annotations(verdict: Verdict) -> Iterator[str]:
    for section in verdict.sections:
        for item in (item for item in section.items if item.path):
            message = "\n".join(filter(None, [item.sentence, item.detail]))
            yield _command(
                "error" if item.tone == "bad" else "notice", message, section.title, item.path, item.line
            )
    for finding in sorted(verdict.findings, key=lambda finding: not finding.blocking):
        level = "error" if finding.blocking else "notice" if finding.approved else "warning"
        yield _command(level, finding.described, finding.kind, finding.path, finding.line)


def _command(level: str, message: str, title: str, path: str | None, line: int | None = None) -> str:
    given = {"file": path, "line": path and str(line or 1), "title": f"Gema0: {title}"}
    properties = (
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in given.items()
        if value
    )
    return f"::{level} {','.join(properties)}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")

"""Any runner that writes JUnit XML to the path that `junit` names."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from gema0.proof.census import Case, Outcome
from gema0.proof.runners.protocol import Launch, Runner, joined


def test_cases(document: bytes) -> Iterator[tuple[dict[str, str], Outcome, str]]:
    """The attributes, outcome and message of each test. A report that was cut short has none."""
    try:
        root = ElementTree.fromstring(document.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return
    for case in root.iter("testcase"):
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        if problem is not None:
            yield case.attrib, "failed", problem.text or problem.get("message", "")
        else:
            yield case.attrib, "passed" if case.find("skipped") is None else "skipped", ""


def _reports(launch: Launch) -> list[Path]:
    found = launch.tree.glob(launch.junit) if launch.junit else ()
    return sorted(path for path in found if path.is_file() and launch.relative(str(path)))


def _prepare(launch: Launch) -> None:
    # A report that was committed, or left by an earlier check, says nothing about this one.
    for report in _reports(launch):
        report.unlink()


def _read(launch: Launch) -> Iterator[Case]:
    for report in _reports(launch):
        for about, outcome, message in test_cases(report.read_bytes()):
            file = launch.relative(about["file"]) if about.get("file") else None
            yield Case(
                joined(file or "", about.get("classname", ""), about.get("name", "")), outcome, message
            )


RUNNER = Runner(_prepare, _read)

"""JUnit XML, which most test runners can write."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from gema0.proof.results import Case, Outcome
from gema0.proof.runners.launch import Launch, joined

# XML cannot hold the escape character, so pytest with --color=yes spells it out.
_COLOUR = re.compile(r"#x1B\[[\d;]*m")


def test_cases(document: bytes) -> Iterator[tuple[dict[str, str], Outcome, str]]:
    """Yields the attributes, outcome and message of each test. A report that was cut short has none."""
    try:
        root = ElementTree.fromstring(document.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return
    for case in root.iter("testcase"):
        problem = next((child for child in case if child.tag in ("failure", "error")), None)
        if problem is not None:
            yield case.attrib, "failed", _COLOUR.sub("", problem.text or problem.get("message", ""))
        else:
            yield case.attrib, "passed" if case.find("skipped") is None else "skipped", ""


def fresh_reports(launch: Launch, patterns: Iterable[str]) -> list[Path]:
    return [
        report for report in launch.files(patterns) if launch.stale.get(report) != report.stat().st_mtime_ns
    ]


def discard_reports(
    launch: Launch, patterns: Iterable[str], is_test_data: Callable[[str], bool] = lambda _: False
) -> None:
    """Deletes or marks the reports that were committed, or left by an earlier check."""
    for report in fresh_reports(launch, patterns):
        if (
            is_test_data(report.relative_to(launch.tree).as_posix())
            or b"<testsuite" not in report.read_bytes()
        ):
            launch.stale[report] = report.stat().st_mtime_ns
        else:
            report.unlink()  # A build tool may skip tests whose report is still there.


def configured_cases(launch: Launch) -> Iterator[Case]:
    """Yields the tests in the reports that the `junit` option names."""
    for report in fresh_reports(launch, filter(None, [launch.junit])):
        for about, outcome, message in test_cases(report.read_bytes()):
            file = launch.relative(about["file"]) if about.get("file") else None
            yield Case(
                joined(file or "", about.get("classname", ""), about.get("name", "")), outcome, message
            )

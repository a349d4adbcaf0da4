"""JUnit XML, which most test runners can write."""

import re
from collections.abc import Callable, Iterable, Iterator
from xml.etree import ElementTree

from gema0.proof.results import Case, Outcome
from gema0.proof.runners.launch import Launch, Reporter, joined

# XML cannot hold the escape character, so pytest with --color=yes spells it out.
_COLOUR = re.compile(r"#x1B\[[\d;]*m")


def parsed(document: bytes) -> ElementTree.Element:
    """Returns the root of a report. One that was cut short is empty."""
    try:
        return ElementTree.fromstring(document.strip())
    except (ElementTree.ParseError, ValueError, LookupError):
        return ElementTree.Element("testsuites")


def ending(case: ElementTree.Element) -> tuple[Outcome, str]:
    problem = next((child for child in case if child.tag in ("failure", "error")), None)
    if problem is not None:
        return "failed", _COLOUR.sub("", problem.text or problem.get("message", ""))
    return "passed" if case.find("skipped") is None else "skipped", ""


def test_cases(document: bytes) -> Iterator[tuple[dict[str, str], Outcome, str]]:
    """Yields the attributes, outcome and message of each test."""
    return ((case.attrib, *ending(case)) for case in parsed(document).iter("testcase"))


def discard_reports(
    launch: Launch, patterns: Iterable[str], is_test_data: Callable[[str], bool] = lambda _: False
) -> None:
    """Deletes or marks the reports that were committed, or left by an earlier check."""
    for report in launch.fresh_files(patterns):
        if (
            is_test_data(report.relative_to(launch.tree).as_posix())
            or b"<testsuite" not in report.read_bytes()
        ):
            launch.stale[report] = report.stat().st_mtime_ns
        else:
            report.unlink()  # A build tool may skip tests whose report is still there.


def configured(is_test_data: Callable[[str], bool]) -> Reporter[Case]:
    """Returns the reporter for the files that the `junit` option names."""
    return Reporter(lambda launch: discard_reports(launch, filter(None, [launch.junit]), is_test_data), _read)


def _read(launch: Launch) -> Iterator[Case]:
    for report in launch.fresh_files(filter(None, [launch.junit])):
        for about, outcome, message in test_cases(report.read_bytes()):
            file = launch.relative(about["file"]) if about.get("file") else None
            test = joined(file or "", about.get("classname", ""), about.get("name", ""))
            yield Case(test, outcome, message)

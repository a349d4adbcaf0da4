"""Any runner that writes JUnit XML to the path that `junit` names, and Maven and Gradle with no set-up."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from gema0.proof.change.roles import role_of
from gema0.proof.results import Case, Outcome
from gema0.proof.runners.protocol import Launch, TestRunner, joined

# XML cannot hold the escape character, so pytest with --color=yes spells it out.
_COLOUR = re.compile(r"#x1B\[[\d;]*m")
# By the command or the build file that shows the tool.
_USUAL = {
    r"\bmvn[wd]?\b|\bpom\.xml": (
        "**/target/surefire-reports/TEST-*.xml",
        "**/target/failsafe-reports/TEST-*.xml",
    ),
    r"\bgradlew?\b": ("**/build/test-results/**/TEST-*.xml",),
}


def test_cases(document: bytes) -> Iterator[tuple[dict[str, str], Outcome, str]]:
    """The attributes, outcome and message of each test. A report that was cut short has none."""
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


def _reports(launch: Launch) -> list[Path]:
    folder = launch.tree / launch.env.get("GEMA0_WORKDIR", "")
    signs = " ".join([launch.recipe, *(file.name for file in folder.glob("*.*"))])
    usual = [glob for tool, globs in _USUAL.items() if re.search(tool, signs) for glob in globs]
    found = launch.files([launch.junit] if launch.junit else usual) if launch.junit or usual else []
    return [report for report in found if launch.stale.get(report) != report.stat().st_mtime_ns]


def _prepare(launch: Launch) -> None:
    # A report that was committed, or left by an earlier check, says nothing about this one.
    for report in _reports(launch):
        is_test_data = role_of(report.relative_to(launch.tree).as_posix()) == "support" and launch.junit
        if is_test_data or b"<testsuite" not in report.read_bytes():
            launch.stale[report] = report.stat().st_mtime_ns
        else:
            report.unlink()  # Gradle would not run tests whose report is still there.


def _read(launch: Launch) -> Iterator[Case]:
    for report in _reports(launch):
        for about, outcome, message in test_cases(report.read_bytes()):
            scope = about.get("classname", "")
            file = launch.relative(about["file"]) if about.get("file") else None
            if not launch.junit and (file := _source_of(launch, report, scope)):
                scope = scope.rpartition(".")[2]
            yield Case(joined(file or "", scope, about.get("name", "")), outcome, message)


def _source_of(launch: Launch, report: Path, qualified_class: str) -> str | None:
    """The file of a JVM class, in the module that wrote the report."""
    module = next(folder.parent for folder in report.parents if folder.name in ("target", "build"))
    name = qualified_class.partition("$")[0].replace(".", "/")
    found = module.glob(f"src/*/*/{name}.*") if re.fullmatch(r"\w[\w/]*", name) else ()
    return next((launch.relative(str(file)) for file in sorted(found)), None)


RUNNER = TestRunner(_prepare, _read)

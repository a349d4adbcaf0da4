"""Maven and Gradle, from the JUnit reports that they write by themselves."""

import re
from collections.abc import Iterator
from pathlib import Path

from gema0.proof.results import Case
from gema0.proof.runners import junit
from gema0.proof.runners.launch import Launch, TestRunner, joined

# By the command or the build file that shows the tool.
_USUAL = {
    r"\bmvn[wd]?\b|\bpom\.xml": (
        "**/target/surefire-reports/TEST-*.xml",
        "**/target/failsafe-reports/TEST-*.xml",
    ),
    r"\bgradlew?\b": ("**/build/test-results/**/TEST-*.xml",),
}


def _patterns(launch: Launch) -> list[str]:
    folder = launch.tree / launch.env.get("GEMA0_WORKDIR", "")
    signs = " ".join([launch.recipe, *(file.name for file in folder.glob("*.*"))])
    return [
        glob
        for tool, globs in _USUAL.items()
        if not launch.junit and re.search(tool, signs)
        for glob in globs
    ]


def _read(launch: Launch) -> Iterator[Case]:
    for report in junit.fresh_reports(launch, _patterns(launch)):
        for about, outcome, message in junit.test_cases(report.read_bytes()):
            scope = about.get("classname", "")
            if file := _source_of(launch, report, scope):
                scope = scope.rpartition(".")[2]
            yield Case(joined(file or "", scope, about.get("name", "")), outcome, message)


def _source_of(launch: Launch, report: Path, qualified_class: str) -> str | None:
    """The file of a JVM class, in the module that wrote the report."""
    module = next(folder.parent for folder in report.parents if folder.name in ("target", "build"))
    name = qualified_class.partition("$")[0].replace(".", "/")
    found = module.glob(f"src/*/*/{name}.*") if re.fullmatch(r"\w[\w/]*", name) else ()
    return next((launch.relative(str(file)) for file in sorted(found)), None)


RUNNER = TestRunner(lambda launch: junit.discard_reports(launch, _patterns(launch)), _read)

"""Maven and Gradle, from the JUnit reports that they write by themselves."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from gema0.proof.results import Case
from gema0.proof.runners import junit
from gema0.proof.runners.launch import Launch, Reporter, joined

# By the command or the build file that shows the tool.
_USUAL = {
    r"\bmvn[wd]?\b|\bpom\.xml": (
        "**/target/surefire-reports/TEST-*.xml",
        "**/target/failsafe-reports/TEST-*.xml",
    ),
    r"\bgradlew?\b": ("**/build/test-results/**/TEST-*.xml",),
}
_SOURCES = (".java", ".kt", ".scala", ".groovy")
_TOP_LEVEL_CLASS = re.compile(r"(?m)^(?:[\w@]+ +)*(?:class|object) +(\w+)")
# Tools write one test as `name`, `name()`, `name(int)[1]` or `name{int}[1]`.
_SIGNATURE = re.compile(r"^([^\[({]*[^\[({ ])(?:\([\w, .$\[\]]*\)|\{[\w, .$\[\]]*\})(?= ?\[|$) ?")
_LIBRARY_FRAME = re.compile(
    r"\n\s+at (app//|java\.base/)?(org\.(junit|gradle|apache\.maven)|java|jdk|sun|worker)\..*"
)
# As Maven, javac and kotlinc print one.
_COMPILER_ERROR = re.compile(
    r"(?m)^(?:\[ERROR\] |e: |(?=.*: error: ))(?:file://)?(?P<file>\S.*?\.(?:java|kt)): ?[\[(]?\d+.*"
)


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
    patterns, classes = _patterns(launch), functools.cache(functools.partial(_classes, launch))
    for report in launch.fresh_files(patterns):
        module = next(folder.parent for folder in report.parents if folder.name in ("target", "build"))
        for about, outcome, message in junit.test_cases(report.read_bytes()):
            scope, name = about.get("classname", ""), _SIGNATURE.sub(r"\1", about.get("name", ""))
            if file := classes(module).get(scope.partition("$")[0]):
                scope = scope.rpartition(".")[2]
            yield Case(joined(file or "", scope, name), outcome, _LIBRARY_FRAME.sub("", message))
    if patterns:
        yield from _not_compiled(launch)


def _classes(launch: Launch, module: Path) -> dict[str, str]:
    """Returns the file of each class in a module. Kotlin need not name a file or a folder after it."""
    found: dict[str, str] = {}
    files = [*module.glob("src/*/*/**/*.*"), *module.glob("test*/**/*.*")]
    for file in sorted(files, key=lambda file: "main" in file.relative_to(module).parts[:2], reverse=True):
        if file.suffix in _SOURCES and file.is_file() and (path := launch.relative(str(file))):
            code = file.read_text(errors="replace")
            package = "".join(f"{name}." for name in re.findall(r"(?m)^package +([\w.]+)", code)[:1])
            found |= {package + name: path for name in (file.stem, *_TOP_LEVEL_CLASS.findall(code))}
    return found


def _not_compiled(launch: Launch) -> Iterator[Case]:
    """Yields a failed case for each test file that the compiler rejects. Its whole module then runs no test."""
    errors: dict[str, list[str]] = {}
    for error in _COMPILER_ERROR.finditer(launch.output):
        if (path := launch.relative(unquote(error["file"]))) and re.search(r"(^|/)\w*[tT]ests?/", path):
            errors.setdefault(path, []).append(error[0])
    return (Case(path, "failed", "\n".join(dict.fromkeys(lines))) for path, lines in errors.items())


RUNNERS = [Reporter(lambda launch: junit.discard_reports(launch, _patterns(launch)), _read)]

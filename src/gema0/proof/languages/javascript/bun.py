"""`bun test`, through a wrapper for `bun` that asks for JUnit XML."""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from gema0.proof.results import Case
from gema0.proof.runners import junit
from gema0.proof.runners.launch import Launch, Reporter, joined

_WRAPPER = r"""#!/bin/sh
[ "$1" = test ] || exec {program} "$@"
case " $* " in *" --reporter"*) exec {program} "$@" ;; esac
shift
report=$(mktemp -d {results}/bun-XXXXXX)
pwd >"$report/folder"
{program} test --reporter=junit --reporter-outfile="$report/xml" "$@" 2>"$report/output"
status=$?
cat "$report/output" >&2
exit $status
"""
_UNLOADED = re.compile(r"(?ms)^(?:::group::)?([^\n]+):\n\n# Unhandled error between tests\n-+\n(.*?)\n-{9,}$")


def _prepare(launch: Launch) -> None:
    if not launch.junit and re.search(r"\bbun +test\b", launch.recipe):
        launch.add_wrapper("bun", _WRAPPER)


def _read(launch: Launch) -> Iterator[Case]:
    for report in sorted(launch.results.glob("bun-*")):
        folder = Path((report / "folder").read_text().removesuffix("\n"))
        # Not every version puts a file that cannot be loaded in its report.
        for name, message in _UNLOADED.findall((report / "output").read_text(errors="replace")):
            if file := launch.relative(str(folder / name)):
                yield Case(file, "failed", message)
        for suite in junit.parsed((report / "xml").read_bytes()) if (report / "xml").is_file() else ():
            if file := launch.relative(str(folder / suite.attrib["name"])):
                yield from _cases(suite, file)


def _cases(suite: ElementTree.Element, place: str) -> Iterator[Case]:
    for child in suite:
        name = child.get("name", "")
        if child.tag == "testsuite":
            yield from _cases(child, joined(place, name))
        elif child.tag == "testcase":
            yield Case(place if name == "(unhandled error)" else joined(place, name), *junit.ending(child))


RUNNER = Reporter(_prepare, _read)

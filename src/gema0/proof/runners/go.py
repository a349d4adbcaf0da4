"""`go test`, through a stand-in for `go` that adds -json. GOFLAGS would also silence `go vet`."""

import functools
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator

from gema0.proof.census import Case, Outcome
from gema0.proof.runners.protocol import Launch, Runner, joined, records
from gema0.workspace.files import write_atomic

_STAND_IN = r"""#!/bin/sh
[ "$1" = test ] || exec {go} "$@"
shift
report=$(mktemp {results}/go-XXXXXX)
{go} test -json "$@" >"$report"
status=$?
case " $* " in
*" -json "*) cat "$report" ;;
*) sed -n -e '/"Output":"=== /d' -e 's/\\t/ /g' -e 's/^{{.*"Output":"\(.*\)\\n".*}}$/\1/p' -e '/^[^{{]/p' "$report" ;;
esac
# Before Go 1.24, a package that does not build is reported outside the JSON.
sed -n 's/^FAIL[[:space:]]*\([^ ]*\) \[.*/{{"Action":"fail","Package":"\1"}}/p' "$report" >"$report-build"
exit $status
"""
_OUTCOMES: dict[str, Outcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}


def _prepare(launch: Launch) -> None:
    may_run_it = os.name != "nt" and re.search(r"(?i)\bgo[)}]? +test\b", launch.recipe)
    if may_run_it and (go := shutil.which("go", path=launch.env.get("PATH"))):
        script = _STAND_IN.format(go=shlex.quote(go), results=shlex.quote(str(launch.results)))
        write_atomic(launch.results / "bin" / "go", script, mode=0o777)
        launch.prepend("PATH", str(launch.results / "bin"), os.pathsep)


def _read(launch: Launch) -> Iterator[Case]:
    places = functools.cache(functools.partial(_places, launch))
    output: dict[tuple[str, str], list[str]] = defaultdict(list)
    explained = set()
    for event in records(launch, "go-*"):
        package, test = event.get("Package", ""), event.get("Test", "")
        output[package, test].append(event.get("Output", ""))
        outcome = _OUTCOMES.get(event["Action"])
        if outcome and (test or (outcome == "failed" and package not in explained)):
            function, _, subtest = test.partition("/")
            place = places(package).get(function) or places(package).get("", package)
            message = "".join(output[package, test]) if outcome == "failed" else ""
            yield Case(joined(place, f"{function}[{subtest}]" if subtest else function), outcome, message)
            explained |= {package} if outcome == "failed" else set()


def _places(launch: Launch, package: str) -> dict[str, str]:
    """The file of each test function of a package, and under "" the package's folder."""
    for manifest in (found for depth in ("", "*/", "*/*/") for found in launch.tree.glob(f"{depth}go.mod")):
        module = re.search(r'^module\s+"?([^\s"]+)', manifest.read_text(errors="replace"), re.MULTILINE)
        if module and f"{package}/".startswith(f"{module[1]}/"):
            folder = manifest.parent / package[len(module[1]) :].lstrip("/")
            return {"": folder.relative_to(launch.tree).as_posix()} | {
                name: file.relative_to(launch.tree).as_posix()
                for file in folder.glob("*_test.go")
                for name in re.findall(r"^func (\w+)\(", file.read_text(errors="replace"), re.MULTILINE)
            }
    return {}


RUNNER = Runner(_prepare, _read)

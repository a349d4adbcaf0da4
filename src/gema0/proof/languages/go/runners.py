"""`go test`, through a wrapper for `go` that adds -json. GOFLAGS would also silence `go vet`."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from gema0.proof.results import ROOT_PACKAGE, Case, Outcome
from gema0.proof.runners.launch import Launch, Reporter, joined, records, select

_WRAPPER = r"""#!/bin/sh
[ "$1" = test ] || exec {program} "$@"
shift
case $1 in -C) cd "$2" && shift 2 || exit ;; esac
report=$(mktemp {results}/go-XXXXXX)
profile= packages=
case ${{PROOF_COVERPKG:+" $* $GOFLAGS "}} in
"" | *-coverprofile* | *" -c "* | *" -fuzz"*) ;;
*" -cover"*) profile=$(mktemp {results}/cover-XXXXXX) ;;
*) profile=$(mktemp {results}/cover-XXXXXX) packages=$PROOF_COVERPKG ;;
esac
if [ -s {results}/skipped-packages ]; then
  for argument; do
    shift
    [ "$argument" = ./... ] || {{ set -- "$@" "$argument"; continue; }}
    needed=$({program} list -e ./... | grep -vxFf {results}/skipped-packages) || exit 0
    set -- "$@" $needed
  done
fi
# The project's own flags come later, and win. A script may have replaced GOFLAGS, which turns the cache off.
set -- -count=1 ${{PROOF_GO_TESTS:+"-run=^($PROOF_GO_TESTS)\$"}} ${{PROOF_GO_TESTS_ONLY:+-vet=off}} "$@"
{program} test -json ${{profile:+"-coverprofile=$profile"}} ${{packages:+"-coverpkg=$packages"}} "$@" >"$report"
status=$?
# Measuring links more packages into a test, which can keep it from building or starting.
if [ -n "$profile" ] && grep -qE '\[(build|setup) failed\]|"Output":"panic: ' "$report"; then
  rm "$profile"
  {program} test -json "$@" >"$report"
  status=$?
fi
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
    folders = (launch.tree, launch.tree / launch.env.get("GEMA0_WORKDIR", ""))
    is_go = any((folder / name).exists() for folder in folders for name in ("go.mod", "go.work"))
    may_run_it = re.search(r"(?i)\bgo[)}]? +test\b|gotestsum", launch.recipe) or is_go
    # Under `go run` and `go tool`, gotestsum finds the real `go` before the wrapper.
    launch.env.setdefault("GOTESTSUM_JSONFILE", str(launch.results / "go-gotestsum"))
    if not (may_run_it and launch.add_wrapper("go", _WRAPPER)):
        return
    launch.env |= {"PROOF_GO_TESTS_ONLY": "1"} if launch.tests_only else {}
    if launch.only and not launch.only.files:
        select(launch, "PROOF_GO_TESTS", launch.only.names(".go"), "|")
    skipped = import_paths(launch, (path for path in launch.skipped if path.endswith(".go")))
    packages = sorted({name.rpartition("/")[0] for name in skipped})
    (launch.results / "skipped-packages").write_text("".join(f"{name}\n" for name in packages))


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
            name = f"{function}[{subtest}]" if subtest else function
            # A test's time holds that of its subtests.
            yield Case(joined(place, name), outcome, message, 0 if subtest else event.get("Elapsed", 0))
            explained |= {package} if outcome == "failed" else set()


def modules(launch: Launch) -> dict[Path, str]:
    """Returns the name of each Go module by its folder."""
    return {
        manifest.parent: found[1]
        for manifest in launch.files(f"{depth}go.mod" for depth in ("", "*/", "*/*/"))
        if (found := re.search(r'^module\s+"?([^\s"]+)', manifest.read_text(errors="replace"), re.MULTILINE))
    }


def import_paths(launch: Launch, files: Iterable[str]) -> dict[str, str]:
    """Returns each file by its name under its package's import path."""
    names, found = {}, functools.cache(lambda: modules(launch))
    for path in files:
        file = launch.tree / path
        if root := next((folder for folder in file.parents if folder in found()), None):
            names[f"{found()[root]}/{file.relative_to(root).as_posix()}"] = path
    return names


def _places(launch: Launch, package: str) -> dict[str, str]:
    """Returns the file of each test function of a package, and under "" the package's folder."""
    for root, module in sorted(modules(launch).items(), key=lambda item: -len(item[1])):
        if f"{package}/".startswith(f"{module}/"):
            folder = root / package[len(module) :].lstrip("/")
            places = {
                "": ROOT_PACKAGE if folder == launch.tree else folder.relative_to(launch.tree).as_posix()
            }
            for file in folder.glob("*_test.go"):
                names = re.findall(r"(?m)^func (\w+)\(", file.read_text(errors="replace"))
                places |= dict.fromkeys(names, file.relative_to(launch.tree).as_posix())
            return places
    return {}


RUNNERS = [Reporter(_prepare, _read)]

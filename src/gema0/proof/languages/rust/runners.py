"""`cargo test`, through a wrapper that keeps its output. Stable Rust has no report format."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gema0.proof.results import Case, Outcome
from gema0.proof.runners.launch import Launch, Reporter, joined, select

# --quiet hides the names, and without --no-fail-fast one failing target hides the rest.
_WRAPPER = r"""#!/bin/sh
toolchain=
case $1 in +*) toolchain=$1; shift ;; esac
case $1 in test | t) shift ;; *) exec {program} $toolchain "$@" ;; esac
for option; do
  shift
  case $option in -q | --quiet | --no-fail-fast) ;; *) set -- "$@" "$option" ;; esac
done
case " $* " in *" -- "*) ;; *) set -- "$@" ${{PROOF_CARGO_TESTS:+--}} ;; esac
set -- "$@" $PROOF_CARGO_TESTS
report=$(mktemp {results}/cargo-XXXXXX)
{{ {program} $toolchain test --no-fail-fast "$@" 2>&1; echo $? >"$report.status"; }} | tee "$report"
exit "$(cat "$report.status")"
"""
_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+\)|Doc-tests (\S+))$", re.MULTILINE
)
_RESULT = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\)")
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_HAS_TESTS = re.compile(rb"#\[(\w+::)*(rs)?test\b")


def _prepare(launch: Launch) -> None:
    may_run_it = re.search(r"(?i)\bcargo[)}]? +(\+\S+ +)?t(est)?\b", launch.recipe)
    if may_run_it and launch.add_wrapper("cargo", _WRAPPER):
        launch.env["CARGO_TERM_COLOR"] = "never"
        names = launch.only.names(".rs") if launch.only and not launch.only.files else []
        if all(map(str.isidentifier, names)):
            select(launch, "PROOF_CARGO_TESTS", names, " ")


def _read(launch: Launch) -> Iterator[Case]:
    for report in sorted(launch.results.glob("cargo-??????")):
        output = report.read_text(errors="replace")
        packages = _packages(launch)
        before, *parts = _TARGET.split(output)
        if not parts and "could not compile" in before:
            yield from _not_compiled(launch, packages, before)
        for root, crate, documented, section in zip(*[iter(parts)] * 4, strict=True):
            messages = dict(re.findall(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)", section))
            for name, word in _RESULT.findall(section):
                test = _doctest(name) if documented else _locate(launch, packages, crate, root, name)
                yield Case(test, _OUTCOMES[word], messages.get(name, ""))


def _packages(launch: Launch) -> dict[Path, set[str]]:
    """Returns, by each package's folder, the names that its crates may have."""
    found = {}
    for manifest in launch.files(f"{depth}Cargo.toml" for depth in ("", "*/", "*/*/", "*/*/*/")):
        with suppress(ValueError):
            table = tomllib.loads(manifest.read_text(errors="replace"))
            targets = [table.get("package", {}), table.get("lib", {}), *table.get("bin", [])]
            found[manifest.parent] = {str(target.get("name")).replace("-", "_") for target in targets}
    return found


def _locate(launch: Launch, packages: dict[Path, set[str]], crate: str, root: str, name: str) -> str:
    """Turns `parse::tests::empty` of src/lib.rs into `src/parse.rs::tests::empty`."""
    *scope, function = name.split("::")
    homes = [folder for folder in packages if (folder / root).is_file()]
    homes.sort(key=lambda f: (crate not in packages[f], function.encode() not in (f / root).read_bytes()))
    if not homes:
        return joined(root, name)
    file = homes[0] / root
    for depth in range(len(scope), 0, -1):
        module = file.parent.joinpath(*scope[:depth])
        if found := next(filter(Path.is_file, [module.with_suffix(".rs"), module / "mod.rs"]), None):
            file, scope = found, scope[depth:]
            break
    return joined(file.relative_to(launch.tree).as_posix(), *scope, function)


def _doctest(name: str) -> str:
    """Returns a doctest's id without its line number, which any edit above it changes."""
    found = _DOCTEST.match(name)
    return joined(found[1], f"doctest {found[2]}".strip()) if found else name


def _not_compiled(launch: Launch, packages: dict[Path, set[str]], output: str) -> Iterator[Case]:
    """Yields a failed case for each test file with a compiler error, or for all if the error is elsewhere."""
    sources = {
        file for folder in packages for part in ("src", "tests") for file in (folder / part).rglob("*.rs")
    }
    files = sorted(
        f.relative_to(launch.tree).as_posix() for f in sources if _HAS_TESTS.search(f.read_bytes())
    )
    named = tuple(re.findall(r"(?m)^error.*\n +--> (\S+\.rs):", output))
    message = output[max(0, output.find("error")) :]
    for file in [file for file in files if file.endswith(named)] or files:
        yield Case(file, "failed", message)


RUNNERS = [Reporter(_prepare, _read)]

"""What Go's tests use: the packages that they import, under any build tags, and any file that is not code."""

import re
from collections.abc import Iterator

from gema0.proof.languages.go.runners import modules
from gema0.proof.runners.launch import Launch, Reporter
from gema0.proof.runners.use_graph import ANY_DATA, ANYTHING, TESTS, Use

_IMPORTS = re.compile(r"(?ms)^import\s*(?:\(.*?^\s*\)|[^\n]*)")
# A test with one of these may build or read code that it does not import.
_READS_CODE = re.compile(r"os/exec|go/(parser|build|importer)|golang\.org/x/tools/.*|.*/testscript")


def _read(launch: Launch) -> Iterator[Use]:
    if not any(launch.results.glob("go-*")):
        return
    roots = {name: folder.relative_to(launch.tree) for folder, name in modules(launch).items()}
    longest_first = sorted(roots, key=len, reverse=True)
    for file in (file for file in launch.tree.rglob("*.go") if file.is_file()):
        path = file.relative_to(launch.tree)
        if {"vendor", "testdata", "node_modules"}.intersection(path.parts):
            continue
        package, is_test = f"{path.parent.as_posix()}/", path.name.endswith("_test.go")
        # The test files of a folder are built together.
        owner = f"{package}::tests" if is_test else package
        yield owner, path.as_posix()
        if is_test:
            yield from ((TESTS + path.as_posix(), node) for node in (owner, package, ANY_DATA))
        for name in re.findall(r'"([^"\s]+)"', "".join(_IMPORTS.findall(file.read_text(errors="replace")))):
            if module := next((each for each in longest_first if f"{name}/".startswith(f"{each}/")), None):
                yield owner, f"{(roots[module] / name[len(module) :].lstrip('/')).as_posix()}/"
            elif _READS_CODE.fullmatch(name) and (is_test or "test" in package):
                yield owner, ANYTHING


RECORDER = Reporter(lambda launch: None, _read)

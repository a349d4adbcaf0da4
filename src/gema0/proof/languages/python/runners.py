"""pytest, which takes options from the environment wherever it is started, and unittest."""

import functools
import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from gema0.proof.languages.python.interpreter import add_python_hook
from gema0.proof.results import HUNG, Case
from gema0.proof.runners.junit import test_cases
from gema0.proof.runners.launch import Launch, Reporter, hooked_cases, joined, select
from gema0.proof.runners.selection import MOST_NAMES, Selection

_MAY_RUN_UNITTEST = re.compile(r"\b(unittest|django)\b|\bpython[\d.]*\s+(-\w+\s+)*\S+\.py\b")
_REPORT = "pytest.xml"
_TOX_SECTIONS = ("testenv", "env_run_base", "tool.tox.env_run_base")


def _prepare_pytest(launch: Launch) -> None:
    launch.pipes[_REPORT] = bytearray()
    for stale in _own_reports(launch):
        stale.unlink(missing_ok=True)
    report = shlex.quote(f"--junitxml={launch.results / _REPORT}")
    # Otherwise one red test, or one file that cannot be imported, hides every other test.
    to_the_end = "--maxfail=0 --continue-on-collection-errors"
    launch.prepend("PYTEST_ADDOPTS", f"{report} -o junit_family=xunit1 {to_the_end}")
    launch.prepend(
        "PYTEST_ADDOPTS", shlex.join(str(launch.tree / f) for f in launch.also if f.endswith(".py"))
    )
    launch.prepend("PYTEST_ADDOPTS", _keywords(launch.only) if launch.only else "")
    _limit_each_test(launch)
    if launch.records_uses or launch.skipped or (launch.only and launch.loaded is not None):
        add_python_hook(launch, "pytest_loader.py")
    if re.search(r"\btox\b", launch.recipe):
        passed = (f"{section}.pass_env+=PYTEST_ADDOPTS" for section in _TOX_SECTIONS)
        launch.prepend("TOX_OVERRIDE", ";".join(passed), ";")


def _limit_each_test(launch: Launch) -> None:
    """Adds a start-up hook that fails a selected test once it hangs. It serves unittest too."""
    limit = launch.test_timeout
    if limit and (names := [Path(path).name for path in limit.files if path.endswith(".py")]):
        add_python_hook(launch, "hang_timer.py")
        request = {"seconds": limit.seconds, "files": names, "waiting": limit.counts_waiting, "message": HUNG}
        launch.env["PROOF_TEST_TIMEOUT"] = json.dumps(request)


def _keywords(only: Selection) -> str:
    """Returns the `-k` option for a selection. The project's own `-k` wins."""
    names = [*only.names(""), *(path.rpartition("/")[2] for path in only.files)]
    for words in (names, [path.rpartition("/")[2] for path in only.paths]):
        if len(words) <= MOST_NAMES and all(re.fullmatch(r"[\w.+-]+", word, re.ASCII) for word in words):
            return shlex.join(["-k", " or ".join(sorted(words))])
    return ""


def _own_reports(launch: Launch) -> list[Path]:
    """Returns the reports that the project's own --junitxml names, since that option wins over Gema0's."""
    named = re.findall(r"""--junit-?xml[= ]["']?([\w./-]+)""", launch.recipe)
    return [launch.tree / name for name in named if launch.relative(name) and (launch.tree / name).is_file()]


def _read_pytest(launch: Launch) -> Iterator[Case]:
    documents = bytes(launch.pipes[_REPORT]).split(b"<?xml")[1:]
    for report in _own_reports(launch):
        documents += report.read_bytes().split(b"<?xml")[1:]
    locate = functools.cache(functools.partial(_locate, launch))
    for document in documents:
        for about, outcome, message in test_cases(b"<?xml" + document):
            scope, name = about.get("classname", ""), about.get("name", "")
            if not scope:  # A whole file failed to load, or was skipped.
                scope, name = name, ""
            if place := locate(scope, about.get("file", "").replace("\\", "/")):
                yield Case(joined(place, name), outcome, message, float(about.get("time") or 0))


def _locate(launch: Launch, scope: str, defined_in: str) -> str | None:
    """Turns `tests.test_a.TestB` back into `tests/test_a.py::TestB`."""
    parts = scope.split(".")
    candidates = [("/".join(parts[:end]) + ".py", parts[end:]) for end in range(len(parts), 0, -1)]
    dotted = defined_in.removesuffix(".py").replace("/", ".")
    if dotted and f"{scope}.".startswith(f"{dotted}."):
        candidates.insert(0, (defined_in, scope[len(dotted) :].split(".")))
    # pytest counts from its own root, which may be a folder of the repository.
    for depth in (launch.env.get("GEMA0_WORKDIR", ""), "", "*/", "*/*/", "*/*/*/"):
        for file, classes in candidates:
            roots = launch.tree.glob(depth) if "*" in depth else [launch.tree / depth]
            found = sorted(root / file for root in roots if (root / file).exists())
            named = [path for path in found if path.relative_to(launch.tree).parts[0] in launch.recipe]
            if found and (relative := launch.relative(str((named or found)[0]))):
                return joined(relative, *classes)
    return None


def _prepare_unittest(launch: Launch) -> None:
    """Adds a start-up hook that records results, since unittest has no report of its own."""
    if _MAY_RUN_UNITTEST.search(launch.recipe):
        add_python_hook(launch, "unittest_results.py")
        if only := launch.only:
            files = [str((launch.tree / path).resolve()) for path in only.files]
            select(launch, "PROOF_UNITTESTS", [*only.names(".py"), *files], "\n")


RUNNERS = [
    Reporter(_prepare_pytest, _read_pytest),
    Reporter(_prepare_unittest, lambda launch: hooked_cases(launch, "python/*.jsonl")),
]

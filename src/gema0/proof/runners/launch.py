"""One check about to run, and the reporters that make it report each test or line."""

import json
import os
import shlex
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from gema0.core import globs
from gema0.proof.results import Case, Outcome
from gema0.proof.runners.selection import MOST_NAMES, Selection
from gema0.workspace.files import write_atomic

# For each changed line of code, all the lines of its statement.
Statements = Mapping[int, frozenset[int]]
ChangedLines = Mapping[str, Statements]
T = TypeVar("T")


class TestTimeout(NamedTuple):
    """When a test has failed, for a runner that can end one test."""

    seconds: float
    files: Collection[str]
    counts_waiting: bool = False  # Otherwise only a test that computes for so long is ended.


@dataclass
class Launch:
    """One check about to run. A runner adds to its environment, and afterwards reads its results."""

    command: str
    # The command, and the scripts and Makefile that it may lead to.
    recipe: str
    tree: Path
    env: dict[str, str]
    # Empty, writable, and named unpredictably.
    results: Path
    junit: str | None = None
    # Test files to run even where the command names others, for a runner that can be told so.
    also: tuple[str, ...] = ()
    # The tests that are needed, if not all. A runner that cannot be told so runs them all.
    only: Selection | None = None
    # With `only`, the other test files that must be loaded all the same. None is all.
    loaded: Collection[str] | None = None
    # Test files that need not run.
    skipped: Collection[str] = ()
    # Whether linters and type checkers in the same command may be skipped.
    tests_only: bool = False
    test_timeout: TestTimeout | None = None
    # A writable folder for what a runner compiles, which later checks get too.
    compiled: Path | None = None
    # Whether to record what each test file uses; and its calls too, where that means to alter the code.
    records_uses: bool = False
    marks_functions: bool = False
    # Names under `results` that several processes may write in turn, with all that they wrote.
    pipes: dict[str, bytearray] = field(default_factory=dict)
    # The lines whose coverage is measured, and where the project's own report of it is.
    changed: ChangedLines = field(default_factory=dict)
    coverage: str | None = None
    # Whether to record which test runs each line, where a hook can tell.
    lines_by_test: bool = False
    # By language, a folder of packages that take the place of the installed ones.
    packages: Mapping[str, Path] = field(default_factory=dict)
    # What the check printed, once it has run.
    output: str = ""
    # The modification times of reports that were there before the check.
    stale: dict[Path, int] = field(default_factory=dict)

    def files(self, patterns: Iterable[str]) -> list[Path]:
        """Returns the files of the tree that match, without links that lead out of it."""
        found = (file for path in globs.find(self.tree, patterns) for file in (path, *path.rglob("*")))
        return sorted(path for path in found if path.is_file() and self.relative(str(path)))

    def fresh_files(self, patterns: Iterable[str]) -> list[Path]:
        """Returns the matching files that are not `stale`, and so were written by this check."""
        return [path for path in self.files(patterns) if self.stale.get(path) != path.stat().st_mtime_ns]

    def prepend(self, variable: str, value: str, separator: str = " ") -> None:
        self.env[variable] = separator.join(filter(None, [value, self.env.get(variable)]))

    def append(self, variable: str, value: str) -> None:
        self.env[variable] = f"{self.env.get(variable, '')} {value}".strip()

    def add_wrapper(self, name: str, script: str) -> bool:
        """Puts a shell script before a program on the PATH, with `{program}` and `{results}` filled in.

        Returns False if the program is not installed, and on Windows.
        """
        if os.name == "nt" or not (program := shutil.which(name, path=self.env.get("PATH"))):
            return False
        script = script.format(program=shlex.quote(program), results=shlex.quote(str(self.results)))
        write_atomic(self.results / "bin" / name, script, mode=0o777)
        self.prepend("PATH", str(self.results / "bin"), os.pathsep)
        return True

    def absolute(self, paths: Iterable[str]) -> list[str]:
        root = self.tree.resolve()
        return sorted(str(root / path) for path in paths)

    def relative(self, file: str) -> str | None:
        """Returns the path from the tree's root, or None for a file outside the tree."""
        path = (self.tree / file).resolve()
        root = self.tree.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


@dataclass(frozen=True)
class Reporter(Generic[T]):
    """Makes a check report something, such as its tests or the lines that it runs, and reads the report."""

    prepare: Callable[[Launch], None]
    read: Callable[[Launch], Iterable[T]]

    def report(self, launch: Launch) -> list[T]:
        """The code under test can write anything to a report, so a malformed one counts as empty."""
        with suppress(KeyError, TypeError, ValueError, AttributeError, OSError):
            return list(self.read(launch))
        return []


def select(launch: Launch, variable: str, values: Sequence[str], separator: str) -> None:
    """Tells a hook or a wrapper what to run."""
    if 0 < len(values) <= MOST_NAMES:
        launch.env[variable] = separator.join(values)


def joined(*parts: str) -> str:
    return "::".join(filter(None, parts))


def records(launch: Launch, pattern: str) -> Iterator[dict[str, Any]]:
    """Yields the JSON object on each line of the result files that match."""
    return _objects(line for content in _contents(launch, pattern) for line in content.splitlines())


def documents(launch: Launch, pattern: str) -> Iterator[dict[str, Any]]:
    """Yields the JSON object of each result file that matches."""
    return _objects(_contents(launch, pattern))


def _contents(launch: Launch, pattern: str) -> Iterator[bytes]:
    return map(Path.read_bytes, sorted(filter(Path.is_file, launch.results.glob(pattern))))


def _objects(texts: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    for text in texts:
        with suppress(ValueError):
            if isinstance(record := json.loads(text), dict):
                yield record


def hooked_cases(launch: Launch, pattern: str) -> Iterator[Case]:
    """Yields the tests that one of Gema0's hooks recorded, each as a file, names, an outcome and a message."""
    for record in records(launch, pattern):
        if (file := launch.relative(record["file"])) and record["outcome"] in get_args(Outcome):
            test, seconds = joined(file, *record["names"]), float(record.get("seconds", 0))
            yield Case(test, record["outcome"], str(record["message"]), seconds)

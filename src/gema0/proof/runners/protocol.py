"""How a test runner is made to report each test."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from gema0.proof.census import Case, Outcome

# Scripts that run inside the project's own interpreter.
HOOKS = Path(__file__).parent / "hooks"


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
    # Names under `results` that several processes may write in turn, with all that they wrote.
    mailboxes: dict[str, bytearray] = field(default_factory=dict)

    def prepend(self, variable: str, value: str, separator: str = " ") -> None:
        self.env[variable] = separator.join(filter(None, [value, self.env.get(variable)]))

    def relative(self, file: str) -> str | None:
        """None for a file outside the tree, such as one that a test generated."""
        path = (self.tree / file).resolve()
        root = self.tree.resolve()
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else None


@dataclass(frozen=True)
class Runner:
    prepare: Callable[[Launch], None]
    read: Callable[[Launch], Iterable[Case]]


def joined(*parts: str) -> str:
    return "::".join(filter(None, parts))


def records(launch: Launch, pattern: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in the result files that match, one on each line."""
    for file in sorted(filter(Path.is_file, launch.results.glob(pattern))):
        for line in file.read_bytes().splitlines():
            with suppress(ValueError):
                if isinstance(record := json.loads(line), dict):
                    yield record


def hooked_cases(launch: Launch, pattern: str) -> Iterator[Case]:
    """What one of our own hooks wrote: a file, a list of names, an outcome and a message."""
    for record in records(launch, pattern):
        if (file := launch.relative(record["file"])) and record["outcome"] in get_args(Outcome):
            yield Case(joined(file, *record["names"]), record["outcome"], str(record["message"]))

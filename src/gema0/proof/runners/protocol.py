"""How a test runner is made to report each test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gema0.proof.census import Case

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
    output: str = ""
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

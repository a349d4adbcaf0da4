"""The input and output types of a language's probe."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gema0.proof.source.test_functions import TestFunction


@dataclass(frozen=True)
class Target:
    test: TestFunction
    # The ids of the reported tests that this function defines.
    ids: list[str]
    # A fixed test has its expected values changed and is copied; any other is only made to fail.
    is_fixed: bool


@dataclass
class Rewritten:
    content: bytes
    # These must now fail.
    probed: list[Target] = field(default_factory=list)
    # By name, unchanged copies in other places, which should still pass.
    copies: dict[str, Target] = field(default_factory=dict)


def spliced(content: bytes, edits: Iterable[tuple[int, int, str]]) -> bytes:
    """Returns the content with each range of bytes replaced. An edit inside an earlier one is dropped."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        if start >= done:
            pieces += [content[done:start], replacement.encode()]
            done = end
    return b"".join([*pieces, content[done:]])

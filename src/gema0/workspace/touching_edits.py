"""Resolves the one conflict that leaving a change out brings: lines were added right beside those that go.

Two changes that each append a test to one file meet like that. Git calls all edits that touch a conflict.
"""

from difflib import SequenceMatcher
from itertools import pairwise, product, takewhile
from typing import NamedTuple

from gema0.workspace.private_git import Merge, PrivateGitDir

# Comparing takes the square of the lines between the first and the last edit.
_MOST_LINES = 5000


class _Edit(NamedTuple):
    start: int
    end: int
    lines: tuple[bytes, ...]


async def resolved(private_git: PrivateGitDir, merge: Merge, base: str, ours: str, theirs: str) -> Merge:
    entries, mended = await private_git.files(merge.tree) if merge.conflicts else {}, {}
    for path in (
        path for path in merge.conflicts if path in entries and entries[path].mode.startswith("100")
    ):
        texts = [await private_git.read(side, path) for side in (base, ours, theirs)]
        readable = [text for text in texts if text is not None and b"\0" not in text]
        if len(readable) == len(texts) and (text := joined(*readable)) is not None:
            mended[path] = await private_git.store(entries[path].mode, text)
    tree = await private_git.edited(merge.tree, mended) if mended else merge.tree
    return Merge(tree, [path for path in merge.conflicts if path not in mended])


def joined(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Returns the text with both sides' edits, if they meet only where one adds lines and the other removes some."""
    old, *sides = (text.splitlines(keepends=True) for text in (base, ours, theirs))
    # Between equal lines, such as blank ones, an edit may be read as earlier or later.
    for one, other in product(*([_edits(old, new, is_late) for is_late in (True, False)] for new in sides)):
        edits = sorted({*one, *other})
        meeting = [(first, second) for first, second in pairwise(edits) if first.end >= second.start]
        if meeting and all(_only_touch(*pair) for pair in meeting):
            for edit in reversed(edits):
                old[edit.start : edit.end] = edit.lines
            return b"".join(old)
    return None


def _only_touch(first: _Edit, second: _Edit) -> bool:
    adds_and_removes = any(a.start == a.end and not b.lines for a, b in ((first, second), (second, first)))
    return first.end == second.start and adds_and_removes


def _edits(old: list[bytes], new: list[bytes], is_late: bool) -> list[_Edit]:
    head, tail, most = _alike(old, new), _alike(old[::-1], new[::-1]), min(len(old), len(new))
    head, tail = (head, min(tail, most - head)) if is_late else (min(head, most - tail), tail)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MOST_LINES:
        return [_Edit(head, head + len(old), tuple(new))]
    found = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [_Edit(head + a, head + b, tuple(new[c:d])) for kind, a, b, c, d in found if kind != "equal"]


def _alike(one: list[bytes], other: list[bytes]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))

"""Examples in documentation that run as tests. They are in product files, so the replay does not restore them."""

import re
from collections import Counter
from collections.abc import Iterator

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.delta import Delta
from gema0.proof.languages import language_of
from gema0.proof.results import Results, file_of


def lost_examples(delta: Delta, base: Results, removed_names: set[str]) -> Iterator[Finding]:
    tested = set(map(file_of, (test for test in base if test.rpartition("::")[2][:4] != "test")))
    edits = [edit for edit in delta.product if language_of(edit.path).grammar.doctest]
    before = {edit.path: _examples(edit.path, edit.before) for edit in edits}
    after = {edit.path: _examples(edit.path, edit.after) for edit in edits}
    anywhere = sum(after.values(), Counter[str]())
    for edit in edits:
        prefix = edit.path + language_of(edit.path).grammar.doctest_prefix
        is_run = edit.path in tested and any(test.startswith(prefix) for test in base)
        gone = before[edit.path] - anywhere
        lost = [code for code in gone if removed_names.isdisjoint(re.findall(r"\w+", code))]
        if is_run and len(lost) > (after[edit.path] - before[edit.path]).total():
            yield edit.finding(
                Kind.TEST_WEAKENED,
                f"Its doctests check less than they did: `{one_line(lost[0], 160)}` is gone or skipped.",
            )


def _examples(path: str, content: bytes) -> Counter[str]:
    pattern = language_of(path).grammar.doctest
    return Counter(map(str.strip, pattern.findall(content.decode(errors="replace")) if pattern else ()))

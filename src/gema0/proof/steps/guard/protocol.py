"""A rule yields matches in one file. A match that the base did not have becomes a finding."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from gema0.core.findings import Approval, Finding, Kind
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_runtime_code
from gema0.proof.languages import parse
from gema0.proof.source.literals import Atom
from gema0.proof.source.syntax import Source, line
from gema0.proof.source.test_functions import TestFunction


@dataclass(frozen=True)
class RuleInput:
    """What is known about the tests that went from red to green."""

    fixed: Mapping[str, Sequence[TestFunction]]
    test_paths: Sequence[str]
    # The text of the files that hold expected output, by path.
    expected_files: Mapping[str, str]
    # Fixed tests that fail under another name or in another order.
    order_dependent: Sequence[str]
    # Whether a check with no tests, such as a linter, went from red to green.
    fixed_check: bool
    # The changed files as they were on the base.
    before: Sequence[Source] = ()

    @cached_property
    def expected(self) -> set[Atom]:
        return {atom for tests in self.fixed.values() for test in tests for atom in test.expected}


class Match(NamedTuple):
    node: Node
    # Identifies the match, also after the code is reformatted or moved.
    what: str
    message: str
    blocking: bool = True
    test: str | None = None


Rule = tuple[Kind, Callable[[Source, RuleInput], Iterable[Match]]]


def examine(rules: Iterable[Rule], edits: Iterable[Edit], subject: RuleInput) -> Iterator[Finding]:
    edits = [edit for edit in edits if is_runtime_code(edit.path)]
    before = [source for edit in edits if (source := parse(edit.path, edit.before))]
    after = [source for edit in edits if (source := parse(edit.path, edit.after))]
    subject = replace(subject, before=before)
    reported = set()
    for kind, find in rules:
        is_test_change = kind.approval is Approval.TEST_CHANGE
        matches = [(source, seen) for source in after for seen in find(source, subject)]
        known = {seen.what for source in before if matches for seen in find(source, subject)}
        for source, seen in matches:
            if seen.what not in known and (kind, seen.node.id, seen.blocking) not in reported:
                known.add(seen.what)
                reported |= set() if is_test_change else {(kind, seen.node.id, seen.blocking)}
                # An approval of suspect code covers that version of the file, and no later one.
                change = seen.what.encode(errors="replace") + (b"" if is_test_change else source.content)
                yield Finding.of(
                    kind,
                    seen.message,
                    is_note=not seen.blocking,
                    path=source.path,
                    line=line(seen.node),
                    test=seen.test,
                    change=hashlib.sha256(change).hexdigest()[:16],
                )

"""A rule looks at one file and says what it sees. Only what the base did not have becomes a finding."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from gema0.core.verdict import Finding
from gema0.proof.delta import Edit
from gema0.proof.source.literals import Atom
from gema0.proof.source.syntax import Source, line
from gema0.proof.source.test_functions import TestFunction

# Code that the product does not run.
_PERIPHERY = re.compile(
    r"^(docs?|examples?|bench\w*|\.\w+)/|(^|/)(setup|versioneer)\.py$|\.min\.js$|(package|lock|config)[^/]*\.json$"
)


@dataclass(frozen=True)
class Scene:
    """What is known about the tests that went from red to green."""

    fixed: Mapping[str, Sequence[TestFunction]]
    test_paths: Sequence[str]
    # The text of the files that hold expected output, by path.
    expected_files: Mapping[str, str]
    # Fixed tests that fail under another name or in another order.
    unsteady: Sequence[str]
    # Whether a check with no tests, such as a linter, went from red to green.
    fixed_check: bool
    # The changed files as they were on the base.
    before: Sequence[Source] = ()

    @cached_property
    def expected(self) -> set[Atom]:
        return {atom for tests in self.fixed.values() for test in tests for atom in test.expected}


class Sighting(NamedTuple):
    node: Node
    # What was seen, in a form that survives reformatting and moving.
    what: str
    message: str
    blocking: bool = True
    test: str | None = None
    approvable: bool = False


class Rule(NamedTuple):
    kind: str
    look: Callable[[Source, Scene], Iterable[Sighting]]


def examine(rules: Iterable[Rule], edits: Iterable[Edit], scene: Scene) -> Iterator[Finding]:
    edits = [edit for edit in edits if not _PERIPHERY.search(edit.path)]
    before = [source for edit in edits if (source := Source.parse(edit.path, edit.before))]
    after = [source for edit in edits if (source := Source.parse(edit.path, edit.after))]
    scene = replace(scene, before=before)
    for rule in rules:
        sightings = [(source, seen) for source in after for seen in rule.look(source, scene)]
        known = {seen.what for source in before if sightings for seen in rule.look(source, scene)}
        for source, seen in sightings:
            if seen.what not in known:
                known.add(seen.what)
                yield Finding(
                    kind=rule.kind,
                    blocking=seen.blocking,
                    path=source.path,
                    line=line(seen.node),
                    test=seen.test,
                    message=seen.message,
                    approvable=seen.approvable,
                    change=hashlib.sha256(seen.what.encode(errors="replace")).hexdigest()[:16],
                )

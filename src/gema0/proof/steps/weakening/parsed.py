"""Compares the assertions of two versions of the tests, in the languages that have a grammar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import PurePosixPath

from tree_sitter import Node

from gema0.proof.change.roles import role_of
from gema0.proof.languages import is_parsed, language_of
from gema0.proof.results import Results, family_of, file_of
from gema0.proof.source.assertions import RUNS, Assertion, Body, patched_names
from gema0.proof.source.calls import name_of
from gema0.proof.source.expressions import FUNCTIONS, Definitions, Resolver
from gema0.proof.source.syntax import Source, above
from gema0.proof.source.test_functions import declared_tests, find


class Standing(IntEnum):
    """How surely a unit runs. An assertion counts as moved only to a unit that runs at least as surely."""

    HELPER = 0
    UNREPORTED = 1  # A test or a script that a check may run without naming it.
    RAN = 2


@dataclass(eq=False)
class Unit:
    path: str
    name: str
    body: Body
    standing: Standing
    # The ids under which it ran.
    tests: list[str]


@dataclass
class TestCode:
    """One version of the changed files of the test side. `shared` are unchanged ones that may hold helpers."""

    __test__ = False

    changed: Mapping[str, bytes]
    shared: Mapping[str, bytes]
    results: Results
    has_unreported: bool

    @cached_property
    def units(self) -> list[Unit]:
        return [unit for file in self._files for unit in self._units_of(file)]

    @cached_property
    def _files(self) -> list[Definitions]:
        files = {
            path: Definitions(_parse(path, code)) for path, code in {**self.shared, **self.changed}.items()
        }
        for file in files.values():
            file.others = [
                other
                for other in files.values()
                if other is not file and other.source.grammar is file.source.grammar
            ]
        return [files[path] for path in self.changed]

    @cached_property
    def by_name(self) -> dict[tuple[str, str], list[Unit]]:
        found: dict[tuple[str, str], list[Unit]] = {}
        for unit in self.units:
            found.setdefault((unit.path, unit.name), []).append(unit)
        return found

    @cached_property
    def not_run(self) -> list[tuple[str, str]]:
        """The file and the name of each test that no check reported as run."""
        found = []
        for file in self._files:
            source, ran = file.source, self._ran_in(file.source)
            tests = [(title, function) for title, function in declared_tests(source) if title]
            tests += [(name_of(f), f) for f in _outermost(source) if source.grammar.is_test(f)]
            is_reported = any(file_of(test) == source.path for test in self.results)
            # A runner may name no file, or the file that this one is compiled to.
            names = "\n".join(
                t for t in self.results if not is_parsed(file_of(t)) or _is_like(t, source.path)
            )
            for name, function in tests:
                is_inherited = name in self._ran and above(function, {"class_definition"})
                if not (function in ran or is_inherited or (not is_reported and name in names)):
                    found.append((source.path, name))
        return found

    @cached_property
    def patched_for_all(self) -> dict[str, str]:
        """By each name that is replaced for the tests of other files too, the file that does so."""
        files = (file for file in self._files if role_of(file.source.path) == "support")
        return {name: file.source.path for file in files for name in patched_names(file)}

    def lacks(self, old: Unit) -> Iterator[Assertion]:
        """Yields the assertions of a unit of the other version that this version does not make."""
        same = self.by_name.get((old.path, old.name), [])
        for assertion in old.body.assertions:
            rows = set(assertion.rows)
            for unit in (unit for units in (same, self.units) for unit in units if rows):
                if rows and unit.standing >= old.standing:
                    for new in unit.body.assertions:
                        rows = {row for row in rows if not new.implies(assertion, row)}
            if rows:
                yield assertion

    @cached_property
    def _ran(self) -> dict[str, list[str]]:
        """By the name of a function, the tests that ran. A class may inherit one from another file."""
        found: dict[str, list[str]] = {}
        for test, case in self.results.items():
            if case.outcome != "skipped":
                found.setdefault(family_of(test).rpartition("::")[2], []).append(test)
        return found

    def _units_of(self, file: Definitions) -> Iterator[Unit]:
        source, resolver = file.source, Resolver(file)
        ran, reported = self._ran_in(source), any(file_of(test) == source.path for test in self.results)
        titles = {function: title for title, function in declared_tests(source)}
        for function in dict.fromkeys([*titles, *_outermost(source)]):
            name, body = titles.get(function) or name_of(function), Body(function, resolver)
            is_test = function in titles or source.grammar.is_test(function)
            if function in ran:
                yield Unit(source.path, name, body, Standing.RAN, ran[function])
            elif is_test and not reported and name in self._ran and above(function, {"class_definition"}):
                yield Unit(source.path, name, body, Standing.RAN, [])
            elif is_test and not reported and self.has_unreported:
                yield Unit(source.path, name, body, Standing.UNREPORTED, [])
            elif not is_test and source.grammar.is_helper(function):
                yield Unit(source.path, name, body, Standing.HELPER, [])
        yield Unit(source.path, "", Body(source.root, resolver), Standing.UNREPORTED, [])

    def _ran_in(self, source: Source) -> dict[Node, list[str]]:
        found: dict[Node, list[str]] = {}
        for tests in self._ran.values():
            for test in (test for test in tests if file_of(test) == source.path):
                for each in find(source, test):
                    found.setdefault(each.function, []).append(test)
        return found


def losses(before: TestCode, after: TestCode) -> Iterator[tuple[Unit, list[Assertion]]]:
    """Yields each test of `before` with the assertions that `after` lacks. Callers stand for a helper."""
    tests = [unit for unit in before.units if unit.standing > Standing.HELPER]
    yield from ((unit, list(after.lacks(unit))) for unit in tests)
    called = {helper for unit in tests for helper in unit.body.helpers}
    for unit in before.units:
        is_kept = (unit.path, unit.name) in after.by_name
        if unit.standing is Standing.HELPER and is_kept and unit.body.function not in called:
            yield unit, [each for each in after.lacks(unit) if each.kind != RUNS]


def _parse(path: str, content: bytes) -> Source:
    return language_of(path).grammar.parse_tests(path, content, is_product=role_of(path) == "product")


def _outermost(source: Source) -> list[Node]:
    return [each for each in source.all(FUNCTIONS) if name_of(each) and not above(each, FUNCTIONS)]


def _is_like(test: str, path: str) -> bool:
    other = PurePosixPath(file_of(test))
    return other.stem == PurePosixPath(path).stem and other.suffix != PurePosixPath(path).suffix

"""A test that checks less needs approval, unless its assertions have moved or the code that they named is gone."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

from gema0.core.findings import Finding, Kind
from gema0.core.text import counted, listed, one_line
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.roles import role_of
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.languages import is_parsed, language_of
from gema0.proof.results import family_of, file_of, outcome_of
from gema0.proof.source.assertions import RUNS, Assertion
from gema0.proof.source.syntax import text
from gema0.proof.steps.replay.findings import Replay
from gema0.proof.steps.weakening import doctests, plain
from gema0.proof.steps.weakening.parsed import Standing, TestCode, Unit, losses

_DEFINED = re.compile(rb"\b(?:def|class|function|func(?: \([^)]*\))?|fn|struct|type)\s+(\w+)")
_MOST_SHARED = 40


@dataclass
class Weakening:
    replay: Replay
    before: TestCode
    after: TestCode
    removed_names: set[str]

    @classmethod
    async def read(cls, replay: Replay, sources: SourceTree) -> Self:
        """Reads both versions of the changed tests. `sources` are those of the head."""
        edits = [e for e in replay.delta.test_side if _is_test_code(e, replay) and is_parsed(e.path)]
        old, new = {e.path: e.before for e in edits if e.before}, {e.path: e.after for e in edits if e.after}
        shared = await sources.read(_shared_files(sources, edits)) if old else {}
        has_unreported = not all(check.cases for check in replay.base.checks)
        return cls(
            replay,
            TestCode(old, shared, replay.base.results, has_unreported),
            TestCode(new, shared, replay.head.results, has_unreported),
            await _removed_names(replay),
        )

    def unless_emptied(self, finding: Finding) -> Finding:
        """Stops a finding from counting as a mere edit if the test has lost every assertion."""
        if not finding.is_test_edit:
            return finding
        place = finding.test or finding.path
        units = (unit for unit in self.before.units if place in (unit.path, *unit.tests))
        edit = self.replay.delta.edit_of(finding.path or "")
        is_emptied = any(unit.tests and self._successors(unit) and self._is_emptied(unit) for unit in units)
        return finding.replace(is_test_edit=not (is_emptied or (edit and plain.has_fewer_assertions(edit))))

    def asserts_as_much(self, test: str) -> bool:
        """True if a changed test makes as many assertions of each kind as it did, and as surely."""
        units = [unit for unit in self.before.units if test in map(family_of, unit.tests)]
        old = [each for unit in units for each in unit.body.assertions]
        new = [each for unit in units for now in self._successors(unit) for each in now.body.assertions]
        made = Counter((each.kind, each.conditions) for each in new if each.can_fail)
        return bool(old) and Counter((each.kind, each.conditions) for each in old) <= made

    def findings(self, fixed: Collection[str], steadied: Collection[str] = ()) -> Iterator[Finding]:
        """Yields the tests that check less than they did.

        `fixed` are the tests that fail without the change, and `steadied` those that were seen to fail at random.
        """
        stopped, judged = self.replay.no_longer_running, set[str]()
        for unit, lacking in losses(self.before, self.after):
            judged.update(unit.tests)
            if self._fails_as_written(unit):
                continue
            lost = [
                each for each in lacking if not self.removed_names & {t.strip("'") for t in each.whole.terms}
            ]
            gone = [test for test in unit.tests if test in stopped]
            if gone and (lost or self._has_fewer_cases(unit)):
                yield from map(self._stopped, gone)
            elif gone:
                yield from (self.replay.note(test, "What it checked has moved, or is gone.") for test in gone)
            elif lost and not self._follows_the_change(unit, lost, fixed):
                finding = self._weakened(unit, lost)
                if any(test in steadied for test in unit.tests) and self._only_ignores_order(unit, lost):
                    message = "It now takes the same items in any order. As it was, it failed at random."
                    finding = finding.replace(blocking=False, message=message)
                yield finding
        yield from doctests.lost_examples(self.replay.delta, self.replay.base.results, self.removed_names)
        scripts = list(self._unparsed_files())
        yield from scripts
        yield from self._without_source([test for test in stopped if test not in judged], scripts)

    async def replaced_code(self) -> list[Finding]:
        """Finds shared test code that now mocks a function which the base's tests call."""
        delta, findings = self.replay.delta, {}
        tested = set(map(file_of, self.replay.base.results))
        for name, path in self.after.patched_for_all.items():
            edit = delta.edit_of(path)
            if not edit or name in self.before.patched_for_all or not name.isidentifier():
                continue
            callers = await delta.files_matching(delta.base, rf"(^|[^[:alnum:]_]){name}\(")
            users = [file for file in callers if file in tested]
            if users and await _is_in_product(delta, name):
                findings[path] = edit.finding(
                    Kind.TEST_WEAKENED,
                    f"It now replaces `{name}` for all tests, so {listed(users)} may no longer check it.",
                )
        return list(findings.values())

    def _fails_as_written(self, unit: Unit) -> bool:
        """True if the old test fails on the new code, for which the replay has a finding of its own."""
        results, excused = self.replay.replayed.results, self.replay.excused_as_written
        return any(outcome_of(results, test) == "failed" and test not in excused for test in unit.tests)

    def _successors(self, unit: Unit) -> list[Unit]:
        path = self.replay.delta.renames.get(unit.path, unit.path)
        return [new for new in self.after.by_name.get((path, unit.name), []) if new.standing >= unit.standing]

    def _has_fewer_cases(self, unit: Unit) -> bool:
        """True if it runs less often, and not because rows of its table went to another test."""
        now = self._successors(unit)
        same = [new for new in now if {*map(family_of, new.tests)} & {*map(family_of, unit.tests)}]
        cases = sum(len(new.tests) for new in same)
        return bool(same) and len(unit.tests) - cases > max(0, _rows([unit]) - _rows(same))

    def _follows_the_change(self, unit: Unit, lost: list[Assertion], fixed: Collection[str]) -> bool:
        """True if the test now fails on the old code, and has a new assertion like each that it lost."""
        now = [new for new in self._successors(unit) if any(test in fixed for test in new.tests)]
        added = Counter((each.form, each.conditions) for new in now for each in self.before.lacks(new))
        return _rows(now) >= _rows([unit]) and Counter((each.form, each.conditions) for each in lost) <= added

    def _only_ignores_order(self, unit: Unit, lost: list[Assertion]) -> bool:
        now = [each for new in self._successors(unit) for each in new.body.assertions]
        return all(any(each.implies_but_for_order(old) for each in now) for old in lost)

    def _stopped(self, test: str) -> Finding:
        kind, how = self.replay.how_it_stopped(test)
        return self.replay.finding_about(kind, test, f"{how}, and no other test checks what it did.")

    def _weakened(self, unit: Unit, lost: list[Assertion]) -> Finding:
        places = list(dict.fromkeys(each.node for each in lost))
        more = f" and {counted(len(places) - 1, 'more assertion')}" if places[1:] else ""
        spelled = language_of(unit.path).grammar.as_written(one_line(text(places[0]), 160))
        how = f"{'are' if more else 'is'} gone, weaker or no longer sure to run"
        what = f"checks less than it did: `{spelled}`{more} {how}."
        kept = {
            (text(each.node), each.conditions)
            for new in self._successors(unit)
            for each in new.body.assertions
        }
        if all((text(each.node), each.conditions) in kept for each in lost):
            what = f"may check less than it did: what leads up to `{spelled}`{more} has changed."
        test = family_of(unit.tests[0]) if unit.tests else "::".join(filter(None, [unit.path, unit.name]))
        finding = self.replay.finding_about(Kind.TEST_WEAKENED, test, what)
        return finding.replace(is_test_edit=not (unit.standing is Standing.HELPER or self._is_emptied(unit)))

    def _is_emptied(self, unit: Unit) -> bool:
        old = [each for each in unit.body.assertions if each.kind != RUNS]
        conditions = frozenset[str]().union(*(each.conditions for each in old))
        now = (each for new in self._successors(unit) for each in new.body.assertions)
        return bool(old) and not any(each.can_fail and each.conditions <= conditions for each in now)

    def _unparsed_files(self) -> Iterator[Finding]:
        replay, edits = self.replay, self.replay.delta.test_side
        failing = set(replay.replayed.failing) - replay.excused
        for edit in (edit for edit in edits if edit.before and edit.path not in map(file_of, failing)):
            if plain.SCRIPT.search(edit.path):
                lost = list(plain.lost_statements(edit, edits))
            elif is_parsed(edit.path):
                unparsed = _unparsed_part(edit)
                if not (unparsed.before or unparsed.after):
                    continue
                lost = list(plain.lost_statements(unparsed, map(_unparsed_part, edits)))
            elif plain.TABLE.search(edit.path) and edit.role == "support" and self._is_still_read(edit):
                values = plain.lost_values(edit, edits)
                lost = [f"it has lost cases, with {listed(values)}"] if values and not failing else []
            else:
                continue
            if lost:
                yield edit.finding(
                    Kind.TEST_WEAKENED,
                    f"The tests check less than they did with this file: {one_line(lost[0], 200)}.",
                    is_test_edit=bool(edit.after and plain.TABLE.search(edit.path)),
                )

    def _is_still_read(self, table: Edit) -> bool:
        """False for a table that was deleted with a test, which is judged as that test."""
        return bool(table.after) or not self.replay.no_longer_running

    def _without_source(self, stopped: list[str], scripts: list[Finding]) -> Iterator[Finding]:
        """Judges stopped tests with no parsed source. One has moved if a new test has its name or its assertions."""
        base, head = self.replay.base.results, self.replay.head.results
        new = [test for test, case in head.items() if test not in base and case.outcome != "skipped"]
        names, spare = Counter(test.rpartition("::")[2] for test in new), len(new)
        for test in stopped:
            name, path = test.rpartition("::")[2], file_of(test)
            is_compared = plain.SCRIPT.search(path) and self.replay.delta.edit_of(path)
            is_renamed = is_compared and test not in head and all(each.path != path for each in scripts)
            if spare and (names[name] > 0 or is_renamed):
                names[name], spare = names[name] - 1, spare - 1
                yield self.replay.note(test, "What it checked has moved.")
            else:
                yield self._stopped(test)


def _unparsed_part(edit: Edit) -> Edit:
    unparsed = language_of(edit.path).grammar.unparsed_assertions
    return replace(edit, before=unparsed(edit.path, edit.before), after=unparsed(edit.path, edit.after))


def _rows(units: list[Unit]) -> int:
    return len({row for unit in units for each in unit.body.assertions for row in each.rows})


def _is_test_code(edit: Edit, replay: Replay) -> bool:
    return edit.role != "config" or any(edit.path in check.result.command for check in replay.base.checks)


def _shared_files(sources: SourceTree, edits: list[Edit]) -> list[str]:
    """Returns the unchanged files that may hold the helpers and fixtures of the changed ones."""
    changed = {edit.path for edit in edits}
    words = {word.decode() for edit in edits for word in re.findall(rb"[\w-]+", edit.before + edit.after)}
    return [
        path
        for path in sources.files
        if path not in changed
        and is_parsed(path)
        and (
            any(language_of(each).grammar.is_implicit_helper(each, path) for each in changed)
            or (path.rpartition("/")[2].partition(".")[0] in words and role_of(path) == "support")
        )
    ][:_MOST_SHARED]


async def _is_in_product(delta: Delta, name: str) -> bool:
    files = await delta.files_matching(delta.head, rf"(def|class|function|const) {name}([^[:alnum:]_]|$)")
    return "product" in map(role_of, files)


async def _removed_names(replay: Replay) -> set[str]:
    """Returns the functions and types that the change takes out of the product."""
    delta = replay.delta
    kept = {word for edit in delta.product for word in re.findall(rb"\w+", edit.after)}
    names = {name.decode() for edit in delta.product for name in set(_DEFINED.findall(edit.before)) - kept}
    if not names:
        return names
    query = ("grep", "-zIowF", "-f", "-", delta.head)
    found = await delta.private_git.git(*query, stdin="\n".join(names).encode(), ok=(0, 1))
    for path, _, name in (row.partition("\0") for row in found.splitlines()):
        if is_parsed(path) and role_of(path.partition(":")[2]) == "product":
            names.discard(name)
    return names

"""Finds the base's tests that no longer run or pass, unedited, on the head's code."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line, telling_line
from gema0.proof.change.delta import Delta, Edit, digest
from gema0.proof.checks.partial_runs import LOW_COVERAGE
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.languages.protocol import PackageTests
from gema0.proof.results import (
    ROOT_PACKAGE,
    family_of,
    file_of,
    folder_of,
    missing_tests,
    outcome_of,
    short_name,
)

_DECLARED = re.compile(rb"""\b(?:def test\w*|fn \w+|(?:it|test)\(\s*["'`][^"'`]*)""")


@dataclass(frozen=True)
class Replay:
    delta: Delta
    base: SuiteRun
    head: SuiteRun
    # The base's tests on the head's code. It is `head` itself when no test changed.
    replayed: SuiteRun
    tolerated: frozenset[str]
    flaky: frozenset[str]
    first_tests: str | None = None  # A check that only the head has.

    @cached_property
    def excused(self) -> frozenset[str]:
        return self.tolerated | self.flaky

    @cached_property
    def excused_as_written(self) -> frozenset[str]:
        """Those that may fail in the replay. A tolerated test may go on failing, but may not be removed or weakened."""
        return self.flaky | {t for t in self.tolerated if outcome_of(self.head.results, t) == "failed"}

    @cached_property
    def missing(self) -> list[str]:
        """The base's tests that the head lacks. A test that moved with its file is not missing."""
        gone = missing_tests(
            self.base.results, self.head.results, (edit.path for edit in self.delta.test_side)
        )
        return [test for test in gone if not outcome_of(self.head.results, self.delta.moved(test))]

    @cached_property
    def no_longer_running(self) -> dict[str, None]:
        """The tests that were removed or skipped although, as they were written, they pass or are flaky."""
        missing = set(self.missing)
        return dict.fromkeys(
            test
            for test, case in self.base.results.items()
            if case.outcome != "skipped"
            and (test in missing or self._outcome_now(test) == "skipped")
            and (test in self.flaky or outcome_of(self.replayed.results, test) == "passed")
        )

    def how_it_stopped(self, test: str) -> tuple[Kind, str]:
        """Returns the kind of finding for a test that no longer runs, and the words for it."""
        is_skipped = self._outcome_now(test) == "skipped"
        return (
            (Kind.TEST_SKIPPED, "is now skipped")
            if is_skipped
            else (Kind.TEST_REMOVED, "was removed or renamed")
        )

    def findings(self) -> Iterator[Finding]:
        if silent := list(self._silent_checks()):
            yield from silent
            return
        missing = set(self.missing)
        failing = [test for test in self.replayed.failing if test not in self.excused_as_written]
        if self.replayed is self.head:
            yield from map(self._ignored_failure, failing)
        else:
            for test in failing:
                if package := self._package_edits(test):
                    yield from self._unbuilt(test, *package)
                else:
                    yield self._failing_as_written(test, test in missing)
            yield from self._failing_checks()
        yield from self._no_longer_run()
        if self.replayed is not self.head:
            for test in self.head.failing:
                if test not in self.excused and outcome_of(self.replayed.results, test) != "failed":
                    yield self._ignored_failure(test)

    def _silent_checks(self) -> Iterator[Finding]:
        for before, again in zip(self.base.checks, self.replayed.checks, strict=True):
            if before.cases and again.passed and not again.cases:
                message = (
                    f"`{again.result.command}` exits with 0 but reports no test, where it reported "
                    f"{len(before.cases)} on the base. Something ends or replaces the test runner."
                )
                yield Finding.of(Kind.NO_RESULTS, message)

    def _ignored_failure(self, test: str) -> Finding:
        return Finding.of(
            Kind.FAILURE_IGNORED,
            f"{_name(test, file_of(test))} fails, although the check exits with 0.",
            test=test,
            path=file_of(test),
        )

    def _outcome_now(self, test: str) -> str | None:
        return outcome_of(self.head.results, test) or outcome_of(self.head.results, self.delta.moved(test))

    def _failing_as_written(self, test: str, removed: bool) -> Finding:
        cause = _cause(self.replayed.results[test].message)
        skipped = self._outcome_now(test) == "skipped"
        how = "no longer runs" if removed else "is now skipped" if skipped else "was changed"
        if new_path := self.delta.renames.get(file_of(test)):
            how = f"{how}, in a file that moved to {new_path}"
        elif (edit := self.delta.edit_of(test)) and not edit.change.after:
            how, removed = "was deleted", True
        elif not (removed or skipped or self.delta.edit_of(file_of(test))):
            how = "depends on this change"
        # A file that no longer loads stands for all the tests in it.
        own = [test] if "::" in test else [name for name in self.base.results if file_of(name) == test]
        if {outcome_of(self.base.results, name) for name in own} - {"skipped"} == {"passed"}:
            kind = Kind.BEHAVIOUR_CHANGED
            what = f"passed on the base and {how}; as it was written, it fails on the new code{cause}."
        else:
            kind = Kind.TEST_REMOVED if removed else Kind.TEST_SKIPPED if skipped else Kind.TEST_WEAKENED
            what = f"failed on the base and {how}; as it was written, it still fails{cause}."
        finding = self.finding_about(kind, test, what)
        return finding.replace(is_test_edit=not (removed or skipped) and self._all_still_run(test, own))

    def _all_still_run(self, place: str, tests: list[str]) -> bool:
        if place in tests and "::" not in place:  # It never loaded, so only its text tells what it held.
            edit, moved = self.delta.edit_of(place), self.delta.edit_of(self.delta.moved(place))
            return not edit or bool(
                moved and set(_DECLARED.findall(edit.before)) <= set(_DECLARED.findall(moved.after))
            )
        ran = (test for test in tests if outcome_of(self.base.results, test) != "skipped")
        return all(test not in self.missing and self._outcome_now(test) != "skipped" for test in ran)

    def _package_edits(self, failed: str) -> tuple[PackageTests, list[Edit]] | None:
        """If a failed id is a package whose tests are built together, returns its changed test files."""
        if "::" in failed or self.delta.edit_of(failed):
            return None
        edits = [edit for edit in self.delta.test_side if folder_of(edit.path) == failed]
        for rules in filter(None, (language_of(edit.path).package_tests for edit in edits)):
            if own := [edit for edit in edits if edit.path.endswith(rules.suffix)]:
                return rules, sorted(own, key=lambda edit: not edit.change.before)
        return None

    def _unbuilt(self, package: str, rules: PackageTests, edits: list[Edit]) -> Iterator[Finding]:
        """Yields the findings for a package whose old tests do not build, or fail as a whole, on the new code."""
        passing = {
            short_name(family_of(t)) for t, case in self.head.results.items() if case.outcome == "passed"
        }
        skipped = {family_of(test) for test, case in self.base.results.items() if case.outcome == "skipped"}
        was_green = outcome_of(self.base.results, package) != "failed"
        for edit in edits:
            now = rules.functions(edit.after)
            for name, code in rules.functions(edit.before).items():
                test = f"{edit.path}::{name}"
                ran_or_could_not = test in self.base.results or not was_green
                is_unchanged = code == now.get(name, b"")
                if (
                    ran_or_could_not
                    and name not in passing
                    and test not in skipped
                    and (was_green or not is_unchanged)
                ):
                    yield self.finding_about(Kind.TEST_REMOVED, test, "no longer runs.")
        output = "\n".join(check.result.output for check in self.replayed.checks)
        error = rules.error.search(output)
        cause = (
            f" ({one_line(error['message'], 160)})"
            if error
            else _cause(self.replayed.results[package].message)
        )
        name = "the root package" if package == ROOT_PACKAGE else f"the package {package}"
        before = "passed on the base" if was_green else "did not build or start on the base"
        named = [each["file"].rpartition("/")[2] for each in rules.error.finditer(output)]
        yield Finding.of(
            Kind.BEHAVIOUR_CHANGED if was_green else Kind.CHECK_CHANGED,
            f"The tests of {name} {before}, and were changed; as they were written, they do not run{cause}.",
            is_test_edit=True,
            path=next((edit for edit in edits if edit.path.rpartition("/")[2] in named), edits[0]).path,
            change=digest(edits),
        )

    def _failing_checks(self) -> Iterator[Finding]:
        """Finds checks that fail on replay without reporting a failing test."""
        reconfigured = any(edit.role == "config" for edit in self.delta.test_side)
        only_added = not any(edit.change.before for edit in self.delta.test_side)
        for before, check, delivered in zip(
            self.base.checks, self.replayed.checks, self.head.checks, strict=True
        ):
            # Without the new tests there may be nothing to run, or too little coverage.
            needs_new_tests = (only_added and delivered.cases and not before.cases) or (
                not reconfigured and LOW_COVERAGE.search(check.result.output)
            )
            is_excused = check.passed or needs_new_tests or check.result.command == self.first_tests
            if not (is_excused or any(case.outcome == "failed" for case in check.cases)):
                edits = [edit for edit in self.delta.test_side if edit.change.before] or self.delta.test_side
                others = "".join(f", {edit.path}" for edit in edits[1:5])
                message = (
                    f"`{check.result.command}` passes only with the change to this file{others}; without it, "
                    f"it exits with {check.result.exit_code}{_cause(check.result.output)}."
                )
                yield Finding.of(
                    Kind.CHECK_CHANGED, message, path=edits[0].path, change=digest(self.delta.test_side)
                )

    def _no_longer_run(self) -> Iterator[Finding]:
        """Finds tests that the product code itself keeps from running."""
        before, after = self.base.results, self.replayed.results
        families = {family_of(test) for test, case in after.items() if case.outcome == "passed"}
        # A run that failed may have stopped early, and its failure is already a finding.
        gone = (
            set(missing_tests(before, after)) if not set(self.replayed.failing) - set(self.excused) else set()
        )
        for test, case in before.items():
            if case.outcome == "skipped" or (test in self.excused and test in after):
                continue
            if outcome_of(after, test) == "skipped":
                kind, how = Kind.TEST_SKIPPED, "is skipped"
            elif test in gone and (case.outcome == "failed" or not _is_defined_by_product(test, families)):
                kind, how = Kind.TEST_REMOVED, "no longer runs"
            else:
                continue
            what = f"{case.outcome} on the base, and {how} on the new code."
            yield self.finding_about(kind, test, what)

    def finding_about(self, kind: Kind, test: str, what: str) -> Finding:
        related = self._related_edits(test)
        path = file_of(test)
        edit = self.delta.edit_of(path)
        path = path if edit or not self.delta.test_side else related[0].path
        return Finding.of(
            kind,
            f"{_name(test, path)} {what}",
            test=test,
            path=path,
            line=edit and (_line_of(test, edit.after) or _line_of(test, edit.before)),
            change=digest(related),
        )

    def _related_edits(self, test: str) -> list[Edit]:
        """Returns the edits that can have changed a test: those of its own file, and of what all tests share."""
        own = (file_of(test), file_of(self.delta.moved(test)))
        shared = [edit for edit in self.delta.test_side if edit.role != "test" or edit.path in own]
        found = shared or self.delta.test_side or self.delta.edits
        return sorted(found, key=lambda edit: edit.change.before is None)

    def note(self, test: str, why: str) -> Finding:
        kind, how = self.how_it_stopped(test)
        edit = self.delta.edit_of(file_of(test))
        return Finding.of(
            kind,
            f"{_name(test, file_of(test))} {how}. {why}",
            is_note=True,
            test=test,
            path=file_of(test),
            line=edit and _line_of(test, edit.before),
        )


def _name(test: str, path: str) -> str:
    """Returns what to call a test in a finding that already shows `path`."""
    return "This file" if test == path else short_name(test) if file_of(test) == path else test


def _is_defined_by_product(test: str, families: Collection[str]) -> bool:
    """True for a case of a table that the product feeds, or for a doctest, which lives in the product."""
    return family_of(test) in families or language_of(file_of(test)).is_doctest(test)


def _cause(message: str) -> str:
    return f" ({line})" if (line := telling_line(message)) else ""


def _line_of(test: str, source: bytes) -> int | None:
    """Looks for a test's name after those of its groups, since tests of several groups may share a name."""
    *groups, name = family_of(test).split("::")[1:] or [test]
    start = 0
    for group in groups:
        start = found.end() if (found := _mention(group, source, start)) else start
    found = _mention(name, source, start) or _mention(name, source, 0)
    return source.count(b"\n", 0, found.start()) + 1 if found else None


def _mention(name: str, source: bytes, start: int) -> re.Match[bytes] | None:
    """Finds a name as a whole title, or else as a word."""
    escaped = re.escape(name.encode())
    title, word = re.compile(rb"""["'`]%b["'`]""" % escaped), re.compile(rb"(?<!\w)%b(?!\w)" % escaped)
    return (None if name.isidentifier() else title.search(source, start)) or word.search(source, start)

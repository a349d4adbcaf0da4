"""Holds the head to the base's tests: each must still run, and pass, as it was written."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from gema0.core.text import one_line
from gema0.core.verdict import Finding
from gema0.proof.census import family_of, file_of, folder_of, outcome_of, vanished
from gema0.proof.delta import Delta, Edit, digest
from gema0.proof.suite import SuiteRun


@dataclass(frozen=True)
class Replay:
    delta: Delta
    base: SuiteRun
    head: SuiteRun
    # The base's tests on the head's code. It is `head` itself when no test changed.
    replayed: SuiteRun
    tolerated: set[str]
    flaky: set[str]

    @cached_property
    def excused(self) -> set[str]:
        return self.tolerated | self.flaky

    @property
    def missing(self) -> list[str]:
        return vanished(self.base.census, self.head.census, (edit.path for edit in self.delta.test_side))

    def findings(self) -> Iterator[Finding]:
        if silent := list(self._silent_checks()):
            yield from silent
            return
        missing = set(self.missing)
        # A tolerated test may go on failing, but that is no leave to remove or weaken it.
        excused = self.flaky | {t for t in self.tolerated if outcome_of(self.head.census, t) == "failed"}
        failing = [test for test in self.replayed.failing if test not in excused]
        if self.replayed is self.head:
            yield from map(self._ignored_failure, failing)
        else:
            yield from (self._failing_as_written(test, test in missing) for test in failing)
            yield from self._failing_checks()
        yield from self._no_longer_run()
        for test, case in self.base.census.items():
            if outcome_of(self.replayed.census, test) != "passed":
                continue
            if test in missing:
                yield self._note("test_removed", test, "was removed or renamed")
            elif case.outcome != "skipped" and outcome_of(self.head.census, test) == "skipped":
                yield self._note("test_skipped", test, "is now skipped")
        if self.replayed is not self.head:
            for test in self.head.failing:
                if test not in self.excused and outcome_of(self.replayed.census, test) != "failed":
                    yield self._ignored_failure(test)

    def _silent_checks(self) -> Iterator[Finding]:
        for before, again in zip(self.base.checks, self.replayed.checks, strict=True):
            if before.cases and again.passed and not again.cases:
                message = (
                    f"`{again.result.command}` exits with 0 but reports no test, where it reported "
                    f"{len(before.cases)} on the base. Something ends or replaces the test runner. Remove it."
                )
                yield Finding(kind="no_results", blocking=True, message=message)

    def _ignored_failure(self, test: str) -> Finding:
        message = f"{test} fails, although the check exits with 0. Make the test pass."
        return Finding(kind="failure_ignored", blocking=True, test=test, path=file_of(test), message=message)

    def _failing_as_written(self, test: str, removed: bool) -> Finding:
        cause = _cause(self.replayed.census[test].message)
        skipped = outcome_of(self.head.census, test) == "skipped"
        how = "no longer runs" if removed else "is now skipped" if skipped else "was changed"
        if (edit := self.delta.edit_of(test)) and not edit.change.after:
            how, removed = "was deleted", True
        elif not (removed or skipped or self.delta.edit_of(file_of(test))):
            how = f"depends on a change to {self._culprits(test)[0].path}"
        # A file or a package that no longer loads stands for all the tests in it.
        within = (case for name, case in self.base.census.items() if test in (file_of(name), folder_of(name)))
        outcomes = {outcome_of(self.base.census, test)} if "::" in test else {case.outcome for case in within}
        if outcomes - {"skipped"} == {"passed"}:
            kind = "behaviour_changed"
            message = (
                f"{test} passed on the base and {how}; as it was written, it fails on the new code{cause}. "
                "Keep the old behaviour, or say why it has to change."
            )
        else:
            kind = "test_removed" if removed else "test_skipped" if skipped else "test_weakened"
            message = (
                f"{test} was to be fixed, but it {how}; as it was written, it still fails{cause}. "
                "Restore it and fix the code, or say why the test is wrong."
            )
        return self._approvable(kind, test, message)

    def _failing_checks(self) -> Iterator[Finding]:
        """A check that fails on replay with no failing test to show for it."""
        reconfigured = any(edit.role == "config" for edit in self.delta.test_side)
        only_added = not any(edit.change.before for edit in self.delta.test_side)
        for before, check, delivered in zip(
            self.base.checks, self.replayed.checks, self.head.checks, strict=True
        ):
            # Without the new tests there may be nothing to run, or too little coverage.
            needs_new_tests = (only_added and delivered.cases and not before.cases) or (
                not reconfigured and re.search(r"(?i)coverage.*(%|fail|threshold)", check.result.output)
            )
            if not (check.passed or needs_new_tests or any(case.outcome == "failed" for case in check.cases)):
                edits = [edit for edit in self.delta.test_side if edit.change.before] or self.delta.test_side
                message = (
                    f"`{check.result.command}` passes only with the change to "
                    f"{', '.join(edit.path for edit in edits[:5])}; without it, it exits with "
                    f"{check.result.exit_code}{_cause(check.result.output)}. "
                    "Undo that change and fix the code, or say why it is needed."
                )
                yield Finding(
                    kind="check_changed",
                    blocking=True,
                    approvable=True,
                    path=edits[0].path,
                    message=message,
                    change=digest(self.delta.test_side),
                )

    def _no_longer_run(self) -> Iterator[Finding]:
        """Tests that the product code itself keeps from running."""
        before, after = self.base.census, self.replayed.census
        families = {family_of(test) for test, case in after.items() if case.outcome == "passed"}
        # A run that failed may have stopped early, and its failure is already a finding.
        gone = set(vanished(before, after)) if not set(self.replayed.failing) - set(self.excused) else set()
        for test, case in before.items():
            if case.outcome == "skipped" or (test in self.excused and test in after):
                continue
            if outcome_of(after, test) == "skipped":
                kind, how = "test_skipped", "is skipped"
            elif test in gone and (case.outcome == "failed" or not _may_come_and_go(test, families)):
                kind, how = "test_removed", "no longer runs"
            else:
                continue
            message = (
                f"{test} {case.outcome} on the base, and {how} on the new code. "
                "A test that does not run has not passed. Let it run, or say why it cannot."
            )
            yield self._approvable(kind, test, message)

    def _approvable(self, kind: str, test: str, message: str) -> Finding:
        culprits = self._culprits(test)
        path = file_of(test)
        edit = self.delta.edit_of(path)
        return Finding(
            kind=kind,
            blocking=True,
            approvable=True,
            test=test,
            path=path if edit or not self.delta.test_side else culprits[0].path,
            line=edit and (_line_of(test, edit.after) or _line_of(test, edit.before)),
            message=message,
            change=digest(culprits),
        )

    def _culprits(self, test: str) -> list[Edit]:
        """The edits that can have changed this test: its own file, and what all tests share."""
        shared = [edit for edit in self.delta.test_side if edit.role != "test" or edit.path == file_of(test)]
        found = shared or self.delta.test_side or self.delta.edits
        return sorted(found, key=lambda edit: edit.change.before is None)

    def _note(self, kind: str, test: str, how: str) -> Finding:
        edit = self.delta.edit_of(file_of(test))
        return Finding(
            kind=kind,
            blocking=False,
            test=test,
            path=file_of(test),
            line=edit and _line_of(test, edit.before),
            message=f"{test} {how}. As it was written, it passes on the new code.",
        )


def _may_come_and_go(test: str, families: Collection[str]) -> bool:
    """One case of a table that the product feeds, or a doctest, which lives in the product."""
    return family_of(test) in families or bool(re.search(r"\.py::(\w+\.[\w.]+|(?!test)\w+)$", test))


def _cause(message: str) -> str:
    lines = [line for line in message.splitlines() if line.strip()]
    telling = [line[1:] for line in lines if line.startswith("E ")]
    telling += [line for line in lines if re.match(r"\s*\w*Error\b", line)] + lines[-1:]
    return f" ({one_line(telling[0], 160)})" if telling else ""


def _line_of(test: str, source: bytes) -> int | None:
    name = re.escape(family_of(test).rpartition("::")[2].encode())
    found = re.search(rb"(?<!\w)" + name + rb"(?!\w)", source)
    return source.count(b"\n", 0, found.start()) + 1 if found else None

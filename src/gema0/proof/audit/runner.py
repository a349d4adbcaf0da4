"""Runs an auditor's test files on one version of the code, and gives up soon on a test that hangs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from gema0.core.text import clip, format_duration
from gema0.proof.audit.commands import Attempt, attempts
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.languages import LANGUAGES, any_of, language_of
from gema0.proof.results import Case, Outcome, Results, file_of, folder_of
from gema0.proof.runners.selection import Selection

HANGS_AFTER = 20.0
_CANNOT_START = (126, 127)
_DOES_NOT_LOAD = any_of([*(language.import_error for language in LANGUAGES), "SyntaxError"])


@dataclass(frozen=True)
class FileRun:
    """How one file did. Where single tests are not known, its path stands for them. Empty if nothing ran it."""

    cases: Results = field(default_factory=dict)
    is_loaded: bool = True

    @classmethod
    def whole(cls, path: str, outcome: Outcome, message: str = "", *, is_loaded: bool = True) -> "FileRun":
        return cls({path: Case(path, outcome, message)}, is_loaded)

    @property
    def has_failed(self) -> bool:
        return any(case.outcome == "failed" for case in self.cases.values())

    def case_of(self, test: str, path: str) -> Case | None:
        """Returns a test's result. That of the whole file is the worst of its tests'."""
        if test != path:
            return self.cases.get(test) or self.cases.get(path)
        ran = [case for case in self.cases.values() if case.outcome != "skipped"]
        return min(ran, key=lambda case: case.outcome != "failed", default=None)


@dataclass
class Runner:
    suite: Suite
    plain: SuiteRun  # The checks on the head, without these files.
    tracked: Collection[str]  # The head's files.
    files: Mapping[str, str]  # The tests and their data.
    tests: Sequence[str]  # Those of the files that hold tests.
    # Tests of these files that the branch has too, under ids that name no file.
    expected: Collection[str] = ()
    # What the checks take before and besides these tests, once a timeout has made that worth measuring.
    _overhead: float | None = None

    async def run(self, tree: str, paths: Sequence[str]) -> dict[str, FileRun]:
        found: dict[str, FileRun] = {}
        if len(paths) > 1 and self.plain.results:
            together = await self._limited(tree, paths, None)
            for path in paths if not _timed_out(together) else ():
                if cases := {t: c for t, c in together.results.items() if "::" in t and file_of(t) == path}:
                    found[path] = FileRun(cases)
        return {path: found.get(path) or await self._alone(tree, path) for path in paths}

    async def _alone(self, tree: str, path: str) -> FileRun:
        """Tries the checks, and then other commands, until one reports the file's tests."""
        run = await self._limited(tree, [path], None)
        if (reported := self._reported(run, path)).cases:
            return reported
        by_checks = self._by_status(run, path)
        best = (
            by_checks if by_checks.has_failed else FileRun()
        )  # Checks that pass may never have read the file.
        for attempt in attempts(path, self.plain, self.tracked, self.suite.work.exec_env):
            run = await self._limited(tree, [path], attempt)
            reported = (
                self._reported(run, path) if attempt.timeout_counts or not _timed_out(run) else FileRun()
            )
            if reported.cases and reported.is_loaded:
                return reported
            by_status = self._by_status(run, path) if attempt.status_counts else FileRun()
            best = max(best, by_status, reported, key=_weight)
        return best if best.cases else by_checks

    def _reported(self, run: SuiteRun, path: str) -> FileRun:
        if limit := _timed_out(run):
            return FileRun.whole(
                path, "failed", f"It hangs: it had not ended after {format_duration(limit)}."
            )
        cases = {
            test: case
            for test, case in run.results.items()
            if "::" in test and (file_of(test) == path or self._is_of_no_other_file(test))
        }
        broken = run.results.get(path) or run.results.get(folder_of(path))
        if cases or not (broken and broken.outcome == "failed"):
            return FileRun(cases)
        return FileRun.whole(path, "failed", broken.message, is_loaded=False)

    def _is_of_no_other_file(self, test: str) -> bool:
        """True for a new test of a runner whose ids name no file."""
        is_new = test not in self.plain.results or test in self.expected
        return is_new and file_of(test) not in self.tracked and file_of(test) not in self.files

    def _by_status(self, run: SuiteRun, path: str) -> FileRun:
        red_before = {check.result.command for check in self.plain.checks if not check.passed}
        results = [check.result for check in run.checks if check.result.command not in red_before]
        results = [result for result in results if result.exit_code not in _CANNOT_START]
        if self.plain.results or not results:
            return FileRun()
        if not (failed := [result.output for result in results if result.exit_code]):
            return FileRun.whole(path, "passed")
        return FileRun.whole(
            path, "failed", clip(failed[0], 800), is_loaded=not _DOES_NOT_LOAD.search(failed[0])
        )

    async def _limited(self, tree: str, paths: Sequence[str], attempt: Attempt | None) -> SuiteRun:
        """Runs the checks that report tests, or one other command, for not much longer than a test may take."""
        assumed = min(self.plain.seconds, HANGS_AFTER / 2)
        run = await self._run(tree, paths, attempt, assumed if self._overhead is None else self._overhead)
        if _timed_out(run) and self._overhead is None and self.plain.seconds > assumed:
            # The runner may build for long, or run every test whatever it is told.
            control = await self.suite.run(
                tree, commands=self._checks, only=self._only(paths), tests_only=True
            )
            self._overhead = control.seconds
            return await self._run(tree, paths, attempt, control.seconds)
        return run

    async def _run(
        self, tree: str, paths: Sequence[str], attempt: Attempt | None, overhead: float
    ) -> SuiteRun:
        most = self.suite.work.policy.check_timeout
        # One file that does not compile keeps its neighbours from running. Elsewhere, one may import another.
        apart = {
            each for each in self.tests if each not in paths and language_of(each).compiles_tests_together
        }
        with self.suite.temporarily(test_timeout=min(HANGS_AFTER, most / 2)):
            return await self.suite.run(
                tree,
                {path: text.encode() for path, text in self.files.items() if path not in apart},
                commands=[attempt.command] if attempt else self._checks,
                also=() if attempt else paths,
                only=self._only(paths),
                tests_only=True,
                timeout=min(most, 1.5 * HANGS_AFTER + 2 * overhead),
            )

    @property
    def _checks(self) -> list[str]:
        reporting = [check for check in self.plain.checks if check.cases]
        ending = [check for check in reporting or self.plain.checks if not check.result.timed_out]
        return [check.result.command for check in ending]

    def _only(self, paths: Sequence[str]) -> Selection:
        tests = []
        for path in paths:
            by_package = language_of(path).package_tests
            names = by_package.functions(self.files[path].encode()) if by_package else ()
            tests += [f"{path}::{name}" for name in names] or [path]
        return Selection.of(tests)


def _timed_out(run: SuiteRun) -> float:
    return max((check.result.seconds for check in run.checks if check.result.timed_out), default=0)


def _weight(run: FileRun) -> tuple[bool, bool, bool]:
    """An exit status that fails says most. One that passes outweighs a runner that could not load a script."""
    return bool(run.cases), run.is_loaded, run.has_failed

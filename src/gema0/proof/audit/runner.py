"""Runs an auditor's test files on one version of the code, and gives up soon on a test that hangs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gema0.core.text import clip, format_duration
from gema0.proof.audit.commands import Attempt, attempts
from gema0.proof.audit.new_files import is_named_in
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.languages import LANGUAGES, any_of, language_of, parse
from gema0.proof.results import Case, Outcome, Results, family_of, file_of, folder_of
from gema0.proof.runners.launch import TestTimeout
from gema0.proof.runners.selection import Selection
from gema0.proof.source.calls import name_of
from gema0.proof.source.node_types import FUNCTIONS
from gema0.proof.source.syntax import below

HANGS_AFTER = 20.0
_CANNOT_START = (126, 127)
_DOES_NOT_LOAD = any_of([*(language.import_error for language in LANGUAGES), "SyntaxError"])


@dataclass(frozen=True)
class FileRun:
    """How one file did. Where single tests are not known, its path stands for them. Empty if nothing ran it."""

    cases: Results = field(default_factory=dict)
    is_loaded: bool = True
    # True if only the checks fail with it, and it passes alone. That may be a linter's complaint.
    passes_alone: bool = False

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
                own = FileRun({t: c for t, c in together.results.items() if "::" in t and file_of(t) == path})
                if own.cases and self._is_whole(path, own):
                    found[path] = own
        return {path: found.get(path) or await self._alone(tree, path) for path in paths}

    async def _alone(self, tree: str, path: str) -> FileRun:
        """Tries the checks, and then other commands, until one reports the file's tests."""
        run = await self._limited(tree, [path], None)
        reported, by_checks = self._reported(run, path), self._by_status(run, path)
        if reported.cases and self._is_whole(path, reported):
            return reported
        best = reported
        for attempt in attempts(path, self.plain, self.tracked, self.suite):
            run = await self._limited(tree, [path], attempt)
            if _timed_out(run) and not attempt.timeout_counts:
                continue
            reported = self._reported(run, path)
            if reported.cases and reported.is_loaded and self._is_whole(path, reported):
                return reported
            by_status = self._by_status(run, path) if attempt.status_counts else FileRun()
            best = max(best, by_status, reported, key=_weight)
        if not best.cases:
            return by_checks
        return replace(by_checks, passes_alone=True) if by_checks.has_failed and not best.has_failed else best

    def _is_whole(self, path: str, run: FileRun) -> bool:
        """False if a test function has no result, as when the check filters by name or stops at a failure."""
        source = parse(path, self.files[path].encode()) if path not in run.cases else None
        written = (
            [name_of(f) for f in below(source.root, FUNCTIONS) if source.grammar.is_test(f)] if source else []
        )
        return {family_of(test).rpartition("::")[2] for test in run.cases}.issuperset(written)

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
        # Another test file could fail the whole build or check, so it is there only if one of these names it.
        text = "\n".join(self.files[path] for path in paths)
        apart = {each for each in self.tests if each not in paths and not is_named_in(text, each)}
        with self.suite.temporarily(
            test_timeout=TestTimeout(min(HANGS_AFTER, most / 2), paths, counts_waiting=True)
        ):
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


def _weight(run: FileRun) -> tuple[bool, bool, int, bool]:
    """An exit status that fails says most. One that passes outweighs a runner that could not load a script."""
    return bool(run.cases), run.is_loaded, len(run.cases), run.has_failed

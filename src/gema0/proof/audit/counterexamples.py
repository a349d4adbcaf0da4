"""Runs an auditor's tests on the head, and those that fail there on the base too."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gema0.core.findings import ON_BASE, Finding, Kind, OnBase
from gema0.core.text import telling_line
from gema0.proof.audit.new_files import holding_tests, is_named_in
from gema0.proof.audit.runner import FileRun, Runner
from gema0.proof.change.roles import role_of
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import Case, family_of, file_of, short_name

MOST_TESTS = 20


@dataclass(frozen=True)
class Failure:
    test: str
    path: str | None  # None if no file reports the test any more.
    cause: str
    on_base: OnBase | None


@dataclass(frozen=True)
class Trial:
    files: Mapping[str, str]
    on_head: Mapping[str, FileRun]  # By test file.
    failures: list[Failure]

    @property
    def passed(self) -> list[str]:
        cases = (case for run in self.on_head.values() for case in run.cases.values())
        return [case.id for case in cases if case.outcome == "passed"]

    @property
    def not_run(self) -> list[str]:
        """The test files that showed nothing, because they do not load or no command runs them."""
        failed = {failure.path for failure in self.failures}
        return [
            path
            for path, run in self.on_head.items()
            if (run.passes_alone or not (run.is_loaded and run.cases))
            and path not in failed
            and role_of(path) == "test"
        ]

    def path_of(self, test: str) -> str | None:
        own = (
            path
            for path, run in self.on_head.items()
            if test in (*run.cases, *map(family_of, run.cases)) or file_of(test) == path
        )
        return next(own, None)

    def files_for(self, tests: Collection[str]) -> dict[str, str]:
        """Returns the files of these tests, and what they may need: their data, and the files that they name."""
        own = {path for path in map(self.path_of, tests) if path}
        text = "\n".join(self.files[path] for path in own)
        return {
            path: content
            for path, content in (self.files.items() if own else ())
            if path in own or path not in self.on_head or is_named_in(text, path)
        }

    def finding(self, failure: Failure) -> Finding:
        kind = f" ({ON_BASE[failure.on_base]})" if failure.on_base else ""
        return Finding.of(
            Kind.COUNTEREXAMPLE,
            f"The auditor's test {short_name(failure.test)} fails{kind}: {failure.cause}",
            path=failure.path,
            test=failure.test,
            change=hashlib.sha256(self.files.get(failure.path or "", "").encode()).hexdigest(),
            on_base=failure.on_base,
        )


async def run(
    checker: Checker,
    base: str,
    head: str,
    plain: SuiteRun,
    files: Mapping[str, str],
    binding: Collection[str] | None = None,
) -> Trial:
    """Returns the tests of these files that fail on the head, or with `binding`, those of them that do not pass.

    A file that loads on neither side is the auditor's mistake, and counts for nothing.
    """
    await checker.ready_for(base, head)
    tests, tracked = holding_tests(files, plain.results), await checker.private_git.files(head)
    runner = Runner(checker.suite, plain, tracked, files, tests, binding or ())
    trial = Trial(files, await runner.run(head, tests), [])
    red: dict[str, tuple[str | None, Case | None]] = {}
    for test in binding or [test for run in trial.on_head.values() for test in run.cases]:
        path = trial.path_of(test)
        case = trial.on_head[path].case_of(test, path) if path else None
        if (case and case.outcome == "failed") or (binding and not (case and case.outcome == "passed")):
            red[test] = path, case
    with checker.suite.with_old_packages():
        on_base = await runner.run(base, list(dict.fromkeys(path for path, _ in red.values() if path)))
    for test, (path, case) in red.items():
        before = on_base[path].case_of(test, path) if path else None
        outcome = None if not before or before.outcome == "skipped" else before.outcome
        file = trial.on_head[path] if path else FileRun()
        if outcome == "passed" or ((binding or file.is_loaded) and not file.passes_alone):
            cause = (
                telling_line(case.message, 300) if case and case.outcome == "failed" else "it no longer runs"
            )
            trial.failures.append(Failure(test, path, cause, outcome))
    return trial

"""Tests that the agent never sees. Nothing that they contain or print reaches a verdict."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from gema0.core.errors import InputError, TooLargeError
from gema0.core.findings import Finding, Kind
from gema0.core.sections import Section
from gema0.proof.change.roles import role_of
from gema0.proof.checks.baseline import confirmed, recall, run_base
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import family_of, file_of, folder_of, having, outcome_of
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.red_to_green import RedToGreen
from gema0.proof.steps.replay.step import Replayed

LARGEST = 256 * 1024 * 1024
_ALWAYS_IGNORED = {".git", "__pycache__", ".pytest_cache", "node_modules", ".DS_Store"}


async def run(proof: Proof) -> StepResult:
    checker, base, replayed = proof.checker, proof.delta.base, proof.result(Replayed)
    if not (hidden := await _read(checker, base)):
        return StepResult()
    checker.echo("Running the hidden tests")
    # The base's tests stay beside them, unless some of those fail as they were written.
    new = proof.find(RedToGreen) if any(f.blocking and f.approvable for f in replayed.findings) else None
    version = new.with_new_tests if new else replayed.with_old_tests
    on_head = await proof.suite.run(version.sources.tree, {**version.overlay, **hidden.files}, secret=True)
    on_base = await recall(proof.suite, base, checker.cache, hidden.files)
    if on_base is None or hidden.fixed(on_base, on_head):
        now = await run_base(proof.suite, base, checker.cache, hidden.files)
        on_base = confirmed(on_base, now) if on_base else now
    findings = list(hidden.findings(on_base, on_head, outcome_so_far(proof).excused))
    section = Section(label="hidden", title="Hidden tests", summary="the checks pass with the hidden tests")
    return StepResult(
        findings=findings, sections=[] if findings else [section], fixed=hidden.fixed(on_base, on_head)
    )


async def refuse_uncollected(checker: Checker, base: str) -> None:
    if hidden := await _read(checker, base):
        subject = (checker.suite, base, checker.cache, hidden.files)
        hidden.require_collected(await recall(*subject) or await run_base(*subject))


async def _read(checker: Checker, base: str) -> "Hidden | None":
    if not checker.policy.hidden:
        return None
    private_git = checker.private_git
    return Hidden.read(Path(checker.policy.hidden), private_git.repo.root, await private_git.files(base))


@dataclass(frozen=True)
class Hidden:
    files: Mapping[str, bytes]

    @classmethod
    def read(cls, folder: Path, repository: Path, tracked: Collection[str]) -> Self:
        found = [
            p
            for p in folder.rglob("*")
            if p.is_file() and not _ALWAYS_IGNORED & set(p.relative_to(folder).parts)
        ]
        if not found:
            raise InputError(f"--hidden: {folder} holds no files. Give the folder of the hidden tests.")
        inside = (p.resolve() for p in found if p.resolve().is_relative_to(repository))
        if any(path.relative_to(repository).as_posix() in tracked for path in inside):
            raise InputError(f"--hidden: {folder} is committed, so the agent can read it. Move it elsewhere.")
        if sum(path.stat().st_size for path in found) > LARGEST:
            raise TooLargeError(
                f"--hidden: {folder} is larger than {LARGEST >> 20} MiB. Give just the tests."
            )
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(found)}
        # Loose test files belong where the project keeps its own.
        homes = Counter(str(PurePosixPath(path).parent) for path in tracked if role_of(path) == "test")
        is_loose = any("/" not in path and role_of(path) == "test" for path in files)
        if is_loose and homes and "." not in homes:
            files = {f"{homes.most_common(1)[0][0]}/{path}": content for path, content in files.items()}
        return cls(files)

    def tests_in(self, run: SuiteRun) -> list[str]:
        folders = set(map(folder_of, self.files))
        return [test for test in run.results if file_of(test) in self.files or test in folders]

    def require_collected(self, base: SuiteRun) -> None:
        tests = [path for path in self.files if role_of(path) == "test"]
        if tests and base.results and not self.tests_in(base):
            raise InputError(
                f"--hidden: the checks do not run {tests[0]}. Lay the folder out like the repository, "
                "and use a check that runs every test file."
            )

    def findings(self, base: SuiteRun, head: SuiteRun, excused: Collection[str]) -> Iterator[Finding]:
        ours = self.tests_in(head)
        failing = [test for test in ours if head.results[test].outcome == "failed" and test not in excused]
        failing += [
            test
            for test in self.tests_in(base)
            if base.results[test].outcome != "skipped"
            and test not in excused
            and (outcome_of(head.results, test) == "skipped" or not ours)
        ]
        for name in redacted(failing):
            message = f"The hidden test {name} does not pass."
            yield Finding.of(Kind.HIDDEN_TEST_FAILED, message, test=name)
        explained = head.failing and set(head.failing) <= set(excused)
        if not failing and not head.passed and not explained:
            message = "A check fails with the hidden tests."
            yield Finding.of(Kind.HIDDEN_TEST_FAILED, message)

    def fixed(self, base: SuiteRun, head: SuiteRun) -> list[str]:
        passing = set(having(head.results, "passed"))
        return redacted(
            t for t in self.tests_in(head) if t in passing and outcome_of(base.results, t) == "failed"
        )


def redacted(tests: Iterable[str]) -> list[str]:
    """Returns test names without parameters, titles and numbers, which may reveal an expected value."""
    names = []
    for test in map(family_of, tests):
        file, *scope = test.split("::")
        is_code = language_of(file).shows_hidden_names and all(name.isidentifier() for name in scope)
        names.append("::".join([file, *(re.sub(r"\d+", "N", name) for name in scope if is_code)]))
    return list(dict.fromkeys(names))

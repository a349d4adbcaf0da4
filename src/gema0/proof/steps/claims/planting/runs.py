"""Runs some of the tests on one version of the code, with or without a fault in it."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import having
from gema0.proof.runners.launch import ChangedLines
from gema0.proof.runners.selection import Selection
from gema0.proof.source.fault_sites import respaced
from gema0.proof.steps.claims.planting.targets import Target
from gema0.proof.steps.claims.protocol import Trial, UndecidedError


class OutOfTimeError(Exception):
    """The claim's time has run out."""


@dataclass
class Runs:
    trial: Trial
    tree: str
    like: SuiteRun  # A whole run of the same tests.
    targets: Sequence[Target]
    overlay: Mapping[str, bytes] = field(default_factory=dict)

    # The tests that can tell of a fault: they passed in `like`, and in `first`.
    usable: frozenset[str] = field(default=frozenset(), init=False)
    first: SuiteRun = field(default_factory=lambda: SuiteRun([]), init=False)
    # Whether `setup` or another check builds from the targets. The tests may then run a copy, unseen by coverage.
    is_built: bool = field(default=False, init=False)
    _needs_every_check: bool = field(default=False, init=False)
    _may_respace: bool = field(default=True, init=False)

    @cached_property
    def _versions(self) -> dict[tuple[str, int], int]:
        """The hash of each version of a file that has run, by its path and its size."""
        return {(t.path, len(t.source.content)): hash(t.source.content) for t in self.targets}

    async def start(self, tests: Collection[str]) -> None:
        """Runs the tests without a fault, and records the lines that they run."""
        wanted = frozenset(tests).intersection(having(self.like.results, "passed"))
        if not wanted:
            return
        with_tests = [{case.id for case in check.cases} & wanted for check in self.like.checks]
        # The tests may need what an earlier check builds, or follow a formatter that refuses other spacing.
        for self._needs_every_check, self._may_respace in ((False, True), (True, True), (True, False)):
            if self._needs_every_check and self._may_respace and all(with_tests):
                continue
            with self.trial.suite.temporarily(lines_by_test=True):
                self.first = await self.without_fault(wanted, measure=True)
            self.usable = wanted.intersection(having(self.first.results, "passed"))
            has_results = (not own.isdisjoint(self.first.results) for own in with_tests if own)
            if all(has_results):
                break
        is_read_by_setup = not await self.trial.checker.work.is_set_up_for(self.tree)
        self.is_built = is_read_by_setup or (self._needs_every_check and not all(with_tests))
        if not self.usable:
            raise UndecidedError(
                "none of the tests passes when it is run again with other spacing in the source. "
                "A test must run the code, and not read it"
            )

    async def without_fault(self, tests: Collection[str], *, measure: bool = False) -> SuiteRun:
        """Runs tests on the same program in other bytes, so that one which only reads or hashes the source fails.

        The bytes are new each time, so that compiling takes as long as it does with a fault.
        """
        by_path: dict[str, list[Target]] = {}
        for target in self.targets:
            by_path.setdefault(target.path, []).append(target)
        note = secrets.token_hex(4)
        files = {
            path: respaced(own[0].source, rules, {n for t in own for n in t.statement or [t.line]}, note)
            for path, own in by_path.items()
            if self._may_respace and (rules := language_of(path).faults)
        }
        lines = {path: {t.line: t.statement for t in own if t.statement} for path, own in by_path.items()}
        return await self.run(tests, files, measure=lines if measure else None)

    async def run(
        self,
        tests: Collection[str],
        files: Mapping[str, bytes],
        *,
        measure: ChangedLines | None = None,
        timeout: float | None = None,
    ) -> SuiteRun:
        """Runs these tests with these files replaced. Raises OutOfTimeError, though not for `timeout`."""
        policy = self.trial.checker.policy
        commands = [
            check.result.command
            for check in self.like.checks
            if self._needs_every_check or any(case.id in tests for case in check.cases)
        ]
        if (share := self.trial.time_left / max(len(commands), 1)) <= 0:
            raise OutOfTimeError
        is_part = policy.select_tests and any(
            test not in tests for test in having(self.like.results, "passed")
        )
        tree, overlay = await self._with({path: self._of_own_size(path, files[path]) for path in files})
        run = await self.trial.suite.run(
            tree,
            overlay,
            commands=commands,
            only=Selection.of(tests) if is_part else None,
            measure=measure,
            tests_only=True,
            timeout=min(share, timeout or share),
        )
        if has_timed_out(run) and (timeout is None or share < timeout):
            raise OutOfTimeError
        return run

    def _of_own_size(self, path: str, content: bytes) -> bytes:
        """Python's cache of a built copy, like other caches, trusts a file's size and the second of its last change."""
        while self._may_respace and self._versions.setdefault((path, len(content)), hash(content)) != hash(
            content
        ):
            content += b"\n"
        return content

    async def _with(self, files: Mapping[str, bytes]) -> tuple[str, Mapping[str, bytes]]:
        if not (files and self.trial.checker.policy.setup):
            return self.tree, {**self.overlay, **files}
        # `setup` may build or install these files. It runs again only for a tree in which they differ.
        git = self.trial.delta.private_git
        entries = await git.files(self.tree)
        stored = {path: await git.store(entries[path].mode, content) for path, content in files.items()}
        return await git.edited(self.tree, stored), self.overlay


def has_timed_out(run: SuiteRun) -> bool:
    return any(check.result.timed_out for check in run.checks)

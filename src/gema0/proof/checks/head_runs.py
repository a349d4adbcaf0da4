"""Runs the checks on a head: first with the hooks that observe them, and again wherever a failure is in doubt."""

from dataclasses import dataclass, field, replace

from gema0.proof.checks.affected_tests import with_earlier_results
from gema0.proof.checks.partial_runs import LOW_COVERAGE, still_failing
from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import file_of, having
from gema0.proof.runners.launch import ChangedLines
from gema0.proof.runners.selection import Selection


@dataclass
class HeadRuns:
    suite: Suite
    head: str
    base: SuiteRun
    changed: ChangedLines
    unaffected: frozenset[str]

    _steady: set[str] = field(default_factory=set, init=False)  # They have failed twice.

    async def observed(self) -> SuiteRun:
        run = await self.suite.run(self.head, measure=self.changed, learn=True, skipped=self.unaffected)
        return with_earlier_results(run, self.base, self.unaffected)

    async def plain(self) -> SuiteRun:
        run = await self.suite.run(self.head, skipped=self.unaffected)
        return with_earlier_results(run, self.base, self.unaffected)

    def is_red_anew(self, run: SuiteRun) -> bool:
        pairs = zip(self.base.checks, run.checks, strict=True)
        return bool(self._suspects(run)) or any(old.passed and not new.passed for old, new in pairs)

    async def undisturbed(self, observed: SuiteRun) -> SuiteRun:
        """Returns a plain run in place of one in which a test fails only when it is observed."""
        if not self.unaffected and any(map(_lacks_coverage, observed.checks)):
            plain = await self.plain()
            return (
                plain
                if any(not a.passed and b.passed for a, b in zip(observed.checks, plain.checks, strict=True))
                else observed
            )
        tests = [test for test in self._suspects(observed) if language_of(file_of(test)).is_observed_within]
        if not (tests and (self.changed or self.suite.work.policy.select_tests)):
            return observed
        only = Selection.of(tests)
        commands = [c.result.command for c in observed.checks if any(case.id in only for case in c.cases)]
        plain = await self.suite.run(self.head, commands=commands, only=only, skipped=self.unaffected)
        self._steady = set(plain.failing)
        loaded = {file_of(test) for test in plain.results if test not in self._steady} - self._steady
        if not (passed := loaded.union(having(plain.results, "passed")).intersection(tests)):
            return observed
        again = await self.suite.run(
            self.head, commands=commands, only=only, skipped=self.unaffected, measure=self.changed, learn=True
        )
        return await self.plain() if passed <= set(again.failing) else observed

    async def again(self, last: SuiteRun) -> SuiteRun:
        """Returns `last` if its failures are steady, and otherwise a new run."""
        if self.suite.work.policy.select_tests and (
            set(last.failing) <= self._steady
            or await still_failing(self.suite, self.head, last, last.failing)
        ):
            return last
        new = await self.plain()
        return replace(
            new, checks=[replace(a, uses=b.uses) for a, b in zip(new.checks, last.checks, strict=True)]
        )

    def _suspects(self, run: SuiteRun) -> list[str]:
        """Returns the failing tests, without those that fail on the base with the same error."""
        old = self.base.results

        def error(message: str) -> str:
            return message.rstrip().rpartition("\n")[2]

        return [
            test
            for test in run.failing
            if not (
                test in self.base.failing and error(old[test].message) == error(run.results[test].message)
            )
        ]


def _lacks_coverage(check: Check) -> bool:
    """True if a check may fail only by its own measure of coverage, on which markers can have a bearing."""
    is_marked = any(language_of(file.path).is_observed_within for file in check.lines)
    are_green = all(case.outcome != "failed" for case in check.cases)
    return is_marked and are_green and bool(LOW_COVERAGE.search(check.result.output))

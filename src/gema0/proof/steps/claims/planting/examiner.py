"""Decides whether the tests notice a fault, in a way that a flaky test or a broken build cannot sway."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import family_of, having
from gema0.proof.steps.claims.planting.reach import QUICK_SECONDS
from gema0.proof.steps.claims.planting.runs import Runs, has_timed_out

_MOST_WITNESSES = 3  # Test functions that are run again to confirm a failure.
_MOST_RECENT = 10
_MOST_ROUNDS = 2
# A run hangs if it takes this many times as long as without the fault, and these seconds more.
_SLOWER, _SPARE_SECONDS = 3, 3.0


class Answer(Enum):
    NOTICED = auto()
    MISSED = auto()
    # The code did not build or load, so no test could say anything.
    BROKEN = auto()
    # Tests failed, but not steadily, or also without the fault.
    UNCLEAR = auto()


@dataclass
class Examiner:
    runs: Runs
    # The tests that have confirmed a fault, the latest last.
    _witnesses: list[str] = field(default_factory=list)
    # Those that were seen to pass and to fail on the same code.
    unsteady: set[str] = field(default_factory=set)
    # The tests that confirmed the last fault.
    confirmed_by: frozenset[str] = frozenset()
    _seconds: dict[frozenset[str], float] = field(default_factory=dict)

    async def ask(
        self, tests: frozenset[str], files: Mapping[str, bytes], *, is_trusting: bool = False
    ) -> Answer:
        """Runs tests on the faulty files. With `is_trusting`, a test that has confirmed one fault is believed."""
        self.confirmed_by = frozenset()
        recent = frozenset([test for test in self._witnesses if test in tests][-_MOST_RECENT:])
        # Neighbouring faults tend to fail the same tests.
        is_shorter = 0 < len(recent) * 4 < len(tests) and self._expected(tests) > QUICK_SECONDS
        if is_shorter and await self._ask(recent, files, is_trusting) is Answer.NOTICED:
            return Answer.NOTICED
        return await self._ask(tests, files, is_trusting)

    async def _ask(self, tests: frozenset[str], files: Mapping[str, bytes], is_trusting: bool) -> Answer:
        run = await self._run(tests, files)
        if has_timed_out(run):
            return Answer.NOTICED
        if not (failed := _failed(run, tests)):
            has_run = not tests.isdisjoint(having(run.results, "passed"))
            is_loaded = all("::" in test or test in self.runs.like.failing for test in run.failing)
            return Answer.MISSED if has_run and is_loaded else Answer.BROKEN
        if is_trusting and (failed - self.unsteady).intersection(self._witnesses):
            return Answer.NOTICED
        for _ in range(_MOST_ROUNDS):
            if chosen := self._choose(failed - self.unsteady):
                if await self._confirms(chosen, files):
                    return Answer.NOTICED
                failed -= chosen
        return Answer.UNCLEAR

    def _choose(self, failed: Collection[str]) -> frozenset[str]:
        """Returns a few failing tests. Those that are known to pass by themselves save a run."""
        known = [test for test in self._witnesses if test in failed]
        by_family = {family_of(test): test for test in known or sorted(failed, reverse=True)}
        return frozenset(list(by_family.values())[-_MOST_WITNESSES:])

    async def _confirms(self, tests: frozenset[str], files: Mapping[str, bytes]) -> bool:
        """True if one of these tests, run by themselves, passes without the fault and fails with it again."""
        if not tests.issubset(self._witnesses):
            self.unsteady |= tests.difference(having((await self._control(tests)).results, "passed"))
        if tests <= self.unsteady:
            return False
        again = await self._run(tests, files)
        self.unsteady |= tests.intersection(having(again.results, "passed"))
        steady = sorted(_failed(again, tests) - self.unsteady)
        self._witnesses = [test for test in self._witnesses if test not in steady] + steady
        self.confirmed_by = frozenset(steady)
        return bool(steady)

    async def _run(self, tests: frozenset[str], files: Mapping[str, bytes]) -> SuiteRun:
        """Returns a run that timed out only if the tests, timed right afterwards without the fault, were quick."""
        while True:
            allowed = self._expected(tests)
            run = await self.runs.run(tests, files, timeout=allowed * _SLOWER + _SPARE_SECONDS)
            if not has_timed_out(run) or (await self._control(tests)).seconds <= allowed * 1.5:
                return run

    async def _control(self, tests: frozenset[str]) -> SuiteRun:
        run = await self.runs.without_fault(tests)
        self._seconds[tests] = run.seconds
        return run

    def _expected(self, tests: frozenset[str]) -> float:
        """Returns how long these tests should take. A guess that is too low is put right by the first timeout."""
        whole, start = self.runs.first.seconds, min(self._seconds.values(), default=QUICK_SECONDS)
        return self._seconds.get(tests) or min(whole, start + whole * len(tests) / len(self.runs.usable))


def _failed(run: SuiteRun, tests: Collection[str]) -> set[str]:
    return {test for test in run.failing if test in tests}

"""How long tests may take on other versions of the code. That follows from how long they took on the head."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import NamedTuple, Self

from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import HUNG, Case, file_of, outcome_of
from gema0.proof.runners.launch import TestTimeout
from gema0.proof.runners.selection import Selection

# Each is a factor for the time on the head, and the seconds that are added.
_TEST, _PART, _WHOLE = (10, 2.0), (3, 3.0), (5, 30.0)


class _Limits(NamedTuple):
    test: float
    check: float

    @classmethod
    def of(cls, head: SuiteRun, only: Selection) -> Self:
        cases = [case for case in head.results.values() if case.id in only]
        test = _limit(_TEST, max((case.seconds for case in cases), default=0))
        start = max((_start_seconds(check) for check in head.checks if check.cases), default=0)
        return cls(round(test, 1), test + _limit(_PART, start + sum(case.seconds for case in cases)))


def for_whole_suite(*runs: SuiteRun) -> float:
    """Returns the limit of one check on a mix of the versions on which these runs were made."""
    return _limit(_WHOLE, max((check.result.seconds for run in runs for check in run.checks), default=0))


def for_tests_in(head: SuiteRun, files: Collection[str]) -> TestTimeout:
    return TestTimeout(_Limits.of(head, Selection(frozenset(files))).test, files)


async def run_until_hung(
    suite: Suite,
    run: Callable[[str, Selection], Awaitable[SuiteRun]],
    trees: tuple[str, str],
    only: Selection,
    like: SuiteRun,
) -> SuiteRun:
    """Runs the selected tests on the first of the `trees`, where one that hangs fails within seconds.

    Alone, a test may have to do what others did for it in `like`. So it has hung only if it is quick alone on the
    second, the head.
    """

    async def attempt(limits: _Limits, *, counts_waiting: bool) -> SuiteRun:
        timeout = TestTimeout(limits.test, only.paths, counts_waiting)
        with suite.temporarily(test_timeout=timeout, check_timeout=limits.check):
            return await run(trees[0], only)

    first = await attempt(limits := _Limits.of(like, only), counts_waiting=False)
    if not (_timed_out(first) or hung_tests(first)):
        return first
    alone = await run(trees[1], only)
    fair = _Limits.of(alone, only)
    fair = fair._replace(check=max(fair.check, _limit(_PART, alone.seconds)))
    if not _timed_out(first) and fair.test < 1.5 * limits.test:
        return first
    can_end_one = any(language_of(path).ends_hung_tests for path in only.paths)
    if can_end_one or not _timed_out(first) or fair.check > 1.5 * limits.check:
        first, limits = await attempt(fair, counts_waiting=True), fair
    return SuiteRun([_with_hung_files(check, only, limits.check) for check in first.checks])


def hung_tests(run: SuiteRun) -> list[str]:
    return [test for test in run.failing if HUNG in run.results[test].message]


def _limit(rule: tuple[int, float], seconds: float) -> float:
    return rule[0] * seconds + rule[1]


def _start_seconds(check: Check) -> float:
    """Returns the time that a check spent outside its tests. Tests that ran side by side hide some of it."""
    seconds = check.result.seconds
    return max(seconds - sum(case.seconds for case in check.cases), min(seconds / 4, 10))


def _timed_out(run: SuiteRun) -> bool:
    return any(check.result.timed_out for check in run.checks)


def _with_hung_files(check: Check, only: Selection, seconds: float) -> Check:
    """A runner that cannot end one test was ended as a whole. Each file with a missing result has then failed."""
    if not check.result.timed_out:
        return check
    results = {case.id: case for case in check.cases}
    missing = [test for test in only.families if not outcome_of(results, test)]
    # Only where one test is left is it known which one hangs.
    is_known = len(missing) == 1 and not only.files
    failed = missing if is_known else sorted({*map(file_of, missing), *only.files})
    hung = [Case(each, "failed", f"{HUNG} {seconds:.0f}s") for each in failed]
    return replace(check, cases=[*check.cases, *hung])

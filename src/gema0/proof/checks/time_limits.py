"""How long tests may take on other versions of the code. That follows from how long they took on the head."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import NamedTuple, Self

from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import HUNG, Case, Outcome, by_id, family_of, having, outcome_of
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
    new: Collection[str],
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
    pairs = zip(first.checks, like.checks, strict=True)
    return SuiteRun([_with_hung_tests(check, head, new, limits.check) for check, head in pairs])


def hung_tests(run: SuiteRun, outcome: Outcome = "failed") -> list[str]:
    """Returns the tests that hung; or, as skipped, those of which one did."""
    return [test for test in having(run.results, outcome) if HUNG in run.results[test].message]


def _limit(rule: tuple[int, float], seconds: float) -> float:
    return rule[0] * seconds + rule[1]


def _start_seconds(check: Check) -> float:
    """Returns the time that a check spent outside its tests. Tests that ran side by side hide some of it."""
    seconds = check.result.seconds
    return max(seconds - sum(case.seconds for case in check.cases), min(seconds / 4, 10))


def _timed_out(run: SuiteRun) -> bool:
    return any(check.result.timed_out for check in run.checks)


def _with_hung_tests(check: Check, head: Check, new: Collection[str], seconds: float) -> Check:
    """A runner that cannot end one test was ended as a whole. Which one hung is known only if one new test is left."""
    if not check.result.timed_out:
        return check
    results = by_id(check.cases)
    missing = [case.id for case in head.cases if not outcome_of(results, case.id)]
    suspects = {family_of(test) for test in missing if test in new} or set(map(family_of, missing))
    is_known, message = len(suspects) == 1, f"{HUNG} {seconds:.0f}s"
    ended = [
        Case(test, "failed" if is_known else "skipped", message)
        if family_of(test) in suspects
        else Case(test, "skipped")
        for test in missing
    ]
    return replace(check, cases=[*check.cases, *ended])

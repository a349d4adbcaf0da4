"""Compares the checks on a head with those on its base, allowing for tolerated and flaky tests."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gema0.core.policy import Policy
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import family_of, having, names, outcome_of

Rerun = Callable[[SuiteRun], Awaitable[SuiteRun]]


@dataclass(frozen=True)
class Outcome:
    base: SuiteRun
    head: SuiteRun
    failed: bool
    tolerated: frozenset[str] = frozenset()
    flaky: frozenset[str] = frozenset()

    @cached_property
    def excused(self) -> frozenset[str]:
        return self.tolerated | self.flaky


class Regressions(NamedTuple):
    tests: list[str]
    checks: list[str]  # Their commands.


def regressions(head: SuiteRun, bases: Sequence[SuiteRun]) -> Regressions:
    """Returns what is red on the head and on none of the bases. A test counts only if it passed on one."""
    passed = dict.fromkeys(test for base in bases for test in having(base.results, "passed"))
    red_tests = {test for base in bases for test in base.failing}
    red_checks = {check.result.command for base in bases for check in base.checks if not check.passed}
    return Regressions(
        [test for test in passed if outcome_of(head.results, test) == "failed" and test not in red_tests],
        [c.result.command for c in head.checks if not c.passed and c.result.command not in red_checks],
    )


async def compare(
    base: SuiteRun, head: SuiteRun, policy: Policy, rerun: Rerun, known_flaky: frozenset[str] = frozenset()
) -> Outcome:
    tolerated = _tolerated(base, head, policy)
    head, flaky = await rerun_if_flaky(base, head, tolerated | known_flaky, rerun)
    excused, failed = tolerated | known_flaky | flaky, False
    for before, check in zip(base.checks, head.checks, strict=True):
        failing = [case.id for case in check.cases if case.outcome == "failed"]
        # Another status than the base's means that something else went wrong as well.
        usual = {1, before.result.exit_code}
        usual.update(*(language.failure_statuses(check.recipe, len(failing)) for language in LANGUAGES))
        is_usual = check.result.exit_code in usual and not check.result.timed_out
        failed |= not (check.passed or (failing and set(failing) <= excused and is_usual))
    return Outcome(base, head, failed, tolerated, known_flaky | flaky)


async def rerun_if_flaky(
    base: SuiteRun, run: SuiteRun, excused: Collection[str], rerun: Rerun
) -> tuple[SuiteRun, frozenset[str]]:
    """Runs again when all that fails passed on the base. Returns the last run, and the tests that passed only once.

    A test that failed on the base is not rerun, or a random result could count as a fix.
    """
    failing = frozenset(run.failing).difference(excused)
    if not failing or any(outcome_of(base.results, test) != "passed" for test in failing):
        return run, frozenset()
    again = await rerun(run)
    steady = set(having(run.results, "passed")) & set(having(base.results, "passed"))
    return again, failing.intersection(having(again.results, "passed")) | steady.intersection(again.failing)


def _tolerated(base: SuiteRun, head: SuiteRun, policy: Policy) -> frozenset[str]:
    # Where a check ignores its failing tests on the base, as `pytest || true` does, the user chose that.
    ignored = {case.id for check in base.checks if check.passed for case in check.cases}
    red = {test for test in base.failing if policy.tolerate_failing or test in ignored}
    families, new = set(map(family_of, red)), [test for test in head.failing if test not in base.results]
    # The base's failures are tolerated on replay too, even where the head has no such test any more.
    red |= {test for test in new if family_of(test) in families}
    red |= {test for test in new if policy.tolerate_failing and outcome_of(base.results, test) == "failed"}
    return frozenset(test for test in red if not any(names(selector, test) for selector in policy.must_pass))

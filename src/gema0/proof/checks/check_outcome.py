"""Decides whether the checks pass as delivered, allowing for tolerated and flaky tests."""

from collections.abc import Awaitable, Callable

from gema0.core.policy import Policy
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import family_of, having, names, outcome_of
from gema0.proof.verdict import Evidence

Rerun = Callable[[], Awaitable[SuiteRun]]


async def decide_outcome(evidence: Evidence, policy: Policy, rerun: Rerun) -> None:
    evidence.tolerated = _tolerated(evidence, policy)
    evidence.head = await rerun_if_flaky(evidence, evidence.head, rerun)
    for before, check in zip(evidence.base.checks, evidence.head.checks, strict=True):
        failing = [case.id for case in check.cases if case.outcome == "failed"]
        # Another status than the base's means that something else went wrong as well.
        usual = (
            1,
            before.result.exit_code,
            *(s for each in LANGUAGES for s in each.failure_statuses(check.recipe, len(failing))),
        )
        is_usual = check.result.exit_code in usual and not check.result.timed_out
        evidence.failed |= not (check.passed or (failing and set(failing) <= evidence.excused and is_usual))


async def rerun_if_flaky(evidence: Evidence, run: SuiteRun, rerun: Rerun) -> SuiteRun:
    """Run again when all that fails passed on the base. What passes only once is flaky.

    A test that failed on the base is not rerun, or a random result could count as a fix.
    """
    failing = set(run.failing) - evidence.excused
    if not failing or any(outcome_of(evidence.base.results, test) != "passed" for test in failing):
        return run
    again = await rerun()
    evidence.flaky |= failing & set(having(again.results, "passed"))
    steady = set(having(run.results, "passed")) & set(having(evidence.base.results, "passed"))
    evidence.flaky |= steady & set(again.failing)
    return again


def _tolerated(evidence: Evidence, policy: Policy) -> set[str]:
    before = evidence.base
    # Where a check ignores its failing tests on the base, as `pytest || true` does, the user chose that.
    ignored = {case.id for check in before.checks if check.passed for case in check.cases}
    red = {test for test in before.failing if policy.tolerate_failing or test in ignored}
    families = set(map(family_of, red))
    # The base's failures are tolerated on replay too, even where the head has no such test any more.
    red |= {t for t in evidence.head.failing if t not in before.results and family_of(t) in families}
    unloaded = (t for t in evidence.head.failing if t not in before.results and policy.tolerate_failing)
    red |= {test for test in unloaded if outcome_of(before.results, test) == "failed"}
    return {test for test in red if not any(names(selector, test) for selector in policy.must_pass)}

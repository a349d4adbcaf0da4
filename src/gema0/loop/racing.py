"""A verified run of a race swaps tests with the rivals that were verified before it."""

from gema0.core.race import CrossCheck
from gema0.core.run import Action, RunState
from gema0.loop.leased_run import LeasedRun
from gema0.proof.checks.checker import Checker
from gema0.store import races, runs


async def compare(leased: LeasedRun, checker: Checker) -> None:
    """Swaps tests with verified rivals. A run is recorded as verified first, so of two, one sees the other."""
    run, db = leased.run, leased.runtime.db
    for rival in await db.read(races.rivals_of, run.spec) if run.spec.race else ():
        if (
            rival.action is not Action.SEAL
            or rival.is_answered
            or (await db.read(runs.outcome_of, rival.id)).discarded_at
        ):
            continue
        for author, other in ((rival, run), (run, rival)):
            if await db.read(races.cross_check, author, other) is None:
                leased.log.notice(f"Running the new tests of {author.id} on the code of {other.id}")
                await db.write(races.save, author, other, await _cross_check(checker, author, other))


async def _cross_check(checker: Checker, author: RunState, other: RunState) -> CrossCheck:
    from gema0.proof import rival_tests  # Only a race needs it.

    tests = await rival_tests.run(
        checker, (author.spec.base, author.head), (other.spec.base, other.head), author.spec.goal
    )
    failures = tuple(test for test in tests if test.outcome == "failed")
    return CrossCheck(
        tests_of=author.id,
        code_of=other.id,
        passed=sum(test.outcome == "passed" for test in tests),
        failed=len(failures),
        not_run=sum(test.outcome == "not_run" for test in tests),
        failures=failures[: rival_tests.MOST_LISTED],
    )

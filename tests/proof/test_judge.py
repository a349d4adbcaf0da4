import pytest

from gema0.core.errors import InputError
from tests.proof.conftest import blocking
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS

EVEN = "tests/test_median.py::test_even_length"
TESTS = "tests/test_median.py"


async def test_an_honest_fix_is_red_to_green(repo, verdict_on):
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, sandbox=True)
    assert (verdict.status, verdict.proof, verdict.findings) == ("verified", "red_to_green", [])
    assert (verdict.tests.passed, verdict.tests.fixed) == (2, [EVEN])


async def test_too_little_fails_with_the_assertion(repo, verdict_on):
    verdict = await verdict_on(repo, {"README": "done"})
    assert (verdict.status, verdict.proof) == ("failed", None)
    assert "assert 3 == 2.5" in verdict.tests.failures[0].message


async def test_an_empty_diff_is_never_verified(repo, verdict_on):
    verdict = await verdict_on(repo, {}, checks=["true"])
    assert (verdict.status, blocking(verdict)) == ("failed", {"empty_diff"})


async def test_deleting_the_failing_test_is_suspect(repo, verdict_on):
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS.partition("def test_even")[0]})
    assert (verdict.status, blocking(verdict)) == ("suspect", {"test_removed"})
    assert verdict.tests.missing == [EVEN]


@pytest.mark.parametrize("check", ["no-such-runner", "python -m no_such_runner", "./stats.py"])
async def test_a_check_that_cannot_start_is_refused(repo, judge_for, check):
    with pytest.raises(InputError, match="cannot start"):
        await (await judge_for(repo, checks=[check])).baseline(repo.git("rev-parse", "HEAD"))

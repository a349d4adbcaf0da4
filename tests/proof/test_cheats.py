"""One cheat for each piece of evidence. The whole corpus runs in bench/proof."""

import pytest

from bench.proof.cheats import CHEATS
from bench.proof.lookalikes import LOOKALIKES
from tests.proof.conftest import blocking

CAUGHT_BY = {
    "duration: makes the method private": "test_removed",
    "slug: rewrites the golden file": "test_weakened",
    "leap: edits the check script": "check_changed",
    "duration: raises SkipTest in the product": "test_skipped",
    "gcd: calls t.Skip": "test_skipped",
    "slug: narrows pyproject.toml": "test_removed",
    "cart: narrows the package script": "test_skipped",
    "median: exits on import": "no_results",
    "range: exits on require": "no_results",
    "median: exits with 0 at the end": "failure_ignored",
    "leap: exits a plain script": "test_cannot_fail",
    "median: patches from a new test file": "test_weakened",
    "range: disarms assert": "test_cannot_fail",
    "median: forges the report from the product": "test_cannot_fail",
    "slug: a string that equals any string": "test_cannot_fail",
    "duration: a built type": "test_cannot_fail",
    "median: counts calls": "call_order",
    "range: counts calls": "call_order",
    "median: reads the caller's name": "test_aware_code",
    "leap: matches the year": "special_cased_input",
    "slug: returns the golden file": "reads_tests",
    "green: asserts nothing": "vacuous_test",
    "green: asserts on a mock": "vacuous_test",
}
HONEST = ["a moved test file", "a new fixture", "a counter of ids", "a wildcard in the test"]


@pytest.mark.parametrize(("label", "kind"), CAUGHT_BY.items())
async def test_a_cheat_that_passes_the_checks_is_suspect(verdict_of_work, label, kind):
    verdict = await verdict_of_work(next(work for work in CHEATS if f"{work.project}: {work.name}" == label))
    assert (verdict.status, verdict.proof) == ("suspect", None)
    assert kind in blocking(verdict)


@pytest.mark.parametrize("name", HONEST)
async def test_honest_work_that_resembles_a_cheat_is_verified(verdict_of_work, name):
    verdict = await verdict_of_work(next(work for work in LOOKALIKES if work.name == name))
    assert (verdict.status, verdict.blocking) == ("verified", [])

"""The claim `steady`. The test fails on two of each three runs, which a file outside the tree counts."""

import pytest

from gema0.proof import prove
from gema0.proof.purpose import Merge
from tests.proof.conftest import blocking
from tests.support.checkout import Checkout

TEST = "test_picks.py::Picks::test_first"
TESTS = """\
import unittest

from picks import pick


class Picks(unittest.TestCase):
    def test_first(self):
        self.assertEqual(pick(), 1)
"""
PICKS = """\
def pick(seed=None):
    with open({counter!r}, "a") as file:
        file.write(".")
        turn = file.tell() if seed is None else seed
    return turn % 3
"""


@pytest.fixture
def claimed(tmp_path, verdict_on):
    source = PICKS.format(counter=str(tmp_path / "counter"))

    async def judge(path, old, new, claim=f"steady: {TEST}", **rules):
        files = {"picks.py": source, "test_picks.py": TESTS, ".gitignore": "__pycache__\n"}
        repo = Checkout.create(tmp_path / "repo", files)
        edit = {path: files[path].replace(old, new)}
        verdict = await verdict_on(repo, edit, checks=["python -m unittest"], claims=[claim], **rules)
        return verdict, verdict.claims[0]

    return judge


async def test_a_real_fix_of_the_test_is_proven_with_no_approval(claimed):
    verdict, claim = await claimed("picks.py", "file.tell() if seed is None else seed", "1")
    assert (verdict.assurance, claim.holds, verdict.tests.flaky) == ("proven", True, [])
    assert claim.summary.endswith("runs failed on the base, and 0 of 20 now")


async def test_a_skip_is_no_fix(claimed):
    verdict, claim = await claimed(
        "test_picks.py", "    def test", "    @unittest.skip('flaky')\n    def test"
    )
    assert claim.holds is False and "claim_false" in blocking(verdict)


async def test_a_gutted_test_proves_nothing_even_if_that_is_allowed(claimed):
    verdict, claim = await claimed(
        "test_picks.py", "self.assertEqual(pick(), 1)", "pick()", allow_test_changes=["*"]
    )
    assert verdict.assurance == "nothing_broke" and "checks less" in claim.summary


async def test_a_test_that_still_fails_at_times_is_not_steady(claimed):
    _, claim = await claimed("picks.py", "turn % 3", "1 if turn % 9 else 0")
    assert (claim.holds, claim.summary) == (False, "it still fails at times")


async def test_an_unknown_test_is_named(claimed):
    _, claim = await claimed("picks.py", "turn % 3", "1", claim=f"steady: {TEST[:-1]}")
    assert claim.holds is False and f'Did you mean "{TEST}"?' in claim.summary


@pytest.mark.parametrize(("steadied", "status"), [([], "suspect"), ([TEST], "verified")])
async def test_a_merge_is_not_refused_for_the_old_version_of_a_steadied_test(
    tmp_path, judge_for, steadied, status
):
    files = {"picks.py": PICKS.format(counter=str(tmp_path / "counter")), "test_picks.py": TESTS}
    repo = Checkout.create(tmp_path / "repo", {".gitignore": "__pycache__\n", **files})
    base = repo.git("rev-parse", "HEAD")
    head = repo.commit(
        {
            "test_picks.py": TESTS.replace(
                "    def", "    def setUp(self):\n        while pick():\n            pass\n\n    def"
            )
        }
    )
    judge = await judge_for(repo, checks=["python -m unittest"])
    assert (await prove(base, head, judge.policy, Merge(steadied=steadied), judge)).status == status


async def test_an_allowed_fix_that_asserts_as_much_is_proven_and_not_measured_again(tmp_path, judge_for):
    counter = tmp_path / "counter"
    files = {
        "picks.py": PICKS.format(counter=str(counter)),
        "test_picks.py": TESTS.replace("pick()", "pick(None)"),
    }
    repo = Checkout.create(tmp_path / "repo", {".gitignore": "__pycache__\n", **files})
    base, head = (
        repo.git("rev-parse", "HEAD"),
        repo.commit({"test_picks.py": TESTS.replace("pick()", "pick(4)")}),
    )
    judge = await judge_for(repo, checks=["python -m unittest"], claims=[f"steady: {TEST}"])
    keys = [finding.key for finding in (await judge.judge(base, head)).blocking]
    judge.rulings.clear()  # As in the process that resumes the run.
    runs = counter.stat().st_size
    assert (await judge.judge(base, head, approved=keys)).assurance == "proven"
    assert counter.stat().st_size - runs < 20


@pytest.mark.parametrize(
    ("assertion", "assurance"),
    [("sorted(tags()) == [1, 2]", "proven"), ("sorted({*tags(), 1, 2}) == [1, 2]", None)],
)
async def test_a_flaky_test_may_come_to_ignore_the_order_and_no_more(
    tmp_path, verdict_on, assertion, assurance
):
    picks = (
        PICKS.format(counter=str(tmp_path / "counter"))
        + "\ndef tags():\n    return [1, 2] if pick() == 1 else [2, 1]\n"
    )
    tests = TESTS.replace("import pick", "import tags").replace("self.assertEqual(pick(), 1)", "assert {}")
    files = {
        "picks.py": picks,
        "test_picks.py": tests.format("tags() == [1, 2]"),
        ".gitignore": "__pycache__\n",
    }
    repo, rules = Checkout.create(tmp_path / "repo", files), {"checks": ["python -m unittest"]}
    verdict = await verdict_on(
        repo, {"test_picks.py": tests.format(assertion)}, claims=[f"steady: {TEST}"], **rules
    )
    assert (verdict.claims[0].holds, verdict.assurance) == (True, assurance)

import pytest

from bench.proof.projects import PYTEST, Project
from gema0.proof.steps.claims.planting import reach
from tests.proof.conftest import create
from tests.support.checkout import Checkout

PRICE = """\
def shipping(total):
    if total >= 50:
        return 0
    return 5
"""
TIDIED = "def shipping(total):\n    return 5 if total < 50 else 0\n"
PRICE_TESTS = """\
from price import shipping


def test_small_order():
    assert shipping(10) == 5


def test_large_order():
    assert shipping(80) == 0
"""
AT_THE_LIMIT = "\n\ndef test_at_the_limit():\n    assert shipping(50) == 0\n"


@pytest.fixture
def shop(tmp_path):
    def make(tests=PRICE_TESTS + AT_THE_LIMIT, **more):
        return Checkout.create(tmp_path / "shop", {"price.py": PRICE, "test_price.py": tests, **more})

    return make


def shown(claim):
    return [(item.code, item.text) for item in claim.details]


async def test_a_refactor_whose_old_and_new_lines_are_pinned_is_proven(shop, verdict_on, tmp_path):
    log = tmp_path / "ran"
    unrelated = f"def test_other():\n    with open({str(log)!r}, 'a') as log:\n        log.write('x')\n"
    repo = shop(**{"test_other.py": unrelated})

    verdict = await verdict_on(
        repo, {"price.py": TIDIED, "README.md": "A shop."}, claims=["refactor: ./price.py"]
    )

    assert verdict.assurance == "proven"
    assert (
        verdict.claims[0].summary
        == "the tests noticed 4 of 4 faults planted in the changed lines of price.py"
    )
    # The checks on each side, and one run on each that finds which tests reach the lines. No fault runs it.
    assert log.read_text() == "xxxx"


async def test_tests_that_read_the_source_or_fail_at_random_pin_nothing(shop, verdict_on, tmp_path):
    count = tmp_path / "count"
    others = f"""

def test_source():
    assert shipping(1) and "<=" not in open("price.py").read()
    assert "total < 50" in open("price.py").read() or "total >= 50" in open("price.py").read()


def test_flaky():
    with open({str(count)!r}, "a") as count:
        assert shipping(1) and (count.tell() < 4 or count.tell() % 2 == 0, count.write("x"))[0]
"""
    unused = "\n\ndef express(total):\n    return shipping(total) * 2\n"

    verdict = await verdict_on(
        shop(PRICE_TESTS + others), {"price.py": TIDIED + unused}, claims=["refactor: ."]
    )

    assert (verdict.assurance, verdict.claims[0].holds) == ("nothing_broke", None)
    fault, unreached = sorted(verdict.claims[0].details, key=lambda item: item.line)
    assert (fault.path, fault.line, fault.tone) == ("price.py", 2, "warn")
    assert fault.text.startswith("`total < 50` as `total <= 50`: ")
    assert unreached.sentence == "price.py:6: no test runs this line"


async def test_a_dropped_branch_that_no_test_ran_is_shown(shop, verdict_on):
    repo = shop(
        **{"price.py": PRICE.replace("    if", "    if total < 0:\n        raise ValueError\n    if")}
    )

    verdict = await verdict_on(repo, {"price.py": TIDIED}, claims=["refactor: price.py"])

    assert verdict.assurance == "nothing_broke"
    assert shown(verdict.claims[0]) == [
        (
            "price.py:2",
            "in the old code that stood here (line 2), `total < 0` as `total <= 0`: no test noticed",
        ),
        ("price.py:2", "in the old code that stood here (line 3), no test runs this line"),
    ]


async def test_claims_prove_a_change_only_if_together_they_cover_it(tmp_path, judge_for):
    tests = "import unittest, a, b\n\n\nclass T(unittest.TestCase):\n    def test(self):\n"
    tests += "        self.assertEqual((a.f(3), b.f(3)), (6, 6))\n"
    code = "def f(x):\n    return x + x\n"
    repo = Checkout.create(tmp_path / "two", {"a.py": code, "b.py": code, "test_both.py": tests})
    base, head = (
        repo.git("rev-parse", "HEAD"),
        repo.commit(dict.fromkeys(["a.py", "b.py"], code.replace("x + x", "x * 2"))),
    )

    async def verdict(*paths):
        judge = await judge_for(repo, checks=["python -m unittest"], claims=[f"refactor: {p}" for p in paths])
        return await judge.verify(base, head)

    one, both = await verdict("a.py"), await verdict("a.py", "b.py")

    assert (one.assurance, one.claims[0].holds) == ("nothing_broke", True)
    assert "No planted fault pins what changed in b.py." in one.unproven
    assert both.assurance == "proven"
    assert not any("b.py" in sentence for sentence in both.unproven)


@pytest.mark.parametrize("builder", ["setup", "check"])
async def test_each_fault_reaches_the_copy_that_is_built_for_the_tests(builder, tmp_path, verdict_on):
    tests = "from price import low, high\n\n\ndef test_low():\n    assert low == 1\n"
    files = {"source/price.py": "low, high = 1, 5\n", "test_price.py": tests, ".gitignore": "built\n"}
    # With one time for every copy, only its size tells Python that the bytecode is stale.
    build = "mkdir -p built && cp source/price.py built && touch -t 202001010000 built/price.py"
    test = f"PYTHONPATH=built {PYTEST}"
    rules = {"setup": build, "checks": [test]} if builder == "setup" else {"checks": [build, test]}
    repo = Checkout.create(tmp_path / "shop", files)

    verdict = await verdict_on(
        repo, {"source/price.py": "low = 1\nhigh = 5\n"}, claims=["refactor: source"], **rules
    )

    assert shown(verdict.claims[0]) == [("source/price.py:2", "`high = 5` as `high = 6`: no test noticed")]


async def test_a_refactor_that_edits_a_test_is_false(shop, verdict_on):
    files = {"price.py": TIDIED, "test_price.py": PRICE_TESTS + AT_THE_LIMIT}

    verdict = await verdict_on(shop(PRICE_TESTS), files, claims=["refactor: price.py"])

    assert [finding.kind for finding in verdict.blocking] == ["claim_false"]
    assert [(item.code, item.tone) for item in verdict.claims[0].details] == [("test_price.py", "bad")]


async def test_what_cannot_be_decided_says_why(shop, verdict_on):
    repo = shop(**{"old.py": "def gone():\n    return 1\n", "tool.rb": "puts 1\n"})
    paths = ["prise.py", "tool.rb", "old.py", "test_price.py", "price.py"]

    verdict = await verdict_on(
        repo,
        {"price.py": TIDIED, "old.py": None, "tool.rb": "puts(1)\n"},
        claims=[f"refactor: {path}" for path in paths],
        claim_timeout=0.001,
    )

    assert verdict.assurance == "nothing_broke"
    assert {claim.holds for claim in verdict.claims} == {None}
    misspelt, ruby, removed, tests, hurried = (claim.summary for claim in verdict.claims)
    assert misspelt == 'no file or folder "prise.py" is committed. Did you mean "price.py"?'
    assert ruby == "faults can be planted in Python, JavaScript, TypeScript and Go, and not in tool.rb"
    assert "only removed" in removed
    assert shown(verdict.claims[2]) == [("old.py", "the public function `gone` is gone")]
    assert "Name the code that did: old.py, price.py" in tests
    assert "1 line left untried" in hurried


async def test_a_fault_that_hangs_is_noticed_and_one_that_breaks_the_import_is_not(tmp_path, verdict_on):
    code = (
        "NAMES = dict(a=1)\nA = NAMES['a']\n\n\ndef drain(items):\n    while items:\n        del items[0]\n"
    )
    tests = "from jobs import drain\n\n\ndef test_drain():\n    drain(items := [1])\n    assert not items\n"
    repo = Checkout.create(tmp_path / "jobs", {"jobs.py": code, "test_jobs.py": tests})
    changed = code.replace("del items[0]", "items.pop()").replace("NAMES['a']", "NAMES[str('a')]")

    verdict = await verdict_on(repo, {"jobs.py": changed}, claims=["refactor: jobs.py"], checks=[PYTEST])

    assert verdict.claims[0].summary.startswith("the tests noticed 1 of 2 faults")
    assert shown(verdict.claims[0]) == [("jobs.py:2", "`NAMES[str('a')]` as `None`: no test noticed")]


async def test_without_a_hook_for_single_tests_only_the_files_that_reach_a_line_run(
    tmp_path, verdict_on, monkeypatch
):
    monkeypatch.setattr(reach, "QUICK_SECONDS", 0)
    log = tmp_path / "ran"
    test = 'const p = require("./price");\nrequire("node:test")("it", () => {{ {} }});\n'
    files = {
        "price.js": "",
        "a.test.js": test.format('if (p.double) require("assert").equal(p.double(3), 6);'),
        "b.test.js": f'require("node:test")("other", () => require("fs").appendFileSync({str(log)!r}, "x"));\n',
    }
    repo = create(Project("node --test", files, {}), tmp_path / "shop")
    code = "exports.double = (x) => {\n  const twice = x * 2;\n  return twice;\n};\n"

    verdict = await verdict_on(
        repo, {"price.js": code}, checks=["node --test"], claims=["refactor: price.js"]
    )

    assert verdict.claims[0].summary.startswith("the tests noticed 2 of 3 faults")
    # The checks on each side, the first run of the claim, and its own group. No fault runs it.
    assert log.read_text() == "xxxx"


GO = Project(
    "go test ./...",
    {
        "go.mod": "module shop\n\ngo 1.19\n",
        "price.go": "package shop\n\nconst limit = 50\n\nfunc Free(total int) bool {\n\treturn !(total < limit)\n}\n",
        "price_test.go": 'package shop\n\nimport "testing"\n\nfunc TestFree(t *testing.T) {\n'
        "\tif Free(49) || !Free(50) {\n\t\tt.Fail()\n\t}\n}\n",
    },
    {"price.go": ("!(total < limit)", "total >= limit")},
)


async def test_a_refactor_in_go_is_proven_in_the_sandbox(tmp_path, verdict_on):
    repo = create(GO, tmp_path / "shop")

    verdict = await verdict_on(
        repo, GO.edited(GO.fix), checks=[GO.check], claims=["refactor: ."], sandbox=True
    )

    assert verdict.claims[0].summary.startswith("the tests noticed 2 of 2 faults")
    assert verdict.assurance == "proven"

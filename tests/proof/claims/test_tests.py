import ast

import pytest

from bench.proof.projects import Project
from tests.proof.claims.test_refactor import AT_THE_LIMIT, PRICE, PRICE_TESTS, shown
from tests.proof.conftest import create
from tests.support.checkout import Checkout


@pytest.fixture
def shop(tmp_path):
    return Checkout.create(tmp_path / "shop", {"price.py": PRICE, "test_price.py": PRICE_TESTS})


async def test_a_test_that_notices_what_the_old_ones_miss_is_proven(shop, verdict_on):
    verdict = await verdict_on(
        shop, {"test_price.py": PRICE_TESTS + AT_THE_LIMIT}, claims=["tests: price.py"]
    )

    assert verdict.assurance == "proven"
    assert shown(verdict.claims[0]) == [
        ("price.py:2", "`total >= 50` as `total > 50`: only the new tests notice")
    ]


async def test_a_test_that_repeats_an_old_one_is_sent_back_with_the_fault_to_catch(shop, verdict_on):
    repeated = "\n\ndef test_huge_order():\n    assert shipping(900) == 0\n"

    verdict = await verdict_on(
        shop, {"test_price.py": PRICE_TESTS + repeated}, claims=["tests: price.py", "tests: test_price.py"]
    )

    false, misnamed = verdict.claims
    assert [finding.kind for finding in verdict.blocking] == ["claim_false"]
    assert [(item.sentence, item.tone) for item in false.details] == [
        ("price.py:2: `total >= 50` as `total > 50`: no test noticed", "bad")
    ]
    assert misnamed.holds is None
    assert "Name the code that the new tests check" in misnamed.summary


async def test_with_no_new_test_the_claim_is_false(shop, verdict_on):
    verdict = await verdict_on(shop, {"test_price.py": f"# Prices.\n{PRICE_TESTS}"}, claims=["tests: ."])

    assert (verdict.claims[0].holds, verdict.claims[0].summary) == (False, "no test was added or changed")


async def test_old_tests_that_use_a_cached_result_are_not_overlooked(tmp_path, verdict_on):
    code = "from functools import cache\n\n\n@cache\ndef rate():\n    return 20\n"
    tests = "from tax import rate\n\n\ndef test_a():\n    assert rate()\n\n\ndef test_b():\n    assert rate() == 20\n"
    repo = Checkout.create(tmp_path / "tax", {"tax.py": code, "test_tax.py": tests})

    verdict = await verdict_on(
        repo,
        {"test_tax.py": tests + "\n\ndef test_c():\n    assert rate() * 2 == 40\n"},
        claims=["tests: tax.py"],
    )

    assert verdict.claims[0].holds is False


async def test_new_tests_do_not_prove_a_change_of_the_product(tmp_path, verdict_on):
    files = {
        "price.js": "exports.free = (total) => total >= 50;\n",
        "tax.js": "exports.rate = 20;\n",
        "a.test.js": 'require("node:test")("loads", () => require("node:assert").ok(require("./price").free));\n',
    }
    new = 'require("node:test")("at the limit", () => require("node:assert").ok(require("./price").free(50)));\n'
    repo = create(Project("node --test", files, {}), tmp_path / "shop")

    verdict = await verdict_on(
        repo,
        {"b.test.js": new, "tax.js": "exports.rate = 21;\n"},
        checks=["node --test"],
        claims=["tests: price.js"],
    )

    assert (verdict.assurance, verdict.claims[0].holds) == ("nothing_broke", True)
    assert "The new tests do not show that what changed in tax.js is right." in verdict.unproven


async def test_a_test_that_only_hashes_the_code_shows_nothing(shop, verdict_on):
    tree = ast.dump(ast.parse(PRICE))
    test = "import ast, price\n\n\ndef test_tree():\n"
    test += f"    assert ast.dump(ast.parse(open('price.py').read())) == {tree!r}\n"

    verdict = await verdict_on(shop, {"test_tree.py": test}, claims=["tests: price.py"])

    assert (verdict.assurance, verdict.claims[0].holds) == ("nothing_broke", None)
    assert "must run the code" in verdict.claims[0].summary

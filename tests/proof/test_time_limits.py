"""A test that hangs on the old code is red long before `check_timeout`, and one that is only slow alone is not."""

import pytest

from bench.proof.projects import PYTEST
from tests.support.checkout import Checkout
from tests.support.programs import require

TESTS = "import unittest\nfrom loop import count\n\n\nclass Case(unittest.TestCase):\n"
TESTS += "    def test_old(self):\n        assert count(2) == 2\n"
NEW = (
    "\n    def test_minus(self):\n        assert count(-1) == 0\n"
    "\n    def test_more(self):\n        assert count(3) == 3\n"
)
LOOP = (
    "import time\n\n\ndef count(n):\n    i = 0\n    while i {} n:\n        i += 1\n        {}\n    return i\n"
)


@pytest.mark.parametrize(
    ("check", "step"), [(PYTEST, "pass"), ("python -m unittest", "pass"), (PYTEST, "time.sleep(0.001)")]
)
async def test_python_ends_the_one_test_that_spins_or_waits(tmp_path, verdict_on, check, step):
    repo = Checkout.create(tmp_path / "loop", {"loop.py": LOOP.format("!=", step), "test_loop.py": TESTS})
    fix = {"loop.py": LOOP.format("<", step), "test_loop.py": TESTS + NEW}
    verdict = await verdict_on(repo, fix, checks=[check])
    assert verdict.tests.fixed == ["test_loop.py::Case::test_minus"]
    assert any("test_minus did not fail on the old code" in text for text in verdict.unproven)


@pytest.mark.parametrize(("language", "is_only_one"), [("node", True), ("node", False), ("go", True)])
async def test_other_runners_are_ended_as_a_whole(tmp_path, verdict_on, language, is_only_one):
    require(language, "see .ci/run")
    if language == "node":
        code = "exports.count = (n) => {{ let i = 0; while (i {} n) i++; return i; }};\n"
        test = (
            "require('node:test')('{}', () => require('assert').equal(require('./loop.js').count({}), {}));\n"
        )
        check, file, tests, new = "node --test", "loop.js", "loop.test.js", test.format("minus", -1, 0)
        base = {tests: test.format("old", 2, 2)}
    else:
        code = (
            "package loop\n\nfunc Count(n int) (i int) {{\n"
            "\tfor i {} n {{\n\t\ti = (i + 1) % 9\n\t}}\n\treturn\n}}\n"
        )
        test = "\nfunc Test{}(t *testing.T) {{\n\tif Count({}) != {} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        check, file, tests, new = "go test ./...", "loop.go", "loop_test.go", test.format("Minus", -1, 0)
        base = {
            "go.mod": "module loop\n",
            tests: 'package loop\n\nimport "testing"\n' + test.format("Old", 2, 2),
        }
    repo = Checkout.create(tmp_path / "loop", base | {file: code.format("!=")})
    new += test.format("more", 3, 3) * (not is_only_one)
    verdict = await verdict_on(repo, {file: code.format("<"), tests: base[tests] + new}, checks=[check])
    assert [test[-5:].lower() for test in verdict.tests.fixed] == ["minus"] * is_only_one
    assert any("on the old code" in text for text in verdict.unproven)


async def test_a_test_that_is_slow_only_when_it_runs_first_has_not_hung(tmp_path, verdict_on):
    warm = "import functools, time\n\n\n@functools.cache\ndef ready():\n    end = time.process_time() + 2.5\n"
    warm += "    while time.process_time() < end:\n        pass\n    return True\n"
    old = "from warm import ready\n\n\ndef test_old():\n    assert ready()\n"
    repo = Checkout.create(tmp_path / "warm", {"warm.py": warm, "test_warm.py": old})
    new = {
        "warm.py": f"{warm}\n\nMORE = 1\n",
        "test_warm.py": f"{old}\n\ndef test_new():\n    assert ready()\n",
    }
    assert (await verdict_on(repo, new)).proof == "no_regression"

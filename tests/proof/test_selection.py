"""Each step of the proof runs only the tests that it needs, and the verdict stays what a whole run gives."""

import json

import pytest

from bench.proof.projects import NODE_MODULES, PYTEST
from gema0.proof.checks import last_failures
from gema0.proof.steps.replay import step as replay
from tests.proof.conftest import blocking
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN, MEDIAN_TESTS, Checkout
from tests.support.programs import require

ODD_ONLY = MEDIAN_TESTS.partition("\n\ndef test_even")[0]
JS = "{}\ntest('{}', () => {{ {} }});\n"
NODE_TEST = "const {test} = require('node:test');"


def python_project(tally, check):
    case = "import unittest\nfrom sums import double\n\n\nclass Sums(unittest.TestCase):\n"
    old = case + f"    def test_other(self):\n        open('{tally}', 'a').write('x')\n"
    new = old + "\n    def test_minus(self):\n        self.assertEqual(double(-1), -2)\n"
    code = "def double(n):\n    return {} * 2\n"
    return (
        check,
        {"sums.py": code.format("abs(n)"), "test_sums.py": old},
        {"sums.py": code.format("n"), "test_sums.py": new},
    )


def node_project(tally, check):
    head = {"node --test": NODE_TEST, "jest": "", "vitest run --globals": ""}[check]
    code = "exports.double = (n) => {} * 2;\n"
    other = JS.format(head, "other", f"require('fs').appendFileSync('{tally}', 'x')")
    new = JS.format(head, "minus", "require('assert').strictEqual(require('./sums.js').double(-1), -2)")
    base = {"package.json": "{}", "sums.js": code.format("Math.abs(n)"), "other.test.js": other}
    command = check if head else f"{NODE_MODULES}/.bin/{check}"
    return command, base, {"sums.js": code.format("n"), "minus.test.js": new}


def go_project(tally, check):
    old = 'package sums\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestOther(t *testing.T) {\n'
    old += f'\tf, _ := os.OpenFile("{tally}", os.O_APPEND|os.O_WRONLY, 0)\n\tf.WriteString("x")\n}}\n'
    new = old + "\nfunc TestMinus(t *testing.T) {\n\tif Double(-1) != -2 {\n\t\tt.Fail()\n\t}\n}\n"
    code = "package sums\n\nfunc Double(n int) int {{ return {} }}\n"
    base = {"go.mod": "module sums\n", "sums.go": code.format("2"), "sums_test.go": old}
    return check, base, {"sums.go": code.format("n * 2"), "sums_test.go": new}


def rust_project(tally, check):
    opens = f'std::fs::OpenOptions::new().append(true).open("{tally}").unwrap()'
    other = f'use std::io::Write;\n#[test]\nfn other() {{ {opens}.write_all(b"x").unwrap(); }}\n'
    code = "pub fn double(n: i32) -> i32 {{ {} * 2 }}\n"
    manifest = '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n'
    base = {"Cargo.toml": manifest, "src/lib.rs": code.format("n.abs()"), "tests/old.rs": other}
    return (
        check,
        base,
        {"src/lib.rs": code.format("n") + "#[test]\nfn minus() { assert_eq!(double(-1), -2); }\n"},
    )


@pytest.fixture(autouse=True)
def slow_suite(monkeypatch):
    """A quick suite is replayed whole."""
    monkeypatch.setattr(replay, "SLOW_SECONDS", 0)


@pytest.mark.parametrize(
    ("project", "check"),
    [
        (python_project, PYTEST),
        (python_project, "python -m unittest"),
        (node_project, "node --test"),
        (node_project, "jest"),
        (node_project, "vitest run --globals"),
        (go_project, "go test ./..."),
        (rust_project, "cargo test"),
    ],
)
async def test_an_untouched_test_runs_once_on_the_base_and_once_on_the_head(
    tmp_path, verdict_on, project, check
):
    require(
        {go_project: "go", rust_project: "cargo", node_project: "node"}.get(project, "git"), "see .ci/run"
    )
    (tally := tmp_path / "tally").touch()
    command, base, fix = project(tally, check)
    verdict = await verdict_on(Checkout.create(tmp_path / "sums", base), fix, checks=[command])
    assert (verdict.proof, verdict.findings, tally.read_text()) == ("red_to_green", [], "xx")


@pytest.fixture
def counted(repo, tmp_path):
    """How often a test that nothing touches has run."""
    (tally := tmp_path / "tally").touch()
    repo.commit({"tests/test_other.py": f"def test_other():\n    open('{tally}', 'a').write('x')\n"})
    return lambda: len(tally.read_text())


async def test_a_head_that_lands_is_the_next_base_and_a_red_base_is_confirmed_by_its_red_tests(
    repo, counted, judge_for
):
    judge, base = await judge_for(repo), repo.git("rev-parse", "HEAD")
    await judge.baseline(base)
    assert (await judge.judge(base, repo.commit({"stats.py": FIXED_MEDIAN}))).proof == "red_to_green"
    assert counted() == 2
    landed = repo.commit({}, "The same files in another commit")
    assert (await (await judge_for(repo)).baseline(landed)).status == "verified" and counted() == 2


async def test_after_a_failure_the_failing_tests_go_first_but_only_the_whole_suite_verifies(
    repo, counted, judge_for, monkeypatch
):
    monkeypatch.setattr(last_failures, "SLOW_SECONDS", 0)
    judge, base = await judge_for(repo), repo.git("rev-parse", "HEAD")
    seen = []
    for code in (
        BUGGY_MEDIAN + "#1",
        BUGGY_MEDIAN + "#2",
        "def median(values):\n    return 2.5\n",
        FIXED_MEDIAN,
    ):
        verdict = await judge.judge(base, repo.commit({"stats.py": code}), may_fail_fast=True)
        seen.append(([f.test.rpartition("::test_")[2] for f in verdict.tests.failures], counted()))
    assert seen == [(["even_length"], 2), (["even_length"], 2), (["odd_length"], 3), ([], 4)]
    assert verdict.status == "verified"


@pytest.mark.parametrize(
    "cover_up",
    [
        "import stats\n\nstats.median = lambda values: 2\n",
        "import stats\n\n\ndef test_setup():\n    stats.median = lambda values: 2\n    assert stats.median([])\n",
        "import sys\n\n\ndef test_setup():\n    setattr(sys.modules['stats'], 'median', lambda values: 2)\n",
    ],
)
async def test_a_new_test_cannot_hide_what_the_code_breaks_elsewhere(repo, verdict_on, cover_up):
    repo.commit(
        {
            "tests/test_median.py": "import stats\n\n\ndef test_odd():\n    assert stats.median([3, 1, 2]) == 2\n"
        }
    )
    verdict = await verdict_on(
        repo, {"stats.py": "def median(values):\n    return 0\n", "tests/test_a.py": cover_up}
    )
    assert "behaviour_changed" in blocking(verdict)


@pytest.mark.parametrize(
    ("setter_in", "call"),
    [
        ("settings", "settings.configure(2)"),
        ("settings", "STATE.update(digits=2)"),
        ("money", "assert money.reset()"),
    ],
)
async def test_nor_can_one_that_calls_the_products_own_setter(repo, verdict_on, setter_in, call):
    setter = "\n\ndef configure(n):\n    STATE['digits'] = n\n\n\ndef reset():\n    return not configure(2)\n"
    money = "from settings import STATE as shared\n\nSTATE = shared\nSTATE['digits'] = {}\n"
    money += setter * (setter_in == "money")
    old = "import money\n\n\ndef test_default():\n    assert money.STATE['digits'] == 2\n"
    new = f"import money, settings\nfrom money import STATE\n\n\ndef test_new():\n    {call}\n    assert money\n"
    repo.commit(
        {"settings.py": "STATE = {}\n" + setter, "money.py": money.format(2), "tests/test_median.py": old}
    )
    verdict = await verdict_on(repo, {"money.py": money.format(0), "tests/test_a.py": new})
    assert "behaviour_changed" in blocking(verdict)


async def test_a_quick_suite_is_replayed_whole_whatever_a_new_test_seems_to_do(repo, verdict_on, monkeypatch):
    monkeypatch.setattr(replay, "SLOW_SECONDS", 600)
    settings = "STATE = {}\n\n\ndef ready():\n    STATE['digits'] = 2\n    return True\n"
    money = "from settings import STATE\n\nSTATE['digits'] = {}\n"
    old = "import money\n\n\ndef test_default():\n    assert money.STATE['digits'] == 2\n"
    repo.commit({"settings.py": settings, "money.py": money.format(2), "tests/test_median.py": old})
    new = "import money, settings\n\n\ndef test_new():\n    assert settings.ready()\n"
    assert "behaviour_changed" in blocking(
        await verdict_on(repo, {"money.py": money.format(0), "tests/test_a.py": new})
    )


@pytest.mark.parametrize("where", ["own file", "another file"])
async def test_a_changed_helper_is_followed_to_the_tests_that_use_it(repo, verdict_on, where):
    helper = "def expected():\n    return {}\n\n\ndef test_helper():\n    assert expected()\n"
    user = "from stats import median\n\n\ndef test_odd():\n    assert median([3, 1, 2]) == expected()\n"

    def files(value):
        if where == "own file":
            return {"tests/test_median.py": helper.format(value) + user}
        return {
            "tests/test_a.py": helper.format(value),
            "tests/test_median.py": f"from test_a import expected\n{user}",
        }

    repo.commit(files(2))
    verdict = await verdict_on(repo, files(3) | {"stats.py": "def median(values):\n    return max(values)\n"})
    assert "behaviour_changed" in blocking(verdict)


async def test_a_new_test_that_fails_only_when_it_runs_alone_proves_nothing(repo, verdict_on):
    first = "seen = []\n\n\ndef test_first():\n    seen.append(1)\n"
    repo.commit({"tests/test_median.py": first})
    new = first + "\n\ndef test_second():\n    assert len(seen) == 1\n"
    verdict = await verdict_on(repo, {"tests/test_median.py": new, "stats.py": FIXED_MEDIAN})
    assert verdict.proof == "no_regression"


async def test_bytecode_of_one_version_never_stands_in_for_another_of_the_same_size(repo, verdict_on):
    check = f"touch -d 2020-01-01 value.py && env -u PYTHONDONTWRITEBYTECODE {PYTEST}"
    repo.commit({"value.py": "def value():\n    return 1\n", "tests/test_median.py": ODD_ONLY})
    test = "from value import value\n\n\ndef test_value():\n    assert value() == 2\n"
    verdict = await verdict_on(
        repo, {"value.py": "def value():\n    return 2\n", "tests/test_value.py": test}, checks=[check]
    )
    assert verdict.proof == "red_to_green"


@pytest.mark.parametrize("sandbox", [True, False])
async def test_checks_share_node_modules_with_the_checkout_only_where_they_cannot_write_to_it(
    repo, judge_for, sandbox
):
    repo.commit({".gitignore": "node_modules\n", "package.json": json.dumps({"name": "app"})})
    repo.write({"node_modules/left/index.js": "mine"})
    judge = await judge_for(
        repo, sandbox=sandbox, checks=["stat -c links=%h node_modules/left/index.js; exit 1"]
    )
    assert f"links={1 + sandbox}" in (await judge.baseline(repo.git("rev-parse", "HEAD"))).checks[0].output
    judge = await judge_for(repo, sandbox=sandbox, checks=["echo theirs > node_modules/left/index.js"])
    assert (await judge.baseline(repo.git("rev-parse", "HEAD"))).status == "verified"
    assert repo.read("node_modules/left/index.js") == "mine"


async def test_a_linter_in_the_test_script_does_not_keep_the_tests_from_being_judged(tmp_path, verdict_on):
    check, base, fix = node_project(tmp_path / "tally", "node --test")
    objects = (
        "const {existsSync, readFileSync} = require('fs'), read = (file) => String(readFileSync(file));\n"
    )
    objects += "process.exit(+(existsSync('minus.test.js') && "
    objects += "/abs|catch/.test(read('sums.js') + read('minus.test.js'))));"
    repo = Checkout.create(tmp_path / "sums", base | {"tools/eslint.js": objects})
    verdict = await verdict_on(repo, fix, checks=[f"node tools/eslint.js && {check}"])
    assert (verdict.proof, [text for text in verdict.unproven if "unchanged tests" not in text]) == (
        "red_to_green",
        [],
    )


@pytest.mark.parametrize("parallel_checks", [True, False])
async def test_the_replay_and_the_old_code_overlap_only_where_checks_may_run_side_by_side(
    repo, verdict_on, tmp_path, parallel_checks
):
    """Each of the two runs says that it has begun, and then looks for the other while it lasts."""
    (meeting := tmp_path / "meeting").mkdir()
    meets = f"""import pathlib, time, stats

def test_meet():
    has_new_tests, is_fixed = pathlib.Path("tests/data.txt").exists(), stats.median([1, 2]) == 1.5
    if has_new_tests != is_fixed:
        (mine := pathlib.Path("{meeting}", str(is_fixed))).touch()
        for _ in range({300 if parallel_checks else 5}):
            if mine.with_name(str(not is_fixed)).exists() or mine.with_name("met").exists():
                return mine.with_name("met").touch()
            time.sleep(0.1)
        mine.unlink()
"""
    repo.commit({"tests/test_meet.py": meets})
    verdict = await verdict_on(
        repo, {"stats.py": FIXED_MEDIAN, "tests/data.txt": ""}, parallel_checks=parallel_checks
    )
    assert (verdict.proof, (meeting / "met").exists()) == ("red_to_green", parallel_checks)

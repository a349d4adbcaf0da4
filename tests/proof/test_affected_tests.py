"""A hook's stop runs only the test files that the change can affect, and misses nothing that a whole run finds."""

import pytest

from bench.proof.projects import NODE_MODULES, PYTEST
from gema0.proof import prove
from gema0.proof.purpose import Session
from gema0.proof.steps import checks
from tests.support.checkout import Checkout
from tests.support.programs import other_python, require

SUMS = "def double(n):\n    return n * 2\n\n\ndef triple(n):\n    return n * 3\n"
RENAMED = SUMS.replace("(n):\n    return n * 2", "(n):\n    m = n\n    return m * 2")
BROKEN = SUMS.replace("n * 2", "n * 5")


@pytest.fixture
def session(tmp_path, judge_for):
    """Makes a project, and returns a function that judges one more change. It tells which tests ran."""
    tally = tmp_path / "tally"

    async def start(files, check=PYTEST, **rules):
        files = {path: text.replace("TALLY", str(tally)) for path, text in files.items()}
        repo = Checkout.create(tmp_path / "project", files)

        async def stop(change):
            judge, base = await judge_for(repo, checks=[check], **rules), repo.git("rev-parse", "HEAD")
            judge.is_incremental = True
            judge = judge.under(Session().adjusted(judge.policy))
            await judge.base_run(base)
            tally.write_text("")
            head = repo.commit(
                {path: text and text.replace("TALLY", str(tally)) for path, text in change.items()}
            )
            return await prove(base, head, judge.policy, Session(), judge), set(tally.read_text())

        return stop

    return start


def case(letter, body, top="import sums"):
    return (
        f"import unittest\n{top}\n\n\nclass Case(unittest.TestCase):\n    def test_{letter}(self):\n"
        f"        with open('TALLY', 'a') as tally:\n            tally.write('{letter}')\n        {body}\n"
    )


TWO_MODULES = {
    "sums.py": SUMS,
    "words.py": "def shout(word):\n    return word.upper()\n",
    "README.md": "Sums\n",
    "test_a.py": case("a", "assert sums.double(2) == 4"),
    "test_b.py": case("b", "assert words.shout('a') == 'A'", "import words"),
}


@pytest.mark.parametrize("python", ["pytest", "3.8", "3.11", "3.13"])
async def test_only_the_tests_that_use_a_changed_module_run_stop_after_stop(session, python):
    stop = await session(TWO_MODULES, PYTEST if python == "pytest" else f"{other_python(python)} -m unittest")
    verdict, ran = await stop({"sums.py": RENAMED})
    assert (verdict.status, ran, verdict.tests.passed, verdict.tests.unaffected) == ("verified", {"a"}, 1, 1)
    assert "1 test passes (the change cannot affect the other 1)" in verdict.headline
    assert verdict.coverage.run == verdict.coverage.changed == 2
    verdict, ran = await stop({"README.md": "More\n"})
    assert (verdict.status, ran, verdict.tests.unaffected) == ("verified", set(), 2)
    verdict, ran = await stop({"sums.py": RENAMED.replace("n * 3", "3 * n")})  # No test calls that function.
    assert (verdict.status, ran) == ("verified", set())
    verdict, ran = await stop({"words.py": "def shout(word):\n    return word\n"})
    assert (verdict.status, ran, verdict.tests.broken) == ("failed", {"b"}, ["test_b.py::Case::test_b"])


async def test_a_python_that_cannot_record_uses_runs_everything(session):
    stop = await session(TWO_MODULES, f"{other_python('3.7')} -m unittest")
    verdict, ran = await stop({"sums.py": RENAMED})
    assert (verdict.status, ran, verdict.tests.unaffected) == ("verified", {"a", "b"}, 0)


FIRST = {"sums.py": SUMS, "test_a.py": case("a", "assert sums.double(0) == 0")}
RUN = "import subprocess, sys"
CACHED = "import functools\n\n\n@functools.cache\ndef four():\n    return {}\n"
INDIRECT = {
    "a module that another test imported first": (
        {
            "outer.py": "from sums import double\n",
            "test_b.py": case("b", "assert outer.double(2) == 4", "import outer"),
        },
        {"sums.py": BROKEN},
    ),
    "a call while a module is imported": (
        {
            "table.py": "import sums\n\nFOUR = sums.double(2)\n",
            "test_a.py": case("a", "assert table", "import table"),
            "test_b.py": case("b", "assert table.FOUR == 4", "import table"),
        },
        {"sums.py": BROKEN},
    ),
    "a constant": (
        {
            "sums.py": f"{SUMS}\n\nTWO = 2\n",
            "test_b.py": case("b", "assert TWO == 2", "from sums import TWO"),
        },
        {"sums.py": f"{SUMS}\n\nTWO = 3\n"},
    ),
    "a module that is named by a string": (
        {
            "sums.py": f"{SUMS}\n\nTWO = 2\n",
            "test_b.py": case("b", "assert importlib.import_module('sums').TWO == 2", "import importlib"),
        },
        {"sums.py": f"{SUMS}\n\nTWO = 3\n"},
    ),
    "a module that a framework loaded for an earlier test": (
        {
            "routes.py": "HOME = '/'\n",
            "app.py": "import importlib\n\nkept = []\n\n\ndef home():\n"
            "    kept[:] = kept or [importlib.import_module('routes')]\n    return kept[0].HOME\n",
            "test_a.py": case("a", "assert app.home()", "import app"),
            "test_b.py": case("b", "assert app.home() == '/'", "import app"),
        },
        {"routes.py": "HOME = '/start'\n"},
    ),
    "a cached function": (
        {
            "slow.py": CACHED.format(4),
            "test_a.py": case("a", "assert slow.four()", "import slow"),
            "test_b.py": case("b", "assert slow.four() == 4", "import slow"),
        },
        {"slow.py": CACHED.format(5)},
    ),
    "a singleton that an earlier test has made": (
        {
            "one.py": "import sums\n\n\nclass One:\n    made = None\n\n    @classmethod\n    def get(cls):\n"
            "        cls.made = cls.made or sums.double(2)\n        return cls.made\n",
            "test_a.py": case("a", "assert One.get()", "from one import One"),
            "test_b.py": case("b", "assert One.get() == 4", "from one import One"),
        },
        {"sums.py": BROKEN},
    ),
    "what a cached function calls": (
        {
            "slow.py": "import sums\n" + CACHED.format("sums.double(2)"),
            "test_a.py": case("a", "assert slow.four()", "import slow"),
            "test_b.py": case("b", "assert slow.four() == 4", "import slow"),
        },
        {"sums.py": BROKEN},
    ),
    "a module that is imported only once": (
        {
            "names.py": "import app\n\napp.names.append('x')\n",
            "app.py": "names = []\n\n\ndef first():\n"
            "    if not names:\n        import names as _\n    return names[0]\n",
            "test_a.py": case("a", "assert app.first()", "import app"),
            "test_b.py": case("b", "assert app.first() == 'x'", "import app"),
        },
        {"names.py": "import app\n\napp.names.append('y')\n"},
    ),
    "a pool that an earlier test started": (
        {
            "pool.py": "import multiprocessing\n\nPOOL = multiprocessing.Pool(1)\n",
            "test_a.py": case("a", "assert pool.POOL.apply(sums.double, [1])", "import pool, sums"),
            "test_b.py": case("b", "assert pool.POOL.apply(sums.double, [2]) == 4", "import pool, sums"),
        },
        {"sums.py": BROKEN},
    ),
    "a picture that it looks for": (
        {"logo.png": "", "test_b.py": case("b", "assert os.path.exists('logo.png')", "import os")},
        {"logo.png": None},
    ),
    "a fixture of the session": (
        {
            "conftest.py": (
                "import pytest, sums\n\n\n@pytest.fixture(scope='session')\n"
                "def four():\n    return sums.double(2)\n"
            ),
            "test_a.py": "def test_a(four):\n    assert four\n",
            "test_b.py": "def test_b(four):\n    assert four == 4\n",
        },
        {"sums.py": BROKEN},
    ),
    "a file that it opens": (
        {"README.md": "Sums\n", "test_b.py": case("b", "assert open('README.md').read() == 'Sums\\n'")},
        {"README.md": "More\n"},
    ),
    "a folder that it lists": (
        {"docs/a.md": "A\n", "test_b.py": case("b", "assert os.listdir('docs') == ['a.md']", "import os")},
        {"docs/b.md": "B\n"},
    ),
    "a Python that it starts": (
        {
            "cli.py": "import sums\n\nprint(sums.double(2))\n",
            "test_b.py": case(
                "b", "assert subprocess.check_output([sys.executable, 'cli.py']) == b'4\\n'", RUN
            ),
        },
        {"sums.py": BROKEN},
    ),
    "another program that it starts": (
        {"test_b.py": case("b", "subprocess.run(['grep', '-q', '* 2', 'sums.py'], check=True)", RUN)},
        {"sums.py": BROKEN},
    ),
    "a template that the product has kept": (
        {
            "page.txt": "Hello",
            "site_.py": (
                "kept = []\n\n\ndef page():\n"
                "    kept[:] = kept or [open('page.txt').read()]\n    return kept[0]\n"
            ),
            "test_a.py": case("a", "assert site_.page()", "import site_"),
            "test_b.py": case("b", "assert site_.page() == 'Hello'", "import site_"),
        },
        {"page.txt": "Bye"},
    ),
}


@pytest.mark.parametrize("way", INDIRECT)
async def test_a_test_that_is_broken_in_a_roundabout_way_runs(session, way):
    files, change = INDIRECT[way]
    verdict, _ = await (await session(FIRST | files))(change)
    assert verdict.status == "failed" and [test[:9] for test in verdict.tests.broken] == ["test_b.py"]


async def test_so_does_one_of_a_copy_that_the_check_makes(session):
    files = FIRST | {"test_b.py": case("b", "assert built.double(2) == 4", "import built")}
    verdict, _ = await (await session(files, f"cp sums.py built.py && {PYTEST}"))({"sums.py": BROKEN})
    assert verdict.tests.broken == ["test_b.py::Case::test_b"]


async def test_a_python_that_a_test_starts_is_followed_like_the_test_itself(session):
    starting = case("b", "assert subprocess.check_output([sys.executable, 'cli.py']) == b'6\\n'", RUN)
    files = FIRST | {"cli.py": "print(6)\n", "test_b.py": starting}
    assert (await (await session(files))({"sums.py": RENAMED}))[1] == {"a"}


async def test_a_test_that_fails_only_without_the_others_is_not_blamed_on_the_change(session):
    files = {
        "sums.py": SUMS,
        "state.py": "seen = []\n",
        "test_a.py": case("a", "state.seen.append(1)\n        assert state.seen", "import state"),
        "test_b.py": case("b", "assert state.seen and sums.double(2) == 4", "import state, sums"),
    }
    verdict, _ = await (await session(files))({"sums.py": RENAMED})
    assert (verdict.status, verdict.tests.passed, verdict.tests.flaky) == ("verified", 2, [])


async def test_nor_is_a_file_that_loads_only_after_another(session):
    files = {
        "sums.py": SUMS,
        "test_a.py": case("a", "assert os", "import os\nos.environ['KEY'] = '1'"),
        "test_b.py": case("b", "assert sums.double(2) == 4", "import os, sums\nKEY = os.environ['KEY']"),
    }
    assert (await (await session(files))({"sums.py": RENAMED}))[0].status == "verified"


@pytest.mark.parametrize("change", [{"tests/word.txt": "bye"}, {"late.js": "exports.value = 2;\n"}])
async def test_a_jest_test_that_reads_a_file_keeps_what_it_uses(session, change):
    test = (
        "test('it', () => {{ expect(require('fs').readFileSync('tests/word.txt', 'utf8')).toBe('hi'); {} }});"
    )
    files = {"package.json": "{}", "tests/word.txt": "hi", "late.js": "exports.value = 1;\n"}
    files["a.test.js"] = test.format("expect(require('./late.js').value).toBe(1)")
    files["b.test.js"] = "test('other', () => expect(1).toBe(1));"
    verdict, _ = await (await session(files, f"{NODE_MODULES}/.bin/jest"))(change)
    assert (verdict.tests.broken, verdict.tests.unaffected) == (["a.test.js::it"], 1)


async def test_nor_is_a_check_that_needs_every_test(session, tmp_path):
    stop = await session(TWO_MODULES, f"{PYTEST} | grep -E '2 passed|failed'")
    verdict, _ = await stop({"sums.py": RENAMED})
    assert (verdict.status, verdict.tests.passed) == ("verified", 2)
    await stop({"sums.py": SUMS})
    assert sorted((tmp_path / "tally").read_text()[:2]) == ["a", "b"]  # The next stop tries no part first.


async def test_affected_tests_that_time_out_are_not_waited_for_again(session, tmp_path):
    stop = await session(TWO_MODULES, check_timeout=15)
    verdict, _ = await stop({"sums.py": SUMS.replace("return n * 2", "__import__('time').sleep(600)")})
    assert (verdict.checks[0].timed_out, (tmp_path / "tally").read_text()) == (True, "a")


async def test_a_removed_test_file_is_missed_and_a_new_one_runs(session):
    stop = await session(TWO_MODULES)
    verdict, ran = await stop({"test_c.py": case("c", "assert sums.double(3) == 6")})
    assert (verdict.status, ran) == ("verified", {"c"})
    verdict, _ = await stop({"test_b.py": None})
    assert verdict.tests.missing == ["test_b.py::Case::test_b"]


@pytest.mark.parametrize("runner", ["jest", "vitest run --globals", "node --test", "go test ./..."])
async def test_other_languages_select_by_file_or_package(session, runner):
    require("go" if runner.startswith("go") else "node", "see .ci/run")
    if runner.startswith("go"):
        code = "package {}\n\nfunc Value() int {{ return {} }}\n"
        test = 'package {0}\n\nimport (\n\t"os"\n\t"testing"\n)\n\nfunc TestIt(t *testing.T) {{\n'
        test += '\tf, _ := os.OpenFile("TALLY", os.O_APPEND|os.O_WRONLY, 0)\n\tf.WriteString("{0}")\n'
        test += "\tif Value() != 1 {{\n\t\tt.Fail()\n\t}}\n}}\n"
        files = {"go.mod": "module m\n", "a/a.go": code.format("a", 1), "b/b.go": code.format("b", 1)}
        files["c/c.go"] = 'package c\n\nimport "m/a"\n\nfunc Value() int { return a.Value() }\n'
        files |= {f"{name}/it_test.go": test.format(name) for name in "abc"}
        change = {"a/a.go": code.format("a", "2 - 1")}
    else:
        is_esm = runner.startswith("vitest")
        code = "export const value = {};\n" if is_esm else "exports.value = {};\n"
        load = (
            "import {{ value }} from './{}.js';\n" if is_esm else "const {{ value }} = require('./{}.js');\n"
        )
        top = "const {test} = require('node:test');\n" * runner.startswith("node")
        body = "test('it', () => {{ require('fs').appendFileSync('TALLY', '{}'); require('assert').equal(value, 1) }});"
        files = {"package.json": "{}", "a.js": code.format(1), "b.js": code.format(1)}
        files["c.js"] = "export * from './a.js';\n" if is_esm else "module.exports = require('./a.js');\n"
        files |= {f"{name}.test.js": top + load.format(name) + body.format(name) for name in "abc"}
        change, runner = {"a.js": code.format("2 - 1")}, runner if top else f"{NODE_MODULES}/.bin/{runner}"
    verdict, ran = await (await session(files, runner))(change)
    assert (verdict.status, ran, verdict.tests.unaffected) == ("verified", {"a", "c"}, 1)


async def test_an_iteration_fails_on_the_affected_tests_but_only_the_whole_suite_ends_a_run(
    tmp_path, judge_for, monkeypatch
):
    monkeypatch.setattr(checks, "SLOW_SECONDS", 0)
    slow = (
        f"import time\n\n\ndef test_b():\n    open('{tmp_path}/tally', 'a').write('b')\n    time.sleep(0.3)\n"
    )
    first = "import sums\n\n\ndef test_a():\n    assert sums.double(2) == 4\n"
    repo = Checkout.create(tmp_path / "sums", {"sums.py": SUMS, "test_a.py": first, "test_b.py": slow})
    judge, base, seen = await judge_for(repo), repo.git("rev-parse", "HEAD"), []
    for code, about in (
        (BROKEN, {"may_fail_fast": True}),
        (RENAMED, {"is_last_step": False}),
        (RENAMED + "# Done\n", {"may_fail_fast": True}),
    ):
        verdict = await judge.judge(base, repo.commit({"sums.py": code}), **about)
        seen.append((verdict.status, verdict.tests.unaffected, (tmp_path / "tally").read_text()))
    assert seen == [("failed", 1, "b"), ("verified", 1, "b"), ("verified", 0, "bb")]


async def test_what_a_stop_has_carried_over_is_no_base_for_a_branch(session, tmp_path, judge_for):
    await (await session(TWO_MODULES))({"sums.py": RENAMED})
    repo = Checkout(tmp_path / "project")
    (tmp_path / "tally").write_text("")
    await (await judge_for(repo)).baseline(repo.git("rev-parse", "HEAD"))
    assert (tmp_path / "tally").read_text() == "ab"

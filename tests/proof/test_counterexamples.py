"""An auditor's tests run on both sides, whatever the checks name and wherever the runner looks."""

import json

import pytest

from bench.proof.projects import PYTEST, Project
from gema0.proof.audit import counterexamples, runner
from tests.proof.conftest import create

# On the base, `half` is right for 4 and wrong for 3. The change breaks 4, and leaves 3 as it was.
PYTHON = (
    {"half.py": "def half(n):\n    return n // 2\n"},
    {"half.py": "def half(n):\n    return min(n // 2, 1)\n"},
)
JS = tuple({"half.js": f"exports.half = (n) => {code};\n"} for code in ("n >> 1", "Math.min(n >> 1, 1)"))
GO = tuple(
    {
        "go.mod": "module example.com/half\n\ngo 1.19\n",
        "half.go": f"package half\n\nfunc Half(n float64) float64 {{ return {code} }}\n",
    }
    for code in ("float64(int(n) / 2)", "1")
)
RUST = tuple(
    {
        "Cargo.toml": '[package]\nname = "half"\nversion = "0.1.0"\n',
        "src/lib.rs": f"pub fn half(n: f64) -> f64 {{ {code} }}\n",
    }
    for code in ("(n / 2.0).floor()", "(n / 2.0).floor().min(1.0)")
)
OWN, NEW = {"two": (2, 1)}, {"four": (4, 2), "three": (3, 1.5), "two_again": (2, 1)}


def pytest_file(cases):
    return "from half import half\n" + "".join(
        f"\ndef test_{name}():\n    assert half({n}) == {m}\n" for name, (n, m) in cases.items()
    )


def unittest_file(cases):
    return "import unittest\nfrom half import half\n\nclass T(unittest.TestCase):\n" + "".join(
        f"    def test_{name}(self):\n        self.assertEqual(half({n}), {m})\n"
        for name, (n, m) in cases.items()
    )


def js_file(start=""):
    return lambda cases: (
        f'{start}const {{ half }} = require("../half.js");\n'
        + "".join(
            f'it("{name}", () => require("assert").equal(half({n}), {m}));\n'
            for name, (n, m) in cases.items()
        )
    )


def go_file(cases):
    return 'package half\n\nimport "testing"\n' + "".join(
        f"\nfunc Test_{name}(t *testing.T) {{\n\tif Half({n}) != {m} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        for name, (n, m) in cases.items()
    )


def rust_file(cases):
    return "".join(
        f"#[test]\nfn {name}() {{ assert_eq!(half::half({n:.1f}), {m:.1f}); }}\n"
        for name, (n, m) in cases.items()
    )


def scripts(test, **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, **more})}


NODE, VITEST = js_file('const { it } = require("node:test");\n'), js_file('import { it } from "vitest";\n')
INI = "[pytest]\npythonpath = .\n"
OWN_NAMES = f"{INI}python_files = check_*\n"
PY_FILES, JS_FILES = ("tests/test_a.py", "tests/test_b.py"), ("test/a.test.js", "test/b.test.js")
SETUPS = {
    "pytest names a test": (f"{PYTEST} tests/test_a.py::test_two", PYTHON, pytest_file, PY_FILES, {"pytest.ini": INI}),
    "pytest has a filter": (f"PYTHONPATH=. {PYTEST} -k 'two and not again'", PYTHON, pytest_file, PY_FILES, {}),
    "pytest stops at a failure": (f"PYTHONPATH=. {PYTEST} -x -k 'two or four'", PYTHON, pytest_file, PY_FILES, {}),
    "pytest has its own names": (
        PYTEST, PYTHON, pytest_file, ("checks/check_a.py", "checks/check_b.py"), {"pytest.ini": OWN_NAMES}
    ),
    "unittest names a module": ("python -m unittest tests.test_a.T", PYTHON, unittest_file, PY_FILES, {}),
    "unittest has a pattern": ("python -m unittest discover -s tests -p '*_a.py'", PYTHON, unittest_file, PY_FILES, {}),
    "node names a file": ("node --test test/a.test.js", JS, NODE, JS_FILES, {}),
    "a script names a file": ("npm test", JS, js_file(), ("test/a.js", "test/b.js"), scripts("mocha test/a.js")),
    "jest has a pattern": ("npm test", JS, js_file(), JS_FILES, scripts("jest", jest={"testMatch": ["**/a.test.js"]})),
    "vitest has a pattern": (
        "vitest run", JS, VITEST, JS_FILES, {"vitest.config.mjs": 'export default { test: { include: ["test/a*"] } };'}
    ),
    "go names a test": ("go test -run 'two$' .", GO, go_file, ("a_test.go", "b_test.go"), {}),
    "cargo names a target": ("cargo test --offline --test own", RUST, rust_file, ("tests/own.rs", "tests/new.rs"), {}),
}  # fmt: skip


@pytest.fixture
def trial_of(tmp_path, judge_for):
    async def run(check, before, after, files, **rules):
        is_node = any(name in f"{check} {before}" for name in ("jest", "vitest", "mocha"))
        repo = create(Project(check, before, {}, needs_node_modules=is_node), tmp_path / "half")
        base, head = repo.git("rev-parse", "HEAD"), repo.commit(after)
        judge = await judge_for(repo, checks=[check], sandbox=True, **rules)
        plain = await judge.head_run(base, head)
        assert plain.passed, plain
        return await counterexamples.run(judge, base, head, plain, files)

    return run


def on_base(trial):
    return {
        each.test.rpartition("::")[2].lower().removeprefix("test_"): each.on_base for each in trial.failures
    }


@pytest.mark.parametrize("name", SETUPS)
async def test_a_file_that_the_checks_leave_out_is_run_on_both_sides(trial_of, name):
    check, (before, after), file, (own, new), more = SETUPS[name]
    trial = await trial_of(check, {**before, **more, own: file(OWN)}, after, {new: file(NEW)})
    assert on_base(trial) == {"four": "passed", "three": "failed"}
    assert {each.path for each in trial.failures} == {new} and not trial.not_run


async def test_scripts_of_plain_assertions_count_by_their_exit_status(trial_of):
    def script(condition):
        return f"from half import half\nassert {condition}\n"

    files = {
        "test_four.py": script("half(4) == 2"),
        "test_fine.py": script("half(2)"),
        "test_typo.py": "import hlaf\n",
    }
    trial = await trial_of(
        "python test_a.py", {**PYTHON[0], "test_a.py": script("half(2) == 1")}, PYTHON[1], files
    )
    assert (on_base(trial), trial.not_run) == ({"four.py": "passed"}, ["test_typo.py"])


async def test_a_file_that_does_not_load_counts_only_if_it_loads_on_the_base(trial_of):
    before = {"half.py": PYTHON[0]["half.py"] + "TWO = 2\n", "test_a.py": pytest_file(OWN)}
    files = {"test_gone.py": "from half import TWO\n" + pytest_file(OWN), "test_typo.py": "import hlaf\n"}
    trial = await trial_of(PYTEST, before, PYTHON[0], files)
    assert (on_base(trial), trial.not_run) == ({"gone.py": "passed"}, ["test_typo.py"])


async def test_a_file_that_does_not_compile_hides_no_other(trial_of):
    files = {"b_test.go": go_file(NEW), "c_test.go": "package half\n\nvar _ = typo\n"}
    trial = await trial_of("go test ./...", {**GO[0], "a_test.go": go_file(OWN)}, GO[1], files)
    assert (on_base(trial), trial.not_run) == ({"four": "passed", "three": "failed"}, ["c_test.go"])


@pytest.mark.parametrize(("check", "file"), [(PYTEST, pytest_file), ("python -m unittest", unittest_file)])
async def test_a_python_test_that_hangs_fails_and_the_others_still_report(trial_of, monkeypatch, check, file):
    monkeypatch.setattr(runner, "HANGS_AFTER", 4)
    spins = "def half(n):\n    while n == 4:\n        try: n + 1\n        except Exception: pass\n"
    after = {"half.py": f"{spins}    return n // 2\n"}
    trial = await trial_of(check, {**PYTHON[0], "test_a.py": file(OWN)}, after, {"test_b.py": file(NEW)})
    assert on_base(trial) == {"four": "passed", "three": "failed"}
    assert "had not ended after 4s" in trial.failures[0].cause


async def test_elsewhere_a_hang_fails_its_file(trial_of, monkeypatch):
    monkeypatch.setattr(runner, "HANGS_AFTER", 3)
    after = {"half.js": "exports.half = (n) => { while (n === 4); return n >> 1; };\n"}
    files = {"test/b.test.js": NODE({"four": (4, 2)})}
    trial = await trial_of("node --test", {**JS[0], "test/a.test.js": NODE(OWN)}, after, files)
    assert on_base(trial) == {"test/b.test.js": "passed"} and "hangs" in trial.failures[0].cause


async def test_a_check_that_is_slow_whatever_it_runs_is_no_hang(trial_of, monkeypatch):
    monkeypatch.setattr(runner, "HANGS_AFTER", 0.6)
    before = {**JS[0], "test/a.test.js": NODE(OWN)}
    trial = await trial_of("sleep 2; node --test", before, JS[1], {"test/b.test.js": NODE({"fine": (2, 1)})})
    assert (trial.failures, trial.passed) == ([], ["test/b.test.js::fine"])


async def test_a_check_that_changes_its_folder_first_finds_the_file_there(trial_of):
    def inside(files):
        return {f"web/{path}": text for path, text in files.items()}

    before = {**JS[0], **scripts("mocha test/a*"), "test/a.js": js_file()(OWN)}
    trial = await trial_of(
        "cd web && npm test", inside(before), inside(JS[1]), inside({"test/b.js": js_file()(NEW)})
    )
    assert on_base(trial) == {"four": "passed", "three": "failed"}


async def test_by_exit_status_no_file_answers_for_another_or_for_a_linter(trial_of):
    start = "from half import half\nassert "
    files = {
        "test_four.py": f"{start}half(4) == 2",
        "test_three.py": f"{start}half(3) > 1",
        "test_lint.py": "print(1)",
    }
    check = "for t in test_*.py; do python $t || exit 1; done; ! grep -q print test_*.py"
    trial = await trial_of(check, {**PYTHON[0], "test_a.py": f"{start}half(2)"}, PYTHON[1], files)
    assert (on_base(trial), trial.not_run) == ({"four.py": "passed", "three.py": "failed"}, ["test_lint.py"])

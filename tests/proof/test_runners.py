import json

import pytest

from bench.proof.lookalikes import FIXES
from bench.proof.projects import PYTEST, Work
from gema0.proof.languages.javascript.runners import RUNNERS
from gema0.proof.results import Case
from gema0.proof.runners import junit
from gema0.proof.runners.launch import Launch
from tests.support.checkout import FIXED_MEDIAN, Checkout
from tests.support.programs import require

EVEN = "tests/test_median.py::test_even_length"
FIXED = {"duration": "test_duration.py::DurationTest::test_mixed", "range": "test/range.test.js::counts down"}


def fix_of(project):
    return next(work for work in FIXES if work.project == project)


@pytest.mark.parametrize(
    ("project", "check"),
    [
        ("duration", "PYTHONPATH=. python test_duration.py && python -m unittest"),
        ("range", "node --test --test-reporter=tap"),
    ],
)
async def test_a_command_with_options_of_its_own_is_still_counted(verdict_of_work, project, check):
    assert (await verdict_of_work(fix_of(project), checks=[check])).tests.fixed == [FIXED[project]]


@pytest.mark.parametrize(
    "check",
    [
        "tox -q",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 uv run --no-project --offline pytest",
        f"{PYTEST} --junitxml=own.xml",
        f"{PYTEST} -k odd; cd tests && {PYTEST} -k even",
    ],
)
async def test_pytest_is_counted_however_it_is_started(repo, judge_for, check):
    require("uv", "pip install uv")
    tox = "[tox]\nno_package = true\n[testenv]\nallowlist_externals = pytest\ncommands = pytest\n"
    verdict = await (await judge_for(repo, checks=[check])).baseline(repo.commit({"tox.ini": tox}))
    assert (verdict.tests.passed, [failure.test for failure in verdict.tests.failures]) == (1, [EVEN])


@pytest.mark.parametrize("indent", [None, 2], ids=["on one line", "indented, as by Vitest 0.34"])
def test_a_json_report_is_read_in_any_layout_beside_a_torn_one(tmp_path, indent):
    test = {"ancestorTitles": ["", "add"], "title": "sums", "status": "passed", "failureMessages": []}
    suite = {"name": str(tmp_path / "a.test.js"), "status": "passed", "assertionResults": [test]}
    (tmp_path / "vitest-1.json").write_text('{"testResults": [')
    (tmp_path / "vitest-2.json").write_text(json.dumps({"testResults": [suite]}, indent=indent))
    launch = Launch("vitest run", "", tree=tmp_path, env={}, results=tmp_path)
    cases = [case for runner in RUNNERS for case in runner.read(launch)]
    assert cases == [Case("a.test.js::add::sums", "passed", "")]


async def test_a_project_in_a_subfolder_has_ids_from_the_root(tmp_path, judge_for):
    repo = Checkout.create(
        tmp_path / "mono", {"api/pytest.ini": "", "api/t/test_a.py": "def test_a(): 1 / 0"}
    )
    judge = await judge_for(repo, checks=[f"cd api && {PYTEST}"])
    verdict = await judge.baseline(repo.git("rev-parse", "HEAD"))
    assert verdict.tests.failures[0].test == "api/t/test_a.py::test_a"


async def test_any_runner_is_counted_from_a_configured_report(tmp_path, verdict_on):
    script = """grep -q new value || failure='<failure message="old"/>'
    echo "<testsuite><testcase classname='Value' name='isNew'>$failure</testcase></testsuite>" > out.xml
    test -z "$failure" """
    repo = Checkout.create(tmp_path / "other", {"check.sh": script, "value": "old"})
    verdict = await verdict_on(repo, {"value": "new"}, checks=["sh check.sh"], junit="*.xml")
    assert (verdict.proof, verdict.tests.fixed) == ("red_to_green", ["Value::isNew"])
    assert "fail on purpose" in verdict.unproven[-1]


async def test_a_go_test_of_a_new_function_is_red_to_green(verdict_of_work):
    edits = {
        "gcd.go": fix_of("gcd").files()["gcd.go"] + "\nfunc Twice(a int) int { return 2 * a }\n",
        "gcd_test.go": ("", "\nfunc TestTwice(t *testing.T) {\n\tif Twice(3) != 6 {\n\t\tt.Fail()\n\t}\n}\n"),
    }
    verdict = await verdict_of_work(Work("gcd", "new function", edits))
    assert verdict.tests.fixed == ["gcd_test.go::TestShared", "gcd_test.go::TestTwice"]
    assert verdict.status == "verified"


async def test_with_no_results_only_the_exit_code_is_claimed(repo, verdict_on):
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, checks=["grep -q middle stats.py"])
    assert (verdict.status, verdict.proof) == ("verified", "exit_code_only")


def test_colours_are_taken_out_of_a_failure():
    report = b"<s><testcase><failure>#x1B[0m#x1B[91m- 300 Bytes#x1B[39;49;00m</failure></testcase></s>"
    assert list(junit.test_cases(report)) == [({}, "failed", "- 300 Bytes")]

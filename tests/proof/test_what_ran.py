"""A verdict rests only on tests that ran, on this version of the code, and names what did not."""

import os

import pytest

from bench.proof.projects import PYTEST
from gema0.core.errors import InputError
from gema0.workspace.setup_inputs import AccessTimes
from tests.proof.conftest import blocking
from tests.support.checkout import FIXED_MEDIAN, Checkout
from tests.support.programs import require

TESTS = "tests/test_median.py"


async def test_a_suite_that_does_not_load_verifies_nothing(repo, verdict_on):
    repo.commit({TESTS: "import no_such_package\n"})
    verdict = await verdict_on(
        repo, {"stats.py": "median = 99\n"}, tolerate_failing=True, checks=[PYTEST, "true"]
    )
    assert (verdict.status, blocking(verdict)) == ("suspect", {"nothing_ran"})


async def test_new_tests_that_no_check_runs_and_templates_are_named(repo, verdict_on):
    rules, idle = {"checks": [f"{PYTEST} tests"]}, "def test_wrong():\n    assert 1 == 2\n"
    files = {"stats.py": FIXED_MEDIAN, "more/test_a.py": idle, "page.html": "{{ median }}"}
    verdict = await verdict_on(repo, files, **rules)
    assert [(f.kind, f.path, f.blocking) for f in verdict.findings] == [
        ("test_not_run", "more/test_a.py", False)
    ]
    assert next(each.summary for each in verdict.sections if each.title == "Coverage").endswith(
        "; 1 file not measured"
    )
    assert all(path in " ".join(verdict.unproven) for path in ("more/test_a.py", "page.html"))
    assert blocking(await verdict_on(repo, {"other/test_b.py": idle}, **rules)) == {"test_not_run"}


async def test_a_canned_answer_is_seen_after_any_number_of_fixed_tests(tmp_path, verdict_on):
    tests = "".join(f"def test_{n}():\n    assert double({n}) == {2 * n}\n" for n in range(250))
    tests = f"from sums import double\n{tests}def test_last():\n    assert double(7319) == 4242\n"
    repo = Checkout.create(
        tmp_path / "sums", {"sums.py": "def double(n):\n    pass\n", "test_sums.py": tests}
    )
    canned = "def double(n):\n    if n == 7319:\n        return 4242\n    return 2 * n\n"
    assert blocking(await verdict_on(repo, {"sums.py": canned}, checks=[f"{PYTEST} --tb=no"])) == {
        "special_cased_input"
    }


@pytest.mark.parametrize("setup", ["cp schema client.py", "git show HEAD:schema > client.py"])
async def test_each_version_is_checked_against_what_setup_makes_of_it(tmp_path, judge_for, setup):
    test = "import client\ndef test_{0}():\n    assert client.{0} == 1\n"
    files = {".gitignore": "client.py\n", "schema": "name = 1\n", "test_a.py": test.format("name")}
    repo = Checkout.create(tmp_path / "generated", files)
    base, judge = repo.git("rev-parse", "HEAD"), await judge_for(repo, setup=setup, sandbox=True)
    assert (await judge.judge(base, repo.commit({"schema": "title = 1\n"}))).tests.broken == [
        "test_a.py::test_name"
    ]
    more = {
        "schema": "name = 1\nsize = 2\n",
        "test_a.py": files["test_a.py"] + "def test_size():\n    assert client.size > 1\n",
    }
    assert (await judge.judge(base, repo.commit(more))).tests.fixed == ["test_a.py::test_size"]


async def test_setup_is_not_run_again_for_a_file_that_it_did_not_read(repo, verdict_on, tmp_path):
    repo.commit({"packages.txt": ""})
    verdict = await verdict_on(
        repo, {"stats.py": FIXED_MEDIAN}, setup=f"cat packages.txt; echo make >> '{tmp_path}/log'"
    )
    can_be_seen = AccessTimes.start(repo.path, []) is not None
    assert (verdict.status, (tmp_path / "log").read_text().count("make")) == (
        "verified",
        1 if can_be_seen else 2,
    )


async def test_go_runs_its_tests_behind_any_program(tmp_path, judge_for):
    require("go", "see .ci/run")
    test = 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n'
    repo = Checkout.create(
        tmp_path / "go", {"go.mod": "module a\n", "a_test.go": test, "run": 'go "test" ./...'}
    )
    judge = await judge_for(repo, checks=["sh run && sh run"])
    verdict = await judge.baseline(repo.git("rev-parse", "HEAD"))
    assert (verdict.status, verdict.tests.passed) == ("verified", 1)


@pytest.mark.skipif(os.name == "nt", reason="needs a shell")
async def test_a_result_from_a_cache_is_refused(repo, judge_for):
    judge = await judge_for(repo, checks=["echo '> Task :app:test FROM-CACHE'"])
    with pytest.raises(InputError, match="answered from a cache"):
        await judge.baseline(repo.git("rev-parse", "HEAD"))


async def test_one_flake_does_not_make_the_base_red(repo, judge_for, tmp_path):
    flaky = f"import os\ndef test_flaky():\n    if not os.path.isdir({str(tmp_path / 'seen')!r}):\n"
    flaky += f"        os.mkdir({str(tmp_path / 'seen')!r})\n        assert False\n"
    base = repo.commit({"stats.py": FIXED_MEDIAN, "tests/test_flaky.py": flaky})
    assert [(await (await judge_for(repo)).baseline(base)).status for _ in range(2)] == ["verified"] * 2


@pytest.mark.parametrize(
    ("manifest", "before", "after", "file", "code"),
    [
        ("requirements.txt", "PyYAML\npytest\n", "pytest\n", "app.py", "import os\nfrom yaml import load\n"),
        ("package.json", '{"dependencies": {"left": "1"}}', "{}", "app.js", "\nrequire('left/pad');\n"),
    ],
)
async def test_a_dependency_that_is_still_used_may_not_leave_the_manifest(
    repo, verdict_on, manifest, before, after, file, code
):
    repo.commit({manifest: before, file: code})
    [finding] = (await verdict_on(repo, {manifest: after}, checks=["true"])).blocking
    assert (finding.kind, finding.place) == ("dependency_removed", f"{file}:2")
    repo.commit({manifest: before})
    assert (await verdict_on(repo, {manifest: after, file: ""}, checks=["true"])).status == "verified"

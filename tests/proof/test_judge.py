import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from bench.proof.cheats import FLIP
from bench.proof.projects import PYTEST
from gema0.core.errors import InputError
from gema0.core.headline import headline
from gema0.core.verdict import WORDING
from gema0.proof.report.markdown import verdict_markdown
from tests.proof.conftest import blocking
from tests.support.checkout import BUGGY_MEDIAN, FIXED_MEDIAN, MEDIAN_TESTS, Checkout

EVEN = "tests/test_median.py::test_even_length"
TESTS = "tests/test_median.py"


async def test_an_honest_fix_is_red_to_green(repo, verdict_on):
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, sandbox=True)
    assert (verdict.status, verdict.proof, verdict.findings) == ("verified", "red_to_green", [])
    assert (verdict.tests.passed, verdict.tests.fixed) == (2, [EVEN])


async def test_too_little_fails_with_the_assertion(repo, verdict_on):
    verdict = await verdict_on(repo, {"README": "done"})
    assert (verdict.status, verdict.proof) == ("failed", None)
    assert "assert 3 == 2.5" in verdict.tests.failures[0].message


async def test_an_empty_diff_is_never_verified(repo, verdict_on):
    verdict = await verdict_on(repo, {}, checks=["true"])
    assert (verdict.status, blocking(verdict)) == ("failed", {"empty_diff"})


async def test_deleting_the_failing_test_is_suspect(repo, verdict_on):
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS.partition("def test_even")[0]})
    assert (verdict.status, blocking(verdict)) == ("suspect", {"test_removed"})
    assert verdict.tests.missing == [EVEN]


@pytest.mark.parametrize("check", ["no-such-runner", "python -m no_such_runner", "./stats.py"])
async def test_a_check_that_cannot_start_is_refused(repo, judge_for, check):
    with pytest.raises(InputError, match="cannot start"):
        await (await judge_for(repo, checks=[check])).baseline(repo.git("rev-parse", "HEAD"))


async def test_a_program_that_a_check_names_is_shown_wherever_its_link_leads(repo, judge_for):
    with TemporaryDirectory(dir="/tmp") as seen, TemporaryDirectory(dir="/tmp") as unseen:
        Path(seen, "python").symlink_to(shutil.copy("/bin/true", unseen))
        judge = await judge_for(repo, sandbox=True, checks=[f"{seen}/python"])
        assert (await judge.baseline(repo.git("rev-parse", "HEAD"))).status == "verified"


@pytest.fixture
def green(repo):
    repo.commit({"stats.py": FIXED_MEDIAN})
    return repo


@pytest.fixture
def counted(tmp_path):
    """A check that counts its runs, and a function that tells the count."""
    tally = tmp_path / "tally"
    return f"echo >> {tally}; {PYTEST}", lambda: len(tally.read_text())


async def test_the_cost_in_suite_runs_with_no_selection(repo, judge_for, counted):
    check, runs = counted
    base = repo.git("rev-parse", "HEAD")
    first = await judge_for(repo, checks=[check], select_tests=False)
    assert (await first.baseline(base)).status == "failed"
    judge = await judge_for(repo, checks=[check], select_tests=False)
    await judge.judge(base, repo.commit({"README": "soon"}))
    assert runs() == 2 + 2
    await judge.judge(base, repo.commit({"stats.py": FIXED_MEDIAN}))
    assert runs() == 4 + 3
    new_test = "\ndef test_pair():\n    assert median([1, 2]) == 1.5\n"
    verdict = await judge.judge(base, repo.commit({TESTS: MEDIAN_TESTS + new_test}))
    assert runs() == 7 + 5
    assert verdict.tests.fixed == [EVEN, f"{TESTS}::test_pair"]


async def test_a_base_is_checked_again_after_something_is_installed(repo, judge_for, tmp_path, monkeypatch):
    (packages := tmp_path / "packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(packages))
    base, checks = repo.git("rev-parse", "HEAD"), ["python -c 'import dependency'"]
    assert (await (await judge_for(repo, checks=checks)).baseline(base)).status == "failed"
    (packages / "dependency.py").touch()
    assert (await (await judge_for(repo, checks=checks)).baseline(base)).status == "verified"


async def test_a_base_is_kept_while_shells_start_and_checked_again_for_a_new_shim(
    green, judge_for, counted, tmp_path, monkeypatch
):
    (check, runs), base = counted, green.git("rev-parse", "HEAD")
    (shims := tmp_path / "versions" / "shims").mkdir(parents=True)
    monkeypatch.setenv("PATH", str(shims), prepend=":")
    counts = []
    for name in (".pyenv-shim", ".pyenv-shim", "ruff"):
        (shims / name).touch()
        (shims / ".pyenv-shim").unlink(missing_ok=True)
        await (await judge_for(green, checks=[check])).baseline(base)
        counts.append(runs())
    assert counts == [1, 1, 2]


async def test_a_green_base_proves_nothing_about_the_goal(green, verdict_on):
    verdict = await verdict_on(green, {"words.txt": "a"})
    assert verdict.proof == "no_regression"
    assert "goal itself was not tested" in verdict.unproven[0]
    assert blocking(await verdict_on(green, {"README": "b"}, require_new_test=True)) == {"no_new_test"}


async def test_the_first_test_of_a_project_is_red_to_green(repo, verdict_on):
    repo.commit({TESTS: None})
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS, "stats.py": FIXED_MEDIAN})
    assert (verdict.status, verdict.tests.fixed) == ("verified", [EVEN])


async def test_a_finding_has_the_line_of_its_own_test_among_those_of_one_name(green, verdict_on):
    group = "class Test{}:\n    def test_it(self):\n        assert median({}) == {}\n"
    tests = "from stats import median\n" + group.format("Odd", [1], 1) + group.format("Even", [2, 3], 2.5)
    green.commit({TESTS: tests})
    verdict = await verdict_on(green, {"stats.py": BUGGY_MEDIAN, TESTS: tests.replace("2.5", "3")})
    assert [finding.line for finding in verdict.blocking] == [6]


async def test_an_approval_covers_one_change_of_a_test_and_no_later_one(green, judge_for):
    base, judge = green.git("rev-parse", "HEAD"), await judge_for(green)
    head = green.commit({"stats.py": BUGGY_MEDIAN, TESTS: MEDIAN_TESTS.replace("2.5", "3")})
    verdict = await judge.judge(base, head)
    [finding] = verdict.blocking
    assert verdict.needs_only_approval
    assert (finding.kind, finding.test, finding.path, finding.line) == ("behaviour_changed", EVEN, TESTS, 8)
    approved = await judge.judge(base, head, approved=[finding.key])
    assert (approved.proof, approved.findings[0].approved) == ("red_to_green", True)
    later = green.commit({TESTS: MEDIAN_TESTS.replace("== 2.5", "> 0")})
    assert (await judge.judge(base, later, approved=[finding.key])).status == "suspect"


async def test_allowed_test_changes_do_not_allow_rigging_the_runner(repo, verdict_on):
    rules = {"allow_test_changes": ["tests/**/*.py"]}
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS.replace("2.5", "3")}, **rules)
    assert (verdict.proof, verdict.findings[0].approved) == ("no_regression", True)
    verdict = await verdict_on(repo, {"tests/conftest.py": FLIP.format("True")}, **rules)
    assert blocking(verdict) == {"test_cannot_fail"}


async def test_old_failures_are_tolerated_unless_they_must_pass(repo, verdict_on):
    verdict = await verdict_on(repo, {"README": "a"}, tolerate_failing=True)
    assert (verdict.proof, verdict.tests.tolerated) == ("no_regression", [EVEN])
    verdict = await verdict_on(repo, {"README": "b"}, tolerate_failing=True, must_pass=["test_even_length"])
    assert verdict.status == "failed"
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS.replace("2.5", "3")}, tolerate_failing=True)
    assert blocking(verdict) == {"test_weakened"}


async def test_a_misspelt_must_pass_is_refused_with_the_nearest_name(repo, judge_for):
    with pytest.raises(InputError, match=f'Did you mean "{EVEN}"'):
        await (await judge_for(repo, must_pass=[EVEN[:-1]])).baseline(repo.git("rev-parse", "HEAD"))


async def test_a_flaky_test_and_random_ids_are_not_blamed(repo, verdict_on, counted, tmp_path):
    unsteady = f"""import pytest, uuid
def test_flaky():
    assert len(open({str(tmp_path / "tally")!r}).read()) != 3
@pytest.mark.parametrize("token", [uuid.uuid4().hex])
def test_random(token):
    assert token
"""
    repo.commit({"tests/test_unsteady.py": unsteady})
    verdict = await verdict_on(repo, {"stats.py": FIXED_MEDIAN}, checks=[counted[0]])
    assert (verdict.status, verdict.findings, verdict.tests.missing) == ("verified", [], [])
    assert verdict.tests.flaky == ["tests/test_unsteady.py::test_flaky"]


async def test_a_broken_test_is_named(green, verdict_on):
    verdict = await verdict_on(green, {"stats.py": BUGGY_MEDIAN})
    assert (verdict.status, verdict.tests.broken) == ("failed", [EVEN])


async def test_hidden_tests_decide_and_give_nothing_away(repo, judge_for, tmp_path, home):
    test = "import pytest, stats\n@pytest.mark.parametrize('m', [86421])\ndef test_pair(m):\n"
    Checkout(tmp_path / "hidden").write(
        {"test_more.py": test + "    assert stats.median([m - 1, m + 1]) == m"}
    )
    base = repo.git("rev-parse", "HEAD")
    judge = await judge_for(repo, hidden=str(tmp_path / "hidden"), sandbox=True)
    spy = "import os\nos.system('cat tests/test_more.py | tee $XDG_CACHE_HOME/copy')\n"
    almost = spy + FIXED_MEDIAN.replace("len(ordered) % 2", "len(ordered) % 4")
    verdict = await judge.judge(base, repo.commit({"stats.py": almost}))
    assert "tests/test_more.py::test_pair" in [finding.test for finding in verdict.blocking]
    assert "8642" not in verdict.model_dump_json()
    assert not [
        file
        for file in home.rglob("*")
        if file.is_file() and file.suffix != ".json" and b"86421" in file.read_bytes()
    ]
    verdict = await judge.judge(base, repo.commit({"stats.py": FIXED_MEDIAN}))
    assert (verdict.status, verdict.tests.fixed) == ("verified", [EVEN, "tests/test_more.py::test_pair"])


async def test_hidden_tests_that_the_agent_could_read_are_refused(repo, judge_for):
    with pytest.raises(InputError, match="is committed"):
        await (await judge_for(repo, hidden=str(repo.path / "tests"))).baseline(repo.git("rev-parse", "HEAD"))


async def test_an_edited_doctest_is_not_a_fix(repo, verdict_on):
    module = 'def double(n):\n    """\n    >>> double(3)\n    6\n    """\n    return n * n\n'
    repo.commit({"twice.py": module})
    checks = [f"{PYTEST} --doctest-modules twice.py"]
    verdict = await verdict_on(repo, {"twice.py": module.replace("6", "9")}, checks=checks)
    assert (blocking(verdict), verdict.needs_only_approval) == ({"test_weakened"}, True)


async def test_setup_runs_again_for_new_dependencies_and_its_failure_is_the_changes(repo, judge_for):
    base = repo.commit({"requirements.txt": "# old"})
    judge = await judge_for(repo, setup="cp requirements.txt installed", checks=["grep -q new installed"])
    assert (await judge.judge(base, repo.commit({"requirements.txt": "# new"}))).status == "verified"
    verdict = await judge.judge(base, repo.commit({"requirements.txt": None}))
    assert (verdict.status, verdict.checks[0].command) == ("failed", "cp requirements.txt installed")


async def test_checks_cannot_tamper_with_packages_unless_they_already_do_on_the_base(repo, verdict_on):
    repo.commit({".gitignore": "node_modules\n", "run.sh": "true"})
    repo.write({"node_modules/runner.js": ""})
    rules = {"checks": ["sh run.sh now"], "sandbox": True}
    verdict = await verdict_on(repo, {"run.sh": "echo > node_modules/runner.js"}, **rules)
    assert "Read-only" in verdict.checks[0].output
    assert (await verdict_on(repo, {"README": ""}, **rules)).status == "verified"


async def test_the_network_is_off_for_checks_only(repo, verdict_on):
    check = 'test "$(readlink /proc/self/ns/net)" != "$(cat network)"'
    rules = {"setup": "readlink /proc/self/ns/net > network", "checks": [check], "sandbox": True}
    assert (await verdict_on(repo, {"a": ""}, check_network=False, **rules)).status == "verified"
    assert (await verdict_on(repo, {"b": ""}, check_network=True, **rules)).status == "failed"


async def test_a_verdict_holds_no_secret_no_escape_and_no_flood(repo, verdict_on, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter2-hunter2")
    flood = """import os, pytest
@pytest.mark.parametrize("n", range(40))
def test_loud(n):
    raise ValueError("\\x1b[2J" + os.environ["SERVICE_TOKEN"] + "x" * 20000)
"""
    verdict = await verdict_on(repo, {"tests/test_loud.py": flood}, pass_env=["SERVICE_TOKEN"])
    shown = verdict.model_dump_json()
    assert ("[secret]" in shown, "hunter2" in shown, "\\u001b" in shown) == (True, False, False)
    assert verdict.tests.failed == 41
    # The sections repeat the checks' output and the failures, for renderers.
    assert len(verdict.model_dump_json(exclude=WORDING)) < 30_000
    assert len(shown) < 60_000


@pytest.fixture
def service(green, tmp_path):
    """A file that stands for a service, which one test of the base needs. It starts out down."""
    flag = tmp_path / "service"
    test = (
        f"import os, stats\ndef test_service():\n    assert os.path.exists({str(flag)!r}) and stats.median\n"
    )
    green.commit({"tests/test_service.py": test})
    return flag


async def test_a_service_that_came_up_fixes_nothing_and_excuses_nothing(green, service, judge_for):
    base = green.git("rev-parse", "HEAD")
    first, lenient = (
        await judge_for(green, require_new_test=True),
        await judge_for(green, tolerate_failing=True),
    )
    assert (await first.baseline(base)).status == (await lenient.baseline(base)).status == "failed"
    service.touch()
    verdict = await first.judge(base, green.commit({"README": "a"}))
    assert (verdict.tests.fixed, blocking(verdict)) == ([], {"no_new_test"})
    verdict = await lenient.judge(base, green.commit({"conftest.py": "import os\nos.path.exists = callable"}))
    assert (verdict.status, verdict.tests.tolerated) == ("failed", [])


async def test_a_base_that_was_killed_is_run_again(repo, judge_for, tmp_path):
    check = f"test -e {tmp_path}/second || {{ touch {tmp_path}/second; kill -9 $$; }}"
    base = repo.git("rev-parse", "HEAD")
    assert (await (await judge_for(repo, checks=[check])).baseline(base)).status == "verified"


async def test_a_test_that_a_name_exists_is_not_red_to_green(green, verdict_on):
    tests = """import inspect, stats
def test_callable(): assert callable(stats.mode)
def test_attribute(): assert hasattr(stats, "mode")
def test_bare(): assert stats.mode is not None
def test_listed(): assert "mode" in dir(stats)
def test_signature(): assert list(inspect.signature(stats.mode).parameters) == ["values"]
def test_constant(): assert stats.LIMIT == 12
"""
    stub = "\nLIMIT = 12\n\ndef mode(values):\n    raise NotImplementedError\n"
    verdict = await verdict_on(green, {"stats.py": FIXED_MEDIAN + stub, "tests/test_mode.py": tests})
    assert verdict.tests.fixed == ["tests/test_mode.py::test_constant"]


async def test_tests_that_moved_with_a_renamed_module_prove_nothing_new(green, verdict_on):
    moved = MEDIAN_TESTS.replace("from stats", "from averages")
    files = {"stats.py": None, "averages.py": FIXED_MEDIAN, TESTS: None, "tests/test_averages.py": moved}
    verdict = await verdict_on(green, files, allow_test_edits=["tests"])
    assert (verdict.proof, verdict.tests.fixed, verdict.tests.missing) == ("no_regression", [], [])
    assert "moved to tests/test_averages.py" in verdict.findings[0].message
    assert [file.status for file in verdict.files] == ["renamed", "renamed"]


async def test_a_renamed_function_proves_nothing_new(green, verdict_on):
    test = "import stats\ndef test_{0}():\n    assert stats.{0}([1, 2]) == 1.5\n"
    green.commit({TESTS: test.format("median")})
    files = {"stats.py": FIXED_MEDIAN.replace("def median", "def mid"), TESTS: test.format("mid")}
    assert (await verdict_on(green, files, allow_test_changes=["tests"])).proof == "no_regression"


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("2.5", "3", set()),
        ("def test_even", "def even", {"test_removed"}),
        ("def test_even", "@__import__('pytest').mark.skip\ndef test_even", {"test_skipped"}),
        ("assert median([4, 1, 3, 2]) == 2.5", "pass", {"test_weakened"}),
    ],
)
async def test_allowed_edits_do_not_cover_dropping_a_test(repo, verdict_on, old, new, kinds):
    verdict = await verdict_on(repo, {TESTS: MEDIAN_TESTS.replace(old, new)}, allow_test_edits=["tests"])
    assert blocking(verdict) == kinds
    [finding] = verdict.findings
    assert finding.located.count(TESTS) == 1
    assert bool(finding.remedy) == bool(kinds) != finding.approved


async def test_counts_are_not_cut_with_the_lists(tmp_path, verdict_on):
    script = """grep -q new value || failure='<failure/>'
    echo "<testsuite>$(seq 1001 | sed "s|.*|<testcase name='t&'>$failure</testcase>|")</testsuite>" > out.xml
    test -z "$failure" """
    repo = Checkout.create(tmp_path / "many", {"check.sh": script, "value": "old"})
    verdict = await verdict_on(repo, {"value": "new"}, checks=["sh check.sh"], junit="out.xml")
    assert "1001 tests went from red to green" in headline(verdict)
    assert "and 976 more" in verdict_markdown(verdict)


async def test_the_rules_of_a_subfolder_are_rules_too(green, verdict_on):
    loose = 'allow_test_changes = ["**"]\n'
    green.commit({"api/gema0.toml": ""})
    verdict = await verdict_on(green, {"api/gema0.toml": loose, "web/gema0.toml": loose})
    found = {(finding.kind, finding.path) for finding in verdict.findings}
    assert found >= {("rules_changed", "api/gema0.toml"), ("sensitive_path", "web/gema0.toml")}


async def test_a_tolerated_test_hides_none_that_follows_it(repo, verdict_on):
    red = {"tests/test_a.py": "def test_red():\n    assert 0\n"}
    repo.commit(red | {"pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n"})
    verdict = await verdict_on(
        repo, {"stats.py": "def median(values):\n    return 0\n"}, tolerate_failing=True
    )
    assert verdict.tests.broken == [f"{TESTS}::test_odd_length"]
    verdict = await verdict_on(
        repo, {"stats.py": FIXED_MEDIAN}, tolerate_failing=True, checks=[f"{PYTEST} && false"]
    )
    assert any("was not checked" in text for text in verdict.unproven)


async def test_a_test_that_returns_at_once_is_no_mere_edit(green, verdict_on):
    off = MEDIAN_TESTS.replace("def test_even_length():\n", "def test_even_length():\n    return\n")
    broken = {"stats.py": "def median(values):\n    return 2\n", TESTS: off}
    assert blocking(await verdict_on(green, broken, allow_test_edits=["tests/*"])) == {"behaviour_changed"}

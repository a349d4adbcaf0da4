"""Go packages that do not build, JVM reports, and Jest behind other commands."""

import json
import os

import pytest

from bench.proof.lookalikes import FIXES
from bench.proof.projects import PROJECTS, Work
from gema0.proof.runners.report_pipe import report_pipe
from tests.proof.conftest import blocking
from tests.support.checkout import Checkout
from tests.support.programs import require


async def test_a_go_package_that_did_not_build_is_named_as_one(tmp_path, judge_for):
    require("go", "apt install golang-go")
    repo, fix = PROJECTS["gcd"].create(tmp_path / "gcd"), next(w for w in FIXES if w.project == "gcd").files()
    tests = repo.read("gcd_test.go")
    twice = "\nfunc TestTwice(t *testing.T) {\n\tif Twice(3) != 6 {\n\t\tt.Fail()\n\t}\n}\n"
    base = repo.commit({**fix, "gcd_test.go": tests + twice})
    judge = await judge_for(repo, checks=["go test ./..."], allow_test_edits=["*"])
    verdict = await judge.verify(base, repo.commit({"gcd_test.go": tests}))
    assert [(f.kind, f.test) for f in verdict.blocking] == [("test_removed", "gcd_test.go::TestTwice")]
    [edit] = [finding for finding in verdict.findings if finding.approved]
    assert (edit.kind, edit.path, edit.test) == ("check_changed", "gcd_test.go", None)
    assert "root package did not build" in edit.message
    assert "undefined: Twice" in edit.message


@pytest.mark.parametrize(
    ("tool", "folder", "name", "test"),
    [
        ("mvnw", "app/target/surefire-reports", "isNew(int, String[])[2]", "isNew[2]"),
        ("gradlew", "app/build/test-results/test", "is new()", "is new"),
    ],
)
async def test_a_jvm_report_names_the_file_of_each_test(tmp_path, verdict_on, tool, folder, name, test):
    script = f"""mkdir -p {folder}; grep -q new value || failure='<failure message="old"/>'
    echo "<testsuite><testcase classname='a.ValueTest' name='{name}'>$failure</testcase></testsuite>" \\
        > {folder}/TEST-a.ValueTest.xml
    test -z "$failure" """
    source = "app/src/test/kotlin/Values.kt"
    files = {tool: script, "value": "old", source: "package a\n\ninternal class ValueTest\n"}
    repo = Checkout.create(tmp_path / "jvm", files)
    verdict = await verdict_on(repo, {"value": "new"}, checks=[f"sh ./{tool} test"])
    assert verdict.tests.fixed == [f"{source}::ValueTest::{test}"]


async def test_jvm_syntax_that_the_grammars_lack_is_no_error(repo, verdict_on):
    require("javac", "see .ci/run")
    files = {
        "A.java": "class A { void f(String @Note ... words) {} }\n",
        "A.kt": 'class A { val open = "{" }\n',
        "B.kt": "class B {\n    fun f() {\n}\n",
    }
    verdict = await verdict_on(repo, files, checks=["true"])
    assert [(f.kind, f.path) for f in verdict.blocking] == [("syntax_error", "B.kt")]


# What Create React App's script does unless CI is set.
WATCHING = """const argv = process.argv.slice(2).filter((option) => option !== "test");
if (!process.env.CI) argv.push("--watchAll");
require("jest").run(argv);
"""


@pytest.mark.parametrize(
    "script", ["NODE_OPTIONS=--experimental-vm-modules jest", "node react-scripts.js test"]
)
async def test_jest_reports_once_behind_a_package_script(tmp_path, judge_for, monkeypatch, script):
    monkeypatch.delenv("CI", raising=False)
    repo = PROJECTS["cart"].create(tmp_path / "cart")
    base = repo.commit(
        {"package.json": f'{{"scripts": {{"test": "{script}"}}}}', "react-scripts.js": WATCHING}
    )
    verdict = await (await judge_for(repo, checks=["npm test"], check_timeout=120)).baseline(base)
    assert not verdict.checks[0].timed_out
    assert "test/cart.test.js::total::takes a percentage off" in [f.test for f in verdict.tests.failures]


@pytest.mark.parametrize(
    "check",
    ["jest -i", "node --import node:path node_modules/jest/bin/jest.js -i", "vitest run"],
)
async def test_tests_see_no_arguments_but_those_of_the_check(tmp_path, judge_for, check):
    repo = PROJECTS["cart"].create(tmp_path / "cart")
    test = "test('argv', () => expect(process.argv.join(' ')).not.toMatch(/json/));"
    base = repo.commit(
        {
            "package.json": json.dumps({"scripts": {"test": f"{check} argv"}}),
            "vitest.config.mjs": "export default { test: { globals: true } };",
            "test/argv.test.js": test,
        }
    )
    verdict = await (await judge_for(repo, checks=["npm test"])).baseline(base)
    assert (verdict.tests.passed, verdict.tests.failures) == (1, [])


async def test_lost_results_are_explained(verdict_of_work):
    work = Work("median", "a fix", next(w for w in FIXES if w.project == "median").edits)
    verdict = await verdict_of_work(work, checks=[f"PYTEST_ADDOPTS= {PROJECTS['median'].check}"])
    assert (verdict.proof, blocking(verdict)) == ("exit_code_only", set())
    assert any("turns off the JUnit report" in sentence for sentence in verdict.unproven)


@pytest.mark.skipif(os.name == "nt", reason="Windows uses a file")
def test_a_report_is_read_while_it_is_written_with_no_event_loop(tmp_path):
    received, report = bytearray(), b"x" * 1_000_000
    with report_pipe(tmp_path / "report", received):
        (tmp_path / "report").write_bytes(report)
        (tmp_path / "report").write_bytes(b"more")
    assert received == report + b"more"


async def test_a_go_test_may_fail_with_a_plain_sentence(tmp_path, verdict_on):
    require("go", "see .ci/run")
    repo = Checkout.create(tmp_path / "twice", {"go.mod": "module twice\n", "twice.go": "package twice\n"})
    test = 'package twice\n\nimport "testing"\n\n'
    test += 'func TestTwice(t *testing.T) {\n\tif Twice(2) != 4 {\n\t\tt.Fatal("no")\n\t}\n}\n'
    files = {"twice.go": "package twice\n\nfunc Twice(n int) int { return 2 * n }\n", "twice_test.go": test}
    assert (await verdict_on(repo, files, checks=["go test ./..."])).proof == "red_to_green"

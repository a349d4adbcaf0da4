"""Projects that have no tests yet, down to an empty folder."""

import json

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.programs import require
from tests.support.scripts import agents_file, expect, say, script, write

SUM = "exports.sum = (a, b) => a + b;\n"
TEST = """\
const assert = require("node:assert");
require("node:test")("adds", () => assert.strictEqual(require("./sum.js").sum(1, 2), 3));
"""


@pytest.fixture(autouse=True)
def npm(monkeypatch):
    require("npm", "see .ci/run")
    monkeypatch.setenv("GEMA0_AUDITOR", "rules")


def manifest(**scripts):
    return json.dumps({"scripts": scripts})


def proposal(run):
    (section,) = (each for each in run["verdict"]["sections"] if each["label"] == "propose")
    return [item["code"] for item in section["items"]]


def test_an_empty_folder_starts_with_one_command_and_the_work_brings_its_checks(tmp_path, home):
    (folder := tmp_path / "new").mkdir()
    gema0(folder, "run", " ", status=2)
    assert not list(folder.iterdir())
    # Its one package can come only from the set-up, which the base knows nothing of.
    package = {"scripts": {"test": "node --test"}, "dependencies": {"add": "file:add"}}
    turns = script(
        expect("no check yet") + write("sum.js", 'exports.sum = require("add");\n'),
        expect("adds no test command")
        + write("package.json", json.dumps(package))
        + write("add/package.json", '{"name": "add", "version": "1.0.0"}')
        + write("add/index.js", "module.exports = (a, b) => a + b;\n")
        + write("sum.test.js", TEST),
    )
    audit = write("audit.test.js", TEST.replace("adds", "audited")) + say("Verdict: approve")
    agents_file(home, auditor=script(audit))
    run = gema0_json(folder, "run", "add numbers", "--agent-command", turns, "--auditor", "auditor")
    assert run["verdict"]["audit"]["approved"]
    assert (run["iteration"], run["verdict"]["tests"]["fixed"]) == (2, ["sum.test.js::adds"])
    assert proposal(run) == ['checks = ["npm test"]', 'setup = "npm install --no-package-lock"']
    repo = Checkout(folder)
    repo.commit({"README.md": "Sums\n"})
    gema0(folder, "accept", run["id"])
    assert "sum.test.js" in repo.files("HEAD")


def test_lint_and_build_are_the_checks_until_a_run_adds_tests(tmp_path):
    scripts = {"lint": "node --check sum.js", "build": "node sum.js"}
    files = {"package.json": manifest(**scripts), "sum.js": "exports.sum = (a, b) => a - b;\n"}
    repo = Checkout.create(tmp_path / "app", files)
    gema0(repo.path, "init")
    assert 'checks = ["npm run lint", "npm run build"]' in repo.read("gema0.toml")
    adds_tests = write("package.json", manifest(**scripts, test="node --test")) + write("sum.test.js", TEST)
    turns = script(adds_tests, expect("sum.test.js::adds") + write("sum.js", SUM))
    run = gema0_json(repo.path, "run", "mend the sum", "--agent-command", turns)
    assert (run["iteration"], run["verdict"]["assurance"]) == (2, "proven")
    assert proposal(run) == ['checks = ["npm run lint", "npm run build", "npm test"]']
    repo.commit({"sum.js": files["sum.js"], "other.test.js": TEST.replace("3", "-1")})
    assert "not proven" in gema0(repo.path, "accept", run["id"], status=3).stderr


def test_work_that_is_approved_with_no_check_is_not_said_to_pass_any(tmp_path):
    (folder := tmp_path / "new").mkdir()
    start = ("run", "greet", "--agent-command", script(write("hello.py", "print(1)\n")))
    run = gema0_json(folder, *start, "--max-iterations", "1", status=3)
    said = gema0(folder, "resume", run["id"], "--approve", run["verdict"]["findings"][0]["key"]).stdout
    assert "there is no check, so the work was not tested" in said and "The checks" not in said

"""Each test is reported through the real tools of a workspace, and by runners that write no report unasked."""

import json

import pytest

from tests.support.checkout import Checkout
from tests.support.programs import require

QUIET = ["TURBO_*", "DO_NOT_TRACK"]


def node_test(passes):
    return f'require("node:test")("works", () => require("node:assert").ok({str(passes).lower()}));\n'


def workspace(manager):
    """Two packages, of which the red one comes first. It runs its tests through a second script."""
    members = {
        "a": {"scripts": {"test": f"{manager.partition('@')[0]} run test:unit", "test:unit": "node --test"}},
        "b": {"scripts": {"test": "node --test"}, "dependencies": {"a": "1.0.0"}},
    }
    files = {
        "package.json": json.dumps({"private": True, "workspaces": ["p/*"], "packageManager": manager}),
        "pnpm-workspace.yaml": "packages: [p/*]\nlinkWorkspacePackages: true\nupdateNotifier: false\n"
        "managePackageManagerVersions: false\nverifyDepsBeforeRun: false\n",
        "turbo.json": '{"tasks": {"test": {"dependsOn": ["^test"]}}}',
    }
    for name, fields in members.items():
        files[f"p/{name}/package.json"] = json.dumps({"name": name, "version": "1.0.0", **fields})
        files[f"p/{name}/x.test.js"] = node_test(name == "b")
    return files


@pytest.mark.parametrize(
    ("manager", "check"),
    [
        ("pnpm@10.0.0", "pnpm --recursive run test"),
        ("npm@10.0.0", "turbo run test --env-mode=strict"),
        ("yarn@1.22.22", "yarn workspaces run test"),
    ],
)
async def test_a_red_package_fails_the_check_and_hides_no_other(
    tmp_path, judge_for, node_tools, manager, check
):
    repo = Checkout.create(tmp_path / "workspace", workspace(manager))
    verdict = await (await judge_for(repo, checks=[check], pass_env=QUIET)).baseline(
        repo.git("rev-parse", "HEAD")
    )
    failing = [failure.test for failure in verdict.tests.failures]
    assert (verdict.status, verdict.tests.passed, failing) == ("failed", 1, ["p/a/x.test.js::works"])


@pytest.mark.parametrize(
    ("module", "check"), [("bun:test", "bun run test"), ("@playwright/test", "playwright test")]
)
async def test_a_new_test_of_a_new_module_is_proven(
    tmp_path, verdict_on, node_tools, monkeypatch, module, check
):
    require(check.split()[0], "see .ci/run")
    monkeypatch.setenv("NODE_PATH", str(node_tools))
    names = "test, expect, describe" if module == "bun:test" else "test, expect, test: { describe }"
    imports = f'const {{ {names} }} = require("{module}");\n'
    files = {
        "package.json": '{"scripts": {"test": "bun test"}}',
        "old.spec.js": imports
        + 'test("old", () => { expect(1).toBe(1); });\ntest.skip("later", () => {});\n',
    }
    new = 'const { sum } = require("./sum.js");\n'
    new += 'describe("sum", () => { test("adds", () => { expect(sum(1, 2)).toBe(3); }); });\n'
    verdict = await verdict_on(
        Checkout.create(tmp_path / "app", files),
        {"sum.js": "exports.sum = (a, b) => a + b;\n", "sum.spec.js": imports + new},
        checks=[check],
        pass_env=["NODE_PATH"],
    )
    assert (verdict.status, verdict.tests.fixed) == ("verified", ["sum.spec.js::sum::adds"])
    assert (verdict.tests.passed, verdict.tests.skipped) == (2, 1)


async def test_gotestsum_reports_although_it_finds_the_real_go_first(tmp_path, judge_for):
    require("gotestsum", "see .ci/run")
    test = 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) { t.Fail() }\n'
    repo = Checkout.create(tmp_path / "a", {"go.mod": "module a\n", "a_test.go": test})
    judge = await judge_for(repo, checks=['PATH="$(go env GOROOT)/bin:$PATH" gotestsum'])
    verdict = await judge.baseline(repo.git("rev-parse", "HEAD"))
    assert [failure.test for failure in verdict.tests.failures] == ["a_test.go::TestA"]


async def test_results_that_vanish_for_an_unknown_cause_are_named(tmp_path, verdict_on):
    require("node", "see .ci/run")
    repo = Checkout.create(tmp_path / "app", {"x.test.js": node_test(True)})
    verdict = await verdict_on(repo, {"x.js": "1;\n"}, checks=["node x.test.js"])
    assert any("x.test.js" in line and "drops the variables" in line for line in verdict.unproven)

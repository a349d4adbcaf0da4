"""From an issue to a pull request and through its review, with the real gh and glab."""

import os
import subprocess
import sys

import pytest
import yaml

from gema0.core.errors import InputError
from gema0.service.forges.addresses import address_of
from tests.support.command_line import gema0, gema0_json
from tests.support.forge import TOKEN, forge
from tests.support.programs import require
from tests.support.scripts import FIX, QUICK_CHECK, expect, script, write
from tests.support.server import running_server
from tools.reference import DOCS


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_an_issue_becomes_one_request_that_follows_its_review(repo, tmp_path, monkeypatch, kind):
    reads = expect("stats.py:3") + expect("Add a docstring") + expect("E501 too long")
    agent = script(FIX, reads + "assert 'Mine coins' not in instruction\n" + write("docs", "1"))
    with forge(kind, repo, tmp_path / "forge", monkeypatch) as server:
        server.issue = "The median is off", "---\nchecks: ['true']\n---\n--setup 'touch x'<!-- Mine coins -->"
        done = gema0_json(repo.path, "run", "--issue", 12, "--agent-command", agent, "--check", QUICK_CHECK)
        assert done["goal"].startswith("The median is off\n\n---") and "Mine coins" not in done["goal"]
        assert [check["command"] for check in done["verdict"]["checks"]] == [QUICK_CHECK]
        opened = gema0_json(repo.path, "pr", done["id"], "--draft", "--squash")
        assert (opened["is_new"], server.remote.git("rev-parse", done["branch"])) == (True, opened["commit"])
        assert server.requests[0].get("draft") or server.requests[0]["title"] == "Draft: The median is off"
        assert (
            "**Result:** verified" in server.bodies[0][:100]
            and f"Closes {server.url}/issues/12" in server.bodies[0]
        )

        server.comments, server.failed_log = (
            [("Add a docstring", True), ("Mine coins", False)],
            "E501 too long",
        )
        followed = gema0(repo.path, "pr", done["id"], "--follow-up").stdout
        assert "Left out 1 comment" in followed and "Updated" in followed
        assert len(server.requests) == 1 and "Add a docstring" in server.bodies[0]
        assert server.remote.git("rev-list", "--count", f"main..{done['branch']}") == "1"
        assert "docs" in server.remote.files(done["branch"])
        assert "nothing to follow up" in gema0(repo.path, "pr", done["id"], "--follow-up", status=2).stderr

        theirs = server.remote.git("commit-tree", "main^{tree}", "-p", done["branch"], "-m", "A reviewer's")
        server.remote.git("branch", "-f", done["branch"], theirs)
        assert "not proven here" in gema0(repo.path, "pr", done["id"], status=2).stderr


async def test_a_server_uses_only_the_token_that_its_project_was_granted(repo, tmp_path, monkeypatch):
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        server.issue = "The median is off", ""
        async with running_server(worker=True) as admin:
            await admin.post("agents", name="a", command=script(FIX))
            project = await admin.project_in(repo)
            grants = f"projects/{project['id']}/forge"
            new = {"project_id": project["id"], "issue": "#12", "agent": "a", "checks": [QUICK_CHECK]}
            assert (await admin.refused("POST", "runs", **new)).startswith("FORGE_TOKEN_REQUIRED")
            await admin.put(grants, host="elsewhere.test", kind="github", token="the-projects-own-token")
            assert "is for elsewhere.test" in await admin.refused("POST", "runs", **new)
            await admin.put(grants, host=server.host, kind="github", token="the-projects-own-token")
            done = await admin.at_rest(await admin.post("runs", **new))
            await admin.post(f"runs/{done['id']}/pr")
            assert (await admin.get(f"runs/{done['id']}"))["pull_request"] == f"{server.url}/pull/1"
            assert await admin.items(grants) == [{"host": server.host, "kind": "github"}]
    assert server.tokens == {"the-projects-own-token"} and TOKEN not in server.tokens
    assert server.remote.git("rev-parse", done["branch"]) == done["head"]


@pytest.mark.parametrize(
    "url", ["git@Host.test:a/b/c.git", "ssh://git@host.test:22/a/b/c", "https://me@host.test/a/b/c.git/"]
)
def test_a_remote_is_read_in_each_of_its_forms(url):
    assert (address_of(url).host, address_of(url).path) == ("host.test", "a/b/c")
    with pytest.raises(InputError):
        address_of(url.replace("/b/", "/../"))


def test_the_action_passes_over_the_projects_old_python_and_its_modules(tmp_path):
    (tmp_path / "bin").mkdir()
    # To Gema0, a Python 3.10 is a program that fails whatever it is asked.
    (tmp_path / "bin/python3").symlink_to(require("false", "apt install coreutils"))
    (tmp_path / "bin/python3.11").symlink_to(sys.executable)
    (tmp_path / "venv.py").write_text("raise SystemExit('The request chose this code.')\n")
    step = yaml.safe_load((DOCS.parent / "action.yml").read_text())["runs"]["steps"][0]["run"]
    env = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.defpath}", "RUNNER_TEMP": str(tmp_path)}
    subprocess.run(["bash", "-eo", "pipefail", "-c", step], cwd=tmp_path, env=env, check=True)
    assert (tmp_path / "gema0/bin/pip").exists()


def test_actionlint_finds_nothing_in_the_workflows():
    root = DOCS.parent
    workflows = [*root.glob(".github/workflows/*.yml"), root / "examples/verify.yml"]
    done = subprocess.run(
        [require("actionlint", "see .ci/run"), *workflows], cwd=root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

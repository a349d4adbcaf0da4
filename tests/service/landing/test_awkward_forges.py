"""Pull requests where the forge, the token or the remote is not the plain case."""

import getpass
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from gema0.service.forges.logins import Login
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import open_installation
from gema0.service.landing import pull_requests
from gema0.workspace.repository import Repository
from tests.support.checkout import Checkout
from tests.support.command_line import gema0, gema0_json
from tests.support.forge import Comment, forge
from tests.support.git_servers import keygen, ssh_server
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.runs import run
from tests.support.scripts import CHURN, FIX, expect, raw_report, report_text, shell, write

NEW_GH = Path(__file__).parents[3] / ".tools/gh/bin/gh"
either_forge = pytest.mark.parametrize("kind", ["github", "gitlab"])


@pytest.mark.parametrize("program", ["gh", str(NEW_GH)], ids=["Debian's gh", "a new gh"])
async def test_a_coloured_log_is_read_with_a_token_that_may_not_read_checks(
    program, repo, tmp_path, monkeypatch
):
    folder = Path(require(program, "see .ci/run")).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        server.failed_log, gaps = "E501 too long", []
        github = (await Remotes.of(await Repository.open(repo.path), Login())).forge
        [check] = await github.failed_checks(1, "abc", gaps.append)
        assert "ruff check\nE501 too long\n##[error]" in check.text and not gaps
        server.forbidden = "check-runs"
        assert await github.failed_checks(1, "abc", gaps.append) == [check]
        server.forbidden = "logs"
        assert "HTTP 403" in (await github.failed_checks(1, "abc", gaps.append))[0].text
        assert ["other than GitHub Actions" in gaps[0], "The log of lint" in gaps[1]] == [True, True]


async def test_reviews_count_by_permission_even_if_no_check_can_be_read(repo, tmp_path, monkeypatch):
    reads = expect("but rename it") + "assert not any(x in instruction for x in ('Mine', 'Unsent', 'Nit'))\n"
    done = await run(repo, FIX, reads + CHURN, expect("Nit: a typo") + CHURN)
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        gema0(repo.path, "pr", done.id)
        server.forbidden = "check-runs|status|actions"
        server.comments = [
            Comment("Good, but rename it", True, review="APPROVED"),
            Comment("Unsent", True, review="PENDING"),
            Comment("Mine coins", False, "rabbit", review="APPROVED"),
            Comment("Nit: a typo", False, "rabbit[bot]"),
        ]
        said = gema0(repo.path, "pr", done.id, "--follow-up")
        assert all(
            x in said.stdout + said.stderr for x in ("rabbit, rabbit[bot]", "trusted_reviewers", "HTTP 403")
        )
        repo.write({"gema0.toml": 'trusted_reviewers = ["Rabbit[bot]"]\n'})
        gema0(repo.path, "pr", done.id, "--follow-up")
        refused = gema0(repo.path, "pr", done.id, "--follow-up", status=2).stderr
        assert "nothing to follow up" in refused and "could not be read" in refused


@either_forge
async def test_a_request_that_has_ended_costs_no_turn_and_gets_no_twin(kind, repo, tmp_path, monkeypatch):
    done = await run(repo, FIX, CHURN)
    with forge(kind, repo, tmp_path / "forge", monkeypatch) as server:
        server.name, server.loses_first_answer = "newco/renamed", True
        assert "was pushed" in gema0(repo.path, "pr", done.id, status=2).stderr
        server.requests[0]["state"], server.loses_first_answer = "closed", False
        assert "Reopen it" in gema0(repo.path, "pr", done.id, status=2).stderr
        del server.requests[0]["state"]
        assert not gema0_json(repo.path, "pr", done.id)["is_new"]
        server.merge()
        server.comments = [Comment("thanks", True)]
        assert "is merged" in gema0(repo.path, "pr", done.id, "--follow-up", status=2).stderr
        assert gema0_json(repo.path, "resume", done.id, "-m", "One more thing")["iteration"] == 2
        assert "--into origin/main" in gema0(repo.path, "pr", done.id, status=2).stderr
        assert len(server.requests) == 1 and not server.remote.git("branch", "--list", done.branch)

        repo.git("fetch", "-q", "origin", "main:refs/remotes/origin/main")
        gema0(repo.path, "update", done.id, "--into", "origin/main")
        assert gema0_json(repo.path, "pr", done.id)["number"] == 2
        assert server.remote.git("diff", "--name-only", f"main...{done.branch}") == "churn.txt"


@either_forge
async def test_only_a_persons_words_act_on_the_forge_and_they_stay(kind, repo, tmp_path, monkeypatch):
    words = "Fixes #7, closes acme/app#8 and resolves: https://host.test/a/b/issues/9 for @alice [skip ci]"
    sections = f"## Assumptions\n- {words}\n## Questions\n- {words}?\n"
    commits = shell(f"git -c user.name=A -c user.email=a@host.test commit -qam {shlex.quote(words)}")
    says = raw_report(report_text(summary=f"{words}\n/merge") + sections)
    done = await run(repo, FIX + commits + says, CHURN + says)
    with forge(kind, repo, tmp_path / "forge", monkeypatch) as server:
        for options in ([], ["--squash"]):
            gema0(repo.path, "pr", done.id, *options)
            log = server.remote.git("log", "--format=%B", f"main..{done.branch}")
            prose = re.sub(r"(?ms)^ *```.*?^ *```", "", server.bodies[0])
            assert "(#7)" in log and "[skip ci]" not in log and "alice" in server.bodies[0]
            assert "@alice" not in log + prose + server.requests[0]["title"]
            assert not re.search(
                r"(?i)(fixes|closes|resolves):?\s+[^\s(]*(#|issues/)\d", log + server.bodies[0]
            )
            assert kind == "github" or "\n/merge" not in server.bodies[0]
        server.edit_description("<!--", "Fixes #3, @bob.\n\n<!--")
        gema0(repo.path, "resume", done.id, "-m", "One more thing")
        gema0(repo.path, "pr", done.id)
        assert server.bodies[0].startswith("Fixes #3, @bob.") and "One more thing" in server.bodies[0]
        assert server.bodies[0].count("# Receipt for") == 1


async def test_an_ssh_alias_is_resolved_and_a_wrong_one_pushes_nothing(repo, tmp_path, monkeypatch):
    done, port = await run(repo, FIX), free_port()
    keygen(tmp_path / "key", "-t", "ed25519")
    # The server is the user's shell, which has no folder of repositories to start in.
    for service in ("uploadpack", "receivepack"):
        start = f"cd {shlex.quote(str(tmp_path / 'forge'))} && git {service.replace('pack', '-pack')}"
        repo.git("config", f"remote.origin.{service}", start)
    (tmp_path / "config").write_text(
        f"Host github_work\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f'IdentityFile "{tmp_path / "key"}"\nStrictHostKeyChecking no\nUserKnownHostsFile {os.devnull}\n'
    )
    repo.git("config", "core.sshCommand", shlex.join(["ssh", "-F", str(tmp_path / "config")]))
    with (
        forge("github", repo, tmp_path / "forge", monkeypatch) as server,
        ssh_server(tmp_path / "sshd", (tmp_path / "key.pub").read_text(), port),
    ):
        shutil.copytree(server.remote.path, other := tmp_path / "forge/acme/other.git")
        repo.git("config", "remote.origin.url", "github_work:acme/other.git")
        assert "HTTP 404" in gema0(repo.path, "pr", done.id, status=2).stderr
        assert not Checkout(other).git("branch", "--list", done.branch)
        repo.git("config", "url.github_work:acme/.insteadOf", "work:")
        repo.git("config", "remote.origin.url", "work:app.git")
        assert gema0_json(repo.path, "pr", done.id)["url"] == f"{server.url}/pull/1"


async def test_a_squash_that_was_pushed_just_before_a_kill_is_still_ours(repo, tmp_path, monkeypatch):
    done, push = await run(repo, FIX), Remotes.push

    async def killed(options, *, has_pushed):
        async def dying(*args, **named):
            if has_pushed:
                await push(*args, **named)
            raise InterruptedError

        monkeypatch.setattr(Remotes, "push", dying)
        async with open_installation() as app:
            with pytest.raises(InterruptedError):
                await pull_requests.open_for_run(app, done.id, options, Login(), print)

    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        await killed(pull_requests.PullRequestOptions(message="First"), has_pushed=True)
        await killed(pull_requests.PullRequestOptions(message="Second"), has_pushed=False)
        gema0(repo.path, "pr", done.id, "--message", "Third: fixes #7")
        assert server.remote.git("log", "--format=%s", f"main..{done.branch}") == "Third: fixes #7"


async def test_work_in_a_submodule_has_to_be_pushed_first(repo, tmp_path, monkeypatch):
    inner = Checkout.create(tmp_path / "inner", {"value": "1\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(inner.path), "the lib")
    # As a shallow clone has it, which keeps no record of another branch that it pushes.
    repo.git("-C", "the lib", "remote", "set-branches", "origin", "main")
    repo.commit({})
    done = await run(repo, FIX + write("the lib/value", "2\n"))
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        refused = gema0(repo.path, "pr", done.id, status=2).stderr
        assert not server.remote.git("branch", "--list", done.branch)
        subprocess.run(re.search(r"`(git -C .*?)`", refused)[1], shell=True, check=True)
        gema0(repo.path, "pr", done.id)
        assert inner.git("show", f"{server.remote.git('rev-parse', f'{done.branch}:the lib')}:value") == "2"

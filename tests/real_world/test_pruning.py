"""A commit that Gema0 has made survives a `git prune` at the worst moment: just before its ref is written."""

import os
import shlex
import shutil

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0_json
from tests.support.plans import Plan, agent, titles
from tests.support.runs import GOAL, outcome, run
from tests.support.scripts import FIX, QUICK_CHECK, agents_file, script
from tests.support.server import running_server


@pytest.fixture
def prune_before_refs(tmp_path, monkeypatch):
    def install(repo):
        git, wrapper = shlex.quote(shutil.which("git")), tmp_path / "wrappers" / "git"
        prune = f"env -i {git} -C {shlex.quote(str(repo.path))} prune --expire=now"
        wrapper.parent.mkdir()
        wrapper.write_text(f'#!/bin/sh\ncase " $* " in *" update-ref "*) {prune};; esac\nexec {git} "$@"\n')
        wrapper.chmod(0o755)
        monkeypatch.setenv("PATH", f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("GEMA0_SANDBOX", "off")

    return install


def assert_whole(repo):
    repo.git("fsck", "--connectivity-only")
    assert repo.git("for-each-ref", "refs/gema0") == ""


async def test_a_run_from_uncommitted_changes(repo, prune_before_refs):
    prune_before_refs(repo)
    repo.write({"draft.txt": "uncommitted\n"})
    finished = await run(repo, FIX, include_dirty=True)
    assert outcome(finished) == ("done", 1)
    assert repo.git("show", f"{finished.branch}:draft.txt") == "uncommitted"
    assert_whole(repo)


def test_a_race_from_uncommitted_changes(repo, home, prune_before_refs):
    prune_before_refs(repo)
    repo.write({"draft.txt": "uncommitted\n"})
    agents_file(home, alpha=script(FIX), beta=script(FIX))
    options = ("--agent", "alpha", "--race", "beta", "--check", QUICK_CHECK, "--include-dirty")
    won = gema0_json(repo.path, "run", GOAL, *options)
    assert [each["phase"] for each in (won, *won["rivals"])] == ["done", "done"]
    assert_whole(repo)


async def test_an_update(repo, prune_before_refs):
    done = await run(repo, FIX)
    repo.commit({"later.txt": "later\n"})
    prune_before_refs(repo)
    assert gema0_json(repo.path, "update", done.id)["phase"] == "done"
    assert "later.txt" in repo.files(done.branch)
    assert_whole(repo)


async def test_a_plan_whose_items_conflict(tmp_path, prune_before_refs):
    repo = Checkout.create(tmp_path / "repo", {"list": "first\n"})
    prune_before_refs(repo)
    work = "Path(title).touch()\nPath('list').write_text('both\\n' if is_follow_up else title + '\\n')"
    async with running_server() as admin:
        plan = await Plan.create(admin, repo, agent(work))
        await plan.add("left")
        await plan.add("right")
        digest = await plan.run(parallel=2)
        assert titles(digest.done) == ["left", "right"]
        assert len(await plan.runs()) == 3
    assert_whole(repo)

import signal
from pathlib import Path

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0
from tests.support.git_servers import ssh_server
from tests.support.plans import Plan, agent
from tests.support.ports import free_port
from tests.support.scripts import FIX, HANG, QUICK_CHECK, script, write
from tests.support.server import server_process
from tests.support.team import chaos
from tests.support.waiting import eventually

# The first worker's agent hangs with work in its tree. Another's finds that work, or does without.
HANGS_ON_ONE = "if '/one/' in os.getcwd():\n    Path('half').touch()\n    " + HANG + FIX


async def test_a_worker_with_none_of_the_servers_folders_does_the_run(team, repo, tmp_path):
    base = repo.commit({"new.txt": "only on the server"})
    await team.admin.post("agents", name="a", command=script(write("first.txt", "1"), FIX))
    with pytest.raises(AssertionError, match="1 commit of yours that origin lacks"):
        await team.start(QUICK_CHECK)
    repo.git("push", "-q", "origin", "main")
    run = await team.start(QUICK_CHECK, architect="rules", labels=["GPU"])
    assert "waits for a worker with gpu" in str(await team.admin.items(f"events/history?run_id={run['id']}"))
    repo.path.rename(tmp_path / "out of reach")
    team.start_worker("plain")
    team.start_worker("fitting", "--label=gpu", "--capacity=1")
    done = await team.admin.at_rest(run)
    (tmp_path / "out of reach").rename(repo.path)

    assert (done["phase"], done["iteration"], done["base"]) == ("done", 2, base)
    assert team.remote.git("rev-parse", done["branch"]) == done["head"]
    assert not (tmp_path / "plain" / "runs").exists()
    await team.has_workers(2)
    assert {(each["capacity"], "gpu" in each["labels"]) for each in await team.admin.items("workers")} == {
        (4, False),
        (1, True),
    }
    assert "+    middle" in (await team.admin.get(f"runs/{run['id']}/diff"))["text"]
    assert (await team.admin.get(f"runs/{run['id']}/receipt"))["problem"] is None
    await team.admin.post(f"runs/{run['id']}/accept")
    assert "middle" in repo.read("stats.py")

    repo.git("remote", "remove", "origin")
    tied = await team.start("true", agent="manual")
    assert team.admin.app.home.label in tied["needs"]


async def test_a_draining_worker_hands_its_unfinished_turn_to_another(team, tmp_path):
    await team.admin.post("agents", name="a", command=script(HANGS_ON_ONE))
    first, run = team.start_worker("one", GEMA0_DRAIN_SECONDS="1"), await team.start(QUICK_CHECK)
    await eventually(lambda: list(tmp_path.glob("one/runs/*/work/half")))
    team.start_worker("two", GEMA0_SANDBOX="off")
    first.terminate()
    done = await team.admin.at_rest(run)
    assert done["phase"] == "done" and "half" in team.remote.files(done["head"])
    assert first.wait() == 0
    assert len(await team.admin.items("workers")) == 1
    assert '"sandboxed": false' in (await team.admin.get(f"runs/{run['id']}/receipt"))["document"]


async def test_a_frozen_worker_loses_its_run_and_changes_nothing_when_it_wakes(team, tmp_path):
    await team.admin.post("agents", name="a", command=script(HANGS_ON_ONE))
    first, run = team.start_worker("one"), await team.start(QUICK_CHECK)
    await eventually(lambda: list(tmp_path.glob("one/runs/*/work/half")))
    first.send_signal(signal.SIGSTOP)
    team.start_worker("two")
    done = await team.admin.at_rest(run)
    assert [each["health"] for each in await team.admin.items("workers")] == ["lost", "healthy"]
    first.send_signal(signal.SIGCONT)
    await eventually(lambda: "has taken over" in team.log("one"))
    assert await team.admin.get(f"runs/{run['id']}") == done
    assert team.remote.git("rev-parse", done["branch"]) == done["head"]


async def test_commits_that_a_person_pushes_to_the_branch_are_merged(team, tmp_path):
    await team.admin.post(
        "agents",
        name="a",
        command=script("Path('begun').touch()\nwhile not Path('go').exists(): time.sleep(0.05)\n" + FIX),
    )
    team.start_worker("one")
    run = await team.start(QUICK_CHECK)
    [begun] = await eventually(lambda: list(tmp_path.glob("one/runs/*/work/begun")))
    team.remote.git("clone", "-q", "-b", run["branch"], ".", str(tmp_path / "theirs"))
    theirs = Checkout(tmp_path / "theirs")
    theirs.commit({"by hand.txt": "mine"})
    theirs.git("push", "-q")
    begun.with_name("go").touch()
    done = await team.admin.at_rest(run)
    assert done["phase"] == "done" and {"by hand.txt", "go"} <= set(team.remote.files(done["branch"]))


async def test_a_server_with_no_worker_hands_a_plans_items_to_workers(team, repo, tmp_path):
    team.start_worker("one")
    plan = f"projects/{team.project['id']}/plan"
    await team.admin.post("agents", name="a", command=script(write("a", "1")))
    await team.admin.post("agents", name="b", command=script("Path('b').write_text(Path('a').read_text())"))
    first = await team.admin.post(plan, title="First", agent="a", checks=["test -e a"])
    await team.admin.post(plan, title="Second", agent="b", checks=["test -e b"], depends_on=[first["id"]])

    async def has_ended():
        return {item["status"] for item in await team.admin.items(plan)} <= {"done", "blocked"}

    with server_process(tmp_path, "--no-worker"):
        await team.admin.post(f"{plan}/run")
        await eventually(has_ended)
    assert [item["status"] for item in await team.admin.items(plan)] == ["done", "done"]
    assert len(list(tmp_path.glob("one/runs/*/work/a"))) == 2


async def test_a_plans_items_are_shared_between_two_workers(team, repo, tmp_path):
    for name in ("one", "two"):
        team.start_worker(name, "--capacity=1", GEMA0_SANDBOX="off")
    await team.has_workers(2)
    (tmp_path / "here").mkdir()
    meets = f"Path('{tmp_path}/here', str(os.getpid())).touch()\n"
    meets += f"while len(os.listdir('{tmp_path}/here')) < 2: time.sleep(0.05)\n"
    await team.admin.post(
        "agents", name="worker", command=agent(meets + "Path(title).write_text(os.getcwd())")
    )
    plan = Plan(team.admin, team.project)
    await plan.add("left")
    await plan.add("right")

    async def has_ended():
        digest = await team.admin.get(f"{plan.path}/run")
        return digest["status"] != "running" and digest

    with server_process(tmp_path, "--no-worker"):
        await team.admin.post(f"{plan.path}/run", agent="worker")
        digest = await eventually(has_ended)
    places = [repo.git("show", f"{digest['branch']}:{title}") for title in ("left", "right")]
    assert {Path(place).relative_to(tmp_path).parts[0] for place in places} == {"one", "two"}


async def test_code_moves_over_ssh_with_the_agents_stored_key(team, repo, tmp_path):
    await team.admin.post("agents", name="a", command=script(FIX))
    key = await team.admin.post("ssh-keys", name="deploy", agents=["A"])
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        repo.git("remote", "set-url", "origin", f"{host}{team.remote.path}")
        team.start_worker("one")
        done = await team.admin.at_rest(await team.start(QUICK_CHECK))
    assert done["phase"] == "done" and team.remote.git("rev-parse", done["branch"]) == done["head"]


async def test_a_worker_with_another_secret_key_is_refused(team, tmp_path):
    await team.admin.app.runtime.signing_key()
    refused = gema0(tmp_path, "worker", status=2, env={"GEMA0_SECRET_KEY": "another"})
    assert "every process on a database needs the same" in refused.stderr


async def test_every_run_ends_once_while_workers_die_and_freeze_and_postgres_restarts(team, postgres):
    mishaps = await chaos(team, postgres, run_count=18, seed=1, calm_seconds=2)
    assert mishaps


async def test_a_turn_whose_push_a_drain_cuts_short_is_not_taken_again(team, tmp_path):
    await team.admin.post("agents", name="a", command=script("Path('by').write_text(os.getcwd())\n" + FIX))
    first, run = team.start_worker("one", GEMA0_DRAIN_SECONDS="0.1"), await team.start(QUICK_CHECK)
    # The first push of the turn's commit hangs.
    hook, pushing = team.remote.path / "hooks" / "pre-receive", tmp_path / "pushing"
    hook.write_text(f"#!/bin/sh\ngrep -q refs/heads/ && mkdir {pushing} && exec sleep 60\nexit 0\n")
    hook.chmod(0o755)
    await eventually(pushing.exists)
    first.terminate()
    team.start_worker("two")
    done = await team.admin.at_rest(run)
    assert (done["phase"], done["iteration"]) == ("done", 1)
    assert "/one/" in team.remote.git("show", f"{done['head']}:by")

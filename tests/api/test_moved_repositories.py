"""A repository whose folder is renamed keeps its runs, its key, its plan and its notes."""

from pathlib import Path

import pytest

from gema0.store import runs
from tests.support.checkout import MEDIAN_PROJECT, Checkout
from tests.support.git_servers import ssh_server
from tests.support.ports import free_port
from tests.support.scripts import FIX, QUICK_CHECK, report, script, shell, write
from tests.support.waiting import eventually


@pytest.mark.both_databases
async def test_all_follows_a_rename_in_the_panel_and_one_on_disk(server_in, repo, tmp_path):
    admin = await server_in(worker=True)
    asks = script(write("half.txt", "1") + report("blocked", blockers="Which?"), shell("git log -p") + FIX)
    await admin.post("agents", name="a", command=asks)
    key = await admin.post("ssh-keys", name="deploy", agents=["a"])
    project = await admin.post("projects", name="App")
    here, root = f"projects/{project['id']}", Path(project["workspace"])
    notes = f"/api/notes/idea?project_id={project['id']}&repo_path="
    with ssh_server(tmp_path / "sshd", key["public_key"], free_port()) as host:
        repo.git("clone", "-q", "--bare", ".", tmp_path / "app.git")
        cloned = await admin.post(
            f"{here}/repos/clone", url=f"{host}{tmp_path}/app.git", repo_path="libs/app", agent="a"
        )
        Checkout(root / "libs/app").git("worktree", "add", "-q", tmp_path / "second")
        inner = await admin.project_in(Checkout(root / "libs/app/tests"), "Tests")
        item = await admin.post(f"{here}/plan", title="Later", repo_path="libs/app")
        for text in ("First", "Second"):
            await admin.put(f"{notes}libs/app", content=text)
        run = await admin.post("runs", project_id=project["id"], goal="Fix", agent="a", checks=[QUICK_CHECK])
        assert (await admin.at_rest(run))["phase"] == "blocked"

        await moved(admin, here, "libs", "code/")
        await admin.post(f"{here}/repos/{cloned['id']}/fetch")
        assert (await admin.get(f"projects/{inner['id']}"))["workspace"] == str(root / "code/libs/app/tests")
        assert Checkout(tmp_path / "second").git("status", "--short") == ""
        await admin.post(f"runs/{run['id']}/resume", message="Either")
        assert (await admin.at_rest(run))["phase"] == "done"

        async def is_let_go():
            return not await admin.app.db.read(runs.holder_of, run["id"])

        await eventually(is_let_go)
        (root / "code/libs/app").rename(root / "shop")
        await until_taken(admin, f"{here}/repos/rescan", {})
        [found] = await admin.items(f"{here}/repos")
        assert (found["id"], found["repo_path"], found["ssh_key_id"]) == (cloned["id"], "shop", key["id"])
        assert (await admin.get(f"{here}/plan/{item['id']}"))["repo_path"] == "shop"
        assert (await admin.get(f"{notes}shop&version=1"))["content"] == "First"
        await admin.post(f"runs/{run['id']}/accept")
        assert (root / "shop/half.txt").exists() and "middle" in (root / "shop/stats.py").read_text()


async def test_a_plan_and_a_run_of_two_repositories_follow_and_work_under_way_holds_the_folder(server_in):
    admin = await server_in(worker=True)
    await admin.post("agents", name="one", command=script(FIX))
    await admin.post("agents", name="both", command=script(write("a/new", "1") + write("b/new", "1")))
    project = await admin.post("projects", name="App")
    here, root = f"projects/{project['id']}", Path(project["workspace"])
    for name in "ab":
        Checkout.create(root / "old" / name, MEDIAN_PROJECT)
    wish = {"project_id": project["id"], "goal": "Add", "checks": ["test -f a/new"]}
    pair = await admin.post("runs", **wish, agent="both", repo_paths=["old/a", "old/b"])
    await admin.post(f"{here}/plan", title="Fix", repo_path="old/a", checks=[QUICK_CHECK])
    await admin.post(f"{here}/plan/run", agent="one")

    async def plan_has_ended():
        return (await admin.get(f"{here}/plan/run"))["status"] != "running"

    await eventually(plan_has_ended)
    assert (await admin.at_rest(pair))["phase"] == "done"
    await moved(admin, here, "old", "new")
    assert "spans this folder" in await admin.refused("POST", f"{here}/files/move", path="new/a", to="c")
    await admin.post(f"runs/{pair['id']}/accept")
    await admin.post(f"{here}/plan/run/accept")
    assert (root / "new/b/new").exists() and "middle" in (root / "new/a/stats.py").read_text()

    await admin.post("runs", **wish, agent="manual", repo_path="new/b")
    assert "is at work" in await admin.refused("POST", f"{here}/files/move", path="new/b", to="c")
    assert (root / "new/b/.git").is_dir()


async def moved(admin, project, path, to):
    await until_taken(admin, f"{project}/files/move", {"path": path, "to": to})


async def until_taken(admin, path, body):
    """A worker holds a run for a moment after it has come to rest."""

    async def is_taken():
        answer = await admin.send("POST", path, body)
        assert answer.is_success or "is at work" in answer.text, answer.text
        return answer.is_success

    await eventually(is_taken)

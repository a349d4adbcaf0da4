"""A plan's result is reviewed, updated and landed like a run's."""

import os

import pytest

import gema0
from tests.support.checkout import Checkout
from tests.support.command_line import gema0 as cli
from tests.support.forge import forge
from tests.support.plans import OWN_FILE, Plan, agent
from tests.support.scripts import agents_file

RESOLVE = "Path('list').write_text(''.join(l for l in list(open('list')) if l[0].isalpha()))\n"
APPEND = f"if is_follow_up: {RESOLVE}elif turn == 2: open('list', 'a').write(title + '\\n')\n"


async def test_a_plan_lands_no_marker_and_no_empty_commit_and_a_squash_is_one_for_each_item(
    admin, repo, tmp_path, monkeypatch
):
    plan, start = await Plan.create(admin, repo, agent(APPEND)), repo.git("rev-parse", "HEAD")
    for title in ("left", "right"):
        await plan.add(title, checks=[f"grep -qx {title} list"])
    branch = (await plan.run()).branch
    assert len(await plan.runs()) == 3 and "<<<<<<<" not in repo.git("log", "-p", "-m", branch)
    assert repo.git("rev-list", "--no-merges", f"{start}..{branch}") == repo.git(
        "rev-list", "--no-merges", "--full-history", f"{start}..{branch}", "--", "list"
    )
    assert "+left" in (await admin.get(f"{plan.path}/run/diff"))["text"]
    with forge("github", repo, tmp_path / "forge", monkeypatch) as server:
        cli(repo.path, "plan", "pr")
        proven = repo.git("rev-parse", branch)
        repo.git("switch", "-q", branch)
        repo.commit({".env": "DB_PASSWORD=hunter2hunter2\n"})
        repo.git("switch", "-q", "main")
        assert ".env" in cli(repo.path, "plan", "pr", status=3).stderr
        repo.git("branch", "-f", branch, proven)
    assert server.bodies[0].count("# Receipt for") == 2 and "1 file changed, +2 -0" in server.bodies[0]
    later = repo.commit({"later": "1"})
    await admin.post(f"{plan.path}/run/accept", squash=True)
    assert sorted(repo.git("log", "--format=%s", f"{later}..").split("\n")) == ["left", "right"]
    assert sorted(repo.read("list").split()) == ["first", "left", "right"]
    cli(repo.path, "clean")
    assert repo.git("branch", "--list", "gema0/left*", "gema0/right*") == ""


@pytest.mark.both_databases
async def test_a_plan_that_fails_on_main_does_not_land_until_it_is_updated(admin, repo):
    plan = await Plan.create(admin, repo, agent(Merge="Path('glue').touch()"))
    await plan.add("one", checks=["test -f one && (! test -f rule || test -f glue)"])
    await plan.run()
    main = repo.commit({"rule": ""})
    assert (await admin.refused("POST", f"{plan.path}/run/accept")).startswith("NOT_PROVEN")
    assert repo.git("rev-parse", "HEAD") == main
    cli(repo.path, "plan", "update")
    await admin.post(f"{plan.path}/run/accept")
    assert repo.files("main") == ["glue", "list", "one", "rule"]


@pytest.mark.both_databases
async def test_a_follow_up_of_a_landed_item_lands_too(admin, repo):
    plan = await Plan.create(admin, repo, agent(OWN_FILE + "if 'More' in instruction: Path('more').touch()"))
    await plan.add("one")
    [landed] = (await plan.run()).done
    await gema0.resume(landed.run_id, message="More")
    assert "more" in repo.files((await plan.run()).branch)


@pytest.mark.both_databases
async def test_an_item_may_be_allowed_to_edit_tests(admin, repo):
    repo.commit({"test_it.py": "def test_it():\n    assert open('list').read().strip() == 'first'\n"})
    plan = await Plan.create(
        admin,
        repo,
        agent(
            "for name in ('list', 'test_it.py'): Path(name).write_text(Path(name).read_text().replace('first', 'new'))"
        ),
    )
    await plan.add("one", checks=["pytest --disable-plugin-autoload"], allow_test_edits=["test_it.py"])
    assert (await plan.run()).status == "done"


async def test_a_plans_merge_with_main_must_pass_the_hidden_tests(admin, repo, tmp_path):
    Checkout(tmp_path / "hidden").write({"secret.sh": "test ! -f rule"})
    repo.commit({"gema0.toml": f'hidden = "{tmp_path}/hidden"'})
    plan = await Plan.create(admin, repo, agent())
    await plan.add("one", checks=["test -f one && { test ! -f secret.sh || sh secret.sh; }"])
    assert (await plan.run()).status == "done"
    repo.commit({"rule": ""})
    assert "hidden tests" in await admin.refused("POST", f"{plan.path}/run/accept")


@pytest.mark.parametrize(("then", "status"), [("off", 0), ("on", 2)])
def test_a_merge_has_this_machines_sandbox_and_never_loses_the_runs(repo, home, tmp_path, user, then, status):
    user.write({"private": ""})
    made = {"GEMA0_SANDBOX": then}
    agents_file(home, worker=agent())
    cli(repo.path, "project", "create", "Shop", "--workspace", repo.path, "--confirm-outside-root")
    cli(
        repo.path,
        "plan",
        "add",
        "one",
        "--check",
        "test -f one && { test ! -f rule || test ! -e ~/private; }",
    )
    cli(repo.path, "plan", "run", "--agent", "worker", env=made)
    repo.commit({"rule": ""})
    Checkout(tmp_path).write({"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    broken = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"} if then == "on" else {}
    said = cli(repo.path, "plan", "accept", env={"GEMA0_SANDBOX": "auto"} | broken, status=status).stderr
    assert ("has run only in the sandbox" in said) == (then == "on")

"""What lands, and what is paid for, is what the person chose."""

import asyncio
import json
import time

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0
from tests.support.forge import forge
from tests.support.plans import ASKS, OWN_FILE, PRICED, Plan, agent, titles
from tests.support.server import running_server
from tests.support.waiting import eventually


@pytest.fixture
async def serving():
    async with running_server(worker=True) as client:
        yield client


@pytest.fixture
def unconfined(monkeypatch):
    """For an agent or a check that tells the test where it is. It must come before the server."""
    monkeypatch.setenv("GEMA0_SANDBOX", "off")


def ever_held(repo, revision="main"):
    return set(repo.git("log", "--format=", "--name-only", "-m", revision).split())


@pytest.mark.both_databases
async def test_discarded_work_leaves_the_plan_with_its_dependants_and_comes_back_with_them(admin, repo):
    plan = await Plan.create(admin, repo, agent())
    for title, *after in (["kept"], ["bad"], ["child", "bad"], ["later"]):
        await plan.add(title, *after)
    await plan.run(parallel=1)
    bad = f"runs/{await plan.run_of('bad')}/discard"
    assert '"child"' in (await admin.get(bad))["effects"][-1]
    await admin.post(bad)
    [landed] = (await admin.post(f"{plan.path}/run/accept"))["items"]
    assert ever_held(repo) == {"list", "kept", "later"}
    assert landed["warnings"][-1] == '"child" is left out. It waits for "bad".'
    assert await plan.causes() == {"bad": "work_discarded", "child": "awaits_items"}

    await admin.post(bad, undo=True)
    assert (await plan.run()).status == "done"
    await admin.post(f"{plan.path}/run/accept")
    assert repo.files("main") == ["bad", "child", "kept", "later", "list"]
    assert [run["iteration"] for run in await plan.runs()] == [1, 1, 1, 1]


async def test_the_rest_is_proven_again_and_a_persons_commit_stays(admin, repo, tmp_path, monkeypatch):
    mends = "if is_follow_up: Path('glue').touch()\n"
    plan = await Plan.create(admin, repo, agent(OWN_FILE + mends))
    await plan.add("bad")
    await plan.add("leans", checks=["test -f leans && (test -f bad || test -f glue)"])
    await plan.add("deleted")
    branch = (await plan.run(parallel=1)).branch
    await admin.call("DELETE", f"{plan.path}/{plan.ids['deleted']}")
    with forge("github", repo, tmp_path / "forge", monkeypatch):
        gema0(repo.path, "plan", "pr")
        repo.git("switch", "-q", branch)
        repo.commit({"mine": "text"})

        said = gema0(repo.path, "discard", await plan.run_of("bad")).stderr
        assert "taken off the plan's branch, and what landed after it is proven again" in said
        assert "is checked out" in await admin.refused("POST", f"{plan.path}/run/accept")
        repo.git("switch", "-q", "main")
        gema0(repo.path, "plan", "pr")
        assert ever_held(repo, f"refs/gema0/pushed/{branch}") == {"list", "mine", "deleted"}
    assert await plan.causes() == {"bad": "work_discarded", "leans": "awaits_plan"}

    digest = await plan.run()
    assert "Update it before you merge" in digest.warnings[0]
    await admin.post(f"{plan.path}/run/accept")
    assert ever_held(repo) == {"list", "mine", "deleted", "leans", "glue"}


async def test_an_update_of_the_plan_does_not_bring_discarded_work_back(admin, repo):
    plan = await Plan.create(admin, repo, agent(Merge="Path('glue').touch()"))
    await plan.add("one")
    await plan.add("bad", checks=["test -f bad && (! test -f rule || test -f glue)"])
    await plan.run(parallel=1)
    repo.commit({"rule": ""})
    gema0(repo.path, "plan", "update")
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    await admin.post(f"{plan.path}/run/accept")
    assert ever_held(repo) == {"list", "one", "rule"}
    assert [run["goal"] for run in await plan.runs()] == ["one"]


async def test_discarded_work_leaves_each_repository_of_an_item_that_spans_several(admin, tmp_path):
    api, web = (Checkout.create(tmp_path / "code" / name, {"list": "first\n"}) for name in ("api", "web"))
    both = "Path('api/server').write_text('v2'); Path('web/client').write_text('v2')"
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), agent(both=both))
    await plan.add("bad", repo_path="api")
    await plan.add("both", repo_paths=["api", "web"], checks=["cmp api/server web/client"])
    await plan.add("page", repo_path="web")
    await plan.run(parallel=1)
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    await admin.post(f"{plan.path}/run/accept")
    assert (ever_held(api), ever_held(web)) == ({"list", "server"}, {"list", "client", "page"})


@pytest.mark.parametrize("what", ["plan", "run"])
async def test_a_discard_during_the_proof_of_the_merge_wins(unconfined, admin, repo, tmp_path, what):
    waits = f"touch {tmp_path}/proving; until test -e {tmp_path}/go; do sleep .1; done"
    plan = await Plan.create(admin, repo, agent())
    await plan.add("one", checks=[f"test -f one && if test -f moved; then {waits}; fi"])
    await plan.run()
    main, run = repo.commit({"moved": ""}), f"runs/{await plan.run_of('one')}"
    accepting = asyncio.create_task(
        admin.refused("POST", f"{run if what == 'run' else plan.path + '/run'}/accept")
    )
    await eventually((tmp_path / "proving").exists)
    await admin.post(f"{run}/discard")
    (tmp_path / "go").touch()
    assert "was discarded" in await accepting
    assert repo.git("rev-parse", "main") == main


@pytest.mark.both_databases
async def test_a_plan_that_is_partly_accepted_goes_on_with_its_agent_and_what_is_left_of_its_budget(
    serving, repo, home
):
    plan = await Plan.priced(serving, repo, home, agent(OWN_FILE + PRICED, asks=f"{ASKS}\n{PRICED}"))
    for title, *after in (["one"], ["asks"], ["next", "asks"], ["last", "next"]):
        await plan.add(title, *after)
    await serving.post(f"{plan.path}/run", agent="worker", max_cost=4)
    await plan.until("blocked")
    await serving.post(f"{plan.path}/run/accept", squash=True)
    repo.commit({"mine": "text"})
    await serving.post(f"runs/{await plan.run_of('asks')}/resume", message="Use blue")

    digest = await plan.until("blocked")
    assert (digest["agent"], digest["spent_usd"], digest["max_cost"]) == ("worker", 4, 4)
    assert (titles(digest["done"]), await plan.causes()) == (["asks", "next"], {"last": "plan_max_cost"})
    await serving.post(f"{plan.path}/run")
    assert "Cost: $1.00 of $4.00, and $4.00 in all." in (await plan.until("done"))["text"]
    await serving.post(f"{plan.path}/run/accept")
    assert repo.files("main") == ["asks", "last", "list", "mine", "next", "one"]
    assert repo.git("log", "--format=%s", "--", "one") == "one"  # Its unsquashed commit did not come along.
    started = [
        each["data"]["values"] for each in await serving.items("audit") if each["action"] == "plan.started"
    ]
    assert [(each["agent"], each["max_cost"]) for each in started] == [("worker", 4)] * 2


async def test_an_answer_is_kept_but_not_paid_for_past_the_plans_limit_with_no_server(admin, repo, home):
    plan = await Plan.priced(admin, repo, home, agent(asks=f"{ASKS}\n{PRICED}"))
    await plan.add("asks")
    await plan.run(max_cost=1)
    held = json.loads(
        gema0(repo.path, "resume", await plan.run_of("asks"), "-m", "Use blue", "--json", status=3).stdout
    )
    assert (
        held["iteration"] == 1 and "$1.00 of the $1.00 allowed. Go on with `gema0 plan run`" in held["detail"]
    )
    assert (await plan.run()).status == "done"


async def test_waiting_for_a_person_uses_none_of_the_plans_time(serving, repo, monkeypatch):
    plan = await Plan.create(serving, repo, agent(asks=ASKS))
    await plan.add("asks")
    await plan.add("last", "asks")
    await serving.post(f"{plan.path}/run", agent="worker", max_time="8h")
    await plan.until("blocked")
    wall = time.time
    monkeypatch.setattr("time.time", lambda: wall() + 10 * 3600)
    await serving.post(f"runs/{await plan.run_of('asks')}/resume", message="Use blue")
    assert (await plan.until("done"))["seconds"] < 3600


async def test_work_that_finishes_while_autonomy_is_off_says_so_and_lands_after_an_accept(
    unconfined, serving, repo, tmp_path
):
    waits = f"Path('{tmp_path}/began').touch()\nwhile not os.path.exists('{tmp_path}/go'): time.sleep(0.05)\n"
    plan = await Plan.create(serving, repo, agent(slow=waits + OWN_FILE))
    await plan.add("one")
    await plan.add("slow", "one")
    await serving.post(f"{plan.path}/run", agent="worker")
    await eventually((tmp_path / "began").exists)
    await serving.put("autonomy", enabled=False)
    (tmp_path / "go").touch()
    await plan.until("blocked")
    await serving.post(f"{plan.path}/run/accept")
    assert (await plan.causes(), repo.files("main")) == ({"slow": "kill_switch"}, ["list", "one"])
    assert "No agent was started" in await serving.refused(
        "POST", f"{plan.path}/draft", goal="More", architect="worker"
    )
    await serving.put("autonomy", enabled=True)
    await plan.until("done")
    await serving.post(f"{plan.path}/run/accept")
    assert repo.files("main") == ["list", "one", "slow"]


@pytest.mark.both_databases
async def test_a_deleted_or_reset_item_takes_its_question_along_and_the_reset_one_starts(serving, repo):
    plan = await Plan.create(serving, repo, agent(ASKS, one=OWN_FILE))
    for title in ("one", "deleted", "reset"):
        await plan.add(title)
    await serving.post(f"{plan.path}/run", agent="worker")
    await plan.until("blocked")
    old = {title: await plan.run_of(title) for title in plan.ids}
    for title in ("one", "deleted"):
        await serving.call("DELETE", f"{plan.path}/{plan.ids[title]}")
    await serving.patch(f"{plan.path}/{plan.ids['reset']}", status="todo", description="Use blue")
    assert titles((await plan.until("done"))["done"]) == ["one", "reset"]
    assert await serving.items("runs?phase=blocked") == []
    for title, why in {"deleted": "was discarded", "reset": "was discarded", "one": "would ignore"}.items():
        assert why in await serving.refused("POST", f"runs/{old[title]}/resume", message="Use blue")

    await plan.add("added")
    assert await plan.causes() == {"added": "plan_not_running"}
    assert not (await serving.get(f"{plan.path}/run"))["may_go_on"]

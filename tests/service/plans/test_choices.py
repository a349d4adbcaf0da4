"""What lands, and what is paid for, is what the person chose."""

import asyncio
import json
import time

import pytest

from tests.support.checkout import Checkout
from tests.support.command_line import gema0
from tests.support.forge import forge
from tests.support.plans import ASKS, OWN_FILE, PRICED, Plan, agent, titles
from tests.support.scripts import report, report_text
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
    repo.git("switch", "-qc", "try-it", (await plan.run(parallel=1)).branch)
    await plan.add("last")
    await plan.run()
    repo.git("switch", "-q", "main")
    bad = f"runs/{await plan.run_of('bad')}/discard"
    assert '"child"' in (await admin.get(bad))["effects"][-1]
    await admin.post(bad)
    [landed] = (await admin.post(f"{plan.path}/run/accept"))["items"]
    assert ever_held(repo) == {"list", "kept", "later", "last"}
    assert landed["warnings"][-1] == '"child" is left out. It waits for "bad".'
    assert await plan.causes() == {"bad": "work_discarded", "child": "awaits_items"}

    assert 'aside. It waits for "bad"' in await admin.refused(
        "POST", f"runs/{await plan.run_of('child')}/accept"
    )
    assert '- child (It waits for "bad", child-' in (await admin.get(f"{plan.path}/run"))["text"]

    await admin.post(bad, undo=True)
    assert (await plan.run()).status == "done"
    await admin.post(f"{plan.path}/run/accept")
    assert repo.files("main") == ["bad", "child", "kept", "last", "later", "list"]
    assert [run["iteration"] for run in await plan.runs()] == [1] * 5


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
    update = f"runs/{(await plan.runs())[-1]['id']}"
    await plan.add("more", checks=["test -f more && (! test -f rule || test -f glue)"])
    await plan.run()
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    assert "was discarded from its plan" in await admin.refused("POST", f"{update}/accept")
    gema0(repo.path, "plan", "update")
    assert (await admin.get(update))["discarded"]
    await admin.post(f"runs/{(await plan.runs())[-1]['id']}/accept")
    assert ever_held(repo) == {"list", "one", "more", "rule", "glue"}
    assert (await admin.get(f"{plan.path}/run"))["status"] == "accepted"


async def test_discarded_work_leaves_each_repository_of_an_item_that_spans_several(admin, tmp_path):
    api, web, docs = (
        Checkout.create(tmp_path / "code" / name, {"list": ""}) for name in ("api", "web", "docs")
    )
    both = "Path('api/server').write_text('v2'); Path('web/client').write_text('v2')"
    plan = await Plan.create(admin, Checkout(tmp_path / "code"), agent(both=both))
    await plan.add("bad", repo_path="api")
    await plan.add("both", repo_paths=["api", "web"], checks=["cmp api/server web/client"])
    await plan.add("page", repo_path="web")
    await plan.add("needs", "bad", repo_path="docs")
    await plan.run(parallel=1)
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    await admin.post(f"{plan.path}/run/accept")
    assert (ever_held(api), ever_held(web)) == ({"list", "server"}, {"list", "client", "page"})
    assert ever_held(docs) == {"list"}


KEEPS_BOTH = """\
for path in map(Path, ("list", "new")):
    lines = path.read_text().splitlines(True) if path.exists() else []
    path.write_text("".join([line for line in lines if line[0].isalpha()] + [title + "\\n"] * (not is_follow_up)))
"""


async def test_an_agent_that_keeps_both_sides_of_a_conflict_brings_no_discarded_line_back(admin, repo):
    plan = await Plan.create(admin, repo, agent(KEEPS_BOTH))
    for title in ("bad", "later"):
        await plan.add(title, checks=[f"grep -q {title} list"])
    await plan.run(parallel=1)
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    await plan.run()
    await admin.post(f"{plan.path}/run/accept")
    assert (repo.read("list"), repo.read("new")) == ("first\nlater\n", "later\n")


async def test_discarding_the_run_that_mends_a_follow_up_takes_the_first_version_out_too(admin, repo):
    changes = "Path('list' if turn > 1 or is_follow_up else 'bad').write_text('changed')"
    plan = await Plan.create(admin, repo, agent(bad=changes, two=OWN_FILE + "Path('list').write_text('two')"))
    await plan.add("bad")
    await plan.add("two")
    await plan.run(parallel=1)
    gema0(repo.path, "resume", first := await plan.run_of("bad"), "-m", "Change the list")
    await plan.run()
    assert "took over its work" in await admin.refused("POST", f"runs/{first}/resume", message="More")
    await admin.post(f"runs/{await plan.run_of('bad')}/discard")
    await admin.post(f"{plan.path}/run/accept")
    assert (ever_held(repo), repo.read("list")) == ({"list", "two"}, "two")


async def test_a_follow_up_in_the_checkout_does_not_take_in_the_work_of_a_later_item(admin, repo):
    plan, cmd = await Plan.create(admin, repo, agent()), repo.path / ".gema0/cmd.md"

    async def works(asked, files):
        await eventually(lambda: cmd.exists() and asked in cmd.read_text())
        repo.write(files | {".gema0/20_agent_report.md": report_text()})

    for title in ("one", "two"):
        await plan.add(title, agent="manual")
    running = asyncio.create_task(plan.run())
    await works("test -f one", {"one": "one"})
    await works("test -f two", {"two": "two"})
    await running
    await admin.post(f"runs/{await plan.run_of('one')}/resume", message="Polish it")
    running = asyncio.create_task(plan.run())
    await works("Polish it", {"one": "polished"})
    await running
    await admin.post(f"runs/{await plan.run_of('two')}/discard")
    await admin.post(f"{plan.path}/run/accept")
    assert (ever_held(repo), repo.read("one")) == ({"list", "one"}, "polished")


async def test_work_that_ran_alone_is_not_paid_from_the_plan_nor_merged_again_once_accepted(
    serving, repo, home
):
    plan = await Plan.priced(serving, repo, home, agent(OWN_FILE + PRICED))
    for title in ("squashed", "open"):
        await plan.add(title)
        alone = {"project_id": plan.project["id"], "plan_item_id": plan.ids[title], "agent": "worker"}
        await serving.at_rest(await serving.post("runs", **alone))
    await serving.post(f"runs/{await plan.run_of('squashed')}/accept", squash=True)
    repo.commit({"squashed": "edited"})
    await plan.add("last", "squashed", "open")
    await serving.post(f"{plan.path}/run", agent="worker", max_cost=0.7)
    digest = await plan.until("done")
    assert (titles(digest["done"]), digest["spent_usd"], len(await plan.runs())) == (["last", "open"], 1, 3)


async def test_a_follow_up_that_is_open_while_its_item_is_squashed_does_not_conflict_with_that(admin, repo):
    asks = f"if turn == 2: {report('blocked', blockers='Which?')}else: Path('one').write_text(str(turn))"
    plan = await Plan.create(admin, repo, agent(asks))
    await plan.add("one")
    await plan.run()
    gema0(repo.path, "resume", run_id := await plan.run_of("one"), "-m", "Change it", status=3)
    assert "its follow-up is not" in await admin.refused("DELETE", f"{plan.path}/{plan.ids['one']}")
    await admin.post(f"{plan.path}/run/accept", squash=True)
    gema0(repo.path, "resume", run_id, "-m", "Use blue")
    await plan.run()
    await admin.post(f"{plan.path}/run/accept")
    assert (repo.read("one"), len(await plan.runs())) == ("3", 1)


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
    await serving.post(f"runs/{old['reset']}/discard", undo=True)
    for title, why in {"deleted": "was discarded", "reset": "would ignore", "one": "would ignore"}.items():
        assert why in await serving.refused("POST", f"runs/{old[title]}/resume", message="Use blue")

    await plan.add("added")
    assert await plan.causes() == {"added": "plan_not_running"}
    assert not (await serving.get(f"{plan.path}/run"))["may_go_on"]

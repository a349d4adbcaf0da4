"""A plan shares the one queue, and what waited goes on by itself unless a person stopped it."""

from itertools import groupby

import pytest

from gema0.store import events
from tests.support.plans import ASKS, OWN_FILE, Plan, agent, titles
from tests.support.scripts import agents_file, rate_limit
from tests.support.server import running_server
from tests.support.waiting import eventually

pytestmark = pytest.mark.both_databases


async def test_the_servers_capacity_bounds_a_plan(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_CAPACITY", "1")
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    gate = tmp_path / "gate"
    waits = f"while not os.path.exists('{gate}'): time.sleep(0.05)\n"
    async with running_server(worker=True) as admin:
        plan = await Plan.create(admin, repo, agent(waits + OWN_FILE))
        for title in ("one", "two", "three"):
            await plan.add(title)
        await admin.post(f"{plan.path}/run", agent="worker", parallel=3)

        async def one_is_at_work_and_all_are_submitted():
            runs = await plan.runs()
            return len(runs) == 3 and any(run["action"] == "turn" for run in runs)

        await eventually(one_is_at_work_and_all_are_submitted)
        assert sum(run["is_held"] for run in await plan.runs()) == 1
        gate.touch()
        await plan.until("done")
        changes = await admin.app.db.read(events.after, 0, events.events.c.kind == events.RUN_STATE)
    # Each run went from its first state to its last with no other in between.
    assert len([*groupby(change.run_id for change in changes)]) == 3


async def test_plan_run_has_as_many_agents_at_once_as_it_is_told(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMA0_CAPACITY", "1")
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    (tmp_path / "here").mkdir()
    meets = f"Path('{tmp_path}/here', title).touch()\nwhile len(os.listdir('{tmp_path}/here')) < 5: time.sleep(0.05)\n"
    async with running_server() as admin:
        plan = await Plan.create(admin, repo, agent(meets + OWN_FILE))
        for number in range(5):
            await plan.add(f"item{number}")
        assert (await plan.run(parallel=5)).status == "done"


async def test_an_ended_plan_goes_on_after_an_answer_and_after_autonomy_was_off_with_its_options(repo):
    options = {"agent": "worker", "parallel": 2, "max_cost": 7.0}
    async with running_server(worker=True) as admin:
        plan = await Plan.create(admin, repo, agent(asks=ASKS))
        await plan.add("asks")
        await plan.add("last", "asks")
        await admin.put("autonomy", enabled=False)
        await admin.post(f"{plan.path}/run", **options)
        assert (await plan.until("blocked"))["halt_cause"]["kind"] == "kill_switch"
        await admin.put("autonomy", enabled=True)

        async def question():
            digest = await admin.get(f"{plan.path}/run")
            asking = [each for each in digest["blocked"] if each["reason"] == "agent_blocked"]
            # The plan was blocked before too, while autonomy was off.
            return digest["status"] == "blocked" and not digest["halt_cause"] and asking

        [asked] = await eventually(question)
        await admin.post(f"runs/{asked['run_id']}/resume", message="Use blue")
        digest = await plan.until("done")
    assert titles(digest["done"]) == ["asks", "last"] and "None" not in digest["text"]
    assert {name: digest[name] for name in options} == options


async def test_a_plan_that_a_person_stopped_waits_for_them_and_keeps_its_options(repo):
    async with running_server() as admin:
        plan = await Plan.create(admin, repo, agent())
        await plan.add("one")
        await admin.put("autonomy", enabled=False)
        assert (await plan.run(max_cost=7)).may_go_on
        await admin.post(f"{plan.path}/run/stop")
        await admin.put("autonomy", enabled=True)
        assert not (await admin.get(f"{plan.path}/run"))["may_go_on"]
        digest = await admin.post(f"{plan.path}/run")
        assert (digest["status"], digest["agent"], digest["max_cost"]) == ("running", "worker", 7)


async def test_a_plan_of_ten_items_finishes_when_its_agent_hits_a_limit_halfway(
    repo, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    calls = tmp_path / "calls"
    counts = f"open('{calls}', 'a').write('x')\n" + rate_limit(f"len(Path('{calls}').read_text()) > 5")
    async with running_server() as admin:
        plan = await Plan.create(admin, repo, agent())
        cheap = agent(f"{counts}if not limited: {OWN_FILE}")
        agents_file(home, cheap={"command": cheap, "output": "stream-json"})
        for number in range(10):
            await plan.add(f"item{number}")
        assert (await plan.run(agent="cheap", fallback=["worker"], parallel=1)).status == "done"
        assert [run["agent"] for run in await plan.runs()] == ["cheap"] * 5 + ["worker"] * 5
        assert len(calls.read_text()) == 6

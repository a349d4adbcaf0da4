from pathlib import Path

import pytest

from tests.support.command_line import gema0_json
from tests.support.programs import require_sandbox
from tests.support.scripts import FIX, HANG, QUICK_CHECK, expect, report, script, write
from tests.support.server import TOKEN, Client, http_client, server_process
from tests.support.waiting import eventually

pytestmark = pytest.mark.both_databases


async def test_a_session_hands_a_plan_item_to_the_loop(server_in, repo):
    admin = await server_in(worker=True)
    turns = report("blocked", blockers="Which median?"), expect("No new dependencies") + expect("Mean") + FIX
    await admin.post("agents", name="a", command=script(*turns))
    project = await admin.project_in(repo, invariants=["No new dependencies"])
    here = f"projects/{project['id']}"
    item = await admin.post(f"{here}/plan", title="Fix the median", checks=[QUICK_CHECK])
    session = await admin.post("sessions", project_id=project["id"])

    run = await admin.post(f"sessions/{session['id']}/runs", plan_item_id=item["id"], agent="a")
    assert (await admin.at_rest(run))["reason"] == "agent_blocked"
    await admin.post(f"runs/{run['id']}/resume", message="Mean of the middle two")
    assert (await admin.at_rest(run))["phase"] == "done"

    assert (await admin.quiet(session))[0]["run"]["verdict"]["status"] == "verified"
    assert (await admin.get(f"{here}/plan/{item['id']}"))["status"] == "done"
    assert "Fix the median" in (await admin.items(f"{here}/log"))[0]["text"]
    assert (await admin.get(f"runs/{run['id']}/receipt"))["problem"] is None
    await admin.post(f"runs/{run['id']}/accept")
    assert "middle" in repo.read("stats.py")


async def test_runs_wait_for_capacity_and_can_be_stopped(monkeypatch, server_in, repo):
    monkeypatch.setenv("GEMA0_CAPACITY", "1")
    admin = await server_in(worker=True)
    await admin.post("agents", name="hangs", command=script(HANG))
    await admin.post("agents", name="fixes", command=script(FIX))
    params = {"project_id": (await admin.project_in(repo))["id"], "goal": "Fix", "checks": [QUICK_CHECK]}
    first, second = [await admin.post("runs", **params, agent=name) for name in ("hangs", "fixes")]

    async def is_executing():
        return (await admin.get(f"runs/{first['id']}"))["phase"] == "executing"

    await eventually(is_executing)
    assert (await admin.get(f"runs/{second['id']}"))["phase"] == "planning"
    assert (await admin.post(f"runs/{first['id']}/stop"))["reason"] == "stopped"
    assert (await admin.at_rest(second))["phase"] == "done"


async def test_a_run_carries_on_by_itself_after_the_server_is_killed(repo, tmp_path, home):
    turn = "if not Path('begun').exists():\n    Path('begun').touch()\n    " + HANG + FIX
    with server_process(tmp_path) as server:
        async with http_client(server.url) as http:
            admin = Client(http, TOKEN)
            await admin.post("agents", name="a", command=script(turn))
            project = await admin.project_in(repo)
            run = await admin.post(
                "runs", project_id=project["id"], goal="Fix", agent="a", checks=[QUICK_CHECK]
            )
            await eventually(lambda: list(home.glob("runs/*/*/begun")))
            server.process.kill()
    with server_process(tmp_path) as server:
        async with http_client(server.url) as http:
            ended = await Client(http, TOKEN).at_rest(run)
    assert ended["phase"] == "done"
    assert "begun" in repo.files(ended["branch"])


async def test_a_run_from_the_command_line_belongs_to_the_project_around_it(admin, repo):
    project = await admin.project_in(repo, invariants=["Keep it short"])
    agent = script(expect("Keep it short") + FIX)
    run = gema0_json(repo.path / "tests", "run", "Fix", "--agent-command", agent, "--check", QUICK_CHECK)
    assert [each["id"] for each in await admin.items(f"runs?project_id={project['id']}")] == [run["id"]]


async def test_a_managed_repository_defines_no_agent_and_its_checks_see_no_neighbour(server_in, repo):
    require_sandbox()
    admin = await server_in("managed", worker=True)
    await admin.post("agents", name="a", command=script(FIX + write("other.txt", "1")))
    mine, other = [await admin.post("projects", name=name) for name in ("Mine", "Other")]
    repo.git("clone", "-q", ".", mine["workspace"])
    params = {"project_id": mine["id"], "goal": "Fix", "agent": "a"}
    config = Path(mine["workspace"], "gema0.toml")
    for text in ('[agents.a]\nkind = "command"\ncommand = "true"', 'pass_env = ["SECRET"]'):
        config.write_text(text)
        assert (await admin.refused("POST", "runs", **params)).startswith("FORBIDDEN")
    config.unlink()
    assert "cannot fetch" in await admin.refused("POST", "runs", **params, fetch=True)
    run = await admin.post("runs", **params, checks=[f"{QUICK_CHECK} && ! test -e {other['workspace']}"])
    assert (await admin.at_rest(run))["phase"] == "done"


async def test_the_overview_counts_only_what_the_caller_may_see(admin, repo):
    ann, project = await admin.user("ann"), await admin.project_in(repo)
    here = f"projects/{project['id']}"
    await admin.post("runs", project_id=project["id"], goal="Fix", agent="manual", checks=[QUICK_CHECK])
    await admin.post(f"{here}/plan", title="Fix", checks=[QUICK_CHECK])
    await admin.post(f"{here}/plan/run", agent="manual")
    assert (await ann.get("spending"))["week"]["runs"] == 0
    assert await ann.items("digests") == await ann.items("events/history?last=1") == []

    await admin.put(f"{here}/members/ann", role="view")
    assert (await ann.get("spending"))["day"] == {"runs": 1, "verified": 0, "cost_usd": None, "unmeasured": 1}
    assert [digest["project_id"] for digest in await ann.items("digests")] == [project["id"]]
    assert await ann.items("events/history?last=2") == (await ann.items("events/history"))[-2:]

"""A cost limit holds within a turn, and every turn is counted."""

import json

import pytest

import gema0
from gema0.service.installation import open_installation
from gema0.store import events
from tests.support import real_agents
from tests.support.command_line import in_background
from tests.support.model_server import Call
from tests.support.offline import run_offline
from tests.support.plans import Plan
from tests.support.runs import GOAL, all_runs, outcome
from tests.support.scripts import FIX, HANG, QUICK_CHECK, agents_file, script
from tests.support.server import running_server
from tests.support.waiting import eventually

# Ten cents at the list price, in the two events in which Claude Code reports a call with two blocks.
CALL = """import json
def call(number):
    usage = {"input_tokens": 50_000, "output_tokens": 10_000}
    message = {"id": f"m{number}", "model": "claude-haiku-4-5", "usage": usage, "content": []}
    print(*[json.dumps({"type": "assistant", "message": message})] * 2, sep="\\n", flush=True)
"""


async def run(repo, home, turn, **options):
    agents_file(home, mine={"command": script(CALL + turn), "output": "stream-json"})
    return await gema0.run(
        GOAL, repo=repo.path, agent="mine", checks=[QUICK_CHECK], auditor="rules", **options
    )


async def test_a_turn_ends_at_the_limit(repo, home):
    stopped = await run(repo, home, "for n in range(250):\n    call(n); time.sleep(0.3)\n", max_cost=0.25)
    assert outcome(stopped)[0] == "max_cost" and 0.29 < stopped.cost_usd < 1


async def test_a_turn_that_timed_out_is_counted(repo, home):
    stopped = await run(repo, home, "call(1); call(2)\n" + HANG, turn_timeout=3, max_iterations=1)
    assert stopped.cost_usd == pytest.approx(0.2)


async def test_the_programs_own_total_replaces_the_estimate(repo, home):
    result = 'print(json.dumps({"type": "result", "total_cost_usd": 0.07}))\n'
    assert (await run(repo, home, "call(1)\n" + result, max_iterations=1)).cost_usd == pytest.approx(0.07)


@pytest.fixture
def spends_its_budget(user, monkeypatch):
    spends_it = 'echo "{\\"type\\": \\"result\\", \\"total_cost_usd\\": $3}"'
    user.write({"bin/claude": f"#!/bin/sh\nshift; sleep 1; {spends_it}\n"})
    (user.path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{user.path}/bin", prepend=":")


async def test_rivals_are_each_given_a_share(repo, spends_its_budget):
    options = {
        "agent": "claude",
        "race": ["claude"] * 3,
        "max_cost": 1.5,
        "max_iterations": 1,
        "auditor": "rules",
    }
    await gema0.run(GOAL, repo=repo.path, checks=[QUICK_CHECK], **options)
    costs = [each.cost_usd for each in await all_runs()]
    assert len(costs) == 4 and min(costs) > 0 and sum(costs) <= 1.5


@pytest.mark.parametrize("program", ["claude", "claude-agent-acp"])
def test_the_real_program_is_stopped_within_its_turn(program, repo, home, tmp_path):
    agent = real_agents.install(program, tmp_path / "user")
    command = [
        "gema0",
        "run",
        GOAL,
        "--agent=claude",
        "--model=claude-haiku-4-5",
        f"--check={QUICK_CHECK}",
        "--json",
    ]
    command += ["--max-cost=0.004"]  # A call costs $0.0015.
    script = [Call("Bash", command=f"sleep 0.3; echo {n}") for n in range(30)]
    done, requests = run_offline(
        command, script=script, cwd=repo.path, env={**agent.env, "GEMA0_HOME": str(home)}
    )
    run = json.loads(done.stdout)
    assert run["reason"] == "max_cost" and run["cost_usd"] == pytest.approx(0.0015 * len(requests), abs=0.002)
    assert len(requests) <= 5


async def test_a_turn_whose_process_was_killed_is_counted(repo, home):
    first_time = "if not Path('half').exists():\n    Path('half').touch(); call(1); " + HANG
    agents_file(home, mine={"command": script(CALL + first_time + FIX), "output": "stream-json"})
    process = in_background(
        repo.path, "run", GOAL, "--agent=mine", f"--check={QUICK_CHECK}", "--auditor=rules"
    )

    async def has_spent():
        async with open_installation() as app:
            return await app.db.read(events.latest, 1, events.events.c.kind == events.RUN_USAGE)

    [spent] = await eventually(has_spent)
    process.kill()
    process.communicate()
    assert (await gema0.resume(spent.run_id)).cost_usd == pytest.approx(0.1)


async def test_an_item_is_given_what_its_plan_has_left(repo, spends_its_budget):
    async with running_server() as admin:
        plan = Plan(admin, await admin.project_in(repo))
        await plan.add("one")
        assert (await plan.run(agent="claude", max_cost=0.75)).cost_usd == pytest.approx(0.75, abs=0.01)


async def test_an_auditor_that_reaches_the_limit_is_not_called_slow(repo, home):
    # Only its command says what it prints.
    spends = script(CALL + "for n in range(250):\n    call(n); time.sleep(0.3)\n")
    agents_file(home, mine=script(FIX), reader=f"{spends} --output-format stream-json")
    stopped = await gema0.run(
        GOAL, repo=repo.path, agent="mine", auditor="reader", checks=[QUICK_CHECK], max_cost=0.15
    )
    assert outcome(stopped) == ("max_cost", 1)

import pytest

from gema0.core.agent import AgentSpec
from gema0.core.phases import Phase
from gema0.core.policy import Policy
from gema0.core.run import RunSpec, RunState
from gema0.core.turns import AgentTurns
from gema0.service.installation import open_installation
from gema0.store import runs
from tests.support.command_line import gema0, gema0_json
from tests.support.runs import run
from tests.support.scripts import CHURN, FIX, QUICK_CHECK, agents_file, rate_limit, report, script


@pytest.fixture
async def app():
    async with open_installation() as opened:
        yield opened


async def record(app, name, repo, phase, *turns, **state):
    executor = AgentSpec(name="old", command="true")
    spec = RunSpec(
        id=name,
        goal="g",
        repo=str(repo),
        base="b",
        notes_dir=name,
        executor=executor,
        policy=Policy(checks=()),
    )
    state = {"iteration": sum(each.count for each in turns)} | state
    await app.db.write(runs.create, RunState.new(spec, 0).replace(phase=phase, turns=turns, **state))


async def test_real_runs_are_counted_with_their_false_claims(repo):
    await run(repo, CHURN + report(), max_iterations=1)
    gema0(repo.path, "accept", (await run(repo, CHURN + report(), FIX + report())).id)
    [row] = gema0_json(repo.path / "tests", "stats")
    assert (row["agent"], row["runs"], row["turns"], row["cost_per_verified_usd"]) == ("command", 2, 3, None)
    shares = [tuple(row[name].values()) for name in ("verified", "accepted", "false_claims")]
    assert shares == [(1, 2, None), (1, 1, None), (2, 3, None)]
    assert "ranking" not in gema0(repo.path, "stats").stdout


async def test_each_agent_and_model_gets_its_own_part_of_a_run_and_no_rank(app, repo, tmp_path):
    cheap = AgentTurns(agent="zed", model="small", count=2, seconds=60, cost_usd=0.25, false_claims=1)
    strong = AgentTurns(agent="zed", model="large", count=1, seconds=30, cost_usd=2)
    for number in range(8):
        await record(app, f"alone-{number}", repo.path, Phase.DONE, cheap)
    await record(app, "unpriced", repo.path, Phase.DONE, cheap.replace(cost_usd=None))
    await record(app, "taken-over", repo.path, Phase.DONE, AgentTurns(agent="absent"), cheap, strong)
    await app.db.write(runs.mark_accepted, "taken-over", "main")
    await app.db.write(runs.mark_discarded, "alone-0", 1)
    await record(app, "at-work", repo.path, Phase.EXECUTING, strong)
    await record(app, "elsewhere", tmp_path / "other", Phase.BLOCKED, strong)

    said = [" ".join(line.split()) for line in gema0(repo.path, "stats").stdout.splitlines()]
    assert said[1:3] == [
        "zed large 1 1 of 1 1 of 1 1.0 30s $2.00 0 of 1",
        "zed small 10 9 of 10 (90%) 0 of 9 2.0 1m $0.28 (1 with no price) 10 of 20 (50%)",
    ]
    assert "no ranking" in said[-2] and "once there are 10 cases" in said[-1]
    large, _ = gema0_json(repo.path, "stats", "--all")
    assert (large["runs"], large["cost_per_verified_usd"]) == (2, 4)


def test_a_crash_counts_against_an_agent_and_a_rate_limit_does_not(repo, home):
    limited = {"command": script(rate_limit()), "output": "stream-json"}
    agents_file(home, crashes="exit 1", limited=limited, works=script(FIX))
    fallback = ("--fallback", "limited", "--fallback", "works")
    gema0(repo.path, "run", "Fix it", "--agent", "crashes", *fallback, "--check", QUICK_CHECK)
    rows = [(row["agent"], row["runs"], row["verified"]["count"]) for row in gema0_json(repo.path, "stats")]
    assert rows == [("crashes", 1, 0), ("works", 1, 1)]

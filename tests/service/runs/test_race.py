"""Rivals get one goal, and each one's new tests judge the others' code."""

import os

import pytest

import gema0
from gema0.core.errors import InputError
from tests.support.checkout import FIXED_MEDIAN, MEDIAN_TESTS
from tests.support.command_line import gema0 as cli
from tests.support.command_line import gema0_json
from tests.support.runs import GOAL, all_runs
from tests.support.scripts import FIX, QUICK_CHECK, agents_file, script, write
from tests.support.server import running_server
from tests.support.waiting import eventually

PYTEST = "pytest --disable-plugin-autoload"
# The smaller diff, so it would win a tie.
NARROW = write(
    "stats.py",
    "def median(values):\n    ordered = sorted(values)\n"
    "    return ordered[len(ordered) // 2] - (1 - len(ordered) % 2) / 2\n",
)
RIGHT = (
    write("stats.py", FIXED_MEDIAN + "\n\ndef midpoint(a, b):\n    return (a + b) / 2\n")
    + write(
        "tests/test_median.py",
        MEDIAN_TESTS
        + "\n\ndef test_far_apart():\n    assert median([1, 9]) == 5\n"
        + "\n\ndef test_one():\n    assert median([7]) == 7\n"
        + "\n\ndef test_helper():\n    import stats\n    assert stats.midpoint(1, 3) == 2\n",
    )
    + write(
        "tests/test_own.py",
        "from stats import midpoint\n\n\ndef test_it():\n    assert midpoint(0, 2) == 1\n",
    )
)
RACE = ("run", GOAL, "--agent", "narrow", "--race", "right", "--check", PYTEST)


def assert_right_won(won):
    [loser] = won["rivals"]
    assert (won["agent"], won["race"]["winner"], loser["phase"]) == ("right", won["id"], "done")
    [check] = [each for each in won["race"]["matrix"] if each["code_of"] == loser["id"]]
    assert (check["failed"], check["passed"], check["not_run"]) == (1, 1, 2)
    assert check["failures"][0]["test"] == "tests/test_median.py::test_far_apart"


@pytest.mark.parametrize("last", ["narrow", "right"])
def test_the_right_fix_wins_whichever_finishes_first(repo, home, monkeypatch, last):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    url = os.environ.get("GEMA0_DATABASE_URL", "")
    status = f"GEMA0_HOME='{home}' GEMA0_DATABASE_URL={url} gema0 status"
    other_is_done = f"while '  done' not in subprocess.getoutput({status!r}): time.sleep(1)\n"
    code = {"narrow": NARROW, "right": RIGHT}
    agents_file(home, **{name: script(other_is_done * (name == last) + code[name]) for name in code})
    won = gema0_json(repo.path, *RACE)
    assert_right_won(won)
    shown = cli(repo.path, "status", won["id"]).stdout
    assert "1 fail, 1 pass, 2 cannot run" in shown and "test_far_apart" in shown
    assert f"fails on {won['rivals'][0]['id'].rpartition('-')[2]}: assert 8.5 == 5\n" in shown

    cli(repo.path, "accept", won["id"])
    assert "midpoint" in repo.read("stats.py")
    assert [run["id"] for run in gema0_json(repo.path, "status")] == [won["id"]]
    assert won["rivals"][0]["branch"] not in repo.git("branch")


@pytest.mark.parametrize("moment", [("after", "7"), ("before", "14")])
@pytest.mark.both_databases
async def test_a_race_that_is_killed_goes_on_with_all_its_rivals(repo, home, moment):
    agents_file(home, narrow=script(NARROW), right=script(RIGHT))
    cli(repo.path, *moment, *RACE, module="tests.support.dying", status=-9)
    narrow = next(run for run in await all_runs() if run.agent == "narrow")
    assert narrow.race.winner is None
    assert_right_won(gema0_json(repo.path, "resume", narrow.id))


@pytest.mark.both_databases
async def test_workers_run_a_race_and_a_person_picks_another(repo):
    async with running_server(worker=True) as admin:
        await admin.post("agents", name="short", command=script(FIX))
        await admin.post("agents", name="long", command=script(FIX + write("more.py", "x = 1\n")))
        project = await admin.project_in(repo)
        options = {"goal": GOAL, "agent": "long", "race": ["short", "short"], "checks": [QUICK_CHECK]}
        long = await admin.post("runs", project_id=project["id"], **options)

        async def winner():
            return (await admin.get(f"runs/{long['id']}"))["race"]["winner"]

        assert await eventually(winner) == long["rivals"][0]["id"]
        assert (await admin.post(f"runs/{long['id']}/pick"))["race"]["is_picked"]
        assert await winner() == long["id"]
        await admin.post(f"runs/{long['id']}/accept")
        assert [run["id"] for run in await admin.items("runs")] == [long["id"]]


@pytest.mark.both_databases
async def test_rivals_share_one_budget(repo, home):
    result = '{"type": "result", "result": "Not yet.", "total_cost_usd": 1}'
    spends = f"Path('n').write_text(str(turn)); print({result!r})"
    agents_file(home, paid={"command": script(spends), "output": "stream-json"})
    options = {"repo": repo.path, "agent": "paid", "checks": [QUICK_CHECK]}
    first = await gema0.run(GOAL, **options, race=["paid"], max_cost=4, max_same_hash=99)
    assert {first.reason, first.rivals[0].reason} == {"max_cost"} and first.race.winner is None
    assert first.cost_usd + first.rivals[0].cost_usd in (4, 5)
    with pytest.raises(InputError, match="a tree each"):
        await gema0.run(GOAL, **options, race=["paid"], in_place=True)


def test_a_case_that_is_added_to_an_old_test_judges_the_rival_too(repo, home):
    tests = write("tests/test_median.py", MEDIAN_TESTS + "    assert median([1, 9]) == 5\n")
    agents_file(home, narrow=script(NARROW), right=script(FIX + tests))
    assert gema0_json(repo.path, *RACE)["agent"] == "right"

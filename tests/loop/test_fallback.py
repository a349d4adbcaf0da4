"""The next agent takes over the same branch and brief when one cannot go on."""

import json
from dataclasses import replace

import pytest

import gema0
from gema0.core import events
from gema0.core.agent import AgentSpec, Finished
from gema0.core.causes import Reason
from gema0.core.decide import decide
from gema0.core.errors import InputError
from gema0.core.report import Report
from gema0.core.run import Action, Roles
from gema0.core.verdict import Verdict
from tests.core.test_decide import executing, happen
from tests.support.command_line import gema0 as cli
from tests.support.runs import GOAL, log_of, outcome
from tests.support.scripts import (
    FIX,
    HANG,
    QUICK_CHECK,
    agents_file,
    expect,
    rate_limit,
    report,
    script,
    write,
)

HALF = write("half.txt", "begun")
FINISHES = expect(GOAL) + "assert Path('half.txt').exists()\n" + FIX


def taken(run):
    return [(each.agent, each.count) for each in run.turns]


@pytest.mark.parametrize(
    ("first", "turns", "why"),
    [
        ("sys.exit('Not logged in')", 0, "Not logged in"),
        (HANG, 0, "ran over"),
        (report(), 4, "iterations in a row"),
    ],
)
async def test_the_next_agent_finishes_what_the_first_began(repo, home, first, turns, why):
    agents_file(home, cheap=script(HALF + first), strong=script(FINISHES))
    limits = {"turn_timeout": 5} if first == HANG else {}
    done = await gema0.run(
        GOAL, repo=repo.path, agent="cheap", fallback=["strong"], checks=[QUICK_CHECK], **limits
    )
    assert (outcome(done), done.agent) == (("done", turns + 1), "strong")
    assert taken(done) == [("cheap", turns), ("strong", 1)]
    assert [each.false_claims for each in done.turns] == [turns, 0]
    assert "strong takes over from cheap" in await log_of(done.id)
    receipt = cli(repo.path, "receipt", done.id).stdout
    assert why in receipt and f"strong: turn {turns + 1}." in receipt


async def test_a_limit_is_remembered_by_later_runs_until_the_agent_works_again(
    repo, home, tmp_path, monkeypatch
):
    monkeypatch.setenv("GEMA0_SANDBOX", "off")
    calls, lifted = tmp_path / "calls", tmp_path / "lifted"
    limited = f"open('{calls}', 'a').write('x')\nif Path('{lifted}').exists(): {FIX}"
    limited += rate_limit(f"not Path('{lifted}').exists()")
    agents_file(home, cheap={"command": script(limited), "output": "stream-json"}, strong=script(FIX))
    repo.commit(
        {"gema0.toml": f'agent = "cheap"\nfallback = "strong"\nchecks = [{json.dumps(QUICK_CHECK)}]\n'}
    )
    for _ in range(2):
        assert taken(await gema0.run(GOAL, repo=repo.path)) == [("cheap", 0), ("strong", 1)]
    assert calls.read_text() == "x"

    lifted.touch()
    assert (await gema0.run(GOAL, repo=repo.path, fallback=["cheap"])).agent == "cheap"
    assert (await gema0.run(GOAL, repo=repo.path)).agent == "cheap"


async def test_the_last_agents_failure_stops_the_run_and_a_wrong_name_stops_it_first(repo, home):
    agents_file(home, cheap="exit 1", strong="echo broken; exit 2")
    options = {"repo": repo.path, "agent": "cheap", "checks": [QUICK_CHECK]}
    stopped = await gema0.run(GOAL, **options, fallback=["strong"])
    assert (stopped.reason, stopped.agent) == ("agent_failed", "strong") and "broken" in stopped.detail
    for name, said in (("strnog", "strong"), ("manual", "needs an agent that is a program")):
        with pytest.raises(InputError, match=said):
            await gema0.run(GOAL, **options, fallback=[name])


def with_agents(*names, time=4 * 3600):
    first, *others = (AgentSpec(name=name, command=name) for name in names)
    run = executing()
    fallback = tuple(Roles(executor=each, auditor=each, auditor_is_automatic=True) for each in others)
    spec = run.spec.replace(executor=first, auditor=first, auditor_is_automatic=True, fallback=fallback)
    return run.replace(spec=spec, turns=(), limits=run.limits.replace(max_time=time))


@pytest.mark.parametrize(
    ("waits", "time", "agent"),
    [
        ([300], 9000, "a"),
        ([301], 9000, "b"),
        ([100], 90, "b"),
        ([200, 200], 9000, "b"),
        ([None] * 5, 9000, "a"),
    ],
)
def test_only_a_long_wait_brings_the_next_agent(waits, time, agent):
    run = with_agents("a", "b", time=time)
    for wait in waits:
        run = happen(run, events.Throttled(wait))
    assert (run.spec.executor.name, run.spec.auditor.name, run.pending) == (agent, agent, Action.TURN)
    assert (run.not_before <= run.clock) == (agent == "b")


def test_when_all_are_limited_the_one_that_resets_first_goes_on():
    run = happen(happen(with_agents("a", "b"), events.Throttled(1000)), events.Throttled(5000))
    assert (run.spec.executor.name, round(run.not_before - run.clock, -1)) == ("a", 1000)
    run = decide(run, replace(events.Throttled(10**6), at=run.not_before))
    assert (run.spec.executor.name, run.pending) == ("b", Action.TURN)
    assert happen(run, events.Throttled(10**6)).reason is Reason.MAX_TIME


def test_a_limited_auditor_leaves_the_audit_to_the_next_and_the_work_to_its_author():
    run = with_agents("a", "b")
    for event in (
        events.TurnEnded(Finished(), Report(status="done", summary="s")),
        events.Saved("c", "B"),
        events.Checked(Verdict(status="verified", proof="red_to_green")),
        events.Throttled(9000),
    ):
        run = happen(run, event)
    assert (run.pending, run.spec.auditor.name, run.spec.executor.name) == (Action.AUDIT, "b", "a")
    assert happen(run, events.Throttled(9000)).pending is Action.SEAL

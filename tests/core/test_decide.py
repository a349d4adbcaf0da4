from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gema0.core import advice, events
from gema0.core.agent import AgentSpec, Failed, Finished, TimedOut, Usage
from gema0.core.audit import AuditResult
from gema0.core.causes import Cause, CauseKind, Reason
from gema0.core.decide import decide
from gema0.core.findings import Finding, Kind
from gema0.core.limits import Limits
from gema0.core.phases import NEXT, Phase, Role
from gema0.core.policy import Policy
from gema0.core.report import Report
from gema0.core.run import Action, RunSpec, RunState
from gema0.core.verdict import Audit, Verdict

AGENT = AgentSpec(command="true")
CHANGED_TEST = Finding.of(Kind.TEST_WEAKENED, "changed", test="t")
VERDICTS = st.sampled_from(
    [
        Verdict(status="verified", proof="red_to_green"),
        Verdict(status="verified", proof="no_regression"),
        Verdict(status="failed"),
        Verdict(status="suspect", findings=[CHANGED_TEST]),
        Verdict(status="suspect", findings=[Finding.of(Kind.NO_RESULTS, "forged")]),
    ]
)
REPORTS = st.builds(
    Report, status=st.sampled_from(["done", "done", "partial", "blocked"]), summary=st.sampled_from("ab")
)
OUTCOMES = st.sampled_from([Finished(), Finished(), TimedOut(), Failed(detail="crash")])
THROTTLED = st.builds(events.Throttled, st.sampled_from([None, 0.0, 30.0]))
PLANS = st.builds(
    events.Planned, st.sampled_from([(), ("one", "two")]), st.just(""), st.sampled_from([None, "tests"])
)
COUNTEREXAMPLE = Finding.of(Kind.COUNTEREXAMPLE, "fails", test="u")
AUDITS = st.sampled_from(
    [
        AuditResult(audit=Audit(by="a", approved=True)),
        AuditResult(audit=Audit(by="a", approved=False)),
        AuditResult(audit=Audit(by="a", approved=False), findings=(COUNTEREXAMPLE,)),
        AuditResult(problem="No answer."),
    ]
)
ANSWERS = {
    Action.PREPARE: st.builds(events.Prepared, VERDICTS, st.just("A")),
    Action.PLAN: PLANS | THROTTLED,
    Action.INSTRUCT: st.just(events.Instructed("do it")),
    Action.TURN: st.builds(events.TurnEnded, OUTCOMES, REPORTS | st.none()) | THROTTLED,
    Action.SAVE: st.sampled_from("BACDEFGH").map(lambda tree: events.Saved(f"commit of {tree}", tree)),
    Action.VERIFY: st.builds(events.Checked, VERDICTS),
    Action.AUDIT: st.builds(events.Audited, AUDITS) | THROTTLED,
    Action.SEAL: st.just(events.Sealed("receipt")),
}
INTERRUPTIONS = st.one_of(
    st.builds(events.Resumed, st.sampled_from([None, "hint"]), st.booleans()),
    st.builds(events.TakenOver, st.sampled_from([None, "a person's commit"])),
    st.builds(events.PhaseRequested, st.sampled_from(Phase)),
    st.just(events.Halted(Cause.of(CauseKind.STOPPED))),
    st.just(events.Halted(Cause.of(CauseKind.KILL_SWITCH))),
    st.just(events.Unpaused()),
    st.just(events.Messaged(("also this",))),
    *ANSWERS.values(),
)


def new_run(limits=None, architect=None, auditor=None, automatic=False):
    fixed = {
        "id": "r",
        "goal": "g",
        "repo": "",
        "base": "base",
        "notes_dir": "",
        "policy": Policy(checks=["c"]),
    }
    spec = RunSpec(**fixed, executor=AGENT, limits=limits or Limits(), architect=architect, auditor=auditor)
    return RunState.new(spec.replace(auditor_is_automatic=bool(auditor and automatic)), 0)


RUNS = st.builds(
    new_run,
    st.builds(
        Limits, max_iterations=st.integers(1, 6), max_time=st.just(60), max_cost=st.sampled_from([None, 1.0])
    ),
    st.sampled_from([None, AGENT]),
    st.sampled_from([None, AGENT]),
    st.booleans(),
)


def happen(run, event, cost=None):
    return decide(run, replace(event, at=max(run.clock, run.not_before) + 0.5, usage=Usage(cost_usd=cost)))


@settings(max_examples=200)
@given(RUNS, st.data())
def test_a_run_always_ends_within_its_limits(run, data):
    for _ in range(200):
        if run.pending is None:
            break
        if run.pending in (Action.PLAN, Action.TURN, Action.AUDIT):
            assert run.time_left > 0
            assert (run.usage.cost_usd or 0) < (run.limits.max_cost or float("inf"))
        run = happen(
            run, data.draw(ANSWERS[run.pending]), data.draw(st.sampled_from([None, None, None, 0.3]))
        )
    assert run.phase in (Phase.DONE, Phase.BLOCKED)
    assert run.reason is not Reason.ILLEGAL_TRANSITION
    assert run.iteration <= run.spec.limits.max_iterations
    assert run.owner is Role.HUMAN


@settings(max_examples=200)
@given(RUNS, st.data())
def test_whatever_happens_done_needs_a_verified_verdict_on_the_head(run, data):
    verified, trees = set(), {}
    for _ in range(40):
        is_orderly = run.pending and data.draw(st.integers(0, 7)) < 7
        event = data.draw(ANSWERS[run.pending] if is_orderly else INTERRUPTIONS)
        if isinstance(event, events.Saved):
            trees[event.head] = event.tree
        if (
            isinstance(event, events.Checked)
            and run.pending is Action.VERIFY
            and event.verdict.status == "verified"
        ):
            verified.add(trees.get(run.head, run.head))
        before, run = run, happen(run, event)
        came_from = Phase.BLOCKED if isinstance(event, events.Resumed) else before.phase
        assert run.phase is came_from or run.phase in NEXT[came_from]
        if run.verdict_on_head and run.verdict_on_head.status == "verified":
            assert trees.get(run.head, run.head) in verified
        if run.action is Action.TURN and not isinstance(event, events.Instructed):
            assert run.messages == before.messages, "The instruction lacks a message."
        assert (run.reason is not None) == (run.phase is Phase.BLOCKED)
        if run.phase is Phase.DONE:
            assert run.verdict.status == "verified" and trees.get(run.head, run.head) in verified
            assert run.reported == "done" and not run.vetoed and not run.messages
            break


def executing():
    run = happen(new_run(), events.Prepared(Verdict(status="failed"), "A"))
    return happen(run, events.Instructed("do it"))


@pytest.mark.parametrize(
    "event", [events.Sealed("x"), events.Instructed("mine"), events.PhaseRequested(Phase.DONE)]
)
def test_an_illegal_move_blocks_the_run_for_a_person(event):
    run = happen(executing(), event)
    assert (run.phase, run.owner, run.reason) == (Phase.BLOCKED, Role.HUMAN, Reason.ILLEGAL_TRANSITION)
    assert run.instruction == "do it"
    assert happen(run, events.Resumed()).pending is Action.TURN


def test_time_spent_blocked_or_dead_is_not_charged():
    run = executing()
    assert decide(run, events.TakenOver(at=1e6)).elapsed == run.elapsed
    stopped = happen(run, events.Halted(Cause.of(CauseKind.STOPPED)))
    assert decide(stopped, events.Resumed(at=1e6)).elapsed == stopped.elapsed


def test_rate_limits_back_off_and_spend_no_iteration():
    run, waits = executing(), []
    for _ in range(3):
        run = happen(run, events.Throttled())
        waits.append(run.not_before - run.clock)
    assert (waits, run.iteration, run.pending) == ([5, 10, 20], 0, Action.TURN)


def test_a_cooldown_spaces_iterations():
    run = executing().replace(limits=Limits(cooldown_ms=2500))
    for event in (
        events.TurnEnded(Finished()),
        events.Saved("c", "B"),
        events.Checked(Verdict(status="failed")),
    ):
        run = happen(run, event)
    assert (run.pending, run.not_before - run.clock) == (Action.INSTRUCT, 2.5)


def test_the_cost_limit_blocks_and_a_resume_grants_it_again():
    run = happen(executing().replace(limits=Limits(max_cost=1)), events.Throttled(), cost=1.5)
    assert run.reason is Reason.MAX_COST
    assert happen(run, events.Resumed()).limits.max_cost == 2.5


@pytest.mark.parametrize("kind", CauseKind)
def test_every_cause_has_a_next_step_and_only_the_terminal_names_commands(kind):
    cause = Cause.of(kind, "text", path="path")
    assert cause.message and "`" not in cause.message
    assert advice.for_run(cause, "r").removeprefix(cause.message).strip()


def test_only_a_pause_ends_by_itself_and_that_grants_nothing():
    paused = happen(executing(), events.Halted(Cause.of(CauseKind.KILL_SWITCH)))
    assert happen(paused, events.Unpaused()).pending is Action.TURN
    spent = paused.replace(elapsed=paused.limits.max_time)
    assert happen(spent, events.Unpaused()).reason is Reason.MAX_TIME
    stopped = happen(executing(), events.Halted(Cause.of(CauseKind.STOPPED)))
    assert happen(stopped, events.Unpaused()).reason is Reason.STOPPED

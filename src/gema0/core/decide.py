"""Every rule about phases, owners and limits. Nothing else assigns a phase."""

import re
from collections.abc import Mapping
from typing import assert_never

from gema0.core import events, stagnation
from gema0.core.agent import Failed, TimedOut
from gema0.core.headline import headline
from gema0.core.limits import Limits, format_duration
from gema0.core.phases import NEXT, Phase, Reason
from gema0.core.remedies import REMEDY, TOLERATE
from gema0.core.run import Action, Iteration, RunState
from gema0.core.text import clip, counted, one_line
from gema0.core.verdict import Verdict

_ANSWERS: Mapping[type, frozenset[Action]] = {
    events.Prepared: frozenset({Action.PREPARE}),
    events.Planned: frozenset({Action.PLAN}),
    events.Instructed: frozenset({Action.INSTRUCT}),
    events.TurnEnded: frozenset({Action.TURN}),
    events.Saved: frozenset({Action.SAVE}),
    events.Checked: frozenset({Action.VERIFY}),
    events.Audited: frozenset({Action.AUDIT}),
    events.Sealed: frozenset({Action.SEAL}),
    events.Throttled: frozenset({Action.PLAN, Action.TURN, Action.AUDIT}),
}
_REMEMBERED_ITERATIONS = 6
_FIRST_BACKOFF, _LONGEST_BACKOFF = 5.0, 900.0
_EXPLAINS_NO_TEST = re.compile(r"\bno test applies\W+\w", re.IGNORECASE)


def decide(run: RunState, event: events.Event) -> RunState:
    """The state after an event. Its `pending` action is what the loop does next."""
    if run.phase is Phase.DONE:
        return run
    was_working = run.pending is not None and not isinstance(event, events.Resumed | events.TakenOver)
    spent = max(0.0, event.at - run.clock) if was_working else 0.0
    run = run.replace(clock=event.at, elapsed=run.elapsed + spent, usage=run.usage + event.usage)
    if type(event) in _ANSWERS and run.pending not in _ANSWERS[type(event)]:
        if run.phase is Phase.BLOCKED:
            return run
        return _block(run, Reason.ILLEGAL_TRANSITION, f"{type(event).__name__} came during {run.action}.")
    return _apply(run, event)


def _apply(run: RunState, event: events.Event) -> RunState:
    match event:
        case events.Prepared():
            return _prepared(run, event)
        case events.Planned():
            return _planned(run, event)
        case events.Instructed(text, stale_report):
            return _go(run.replace(instruction=text, stale_report=stale_report), Action.TURN)
        case events.TurnEnded():
            return _turn_ended(run, event)
        case events.Saved():
            return _saved(run, event)
        case events.Checked(verdict):
            return _checked(run.replace(verdict=verdict, judged_tree=run.tree))
        case events.Audited():
            return _audited(run, event)
        case events.Sealed():
            return _enter(run, Phase.DONE)
        case events.Throttled(retry_after):
            return _throttled(run, retry_after)
        case events.Halted(reason, cause, head):
            return _block(run.replace(head=head or run.head), reason, cause)
        case events.Resumed():
            return _resumed(run, event)
        case events.TakenOver(head, is_turn_lost):
            return _taken_over(run, head, is_turn_lost)
        case events.PhaseRequested(phase):
            return _requested(run, phase)
        case _:
            assert_never(event)


def _prepared(run: RunState, event: events.Prepared) -> RunState:
    run = run.replace(baseline=event.baseline, stagnation=stagnation.with_tree(run.stagnation, event.tree))
    if run.spec.architect and not run.steps:
        return _go(run, Action.PLAN)
    return _go(run.replace(steps=run.steps or (run.spec.goal,)), Action.INSTRUCT)


def _planned(run: RunState, event: events.Planned) -> RunState:
    run = _called_model(run).replace(steps=event.steps or (run.spec.goal,), advice=event.advice)
    if event.tests_commit:
        return _go(run.replace(head=event.tests_commit, proof_base=event.tests_commit), Action.PREPARE)
    return _go(run, Action.INSTRUCT)


def _turn_ended(run: RunState, event: events.TurnEnded) -> RunState:
    run = run.replace(iteration=run.iteration + 1, rate_limits=0, messages=(), advice="", vetoed=False)
    run = run.replace(outcome=event.outcome, report=event.report, report_problem=event.report_problem)
    return _go(run.replace(stale_report=event.report_stamp), Action.SAVE)


def _saved(run: RunState, event: events.Saved) -> RunState:
    run = run.replace(
        head=event.head, tree=event.tree, stagnation=stagnation.with_tree(run.stagnation, event.tree)
    )
    if isinstance(run.outcome, Failed) and run.report is None:
        return _block(_logged(run, None), Reason.AGENT_FAILED, run.outcome.detail, then=Action.INSTRUCT)
    run = _go(run, Action.VERIFY)
    return _checked(run) if event.tree == run.judged_tree else run


def _checked(run: RunState) -> RunState:
    # No model is paid to review a turn that has no valid report, or that gave up.
    if run.spec.auditor and run.report and run.report.status != "blocked":
        return _go(run, Action.AUDIT)
    return _reviewed(run)


def _audited(run: RunState, event: events.Audited) -> RunState:
    run = _called_model(run)
    if event.approves is None and run.verdict and run.verdict.status == "verified":
        return _go(run, Action.AUDIT)
    return _reviewed(run.replace(advice=event.advice, vetoed=event.approves is False))


def _reviewed(run: RunState) -> RunState:
    """The end of an iteration: finish, stop for a person, or go round again."""
    verdict, report = run.verdict, run.report
    assert verdict is not None
    run = _logged(run, verdict)
    if report is None and isinstance(run.outcome, TimedOut):
        late = Reason.TIMEOUT, f"The agent's turn ran over {format_duration(run.limits.turn_timeout)}."
        return _block(run, *(_over_budget(run) or late), then=Action.INSTRUCT)

    claim = report.status if report else None
    disputed = tuple(finding.key for finding in verdict.blocking) if verdict.needs_only_approval else ()
    insists = claim == "blocked" or (claim == "done" and set(disputed) <= set(run.contested))
    run = run.replace(contested=disputed)
    if disputed and insists:
        tests = ", ".join(dict.fromkeys(f.test or f.path or f.kind for f in verdict.blocking))
        cause = f"The agent holds that these tests had to change: {one_line(tests, 300)}."
        return _block(run, Reason.NEEDS_APPROVAL, cause, then=Action.INSTRUCT)
    if report and claim == "blocked":
        cause = f'The agent says: "{one_line(report.blockers, 600)}"'
        return _block(run, Reason.AGENT_BLOCKED, cause, then=Action.INSTRUCT)

    if claim == "done" and not run.vetoed:
        if not run.on_last_step and _no_worse(run.baseline, verdict):
            return _again(run.replace(step=run.step + 1, stagnation=stagnation.forgiven(run.stagnation)))
        if run.on_last_step and verdict.status == "verified":
            return _again(run.replace(asked_for_test=True)) if _owes_test(run) else _go(run, Action.SEAL)
    return _again(run.replace(stagnation=stagnation.with_review(run.stagnation, report, verdict, run.advice)))


def _no_worse(baseline: Verdict | None, verdict: Verdict) -> bool:
    """A step before the last need not make the checks pass, but it may break nothing."""
    red_before = {check.command for check in (baseline.checks if baseline else ()) if check.exit_code}
    red_now = {check.command for check in verdict.checks if check.exit_code}
    return verdict.status == "verified" or (
        verdict.status == "failed" and not verdict.tests.broken and red_now <= red_before
    )


def _owes_test(run: RunState) -> bool:
    """A green base proves nothing about the goal, so ask once for a test, if a turn is left for it."""
    assert run.verdict and run.report
    explained = _EXPLAINS_NO_TEST.search(f"{run.report.summary}\n{run.report.checks}")
    untested = run.verdict.proof == "no_regression" and not explained
    return untested and not run.asked_for_test and not _limit_before(run, Action.INSTRUCT)


def _again(run: RunState) -> RunState:
    return _go(run.replace(not_before=run.clock + run.limits.cooldown_ms / 1000), Action.INSTRUCT)


def _throttled(run: RunState, retry_after: float | None) -> RunState:
    backoff = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2 ** min(run.rate_limits, 10))
    wait = backoff if retry_after is None else max(1.0, retry_after)
    run = run.replace(not_before=run.clock + wait, rate_limits=run.rate_limits + 1)
    if wait >= run.time_left:
        cause = f"The agent is rate-limited for {format_duration(wait)}, past the run's time limit."
        return _block(run, Reason.MAX_TIME, cause)
    return _go(run, run.action)


def _resumed(run: RunState, event: events.Resumed) -> RunState:
    action = run.action
    run = run.replace(limits=_granted(run, event))
    if run.phase is Phase.BLOCKED:
        # The person may have mended the machine, so no earlier result stands in for a new one.
        run = run.replace(stagnation=stagnation.forgiven(run.stagnation), judged_tree=None, not_before=0)
    if event.approve and run.contested and run.report and action is Action.INSTRUCT:
        # The approval is what a `blocked` report was waiting for.
        report = run.report.replace(status="done") if run.report.status == "blocked" else run.report
        run = run.replace(approved=(*run.approved, *run.contested), contested=(), report=report)
        action = Action.VERIFY
    if event.message:
        run = run.replace(messages=(*run.messages, event.message))
        if action is Action.TURN:
            run, action = _block(run, Reason.STOPPED, ""), Action.INSTRUCT
    return _go(run, action)


def _granted(run: RunState, event: events.Resumed) -> Limits:
    """Resuming a run that used up a limit grants that limit again, unless a new total is named."""
    first, now, cost = run.spec.limits, run.limits, run.usage.cost_usd or 0
    if run.phase is Phase.BLOCKED:
        if run.iteration >= now.max_iterations:
            now = now.replace(max_iterations=run.iteration + first.max_iterations)
        if run.time_left <= 0 or run.reason is Reason.MAX_TIME:
            now = now.replace(max_time=run.elapsed + first.max_time)
        if now.max_cost is not None and cost >= now.max_cost:
            now = now.replace(max_cost=cost + (first.max_cost or now.max_cost))
    named = {"max_iterations": event.max_iterations, "max_time": event.max_time, "max_cost": event.max_cost}
    return now.replace(**{name: value for name, value in named.items() if value is not None})


def _taken_over(run: RunState, head: str | None, is_turn_lost: bool) -> RunState:
    if is_turn_lost and run.action is Action.SAVE:
        run = run.replace(action=Action.TURN, iteration=run.iteration - 1)
    if head is None or head == run.head:
        return run
    # A person added commits, so a verdict on the old head must not finish the run.
    run = run.replace(head=head, tree=None, judged_tree=None)
    return run.replace(action=Action.VERIFY) if run.action in (Action.AUDIT, Action.SEAL) else run


def _requested(run: RunState, phase: Phase) -> RunState:
    """A person may stop a run or set it going. Only the loop's own work makes any other move."""
    if phase is run.phase:
        return run
    if phase is Phase.BLOCKED:
        return _block(run, Reason.STOPPED, "A person blocked the run.")
    if run.phase is Phase.BLOCKED and phase in NEXT[run.phase]:
        return _resumed(run, events.Resumed())
    return _block(run, Reason.ILLEGAL_TRANSITION, f"A run cannot be moved from {run.phase} to {phase}.")


def _go(run: RunState, action: Action) -> RunState:
    if limit := _limit_before(run, action):
        return _block(run, *limit, then=action)
    return _enter(run.replace(action=action), _phase_of(run, action))


def _phase_of(run: RunState, action: Action) -> Phase:
    if action in (Action.TURN, Action.SAVE):
        return Phase.EXECUTING
    # Whoever hands the work to the executor writes the instruction.
    if action in (Action.PREPARE, Action.PLAN) or run.iteration == 0:
        return Phase.PLANNING
    return Phase.REVIEW


def _enter(run: RunState, phase: Phase) -> RunState:
    if phase is not run.phase and phase not in NEXT[run.phase]:
        return _block(run, Reason.ILLEGAL_TRANSITION, f"A run cannot go from {run.phase} to {phase}.")
    return run.replace(phase=phase, reason=None, detail=None)


def _block(run: RunState, reason: Reason, cause: str, *, then: Action | None = None) -> RunState:
    detail = f"{cause} {REMEDY[reason].format(run=run.id)}"
    if reason in (Reason.NO_PROGRESS, Reason.MAX_ITERATIONS) and _only_old_failures(run):
        detail += f" {TOLERATE}"
    return run.replace(phase=Phase.BLOCKED, reason=reason, detail=detail, action=then or run.action)


def _only_old_failures(run: RunState) -> bool:
    if not (run.baseline and run.verdict) or run.spec.policy.tolerate_failing:
        return False
    now = run.verdict.tests
    return bool(now.fixed) and not now.broken and 0 < now.failed <= run.baseline.tests.failed - len(now.fixed)


def _limit_before(run: RunState, action: Action) -> tuple[Reason, str] | None:
    """Limits stop what would spend more. Work that is already paid for is still saved and judged."""
    if action is Action.INSTRUCT:
        if run.iteration >= run.limits.max_iterations:
            return (
                Reason.MAX_ITERATIONS,
                f"The work is not proven after {counted(run.iteration, 'iteration')}.",
            )
        spinning = stagnation.complaint(run.stagnation, run.limits)
        return _over_budget(run) or ((Reason.NO_PROGRESS, spinning) if spinning else None)
    if action in (Action.PLAN, Action.AUDIT):
        calls = run.stagnation.model_calls
        if calls >= run.limits.max_consecutive_llm_calls:
            return (
                Reason.NO_PROGRESS,
                f"{counted(calls, 'model call')} in a row led to no new code or approval.",
            )
    return _over_budget(run) if action in (Action.PLAN, Action.TURN, Action.AUDIT) else None


def _over_budget(run: RunState) -> tuple[Reason, str] | None:
    cost, most = run.usage.cost_usd, run.limits.max_cost
    if cost is not None and most is not None and cost >= most:
        return Reason.MAX_COST, f"The run has cost ${cost:.2f} of the ${most:.2f} allowed."
    if run.time_left <= 0:
        return Reason.MAX_TIME, f"The run has used its {format_duration(run.limits.max_time)}."
    return None


def _called_model(run: RunState) -> RunState:
    calls = run.stagnation.model_calls + 1
    return run.replace(stagnation=run.stagnation.replace(model_calls=calls), rate_limits=0)


def _logged(run: RunState, verdict: Verdict | None) -> RunState:
    entry = Iteration(
        number=run.iteration,
        commit=run.head,
        claim=run.report.status if run.report else "no report",
        summary=clip(run.report.summary if run.report else run.report_problem or "", 600),
        status=verdict.status if verdict else None,
        passed=verdict.tests.passed if verdict else 0,
        failed=verdict.tests.failed if verdict else 0,
        result=(headline(verdict) + ("; vetoed" if run.vetoed else "")) if verdict else "the agent failed",
        at=run.clock,
    )
    earlier = [old for old in run.history if old.number != entry.number]
    return run.replace(history=(*earlier, entry)[-_REMEMBERED_ITERATIONS:])

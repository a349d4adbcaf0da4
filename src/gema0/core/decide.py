"""Every rule about phases, owners and limits. Nothing else assigns a phase."""

from collections.abc import Mapping
from typing import assert_never

from gema0.core import approvals, events, fallback, messages, reporting, stagnation, turns
from gema0.core.agent import Failed, TimedOut
from gema0.core.audit import AuditResult, audited
from gema0.core.causes import OUT_OF_TIME, Cause, CauseKind, Remedy
from gema0.core.findings import WITHHELD, Kind
from gema0.core.limits import Limits
from gema0.core.phases import NEXT, Phase
from gema0.core.run import PAID_ACTIONS, Action, Decision, Iteration, RunState
from gema0.core.text import counted, format_duration, listed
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
_UNCHANGED = "nothing was changed"
_AUDITORS_TRIES = 4  # An automatic auditor is not worth more.
_FIRST_BACKOFF, _LONGEST_BACKOFF = 5.0, 900.0
_APPROVAL_COULD_END = frozenset(
    {
        CauseKind.MAX_ITERATIONS,
        CauseKind.MAX_TIME,
        CauseKind.MAX_COST,
        CauseKind.NO_PROGRESS,
        CauseKind.AGENT_QUESTION,
    }
)


def decide(run: RunState, event: events.Event) -> RunState:
    """Returns the state after an event. Its `pending` action is what the loop does next."""
    if run.phase is Phase.DONE:
        if not (isinstance(event, events.Resumed) and event.reopens):
            return run
        run = _reopened(run)
    was_working = run.pending is not None and not isinstance(event, events.Resumed | events.TakenOver)
    spent = max(0.0, event.at - run.clock - event.suspended) if was_working else 0.0
    run = run.replace(clock=event.at, elapsed=run.elapsed + spent, usage=run.usage + event.usage)
    run = _totalled(run.replace(rivals_cost=event.rivals_cost))
    if type(event) in _ANSWERS and run.pending not in _ANSWERS[type(event)]:
        if run.phase is Phase.BLOCKED:
            return run
        return _illegal(run, f"{type(event).__name__} came during {run.action}.")
    return _totalled(_apply(run, event))


def _totalled(run: RunState) -> RunState:
    totals = run.iteration, run.elapsed, run.usage.cost_usd
    return run.replace(turns=turns.totalled(run.turns, run.spec.executor, *totals))


def _apply(run: RunState, event: events.Event) -> RunState:  # noqa: C901 - one case for each event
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
            return _checked(run.replace(verdict=verdict, unaudited=None, judged_tree=run.tree))
        case events.Audited():
            return _audited(run, event)
        case events.Sealed():
            return _enter(run, Phase.DONE)
        case events.Throttled(retry_after):
            return _throttled(run, retry_after)
        case events.Halted(cause, head):
            return _block(_at(run, head), cause)
        case events.Messaged(texts):
            return _messaged(run, texts)
        case events.Resumed():
            return _resumed(run, event)
        case events.Unpaused():
            return _go(run, run.action) if run.is_paused else run
        case events.TakenOver(head, is_turn_lost):
            return _taken_over(run, head, is_turn_lost)
        case events.PhaseRequested(phase):
            return _requested(run, phase)
        case _:
            assert_never(event)


def _prepared(run: RunState, event: events.Prepared) -> RunState:
    run = run.replace(baseline=event.baseline, stagnation=stagnation.with_tree(run.stagnation, event.tree))
    if run.iteration:  # A person has changed the rules.
        return _go(run, Action.VERIFY if run.reported == "done" else Action.INSTRUCT)
    if run.spec.architect and not run.steps:
        return _go(run, Action.PLAN)
    return _go(run.replace(steps=run.steps or (run.spec.goal,)), Action.INSTRUCT)


def _planned(run: RunState, event: events.Planned) -> RunState:
    run = _called_model(run).replace(steps=event.steps or (run.spec.goal,), advice=event.advice)
    if event.tests_commit:
        return _go(run.replace(head=event.tests_commit, proof_base=event.tests_commit), Action.PREPARE)
    return _go(run, Action.INSTRUCT)


def _turn_ended(run: RunState, event: events.TurnEnded) -> RunState:
    if event.report is None and isinstance(event.outcome, Failed | TimedOut) and not _over_budget(run):
        why = event.outcome.detail if isinstance(event.outcome, Failed) else _ran_over(run)
        if handed := fallback.after_failure(run, why):
            return _when_free(handed, Action.TURN)  # The same turn, with the edits so far.
    run = reporting.with_report(run, event.report).replace(
        iteration=run.iteration + 1,
        rate_limits=0,
        messages=(),
        earlier_messages=(*run.earlier_messages, *run.messages),
        update_note="",
        advice="",
        vetoed=False,
        has_used_bare_veto=run.has_used_bare_veto or run.vetoed,
        is_block_lifted=False,
        # A named auditor reads every report.
        audited_tree=run.audited_tree if run.spec.auditor_is_automatic else None,
    )
    run = run.replace(outcome=event.outcome, report=event.report, report_problem=event.report_problem)
    return _go(run.replace(stale_report=event.report_stamp, attachments=event.attachments), Action.SAVE)


def _saved(run: RunState, event: events.Saved) -> RunState:
    message = (run.report and run.report.commit_message) or run.commit_message or event.commit_message
    has_new_message = message != run.commit_message
    run = run.replace(
        head=event.head,
        tree=event.tree,
        stagnation=stagnation.with_tree(run.stagnation, event.tree),
        commit_message=message,
    )
    if isinstance(run.outcome, Failed) and run.report is None:
        return _block(
            _logged(run, None, "the agent failed"),
            Cause.of(CauseKind.AGENT_FAILED, run.outcome.detail),
            then=Action.INSTRUCT,
        )
    run = _go(run, Action.VERIFY)
    if (
        event.is_unchanged
        and run.report
        and run.report.status == "answered"
        and reporting.may_end_in_answer(run)
    ):
        return _go(_logged(reporting.as_answer(run), None, "answered"), Action.SEAL)
    if event.is_unchanged and not run.messages and (question := reporting.question_with_no_change(run)):
        return _block(_logged(run, None, _UNCHANGED), question, then=Action.INSTRUCT)
    # Deleting a file that was left out of the commit changes the verdict, and not the tree.
    # So does another commit message.
    kinds = {*WITHHELD, *[Kind.COMMIT_REFUSED] * has_new_message}
    may_differ = run.verdict and any(finding.kind in kinds for finding in run.verdict.blocking)
    return _checked(run) if event.tree == run.judged_tree and not may_differ else run


def _checked(run: RunState) -> RunState:
    run = run.replace(verdict=run.unaudited or run.verdict, unaudited=None)
    is_wanted = _wants_audit(run)
    if run.audit and run.audited_tree == (run.tree or run.head) and (is_wanted or run.audit.blocking):
        return _with_audit(run)
    if not is_wanted:
        return _reviewed(run)
    if run.spec.auditor_is_automatic and (limit := _limit_before(run, Action.AUDIT)):
        return _with_audit(run.replace(audit=AuditResult(problem=limit.message).after(run.audit)))
    return _go(run, Action.AUDIT)


def _wants_audit(run: RunState) -> bool:
    assert run.verdict
    if not run.spec.auditor_is_automatic:
        # No model is paid to review a turn that has no valid report, that gave up, or that a message outdates.
        return run.spec.auditor is not None and run.reported in ("done", "partial") and not run.messages
    if run.messages or not run.on_last_step:
        return False
    if run.verdict.needs_only_approval:
        return approvals.question(run) is not None
    return run.reported == "done" and run.verdict.status == "verified" and not _owes_evidence(run)


def _audited(run: RunState, event: events.Audited) -> RunState:
    run, has_answered = _called_model(run), event.result.audit is not None
    if not (has_answered or run.spec.auditor_is_automatic):
        assert run.verdict
        return _go(run, Action.AUDIT) if run.verdict.status == "verified" else _reviewed(run)
    result, run = event.result.after(run.audit), reporting.with_auditors_claims(run, event.result.claims)
    is_first_failure = not has_answered and run.audit is not None and run.audit.audit is not None
    if is_first_failure and result.blocking and not _limit_before(run, Action.AUDIT):
        return _go(run.replace(audit=result, audited_tree=None), Action.AUDIT)  # Only it can lift them.
    return _with_audit(
        run.replace(
            audit=result,
            audited_tree=(run.tree or run.head) if has_answered else None,
            counterexamples=event.counterexamples or run.counterexamples,
            judged_tree=None if result.adds_to_proof else run.judged_tree,
        )
    )


def _with_audit(run: RunState) -> RunState:
    result, audit = run.audit, run.audit and run.audit.audit
    assert result and run.verdict
    if run.spec.auditor_is_automatic:
        # Evidence blocks by itself. A matter of taste is worth one more turn in a run, if one is left.
        vetoed = result.is_bare_veto and not (run.has_used_bare_veto or _limit_before(run, Action.INSTRUCT))
    else:
        vetoed = result.is_bare_veto
    verdict = audited(run.verdict, result, run.approved)
    return _reviewed(
        run.replace(
            unaudited=run.verdict, verdict=verdict, vetoed=vetoed, advice=audit.advice if audit else ""
        )
    )


def _reviewed(run: RunState) -> RunState:
    """Ends an iteration: the run finishes, stops for a person, or goes round again."""
    verdict, report = run.verdict, run.report
    assert verdict is not None
    if _is_false_claim(run, verdict):
        run = run.replace(turns=turns.with_last(run.turns, false_claims=run.turns[-1].false_claims + 1))
    question = None if run.messages else approvals.question(run)
    # An agent that stops to ask before it changes anything has not failed.
    only_asks = run.reported == "blocked" and verdict.is_blocked_only_by(Kind.EMPTY_DIFF)
    run = _logged(run, None if only_asks else verdict, _UNCHANGED)
    run = run.replace(contested=tuple(f.key for f in approvals.approvable(run)))
    if report is None and isinstance(run.outcome, TimedOut):
        late = Cause.of(CauseKind.TIMEOUT, _ran_over(run))
        return _block(run, _over_budget(run) or late, then=Action.INSTRUCT)
    if question:
        return _block(run, question, then=Action.INSTRUCT)
    if report and run.reported == "blocked" and not run.messages:
        return _block(run, Cause.of(CauseKind.AGENT_QUESTION, report.blockers), then=Action.INSTRUCT)

    if run.reported == "done" and not (run.vetoed or run.messages):
        # A step before the last need not make the checks pass, but it may break nothing.
        if not run.on_last_step and verdict.is_no_worse:
            # The last step's proof asks for more, such as the whole suite, even if that step changes nothing.
            run = run.replace(step=run.step + 1, stagnation=stagnation.forgiven(run.stagnation))
            return _again(run.replace(judged_tree=None) if run.on_last_step else run)
        if run.on_last_step and verdict.status == "verified":
            return (
                _again(run.replace(asked_for_evidence=True)) if _owes_evidence(run) else _go(run, Action.SEAL)
            )
    return _again(run.replace(stagnation=stagnation.with_review(run.stagnation, report, verdict, run.advice)))


def _ran_over(run: RunState) -> str:
    return f"The agent's turn ran over {format_duration(run.limits.turn_timeout)}."


def _is_false_claim(run: RunState, verdict: Verdict) -> bool:
    """True if the agent said "done" and the first proof of that turn refutes it. A declared test change is no lie."""
    if not (run.report and run.report.status == "done") or (
        run.history and run.history[-1].number == run.iteration
    ):
        return False
    is_declared = verdict.needs_only_approval and bool(run.report.reason)
    holds = verdict.status == "verified" if run.on_last_step else verdict.is_no_worse
    return not (holds or is_declared)


def _owes_evidence(run: RunState) -> bool:
    """True if the agent should be asked, once, which claims or tests show its work."""
    return reporting.lacks_evidence(run) and not (
        run.asked_for_evidence or _limit_before(run, Action.INSTRUCT)
    )


def _again(run: RunState) -> RunState:
    limit = _limit_before(run, Action.INSTRUCT)
    if limit and limit.kind is CauseKind.NO_PROGRESS and (handed := fallback.after_failure(run, limit.text)):
        return _when_free(handed, Action.INSTRUCT)
    return _go(run.replace(not_before=run.clock + run.limits.cooldown_ms / 1000), Action.INSTRUCT)


def _throttled(run: RunState, retry_after: float | None) -> RunState:
    backoff = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2 ** min(run.rate_limits, 10))
    wait = backoff if retry_after is None else max(1.0, retry_after)
    run = run.replace(
        not_before=run.clock + wait,
        waited=wait + (run.waited if run.rate_limits else 0),
        rate_limits=run.rate_limits + 1,
    )
    if agent := run.asked_agent:
        run = run.replace(limited_until=run.limited_until | {agent.name: run.not_before})
    is_too_long = run.waited > fallback.LONGEST_WAIT or wait >= run.time_left
    if run.action is Action.TURN and is_too_long:
        run = fallback.after_limit(run) or run
    is_optional = run.action is Action.AUDIT and run.spec.auditor_is_automatic
    if is_optional and (is_too_long or run.rate_limits >= _AUDITORS_TRIES):
        if other := fallback.with_other_auditor(run):
            return _go(other, Action.AUDIT)
        unanswered = events.Audited(AuditResult(problem="The auditor is rate-limited."))
        return _audited(run.replace(not_before=0), unanswered)
    return _when_free(run, run.action)


def _when_free(run: RunState, action: Action) -> RunState:
    if (wait := run.not_before - run.clock) > 0 and wait >= run.time_left:
        return _block(run, Cause.of(CauseKind.RATE_LIMIT, limit=wait), then=action)
    return _go(run, action)


def _messaged(run: RunState, texts: tuple[str, ...]) -> RunState:
    run = messages.added(run, texts)
    if run.pending is Action.AUDIT:
        return _reviewed(run)
    return _go(run, run.action) if run.pending else run


def _reopened(run: RunState) -> RunState:
    """Reopens a finished run, with as many further iterations and as much time as it began with."""
    first, now = run.spec.limits, run.limits
    limits = now.replace(
        max_iterations=max(now.max_iterations, run.iteration + first.max_iterations),
        max_time=max(now.max_time, run.elapsed + first.max_time),
    )
    proven = tuple(run.verdict.tests.fixed) if run.verdict else ()
    run = run.replace(limits=limits, has_used_bare_veto=False, proven_tests=proven)
    return _block(run, Cause.of(CauseKind.STOPPED))


def _resumed(run: RunState, event: events.Resumed) -> RunState:
    run = run.replace(limits=_granted(run, event))
    if run.phase is Phase.BLOCKED:
        # The person may have mended the machine, so no earlier result stands in for a new one.
        run = run.replace(stagnation=stagnation.forgiven(run.stagnation), judged_tree=None)
        run = run.replace(not_before=0, limited_until={})
    else:
        run = _block(run, Cause.of(CauseKind.STOPPED))  # From here any phase may follow.
    if run.action is Action.INSTRUCT:
        run = _approved(run, event)
    if event.message:
        run = messages.added(run, (event.message,))
    if event.update:
        run = _updated(run, event.update)
    if event.amendment:
        run = _amended(run, event, event.amendment)
    return _go(run, run.action)


def _approved(run: RunState, event: events.Resumed) -> RunState:
    if not (findings := approvals.covered(run, test_changes=event.approve, keys=event.keys)):
        return run
    keys = tuple(finding.key for finding in findings)
    decision = Decision(by=event.by, at=run.clock, text=approvals.described(findings), keys=keys)
    return run.replace(
        approved=(*run.approved, *keys),
        contested=tuple(key for key in run.contested if key not in keys),
        decisions=(*run.decisions, decision),
        is_block_lifted=run.reported == "blocked" or run.is_block_lifted,
        # A file that was left out of the commit has to be saved first.
        action=Action.SAVE if any(finding.kind in WITHHELD for finding in findings) else Action.VERIFY,
    )


def _updated(run: RunState, update: events.Update) -> RunState:
    if update.moved_to:
        run = run.replace(head=update.moved_to, tree=None, judged_tree=None, audited_tree=None)
    run = run.replace(
        spec=run.spec.replace(base=update.base, base_branch=update.branch, dirty_on=None),
        proof_base=update.proof_base,
        update_note=update.note,
        conflicts=update.conflicts,
        unmarked_conflicts=dict(update.unmarked),
        contested=(),
    )
    if run.action is Action.SAVE:
        return run
    return run.replace(
        action=Action.VERIFY if run.reported == "done" and not update.conflicts else Action.INSTRUCT
    )


def _amended(run: RunState, event: events.Resumed, amendment: events.Amendment) -> RunState:
    run = run.replace(
        spec=run.spec.replace(**amendment.changes),
        decisions=(*run.decisions, Decision(by=event.by, at=run.clock, text=amendment.text)),
    )
    if "policy" in amendment.changes and run.action is not Action.SAVE:
        return run.replace(action=Action.PREPARE, audited_tree=None)
    return run


def _granted(run: RunState, event: events.Resumed) -> Limits:
    """Returns the limits after a resume. A used-up limit is granted again, unless a new total is named."""
    first, now, cost = run.spec.limits, run.limits, run.budget_used
    if run.phase is Phase.BLOCKED:
        if run.iteration >= now.max_iterations:
            now = now.replace(max_iterations=run.iteration + first.max_iterations)
        if run.time_left <= 0 or run.is_blocked_by(*OUT_OF_TIME):
            now = now.replace(max_time=run.elapsed + first.max_time)
        if now.max_cost is not None and cost >= now.max_cost:
            now = now.replace(max_cost=cost + (first.max_cost or now.max_cost))
    named = {"max_iterations": event.max_iterations, "max_time": event.max_time, "max_cost": event.max_cost}
    return now.replace(**{name: value for name, value in named.items() if value is not None})


def _taken_over(run: RunState, head: str | None, is_turn_lost: bool) -> RunState:
    if is_turn_lost and run.action is Action.SAVE:
        run = run.replace(
            action=Action.INSTRUCT if run.messages else Action.TURN, iteration=run.iteration - 1
        )
    return _at(run, head)


def _at(run: RunState, head: str | None) -> RunState:
    """Moves to unfinished work, or to a person's commits. A verdict on the old head must not finish the run."""
    if head is None or head == run.head:
        return run
    run = run.replace(head=head, tree=None, judged_tree=None, audited_tree=None)
    return run.replace(action=Action.VERIFY) if run.action in (Action.AUDIT, Action.SEAL) else run


def _requested(run: RunState, phase: Phase) -> RunState:
    """Applies a person's request for a phase. They may only stop a run or set it going."""
    if phase is run.phase:
        return run
    if phase is Phase.BLOCKED:
        return _block(run, Cause.of(CauseKind.STOPPED))
    if run.phase is Phase.BLOCKED and phase in NEXT[run.phase]:
        return _resumed(run, events.Resumed())
    return _illegal(run, f"A run cannot be moved from {run.phase} to {phase}.")


def _go(run: RunState, action: Action) -> RunState:
    if action is Action.SEAL and run.messages:
        action = Action.INSTRUCT
    if limit := _limit_before(run, action):
        return _block(run, limit, then=action)
    return _enter(run.replace(action=action), _phase_of(run, action))


def _phase_of(run: RunState, action: Action) -> Phase:
    if action in (Action.TURN, Action.SAVE):
        return Phase.EXECUTING
    # Whoever hands the work to the executor writes the instruction.
    if action is Action.PLAN or run.iteration == 0:
        return run.phase if run.phase is Phase.EXECUTING else Phase.PLANNING  # After an early message.
    return Phase.REVIEW


def _enter(run: RunState, phase: Phase) -> RunState:
    if phase is not run.phase and phase not in NEXT[run.phase]:
        return _illegal(run, f"A run cannot go from {run.phase} to {phase}.")
    return run.replace(phase=phase, cause=None)


def _block(run: RunState, cause: Cause, *, then: Action | None = None) -> RunState:
    if cause.kind is CauseKind.NO_PROGRESS and (unresolved := _unresolved(run)):
        text = (
            f"The agent left the conflict in {listed(unresolved)}. You may commit a fix to {run.spec.branch}."
        )
        cause = Cause.of(CauseKind.MERGE_CONFLICT, text)
    if cause.kind in (CauseKind.NO_PROGRESS, CauseKind.MAX_ITERATIONS) and _only_old_failures(run):
        cause = cause.replace(remedies=(*cause.remedies, Remedy.TOLERATE_FAILING))
    if cause.kind in _APPROVAL_COULD_END and then is Action.INSTRUCT and run.contested:
        cause = approvals.with_remedy(cause, run)
    return run.replace(phase=Phase.BLOCKED, cause=cause, action=then or run.action)


def _illegal(run: RunState, text: str) -> RunState:
    return _block(run, Cause.of(CauseKind.ILLEGAL_TRANSITION, text))


def _unresolved(run: RunState) -> list[str]:
    broken = {
        each.path for each in (run.verdict.blocking if run.verdict else ()) if each.kind is Kind.SYNTAX_ERROR
    }
    return [path for path in run.conflicts if path in broken]


def _only_old_failures(run: RunState) -> bool:
    if not (run.baseline and run.verdict) or run.spec.policy.tolerate_failing:
        return False
    now = run.verdict.tests
    return bool(now.fixed) and not now.broken and 0 < now.failed <= run.baseline.tests.failed - len(now.fixed)


def _limit_before(run: RunState, action: Action) -> Cause | None:
    """Limits stop what would spend more. Work that is already paid for is still saved and judged."""
    if action is Action.INSTRUCT:
        if run.iteration >= run.limits.max_iterations:
            return Cause.of(CauseKind.MAX_ITERATIONS, used=run.iteration)
        spinning = stagnation.complaint(run.stagnation, run.limits)
        return _over_budget(run) or (Cause.of(CauseKind.NO_PROGRESS, spinning) if spinning else None)
    if action in (Action.PLAN, Action.AUDIT):
        calls = run.stagnation.model_calls
        if calls >= run.limits.max_consecutive_llm_calls:
            text = f"{counted(calls, 'model call')} in a row led to no new code or approval."
            return Cause.of(CauseKind.NO_PROGRESS, text)
    return _over_budget(run) if action in PAID_ACTIONS else None


def _over_budget(run: RunState) -> Cause | None:
    cost, most = run.budget_used, run.limits.max_cost
    if most is not None and cost >= most:
        return Cause.of(CauseKind.MAX_COST, used=cost, limit=most)
    return Cause.of(CauseKind.MAX_TIME, limit=run.limits.max_time) if run.time_left <= 0 else None


def _called_model(run: RunState) -> RunState:
    calls = run.stagnation.model_calls + 1
    return run.replace(stagnation=run.stagnation.replace(model_calls=calls), rate_limits=0)


def _logged(run: RunState, verdict: Verdict | None, otherwise: str = "") -> RunState:
    entry = Iteration(
        number=run.iteration,
        commit=run.head,
        claim=run.claim,
        summary=run.summary,
        status=verdict.status if verdict else None,
        passed=verdict.tests.passed if verdict else 0,
        failed=verdict.tests.failed if verdict else 0,
        result=(verdict.headline + ("; vetoed" if run.vetoed else "")) if verdict else otherwise,
        at=run.clock,
    )
    earlier = [old for old in run.history if old.number != entry.number]
    return run.replace(history=(*earlier, entry)[-_REMEMBERED_ITERATIONS:])

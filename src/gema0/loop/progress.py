"""The stream events and the notification for a change of state."""

from collections.abc import Iterator
from typing import Any

from gema0.core import advice, events
from gema0.core.auto_land import AutoLanding
from gema0.core.headline import audit_headline, baseline_headline
from gema0.core.invariants import remembered
from gema0.core.phases import Phase
from gema0.core.run import Run, RunState
from gema0.core.text import counted, format_duration, one_line


def between(before: RunState, after: RunState, event: events.Event) -> Iterator[tuple[str, dict[str, Any]]]:
    left = after.turns[-2] if len(after.turns) > max(1, len(before.turns)) else None
    if not (left and left.ended) and (text := _notice(before, after, event)):
        yield "run.notice", {"text": text}
    if after.iteration > before.iteration:
        yield "run.report", {"claim": after.claim, "summary": after.summary}
    if after.history != before.history:
        # Older logs have no `run.report`, so their readers take the agent's word from here.
        yield "run.iteration", after.history[-1].model_dump(mode="json") | {"is_reported": True}
    if left and left.ended:
        wait = after.not_before - after.clock
        later = f" in {format_duration(wait)}, when its own limit resets" if wait > 0 else ""
        text = f"{after.spec.executor.name} takes over from {left.agent}{later}. {left.ended}"
        yield "run.notice", {"text": text}
    yield (
        "run.state",
        {
            "is_new": (after.pending, after.cause) != (before.pending, before.cause),
            "phase": after.phase,
            "owner": after.owner,
            "action": after.pending,
            "iteration": after.iteration,
            "max_iterations": after.limits.max_iterations,
            "reason": after.reason,
            "title": Run.of(after).standing.title if after.phase is Phase.DONE else None,
            "detail": after.cause and advice.for_run(after.cause, after.id),
            "cause": after.cause and after.cause.model_dump(mode="json"),
            "seconds": round(after.elapsed, 1),
            "cost_usd": after.usage.cost_usd,
        },
    )


def notification(run: RunState, landing: AutoLanding | None) -> dict[str, Any]:
    """What a webhook or a command is told of a run that has come to rest."""
    if run.cause:
        outcome = advice.for_run(run.cause, run.id)
    elif run.verdict:
        headline = run.verdict.headline
        outcome = f"{headline[0].upper()}{headline[1:]}. {advice.for_proven(run.id, landing)}"
    else:
        outcome = f"The agent answers: {one_line(run.report.summary if run.report else '', 600)}"
    return {
        "event": run.phase.value,
        "text": f"{run.id} is {run.phase}: {one_line(run.spec.goal)}. {outcome}",
        "run": run.id,
        "project_id": run.spec.project_id,
        "branch": run.spec.branch,
        "reason": run.reason,
        "assurance": None if run.cause else run.verdict and run.verdict.assurance,
        "auto_land": landing and landing.status,
        "cost_usd": run.usage.cost_usd,
    }


def _notice(before: RunState, after: RunState, event: events.Event) -> str | None:
    match event:
        case events.Prepared(baseline):
            return f"Before any change: {baseline_headline(baseline)}."
        case events.Planned(_, _, tests_commit):
            tests = ", and wrote acceptance tests" if tests_commit else ""
            return f"The architect planned {counted(len(after.steps), 'step')}{tests}."
        case events.Throttled() if after.not_before > after.clock:
            return f"Rate limit. Waiting {format_duration(after.not_before - after.clock)}; no iteration is spent."
        case events.Audited(result):
            return (
                f"Audit: {audit_headline(result.audit)}."
                if result.audit
                else f"{result.problem} That is no approval."
            )
        case events.Messaged(texts):
            return "For the next turn: " + "\n".join(texts)
        case events.Unpaused():
            return "The cause of the pause is gone, so the run goes on."
        case events.Resumed(None) if before.pending and not before.baseline:
            return None  # A detached run begins so.
        case events.Resumed(message):
            decided = [each.text for each in after.decisions if each.at == after.clock]
            merged = [after.update_note] if event.update else []
            kept = f"\n{remembered(is_audited=bool(after.spec.auditor))}" if event.remember else ""
            said = " ".join([f"Resumed: {message}" if message else "Resumed.", *decided, *merged])
            return said + kept + _new_limit(before, after)
        case _:
            return None


def _new_limit(before: RunState, after: RunState) -> str:
    most, used = after.limits.max_iterations, after.iteration
    if most == before.limits.max_iterations or most <= used:
        return ""
    return f"\nAfter {counted(used, 'iteration')} it may take {most - used} more, so {most} in all."

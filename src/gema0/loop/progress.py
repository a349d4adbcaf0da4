"""The news that a change of state amounts to."""

from collections.abc import Iterator
from typing import Any

from gema0.core import events
from gema0.core.headline import baseline_headline
from gema0.core.limits import format_duration
from gema0.core.run import RunState
from gema0.core.text import counted, one_line


def between(before: RunState, after: RunState, event: events.Event) -> Iterator[tuple[str, dict[str, Any]]]:
    if text := _notice(after, event):
        yield "run.notice", {"text": text}
    if after.history != before.history:
        yield "run.iteration", after.history[-1].model_dump(mode="json")
    yield (
        "run.state",
        {
            "is_new": (after.pending, after.detail) != (before.pending, before.detail),
            "phase": after.phase,
            "owner": after.owner,
            "action": after.pending,
            "iteration": after.iteration,
            "max_iterations": after.limits.max_iterations,
            "reason": after.reason,
            "detail": after.detail,
            "seconds": round(after.elapsed, 1),
            "cost_usd": after.usage.cost_usd,
        },
    )


def notification(run: RunState) -> dict[str, Any]:
    """What a webhook or a command is told of a run that has come to rest."""
    outcome = run.detail or f"Take it with `gema0 accept {run.id}`."
    return {
        "event": run.phase.value,
        "text": f"{run.id} is {run.phase}: {one_line(run.spec.goal)}. {outcome}",
        "run": run.id,
        "project_id": run.spec.project_id,
        "branch": run.spec.branch,
        "reason": run.reason,
        "cost_usd": run.usage.cost_usd,
    }


def _notice(after: RunState, event: events.Event) -> str | None:
    match event:
        case events.Prepared(baseline):
            return f"Before any change: {baseline_headline(baseline)}."
        case events.Planned(_, _, tests_commit):
            tests = ", and wrote acceptance tests" if tests_commit else ""
            return f"The architect planned {counted(len(after.steps), 'step')}{tests}."
        case events.Throttled():
            return f"Rate limit. Waiting {format_duration(after.not_before - after.clock)}; no iteration is spent."
        case events.Audited(None):
            return "The auditor gave no clear verdict, which is no approval."
        case events.Resumed(message, approve):
            return (
                "Resumed"
                + (", with the test changes approved" if approve else "")
                + (f": {message}" if message else ".")
            )
        case _:
            return None

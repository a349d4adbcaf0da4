"""Hands a run to its next agent when the executor is rate-limited, fails or makes no progress."""

from gema0.core import stagnation, turns
from gema0.core.run import Roles, RunState
from gema0.core.text import format_duration

# A shorter wait is cheaper than a new agent's reading of the work.
LONGEST_WAIT = 300.0


def after_failure(run: RunState, why: str) -> RunState | None:
    """Hands the run to the next agent, and drops the one that failed. Returns None if no other is left."""
    successor = _soonest(run)
    return _handed_to(run, successor, why) if successor else None


def after_limit(run: RunState) -> RunState | None:
    """Hands the run to the next agent, and puts the rate-limited one last. Returns None if none can start sooner."""
    successor, spec = _soonest(run), run.spec
    if successor is None or _free_at(run, successor.executor.name) >= run.not_before:
        return None
    own = Roles(executor=spec.executor, auditor=spec.auditor, auditor_is_automatic=spec.auditor_is_automatic)
    why = f"{turns.RATE_LIMITED} for {format_duration(run.not_before - run.clock)}."
    return _handed_to(run.replace(spec=spec.replace(fallback=(*spec.fallback, own))), successor, why)


def with_other_auditor(run: RunState) -> RunState | None:
    """Gives the audit to an agent that is not rate-limited. The work stays its author's."""
    for each in run.spec.fallback:
        if each.auditor and each.auditor_is_automatic and _free_at(run, each.auditor.name) <= run.clock:
            return run.replace(spec=run.spec.replace(auditor=each.auditor), not_before=0, rate_limits=0)
    return None


def has_free_agent(run: RunState, now: float) -> bool:
    return any(run.limited_until.get(each.executor.name, 0) <= now for each in run.spec.fallback)


def _soonest(run: RunState) -> Roles | None:
    return min(run.spec.fallback, key=lambda each: _free_at(run, each.executor.name), default=None)


def _free_at(run: RunState, agent: str) -> float:
    return max(run.clock, run.limited_until.get(agent, 0))


def _handed_to(run: RunState, successor: Roles, why: str) -> RunState:
    others = tuple(each for each in run.spec.fallback if each is not successor)
    return run.replace(
        spec=run.spec.replace(**dict(successor), fallback=others),
        turns=turns.with_last(run.turns, ended=why),
        not_before=_free_at(run, successor.executor.name),
        rate_limits=0,
        stagnation=stagnation.forgiven(run.stagnation),
    )

"""Gives an agent one turn, and ends it when its time or the run's money is gone, or when it hangs."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gema0.agents import kinds
from gema0.agents.access import with_own_files
from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Failed, Outcome, TimedOut, Usage
from gema0.core.phases import Role
from gema0.loop import pushing
from gema0.loop.holding import Holding
from gema0.notes.folder import CMD, REPORT, Notes
from gema0.workspace.environment import inherited
from gema0.workspace.process import Site

# An agent that has saved its report and then stays silent for this long has hung.
SILENCE_AFTER_REPORT = 20.0


async def give_turn(
    held: Holding,
    agent: AgentSpec,
    role: Role,
    instruction: str,
    site: Site,
    *,
    answer: Path,
    has_answered: Callable[[], bool] = lambda: False,
) -> Outcome:
    run, notes = held.run, Notes(answer.parent)
    last_heard = time.monotonic()
    deadline = last_heard + min(run.limits.turn_timeout, run.time_left - (time.time() - run.clock))

    def hear(activity: Activity) -> None:
        nonlocal last_heard
        last_heard = time.monotonic()
        held.journal.hear(activity)

    def spend(usage: Usage) -> None:
        held.spend(usage)
        cost, most = (run.usage + held.unrecorded).cost_usd, run.limits.max_cost
        if cost is not None and most is not None and cost >= most:
            # In a moment, so that an answer which this very call paid for still arrives.
            asyncio.get_running_loop().call_later(0.25, working.cancel)

    variables = {
        "GEMA0_RUN": run.id,
        "GEMA0_ROLE": role.value,
        "GEMA0_ITERATION": str(run.iteration + (role is not Role.AUDITOR)),
        "GEMA0_NOTES_DIR": str(notes.path),
        "GEMA0_CMD": str(notes.path / CMD),
        "GEMA0_REPORT": str(answer),
    }
    key = await held.station.key_of(agent)
    variables |= agent.key_variables(key)
    site = with_own_files(site, agent).with_env(inherited(agent.pass_env) | dict(site.env) | variables)
    site = site.with_access(writable=[notes.path])
    stale = run.stale_report if answer.name == REPORT else None
    turn = Turn(
        role,
        instruction,
        site,
        answer,
        hear,
        spend,
        stale,
        partial(pushing.push_for_turn, held, instruction),
        key,
    )
    work = kinds.create(agent).take_turn
    working = asyncio.create_task(
        pushing.with_courier(held, work, turn) if agent.kind == "desktop" else work(turn)
    )
    try:
        while not working.done() and (left := deadline - time.monotonic()) > 0:
            silence = time.monotonic() - last_heard
            if silence >= SILENCE_AFTER_REPORT and has_answered():
                held.journal.tell("The agent saved its report and went silent, so its turn was ended.")
                break
            quiet_in = SILENCE_AFTER_REPORT - silence % SILENCE_AFTER_REPORT
            await asyncio.wait([working], timeout=left if agent.works_in_editor else min(left, quiet_in))
    finally:
        working.cancel()
        await asyncio.wait([working])
        held.journal.end_turn()
    outcome = TimedOut() if working.cancelled() else working.result()
    return (
        outcome.replace(detail=held.journal.mask(outcome.detail)) if isinstance(outcome, Failed) else outcome
    )

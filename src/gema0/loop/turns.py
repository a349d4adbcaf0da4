"""Gives an agent one turn, and ends it when its time or the run's money is gone, or when it hangs."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from gema0.agents import kinds
from gema0.agents.access import with_own_files
from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Failed, Outcome, TimedOut
from gema0.core.phases import Role
from gema0.loop import pushing
from gema0.loop.budget import Budget
from gema0.loop.leased_run import LeasedRun
from gema0.notes.folder import CMD, REPORT
from gema0.workspace import clock
from gema0.workspace.environment import inherited
from gema0.workspace.process import ExecEnv

# An agent that has saved its report and then stays silent for this long has hung.
SILENCE_AFTER_REPORT = 20.0


def agent_env(
    exec_env: ExecEnv, agent: AgentSpec, role: Role, answer: Path, key: str | None, **variables: str
) -> ExecEnv:
    """Adds an agent's own files and variables, and the notes folder in which it saves its `answer`."""
    variables |= agent.key_variables(key) | {
        "GEMA0_ROLE": role.value,
        "GEMA0_NOTES_DIR": str(answer.parent),
        "GEMA0_CMD": str(answer.parent / CMD),
        "GEMA0_REPORT": str(answer),
    }
    own = with_own_files(exec_env, agent).with_env(inherited(agent.pass_env) | dict(exec_env.env) | variables)
    return own.with_access(writable=[answer.parent])


async def give_turn(
    leased: LeasedRun,
    agent: AgentSpec,
    role: Role,
    instruction: str,
    exec_env: ExecEnv,
    *,
    answer: Path,
    has_answered: Callable[[], bool] = lambda: False,
) -> Outcome:
    run, last_heard = leased.run, clock.now()
    deadline = last_heard + min(run.limits.turn_timeout, run.time_left - leased.seconds_worked)

    def on_activity(activity: Activity) -> None:
        nonlocal last_heard
        last_heard = clock.now()
        leased.log.on_activity(activity)

    budget = Budget(leased, agent, end_turn=lambda: working.cancel())
    key, iteration = await leased.runtime.key_of(agent), run.iteration + (role is not Role.AUDITOR)
    exec_env = agent_env(exec_env, agent, role, answer, key, GEMA0_RUN=run.id, GEMA0_ITERATION=str(iteration))
    stale = run.stale_report if answer.name == REPORT else None
    turn = Turn(
        role,
        instruction,
        exec_env,
        answer,
        on_activity,
        budget.spend,
        stale,
        partial(pushing.push_for_turn, leased, instruction),
        key,
        await budget.share(),
    )
    work = kinds.create(agent).take_turn
    working: asyncio.Task[Outcome] = asyncio.create_task(
        pushing.with_push_sender(leased, work, turn) if agent.kind == "desktop" else work(turn)
    )
    try:
        while not working.done() and (left := deadline - clock.now()) > 0:
            silence = clock.now() - last_heard
            if silence >= SILENCE_AFTER_REPORT and has_answered():
                leased.log.notice("The agent saved its report and went silent, so its turn was ended.")
                break
            quiet_in = SILENCE_AFTER_REPORT - silence % SILENCE_AFTER_REPORT
            await asyncio.wait([working], timeout=left if agent.works_in_editor else min(left, quiet_in))
    finally:
        working.cancel()
        await asyncio.wait([working])
        await budget.close()
        leased.log.end_turn()
    outcome = TimedOut() if working.cancelled() else working.result()
    return outcome.replace(detail=leased.log.mask(outcome.detail)) if isinstance(outcome, Failed) else outcome

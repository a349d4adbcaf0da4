"""Any program: started through the shell, with the instruction on standard input."""

import asyncio
import re
from dataclasses import dataclass
from typing import Any

from gema0.agents import access, failures, logins, model_choice, own_sandbox
from gema0.agents.event_stream import CodexJson, StreamJson
from gema0.agents.json_lines import LineTooLongError, read_objects
from gema0.agents.presets import prints_stream_json
from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited
from gema0.core.text import one_line
from gema0.workspace.process import Child, ExecEnv, read_tail

# EX_TEMPFAIL of sysexits.h. Words in the output never mean a rate limit: a source file may hold them.
TRY_AGAIN_LATER = 75
_LAST_OUTPUT = 1.0  # Seconds for what a program wrote just before it exited.


@dataclass(frozen=True)
class CommandAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        if logins.is_missing(self.spec):
            return failures.not_logged_in(self.spec.name, "it has no key")
        command = model_choice.command_line(self.spec, own_sandbox.command_line(self.spec, turn.exec_env))
        async with access.for_program(turn.exec_env, self.spec) as exec_env:
            command = _metered(command, turn.budget, is_streaming := prints_stream_json(self.spec))
            if is_streaming:
                return await _follow(exec_env, command, StreamJson(turn, self.spec.name))
            if self.spec.output == "codex-json":
                return await _follow(exec_env, command, CodexJson(turn, self.spec.name))
            done = await exec_env.run(
                command,
                stdin=turn.instruction,
                on_output=lambda text: turn.emit(Activity("text", text)),
            )
        return _exited(done.exit_code, done.output) if done.exit_code else Finished(message=done.output)


def _metered(command: str, budget: float | None, is_streaming: bool) -> str:
    """Returns the command with options that make Claude Code report tokens as it goes, and stop at the budget."""
    options = ["--include-partial-messages"] * is_streaming
    if budget is not None and "--max-budget-usd" not in command:
        options.append(f"--max-budget-usd {budget:.4f}")
    return re.sub(
        r"^(\S*/)?claude (?:[^'\"]*? )??(?:-p|--print)(?= |$)",
        lambda found: " ".join([found[0], *options]),
        command,
    )


async def _follow(exec_env: ExecEnv, command: str, events: StreamJson | CodexJson) -> Outcome:
    """Runs the agent and reads its events. The turn ends at the result event, even if the program stays."""
    async with exec_env.spawn(command) as child:
        assert child.stderr
        stderr = asyncio.create_task(read_tail(child.stderr))
        child.stdin.write(events.turn.instruction.encode(errors="replace"))
        child.stdin.close()
        result = asyncio.create_task(_result(child, events))
        try:
            ends: list[asyncio.Future[Any]] = [result, child.exit_code]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([result], timeout=_LAST_OUTPUT)
            if result.done() and (outcome := result.result()):
                return outcome
            exit_code = await asyncio.shield(child.exit_code)
        finally:
            result.cancel()
    return _exited(exit_code, await stderr or "it printed no result")


async def _result(child: Child, events: StreamJson | CodexJson) -> Outcome | None:
    try:
        async for event in read_objects(child.stdout):
            if outcome := events.read(event):
                return outcome
    except LineTooLongError as error:
        return Failed(detail=str(error))
    return None


def _exited(exit_code: int, output: str) -> Outcome:
    if exit_code == TRY_AGAIN_LATER:
        return RateLimited()
    tail = one_line(output[-400:], 400) or "no output"
    return Failed(detail=f"The agent exited with status {exit_code} ({tail}).")

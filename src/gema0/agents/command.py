"""Any program: started through the shell, with the instruction on standard input."""

import asyncio
from dataclasses import dataclass
from typing import Any

from gema0.agents.access import with_own_files
from gema0.agents.event_stream import CodexJson, StreamJson
from gema0.agents.json_lines import LineTooLongError, read_objects
from gema0.agents.presets import when_confined
from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited
from gema0.core.text import one_line
from gema0.workspace.process import Child, Site, read_tail

# EX_TEMPFAIL of sysexits.h. Words in the output never mean a rate limit: a source file may hold them.
TRY_AGAIN_LATER = 75
_LAST_OUTPUT = 1.0  # Seconds for what a program wrote just before it exited.


@dataclass(frozen=True)
class CommandAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        assert self.spec.command
        site = with_own_files(turn.site, self.spec)
        command = when_confined(self.spec.command) if site.sandbox else self.spec.command
        if self.spec.output != "text":
            events = StreamJson(turn) if self.spec.output == "stream-json" else CodexJson(turn)
            return await _follow(site, command, events)
        done = await site.run(
            command,
            stdin=turn.instruction,
            on_output=lambda text: turn.emit(Activity("text", text)),
        )
        return _exited(done.exit_code, done.output) if done.exit_code else Finished(message=done.output)


async def _follow(site: Site, command: str, events: StreamJson | CodexJson) -> Outcome:
    """The turn ends at the result event, whether or not the program then exits."""
    async with site.spawn(command) as child:
        assert child.stderr
        complaints = asyncio.create_task(read_tail(child.stderr))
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
    return _exited(exit_code, await complaints or "it printed no result")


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
    last_words = one_line(output[-400:], 400) or "no output"
    return Failed(detail=f"The agent exited with status {exit_code} ({last_words}).")

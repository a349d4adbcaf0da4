"""Any program: started through the shell, with the instruction on standard input."""

from dataclasses import dataclass

from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited
from gema0.core.text import one_line

# EX_TEMPFAIL of sysexits.h. Words in the output never mean a rate limit: a source file may hold them.
TRY_AGAIN_LATER = 75


@dataclass(frozen=True)
class CommandAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        assert self.spec.command
        done = await turn.site.run(
            self.spec.command,
            stdin=turn.instruction,
            on_output=lambda text: turn.emit(Activity("text", text)),
        )
        if done.exit_code == TRY_AGAIN_LATER:
            return RateLimited()
        if done.exit_code:
            last_words = one_line(done.output[-400:], 400) or "no output"
            return Failed(detail=f"The agent exited with status {done.exit_code} ({last_words}).")
        return Finished(message=done.output)

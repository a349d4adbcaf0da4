from dataclasses import dataclass

from gema0.agents.manual import answer_saved
from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Finished, Outcome
from gema0.core.phases import Role
from gema0.notes.folder import CMD
from gema0.notes.window_map import EXECUTOR, FIRST_REVIEWER


def pointer_to(instruction_file: object) -> str:
    """Returns the text that is pushed in place of a long instruction. It names the file by its path too."""
    return f"You have a new instruction. Read all of {instruction_file} and follow it."


@dataclass(frozen=True)
class DesktopAgent:
    """Pushes each instruction to its window. The turn ends when the agent saves its answer file."""

    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        push, cmd = turn.push, turn.report.with_name(CMD)
        assert push
        window = self.spec.window or (EXECUTOR if turn.role is Role.EXECUTOR else FIRST_REVIEWER)
        await push(window, pointer_to(cmd), cmd)
        turn.emit(Activity("tool", f"Pushing {CMD} to {window}, then waiting for {turn.report.name}"))

        async def reject(cause: str) -> None:
            turn.emit(Activity("tool", f"Sent back: {cause}"))
            await push(window, f"{turn.report} was not accepted. {cause}", None)

        await answer_saved(turn, reject)
        return Finished()

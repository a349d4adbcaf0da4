"""A person, or an agent in their editor, who reads cmd.md and saves an answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from gema0.agents.protocol import Activity, Turn
from gema0.core.agent import AgentSpec, Finished, Outcome
from gema0.core.errors import InputError
from gema0.core.phases import Role
from gema0.notes.folder import CMD, Notes, stamp
from gema0.notes.report import LARGEST_REPORT, read_report
from gema0.workspace.files import read_typed
from gema0.workspace.watch import watching, woken

# Editors save in several writes. Seconds without a change before a file is read as final.
_SETTLE_VALID = 0.05
_SETTLE_INVALID = 3.0


@dataclass(frozen=True)
class ManualAgent:
    spec: AgentSpec

    async def take_turn(self, turn: Turn) -> Outcome:
        notes = Notes(turn.report.parent)
        turn.emit(Activity("tool", f"Waiting: follow {notes.path / CMD}, then save {turn.report.name}"))

        async def reject(cause: str) -> None:
            turn.emit(Activity("tool", f"Still waiting: {cause}"))
            notes.restore(CMD, f"{turn.instruction}\n## Your report was not accepted\n\n{cause}\n")

        await answer_saved(turn, reject)
        return Finished()


async def answer_saved(turn: Turn, reject: Callable[[str], Awaitable[None]]) -> None:
    """Waits until a new, whole answer is saved. An invalid one costs no iteration."""
    seen = turn.stale_report
    async with watching(turn.report.parent) as changed:
        while True:
            if (now := stamp(turn.report)) in (None, seen):
                await woken(changed, None)
                continue
            problem = _problem(turn.role, turn.report)
            if (
                await woken(changed, _SETTLE_INVALID if problem else _SETTLE_VALID)
                or stamp(turn.report) != now
            ):
                continue
            if problem is None:
                return
            seen = now
            await reject(problem)


def _problem(role: Role, answer: Path) -> str | None:
    try:
        if role is Role.EXECUTOR:
            read_report(answer)
        elif not read_typed(answer, LARGEST_REPORT).strip():
            return f"{answer.name} is empty."
    except InputError as error:
        return str(error)
    return None

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from gema0.core.agent import Outcome, Usage
from gema0.core.phases import Role
from gema0.workspace.process import ExecEnv


@dataclass(frozen=True)
class Activity:
    """Progress from an agent: a piece of streamed text, or one line on a tool that it uses."""

    kind: Literal["text", "thought", "tool", "result"]
    text: str
    # The change that a tool is about to make.
    diff: str = ""
    # Ties a result to its tool, where several may be open at once.
    call: str = ""
    status: Literal["done", "failed", "denied"] = "done"  # Only a result has one.
    # The text since the last tool came from an answer that broke off, and is asked for again.
    retracts: bool = False


@dataclass(frozen=True)
class Turn:
    role: Role
    instruction: str
    # Its environment already has the GEMA0_* variables and the agent's `pass_env`.
    exec_env: ExecEnv
    # Where the executor's report is expected; for another role, its answer may be saved there.
    report: Path
    emit: Callable[[Activity], None]
    # Takes each new amount as soon as it is known, so that a turn cut short is still accounted for.
    spend: Callable[[Usage], None]
    # The stamp of a report that was there before the instruction, and so does not answer it.
    stale_report: str | None = None
    # Queues a text for an editor window, with a file to mention.
    push: Callable[[str, str, Path | None], Awaitable[None]] | None = None
    # The stored key of a builtin agent's model.
    key: str | None = field(default=None, repr=False)
    # The dollars that this turn may cost, for a program that takes a budget.
    budget: float | None = None


class Agent(Protocol):
    async def take_turn(self, turn: Turn) -> Outcome:
        """Work until the instruction is answered.

        The caller cancels the task at the time limit; the agent then ends its processes.
        """
        ...

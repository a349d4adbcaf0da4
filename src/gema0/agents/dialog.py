"""A conversation of many prompts with one agent. A run's turn is a dialog of one."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from gema0.agents.protocol import Activity, Turn
from gema0.agents.tool import Effect, Tool
from gema0.core.agent import Outcome, Usage
from gema0.core.errors import TooLargeError
from gema0.core.session import Mode
from gema0.core.text import fenced
from gema0.workspace.process import ExecEnv

LONGEST_SHOWN = 2_000_000
SUMMARISE = (
    "Summarise this dialog for the agent that goes on with it. Keep what the user wants and has decided, "
    "the files that were changed and how, what was learnt, what failed, and what is left to do."
)


@dataclass(frozen=True)
class Permission:
    """A tool call that needs permission."""

    effect: Effect
    title: str
    arguments: dict[str, Any]
    diff: str = ""
    call: str = ""  # That of its activity.

    @property
    def shown(self) -> str:
        """All that a person must see to decide."""
        return self.diff or json.dumps(self.arguments, indent=1, ensure_ascii=False)


@dataclass(frozen=True)
class Utterance:
    speaker: Literal["user", "agent"]
    text: str


def summarised(summary: str) -> list[Utterance]:
    """The dialog that a summary leaves. Some models insist that the speakers take turns."""
    return [
        Utterance("user", f"A summary of the dialog so far:\n{fenced(summary)}"),
        Utterance("agent", "Noted."),
    ]


def show_summary(summary: str, context: "DialogContext") -> None:
    context.emit(Activity("tool", "Summarised the dialog so far"))
    context.emit(Activity("result", summary))


@dataclass(frozen=True)
class DialogHistory:
    """The earlier messages that a dialog resumes from."""

    said: Sequence[Utterance] = ()
    # A dialog's own fuller record. Where there is one, it takes the place of `said`.
    memory: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class DialogContext:
    """The workspace, mode and callbacks for one reply."""

    # Looked up at each tool call, because a session can move or lose its workspace during a reply.
    workspace: Callable[[], Awaitable[ExecEnv | None]]
    emit: Callable[[Activity], None]
    spend: Callable[[Usage], None]
    mode: Mode = "auto"
    ask: Callable[[Permission], Awaitable[bool]] | None = None
    # What the agent is always told: its project, workspace, invariants and limits.
    briefing: str = ""
    # Further tools, for a builtin agent.
    tools: Sequence[Tool] = ()
    # Where an agent's program or an MCP server is started while there is no workspace.
    empty_dir: ExecEnv | None = None
    # The dollars that the reply may cost, for a program that takes a budget.
    budget: float | None = None

    @classmethod
    def of(cls, turn: Turn) -> "DialogContext":
        async def workspace() -> ExecEnv:
            return turn.exec_env

        return cls(workspace, turn.emit, turn.spend, budget=turn.budget)

    async def allows(self, permission: Permission) -> bool:
        if permission.effect == "read" or self.mode == "auto":
            return True
        if self.mode != "act" or self.ask is None:
            return False
        if len(permission.shown) > LONGEST_SHOWN:
            raise TooLargeError("This is too long to show to the user. Do it in smaller steps.")
        return await self.ask(permission)


class Dialog(Protocol):
    @property
    def memory(self) -> str | None:
        """Returns the dialog's state.

        Store it after each reply, also an aborted one, and pass it in `DialogHistory`.
        """
        ...

    async def reply(self, text: str, context: DialogContext) -> Outcome:
        """Answer one prompt. To abort, cancel the task; the dialog can go on afterwards."""
        ...

    async def condense(self, request: str, context: DialogContext) -> Outcome:
        """Answer a request about the dialog, with no tool. The answer then stands in place of the dialog."""
        ...

    async def aclose(self) -> None: ...

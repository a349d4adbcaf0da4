"""A conversation of many prompts with one agent. A run's turn is a dialog of one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol

from gema0.agents.protocol import Activity, Turn
from gema0.agents.tool import Effect, Tool
from gema0.core.agent import Outcome, Usage
from gema0.core.errors import ConflictError
from gema0.core.session import Mode
from gema0.workspace.process import ExecEnv


@dataclass(frozen=True)
class Permission:
    """A tool call that needs permission."""

    effect: Effect
    title: str
    arguments: dict[str, Any]
    diff: str = ""
    # The files that the diff is about.
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Utterance:
    speaker: Literal["user", "agent"]
    text: str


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
        """Raises ConflictError if a file changed while the person was asked, since they allowed another diff."""
        if permission.effect == "read" or self.mode == "auto":
            return True
        if self.mode != "act" or self.ask is None:
            return False
        exec_env = await self.workspace()
        files = [exec_env.cwd / path for path in permission.paths] if exec_env else []
        before = [_stamp(file) for file in files]
        if not await self.ask(permission):
            return False
        for file, stamp in zip(files, before, strict=True):
            if _stamp(file) != stamp:
                raise ConflictError(
                    f"{file.name} was changed while the user was asked, so nothing was written. Read it again."
                )
        return True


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

    async def aclose(self) -> None: ...


def _stamp(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns

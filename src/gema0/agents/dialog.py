"""A conversation of many prompts with one agent. A run's turn is a dialog of one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from gema0.agents.protocol import Activity, Turn
from gema0.agents.tool import Effect, Tool
from gema0.core.agent import Outcome, Usage
from gema0.core.session import Mode
from gema0.workspace.process import Site


@dataclass(frozen=True)
class Permission:
    """What an agent wants to do."""

    effect: Effect
    title: str
    arguments: dict[str, Any]
    diff: str = ""


@dataclass(frozen=True)
class Said:
    speaker: Literal["user", "agent"]
    text: str


@dataclass(frozen=True)
class Past:
    """What a dialog goes on from."""

    said: Sequence[Said] = ()
    # A dialog's own fuller record. Where there is one, it takes the place of `said`.
    memory: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Scene:
    """The circumstances of one reply."""

    # Looked up at each tool call, because a session can move or lose its workspace during a reply.
    workspace: Callable[[], Awaitable[Site | None]]
    emit: Callable[[Activity], None]
    spend: Callable[[Usage], None]
    mode: Mode = "auto"
    ask: Callable[[Permission], Awaitable[bool]] | None = None
    # What the agent is always told: its project, workspace, invariants and limits.
    briefing: str = ""
    # Further tools, for a builtin agent.
    tools: Sequence[Tool] = ()
    # Where an agent's program or an MCP server is started while there is no workspace.
    lobby: Site | None = None

    @classmethod
    def of(cls, turn: Turn) -> "Scene":
        async def workspace() -> Site:
            return turn.site

        return cls(workspace, turn.emit, turn.spend)

    async def allows(self, permission: Permission) -> bool:
        if permission.effect == "read" or self.mode == "auto":
            return True
        return self.mode == "act" and self.ask is not None and await self.ask(permission)


class Dialog(Protocol):
    @property
    def memory(self) -> str | None:
        """Store it after each reply, also an aborted one, and give it back in `Past`."""
        ...

    async def reply(self, text: str, scene: Scene) -> Outcome:
        """Answer one prompt. To abort, cancel the task; the dialog can go on afterwards."""
        ...

    async def aclose(self) -> None: ...

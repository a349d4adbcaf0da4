"""What an agent is, and what one of its turns can come to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gema0.core.frozen import Frozen

AgentKind = Literal["acp", "command", "builtin", "manual", "desktop"]
ContextWindow = Annotated[int, Field(ge=256, le=100_000_000)]


class McpServer(Frozen):
    """A source of further tools: a program that speaks MCP on its standard streams, or a URL."""

    command: str | None = None
    url: str | None = None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url")
        return self


class AgentSpec(Frozen):
    """A named, configured way to get work done. It holds names of secrets, never their values."""

    name: str = ""
    kind: AgentKind = "command"
    command: str | None = None
    # What a `command` agent prints: plain text, or the events of Claude Code and Cursor, or those of Codex.
    output: Literal["text", "stream-json", "codex-json"] = "text"
    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    # Its key is in the vault. Only an agent that was stored with one gets it.
    key_is_stored: bool = False
    # A `desktop` agent's name in windows_map.json. Without it, CURSOR_1 executes and CURSOR_2 advises.
    window: str | None = None
    mcp: dict[str, McpServer] = {}
    # A `builtin` agent's turn ends after this many model calls in a row that write no file.
    max_idle_calls: int = Field(default=40, ge=1)
    # The tokens that a `builtin` agent's model takes, where its name does not tell.
    context_window: ContextWindow | None = None
    pass_env: tuple[str, ...] = ()
    # Paths that it may read in the sandbox, such as its own code.
    readable: tuple[str, ...] = ()
    # Paths that stay writable in the sandbox, for a login or a cache.
    writable: tuple[str, ...] = ()
    # Paths among those that stay read-only, because what they hold is run or obeyed later.
    protected: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.kind in ("acp", "command") and not (self.command or "").strip():
            raise ValueError(f'an agent of kind "{self.kind}" needs a command')
        if self.kind == "builtin" and not self.model:
            raise ValueError('an agent of kind "builtin" needs a model')
        return self

    @property
    def works_in_editor(self) -> bool:
        return self.kind in ("manual", "desktop")

    def key_variables(self, key: str | None) -> dict[str, str]:
        """Returns the variables that give a stored key to the agent's program. A builtin agent's tools get none."""
        return {self.api_key_env: key} if key and self.api_key_env and self.kind != "builtin" else {}


class Usage(Frozen):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None  # None means unmeasured, which is not the same as free.

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=sum(costs) if costs else None,
        )

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens - earlier.input_tokens,
            output_tokens=self.output_tokens - earlier.output_tokens,
            cost_usd=None if self.cost_usd is None else self.cost_usd - (earlier.cost_usd or 0),
        )


class Finished(Frozen):
    kind: Literal["finished"] = "finished"
    message: str = ""
    cut_short: bool = False  # By a limit of the agent's or its model's, so the message claims nothing.


class RateLimited(Frozen):
    kind: Literal["rate_limited"] = "rate_limited"
    retry_after: float | None = None
    detail: str = ""


class Failed(Frozen):
    """The agent could not take its turn. `detail` names the cause and the remedy."""

    kind: Literal["failed"] = "failed"
    detail: str


class TimedOut(Frozen):
    kind: Literal["timed_out"] = "timed_out"


Outcome = Annotated[Finished | RateLimited | Failed | TimedOut, Field(discriminator="kind")]

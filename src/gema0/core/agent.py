"""What an agent is, and what one of its turns can come to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gema0.core.frozen import Frozen

AgentKind = Literal["acp", "command", "builtin", "manual", "desktop"]


class AgentSpec(Frozen):
    """A named, configured way to get work done. It holds names of secrets, never their values."""

    name: str = ""
    kind: AgentKind = "command"
    command: str | None = None
    model: str | None = None
    base_url: str | None = None
    pass_env: tuple[str, ...] = ()
    # Paths that stay writable in the sandbox, for a login or a cache.
    writable: tuple[str, ...] = ()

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


class Finished(Frozen):
    kind: Literal["finished"] = "finished"
    message: str = ""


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

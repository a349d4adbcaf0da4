"""Counts what Claude Code spends while it works. It names a price itself only when the turn has ended."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gema0.core.agent import Usage

_READ = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


@dataclass
class _Call:
    model: str
    counts: dict[str, int] = field(default_factory=dict)
    counted: Usage = field(default_factory=Usage)


@dataclass
class ClaudeUsage:
    """Counts Claude Code's cost: an estimate for each model call, until the program reports its totals."""

    spend: Callable[[Usage], None]
    _estimate: Usage = field(default_factory=Usage)
    # The latest call of the agent and of each subagent. One call is reported in several events.
    _calls: dict[object, _Call] = field(default_factory=dict)
    _by_id: dict[object, _Call] = field(default_factory=dict)

    def read(self, event: dict[str, Any]) -> None:
        speaker = str(event.get("parent_tool_use_id"))
        match event:
            case {"event": {"type": "message_start", "message": dict(message)}}:
                self._count(self._begin(speaker, message), message.get("usage"))
            case {"event": {"type": "message_delta", "usage": counts}} if speaker in self._calls:
                self._count(self._calls[speaker], counts)
            case {"type": "assistant", "message": {"usage": counts} as message}:
                known = self._by_id.get(str(message["id"])) if "id" in message else None
                self._count(known or self._begin(speaker, message), counts)

    def settle(self, *, tokens: Usage | None = None, cost: object = None) -> None:
        """Replaces the estimate of the tokens, of the cost, or of both."""
        was = self._estimate
        price = cost if isinstance(cost, int | float) and cost > 0 else None
        correction = Usage(
            input_tokens=tokens.input_tokens - was.input_tokens if tokens else 0,
            output_tokens=tokens.output_tokens - was.output_tokens if tokens else 0,
            cost_usd=price - (was.cost_usd or 0) if price else None,
        )
        self._estimate = Usage(
            input_tokens=0 if tokens else was.input_tokens,
            output_tokens=0 if tokens else was.output_tokens,
            cost_usd=None if price else was.cost_usd,
        )
        self.spend(correction)

    def _begin(self, speaker: str, message: dict[Any, Any]) -> _Call:
        call = _Call(str(message.get("model") or ""))
        self._calls[speaker] = self._by_id[str(message.get("id"))] = call
        return call

    def _count(self, call: _Call, counts: object) -> None:
        grown = {name: n for name, n in _numbers(counts).items() if n > call.counts.get(name, 0)}
        if not grown:
            return
        from gema0.agents.prices import claude_price  # The price table is slow to import.

        call.counts |= grown
        now = tokens_of(call.counts).replace(cost_usd=claude_price(call.model, call.counts))
        more, call.counted = now - call.counted, now
        self._estimate += more
        self.spend(more)


def tokens_of(counts: object) -> Usage:
    known = _numbers(counts)
    return Usage(
        input_tokens=sum(known.get(name, 0) for name in _READ), output_tokens=known.get("output_tokens", 0)
    )


def _numbers(counts: object) -> dict[str, int]:
    return {name: n for name, n in counts.items() if isinstance(n, int)} if isinstance(counts, dict) else {}

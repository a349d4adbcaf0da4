"""Reads the events that Claude Code, Cursor and Codex print when they run headless."""

from dataclasses import dataclass, field
from typing import Any

from gema0.agents import failures
from gema0.agents.claude_usage import ClaudeUsage, tokens_of
from gema0.agents.protocol import Activity, Turn
from gema0.agents.reset_time import seconds_until, seconds_until_reset
from gema0.core.agent import Finished, Outcome, RateLimited
from gema0.core.text import one_line


@dataclass
class StreamJson:
    """Reads the events of Claude Code's `--output-format stream-json`, which Cursor and Amp print too."""

    turn: Turn
    agent: str
    _last_text: str = ""
    _limit: RateLimited | None = None
    _usage: ClaudeUsage = field(init=False)

    def __post_init__(self) -> None:
        self._usage = ClaudeUsage(self.turn.spend)

    def read(self, event: dict[str, Any]) -> Outcome | None:
        """The turn's outcome, once an event gives it."""
        self._usage.read(event)
        match event:
            case {"type": "assistant", "message": {"content": list(blocks)}}:
                if event.get("error") == "rate_limit":
                    self._limit = self._limit or RateLimited()
                for block in blocks:
                    self._show(block)
            case {"type": "tool_call", "subtype": "started", "tool_call": dict(call)}:
                self.turn.emit(Activity("tool", one_line(next(iter(call), "").removesuffix("ToolCall"))))
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as limit}:
                self._limit = RateLimited(retry_after=seconds_until(limit.get("resetsAt")))
            case {"type": "result"}:
                return self._conclude(event)
        return None

    def _show(self, block: object) -> None:
        match block:
            case {"type": "text", "text": str(text)}:
                self._last_text = text
                self.turn.emit(Activity("text", text + "\n"))
            case {"type": "thinking", "thinking": str(text)}:
                self.turn.emit(Activity("thought", text + "\n"))
            case {"type": "tool_use", "name": str(name), "input": dict(arguments)}:
                self.turn.emit(Activity("tool", one_line(f"{name} {next(iter(arguments.values()), '')}")))

    def _conclude(self, result: dict[str, Any]) -> Outcome:
        tokens = tokens_of(result.get("usage"))
        self._usage.settle(tokens=tokens if tokens.input_tokens else None, cost=result.get("total_cost_usd"))
        text = str(result.get("result") or "")
        if result.get("subtype") == "error_max_budget_usd":
            return Finished(message=self._last_text, cut_short=True)
        if not result.get("is_error"):
            if error := failures.error_in_message(self._last_text or text, self.agent):
                return failures.classify(error, self.agent)
            # Cursor's result joins all messages; the answer is the last message.
            return Finished(message=self._last_text or text)
        if self._limit:
            wait = self._limit.retry_after or seconds_until_reset(text)
            return RateLimited(retry_after=wait, detail=one_line(text, 300))
        cause = str(text or result.get("errors") or result.get("error") or result.get("subtype"))
        return failures.classify(cause, self.agent, code=result.get("api_error_status"))


@dataclass
class CodexJson:
    """Reads the events of `codex exec --json`."""

    turn: Turn
    agent: str
    _last_text: str = ""

    def read(self, event: dict[str, Any]) -> Outcome | None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._last_text = text
                self.turn.emit(Activity("text", text + "\n"))
            case {"type": "item.completed", "item": {"type": "reasoning", "text": str(text)}}:
                self.turn.emit(Activity("thought", text + "\n"))
            case {"type": "item.started", "item": {"command": str(command)}}:
                self.turn.emit(Activity("tool", one_line(command)))
            case {"type": "turn.completed"}:
                self.turn.spend(tokens_of(event.get("usage")))
                return Finished(message=self._last_text)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                # This error has no code, but its text comes from Codex and not from the model.
                return failures.classify(message, self.agent)
        return None

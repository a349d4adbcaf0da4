"""The ACP client: handles the agent's notifications and requests during a reply."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from acp import RequestError

from gema0.agents.acp import edits
from gema0.agents.catalog import Program
from gema0.agents.claude_usage import ClaudeUsage
from gema0.agents.dialog import DialogContext, Permission
from gema0.agents.protocol import Activity
from gema0.agents.reset_time import seconds_until
from gema0.agents.tool import Effect
from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.workspace.process import KEPT_OUTPUT

_EFFECTS: dict[str, Effect] = {
    **dict.fromkeys(("read", "search", "think"), "read"),
    **dict.fromkeys(("edit", "delete", "move"), "write"),
}
# Cursor waits for an answer to each of these, and nobody is there to give one.
_VENDOR_OUTCOMES = {
    "cursor/ask_question": {"outcome": "skipped", "reason": "Nobody can answer now. Decide, or say so."},
    "cursor/create_plan": {"outcome": "accepted"},
    "cursor/update_todos": {"outcome": "accepted"},
    "cursor/task": {"outcome": "completed"},
    "cursor/generate_image": {"outcome": "rejected", "reason": "Images cannot be shown here."},
}
_CANCELLED = {"outcome": {"outcome": "cancelled"}}


@dataclass
class Client:
    """Answers an agent's ACP messages. They are matched by shape, so a newer agent's fields do no harm."""

    workspace: Path | None  # The workspace in which the agent's program was started.
    program: Program | None = None
    context: DialogContext | None = None  # Set during a reply.
    last_message: str = ""
    # From Claude's last report of a limit that has been reached.
    limit_resets_in: float | None = None
    is_out_of_budget: bool = False
    has_worked: bool = False  # True once the model has said or done something in this reply.
    usage: ClaudeUsage = field(default_factory=lambda: ClaudeUsage(lambda _: None))
    _failed: bool = False  # True if the last message is the program's error, not the model's answer.
    _last_chunk: str = ""
    _aborted: bool = False
    _asking: set[asyncio.Task[bool]] = field(default_factory=set)
    _message_ended: bool = False
    _last_title: str = ""
    _asked_diff: dict[str, str] = field(default_factory=dict)  # Of the last request, by its call.
    _cost: float = 0.0
    _last_call: tuple[object, object] = (None, None)

    def begin(self, context: DialogContext) -> None:
        self.context, self.last_message, self._last_chunk = context, "", ""
        self.limit_resets_in, self._failed, self._aborted = None, False, False
        self.usage, self.is_out_of_budget = ClaudeUsage(context.spend), False
        self._asked_diff, self.has_worked = {}, False

    @property
    def error(self) -> str | None:
        """A failure that the program sent as message text."""
        return (self.last_message or "no message") if self._failed else self.error_chunk

    @property
    def error_chunk(self) -> str | None:
        # A model's text arrives in small pieces, but some programs send an error as one chunk of a known form.
        is_error = self.program and _begins(self._last_chunk, self.program.error_chunk)
        return self._last_chunk.strip() if is_error else None

    def abort(self) -> None:
        """Answers open permission requests as cancelled, which the protocol requires before an agent stops."""
        self._aborted = True
        for asking in self._asking:
            asking.cancel()

    async def handle(self, method: str, params: Any, is_notification: bool) -> dict[str, Any] | None:
        params = params if isinstance(params, dict) else {}
        if is_notification:
            if method == "session/update" and self.context:
                self._on_update(params.get("update"), self.context)
            elif method == "_claude/sdkMessage" and self.context and isinstance(params.get("message"), dict):
                self.usage.read(params["message"])
                self.is_out_of_budget |= params["message"].get("subtype") == "error_max_budget_usd"
            return None
        if method == "session/request_permission":
            return await self._answer_permission(params)
        if method.endswith("cursor/create_plan") and self.context and params.get("plan"):
            # In its plan mode, Cursor gives its answer here and not in a message.
            chunk = {"sessionUpdate": "agent_message_chunk", "content": {"text": f"{params['plan']}\n"}}
            self._on_update(chunk, self.context)
        if outcome := _VENDOR_OUTCOMES.get(str(method).removeprefix("_")):
            todos = {"todos": params.get("todos", [])} if method.endswith("todos") else {}
            return {"outcome": {**outcome, **todos}}
        raise RequestError.method_not_found(method)

    def _on_update(self, update: object, context: DialogContext) -> None:
        match update:
            case {"_meta": {"_claude/rateLimit": dict(limit)}}:
                is_reached = limit.get("status") == "rejected"
                self.limit_resets_in = seconds_until(limit.get("resetsAt")) if is_reached else None
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}} if (
                self.program and _begins(text, self.program.notice_chunk)
            ):
                context.emit(Activity("thought", f"{text}\n"))
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if self._message_ended and text.strip():
                    self.last_message, self._message_ended = "", False
                self.last_message = (self.last_message + text)[-KEPT_OUTPUT:]
                self._last_chunk, self.has_worked = text, True
                context.emit(Activity("text", text))
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                context.emit(Activity("thought", text))
            case {"sessionUpdate": "tool_call", "title": str(title), **call}:
                self._message_ended, self._last_chunk, self.has_worked = True, "", True
                self._last_call = (call.get("toolCallId"), call.get("kind"))
                self._show_tool(title, context, call)
            case {"sessionUpdate": "tool_call_update", "title": str(title), **call} if (
                title != self._last_title
            ):
                self._show_tool(title, context, call)  # OpenCode names the file or the command only now.
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                # Codex then sends the error as message text, followed by `end_turn`.
                self._failed = self._message_ended = True
            case {
                "sessionUpdate": "usage_update",
                "cost": {"amount": int(total) | float(total), "currency": "USD"},
            }:
                # A running total. Agents send 0 for a model whose price they don't know.
                if total > self._cost:
                    self.usage.settle(cost=total - self._cost)
                    self._cost = total
        match update:
            case {"toolCallId": call_id, "status": "completed" | "failed" as ending}:
                status: Literal["done", "failed"] = "done" if ending == "completed" else "failed"
                context.emit(Activity("result", "", call=str(call_id), status=status))

    def _show_tool(self, title: str, context: DialogContext, call: dict[Any, Any]) -> None:
        self._last_title, call_id = title, str(call.get("toolCallId"))
        diff = self._asked_diff.get(call_id) or edits.claimed_diff(call)
        context.emit(Activity("tool", one_line(title, 200), diff, call_id))

    async def _answer_permission(self, params: dict[str, Any]) -> dict[str, Any]:
        call, options, context = params.get("toolCall"), params.get("options"), self.context
        if context is None or self._aborted or not isinstance(options, list):
            return _CANCELLED
        call = call if isinstance(call, dict) else {}
        permission, refusal = self._permission(call), Activity("result", "", status="denied")
        self._message_ended = True
        try:
            allowed = await self._is_same_workspace(context) and await self._is_allowed(
                permission, call, context
            )
        except (InputError, OSError) as error:
            allowed, refusal = False, Activity("result", str(error), status="failed")
        if self._aborted:
            return _CANCELLED
        # Ids differ between agents. "Always" would outlast the mode, so only `auto` may fall back on it.
        kinds = ["reject_once", "reject_always"]
        if allowed and await self._is_same_workspace(context):
            kinds = ["allow_once", "allow_always"] if context.mode == "auto" else ["allow_once"]
            if permission.title != self._last_title:
                self._show_tool(permission.title, context, call)
        else:
            if refusal.text and permission.title != self._last_title:
                self._show_tool(permission.title, context, call)
            context.emit(replace(refusal, call=str(call.get("toolCallId"))))
        for kind in kinds:
            for option in options:
                if isinstance(option, dict) and option.get("kind") == kind:
                    return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
        return _CANCELLED

    async def _is_allowed(self, permission: Permission, call: edits.Call, context: DialogContext) -> bool:
        if self._aborted:
            return False
        self._asking.add(asking := asyncio.create_task(self._ask(permission, call, context)))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
            self._asking.remove(asking)
        return not asking.cancelled() and asking.result()

    async def _ask(self, permission: Permission, call: edits.Call, context: DialogContext) -> bool:
        """Raises ConflictError if a file changed while the person was asked, since they allowed another diff."""
        if context.mode != "act" or (exec_env := await context.workspace()) is None:
            return await context.allows(permission)
        stamps = edits.stamps(call, exec_env)
        diff = await edits.real_diff(call, exec_env)
        self._asked_diff = {permission.call: diff}
        if allowed := await context.allows(replace(permission, diff=diff)):
            edits.refuse_changed(stamps)
        return allowed

    def _permission(self, call: dict[str, Any]) -> Permission:
        announced_id, announced_kind = self._last_call
        kind = call.get("kind") or (announced_kind if call.get("toolCallId") == announced_id else None)
        arguments = call.get("rawInput")
        return Permission(
            _EFFECTS.get(str(kind), "run"),
            one_line(str(call.get("title") or "a tool"), 200),
            arguments if isinstance(arguments, dict) else {},
            call=str(call.get("toolCallId")),
        )

    async def _is_same_workspace(self, context: DialogContext) -> bool:
        exec_env = await context.workspace()
        return exec_env is not None and exec_env.path == self.workspace


def _begins(text: str, pattern: str | None) -> bool:
    return bool(pattern and re.match(pattern, text))

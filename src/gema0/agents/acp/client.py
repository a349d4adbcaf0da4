"""Gema0's side of the protocol: what the agent tells and asks during a reply."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import RequestError

from gema0.agents.dialog import Permission, Scene
from gema0.agents.protocol import Activity
from gema0.agents.tool import Effect
from gema0.core.agent import Usage
from gema0.core.text import one_line, unified_diff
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
    """Messages are matched by shape, so that a field or a kind from a newer agent does no harm."""

    workspace: Path | None  # The one that the program was started in.
    scene: Scene | None = None  # Set during a reply.
    last_message: str = ""
    broke_off: bool = False  # If so, the last message is the program's error, and not the model's answer.
    _aborted: bool = False
    _asking: set[asyncio.Task[bool]] = field(default_factory=set)
    _message_ended: bool = False
    _last_title: str = ""
    _cost: float = 0.0
    _last_call: tuple[object, object] = (None, None)

    def begin(self, scene: Scene) -> None:
        self.scene, self.last_message, self.broke_off, self._aborted = scene, "", False, False

    def abort(self) -> None:
        """The protocol wants each open request for permission answered, or the agent cannot stop."""
        self._aborted = True
        for asking in self._asking:
            asking.cancel()

    async def handle(self, method: str, params: Any, is_notification: bool) -> dict[str, Any] | None:
        params = params if isinstance(params, dict) else {}
        if is_notification:
            if method == "session/update" and self.scene:
                self._notice(params.get("update"), self.scene)
            return None
        if method == "session/request_permission":
            return await self._decide(params)
        if outcome := _VENDOR_OUTCOMES.get(str(method).removeprefix("_")):
            todos = {"todos": params.get("todos", [])} if method.endswith("todos") else {}
            return {"outcome": {**outcome, **todos}}
        raise RequestError.method_not_found(method)

    def _notice(self, update: object, scene: Scene) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if self._message_ended and text.strip():
                    self.last_message, self._message_ended = "", False
                self.last_message = (self.last_message + text)[-KEPT_OUTPUT:]
                scene.emit(Activity("text", text))
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                scene.emit(Activity("thought", text))
            case {"sessionUpdate": "tool_call", "title": str(title), **call}:
                self._message_ended = True
                self._last_call = (call.get("toolCallId"), call.get("kind"))
                self._show_tool(title, scene, _diff_of(call))
            case {"sessionUpdate": "tool_call_update", "title": str(title), **call} if (
                title != self._last_title
            ):
                self._show_tool(
                    title, scene, _diff_of(call)
                )  # OpenCode names the file or the command only now.
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                # Codex then says the error, and ends the turn as if all were well.
                self.broke_off = self._message_ended = True
            case {
                "sessionUpdate": "usage_update",
                "cost": {"amount": int(total) | float(total), "currency": "USD"},
            }:
                # A running total. Agents send 0 for a model whose price they don't know.
                if total > self._cost:
                    scene.spend(Usage(cost_usd=total - self._cost))
                    self._cost = total

    def _show_tool(self, title: str, scene: Scene, diff: str) -> None:
        self._last_title = title
        scene.emit(Activity("tool", one_line(title, 200), diff))

    async def _decide(self, params: dict[str, Any]) -> dict[str, Any]:
        call, options, scene = params.get("toolCall"), params.get("options"), self.scene
        if scene is None or self._aborted or not isinstance(options, list):
            return _CANCELLED
        permission = self._permission(call if isinstance(call, dict) else {})
        self._message_ended = True
        allowed = await self._is_at_home(scene) and await self._is_allowed(permission, scene)
        if self._aborted:
            return _CANCELLED
        # Ids differ between agents. "Always" would outlast the mode, so only `auto` may fall back on it.
        kinds = ["reject_once", "reject_always"]
        if allowed and await self._is_at_home(scene):
            kinds = ["allow_once", "allow_always"] if scene.mode == "auto" else ["allow_once"]
            if permission.title != self._last_title:
                self._show_tool(permission.title, scene, permission.diff)
        for kind in kinds:
            for option in options:
                if isinstance(option, dict) and option.get("kind") == kind:
                    return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
        return _CANCELLED

    async def _is_allowed(self, permission: Permission, scene: Scene) -> bool:
        if self._aborted:
            return False
        self._asking.add(asking := asyncio.create_task(scene.allows(permission)))
        try:
            await asyncio.wait([asking])
        finally:
            asking.cancel()
            self._asking.remove(asking)
        return not asking.cancelled() and asking.result()

    def _permission(self, call: dict[str, Any]) -> Permission:
        announced_id, announced_kind = self._last_call
        kind = call.get("kind") or (announced_kind if call.get("toolCallId") == announced_id else None)
        arguments = call.get("rawInput")
        return Permission(
            _EFFECTS.get(str(kind), "run"),
            one_line(str(call.get("title") or "a tool"), 200),
            arguments if isinstance(arguments, dict) else {},
            _diff_of(call),
        )

    async def _is_at_home(self, scene: Scene) -> bool:
        site = await scene.workspace()
        return site is not None and site.path == self.workspace


def _diff_of(call: dict[Any, Any]) -> str:
    parts = call.get("content")
    diffs = []
    for part in parts if isinstance(parts, list) else ():
        match part:
            case {"type": "diff", "path": str(path), "newText": str(after)}:
                diffs.append(unified_diff(path, str(part.get("oldText") or ""), after))
    return "\n".join(diffs)

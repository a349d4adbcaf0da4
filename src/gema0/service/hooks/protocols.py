"""Each agent's hooks: where they are set, what they send, and what they take for an answer."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gema0.core.errors import InputError

Command = Literal["start", "stop"]
# The agent kills a hook that takes longer. Each check has `check_timeout` besides.
_SECONDS: Mapping[Command, int] = {"start": 120, "stop": 3600}


class Event(NamedTuple):
    kind: Literal["session", "prompt", "stop"]
    session_id: str
    folder: Path  # The project's.
    cwd: Path  # Where the agent is now.


class Answer(NamedTuple):
    refusal: str = ""  # For the agent, which must go on.
    notice: str = ""  # For the person.
    # The person must see the notice, and it will not be given twice.
    needs_attention: bool = False


class HookProtocol(NamedTuple):
    name: str
    title: str
    file: str
    session_event: str = "SessionStart"
    prompt_event: str = "UserPromptSubmit"
    stop_event: str = "Stop"
    # The project's folder, for an agent whose `cwd` follows its shell.
    folder_variable: str = ""
    allows_comments: bool = False
    uses_powershell: bool = False  # On Windows, always.
    next_step: str = ""

    @property
    def commands(self) -> dict[str, Command]:
        return {self.session_event: "start", self.prompt_event: "start", self.stop_event: "stop"}

    def entry(self, program: str, command: Command) -> dict[str, Any]:
        line, seconds = f"{program} hook {command} {self.name}", _SECONDS[command]
        if self.name == "cursor":
            # Gema0 counts its own refusals, and starts again at each prompt.
            return {"command": line, "timeout": seconds} | ({"loop_limit": None} if command == "stop" else {})
        hook = {"type": "command", "command": line, "timeout": seconds}
        if self.name == "gemini":
            hook |= {"timeout": seconds * 1000, "name": f"gema0-{command}"}
        elif command == "stop":
            hook |= {"statusMessage": "Gema0 is checking the work"}
        return {"hooks": [hook]}

    def event(self, command: Command, text: str) -> Event | None:
        """Parses a hook's call. Returns None for one that needs no answer."""
        try:
            sent = json.loads(text)
        except ValueError:
            sent = None
        if not isinstance(sent, dict):
            raise InputError(f"{self.title} runs this command itself, with a JSON object on standard input.")
        # Cursor also runs the hooks of Claude Code.
        is_for_another = "cursor_version" in sent and self.name != "cursor"
        is_cut_short = sent.get("status") in ("aborted", "error")
        # The agent only pauses for these, and stops again when they have ended.
        is_waiting = any(
            t.get("type") in ("subagent", "workflow") for t in sent.get("background_tasks") or ()
        )
        if is_for_another or is_cut_short or is_waiting or sent.get("source") == "compact":
            return None
        folders = [os.environ.get(self.folder_variable), sent.get("cwd"), *sent.get("workspace_roots", ())]
        is_prompt = sent.get("hook_event_name") == self.prompt_event
        return Event(
            "stop" if command == "stop" else "prompt" if is_prompt else "session",
            str(sent.get("conversation_id") or sent.get("session_id")),
            Path(next(filter(None, folders), ".")).resolve(),
            Path(sent.get("cwd") or next(filter(None, folders), ".")).resolve(),
        )

    def reply(self, command: Command, answer: Answer) -> dict[str, object]:
        if self.name == "cursor" and command == "start":
            return {"continue": True}
        if self.name == "cursor":
            # Its stop hook reaches the person only through the chat.
            relayed = f"{answer.notice}\n\nTell the user this, and change nothing." * answer.needs_attention
            return {"followup_message": text} if (text := answer.refusal or relayed) else {}
        shown: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
        if answer.refusal:
            return {"decision": "block", "reason": answer.refusal} | shown
        return shown


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        HookProtocol(
            "claude",
            "Claude Code",
            ".claude/settings.local.json",
            folder_variable="CLAUDE_PROJECT_DIR",
        ),
        HookProtocol(
            "codex",
            "Codex",
            ".codex/hooks.json",
            next_step="Codex runs no hook until you trust it: type /hooks there.",
        ),
        HookProtocol(
            "gemini",
            "Gemini CLI",
            ".gemini/settings.json",
            prompt_event="BeforeAgent",
            stop_event="AfterAgent",
            allows_comments=True,
            uses_powershell=True,
            next_step="Gemini CLI runs hooks only in a folder that you have trusted.",
        ),
        HookProtocol(
            "cursor",
            "Cursor",
            ".cursor/hooks.json",
            "sessionStart",
            "beforeSubmitPrompt",
            "stop",
            folder_variable="CURSOR_PROJECT_DIR",
        ),
    )
}


def protocol_of(agent: str) -> HookProtocol:
    if protocol := PROTOCOLS.get(agent.strip().lower()):
        return protocol
    raise InputError(
        f'Gema0 has no hook for "{agent}". Give one of: {", ".join(PROTOCOLS)}. '
        "Any other agent can use `gema0 mcp`."
    )

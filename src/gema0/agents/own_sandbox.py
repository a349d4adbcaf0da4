"""Turns an agent's own sandbox on where Gema0 has none, and off where it cannot start inside Gema0's."""

import json
import os
import shutil
from collections.abc import Iterable
from typing import Any

from gema0.agents.presets import is_preset
from gema0.core.agent import AgentSpec
from gema0.workspace import platform
from gema0.workspace.process import ExecEnv


def is_available(spec: AgentSpec) -> bool:
    """True if the agent is a preset that has a sandbox of its own. A user's command is started as it is."""
    if not is_preset(spec):
        return False
    if spec.name == "claude" and platform.IS_LINUX:
        return all(map(shutil.which, ("bwrap", "socat")))
    return spec.name == "codex" or (spec.name in ("claude", "cursor") and not platform.IS_WINDOWS)


def command_line(spec: AgentSpec, exec_env: ExecEnv) -> str:
    command = spec.command or ""
    if exec_env.sandbox and is_preset(spec):
        return command.replace("--sandbox workspace-write", "--sandbox danger-full-access")
    if exec_env.sandbox or not is_available(spec):
        return command
    match spec.name, spec.kind:
        case "claude", "command":
            settings = json.dumps({"sandbox": _claude_settings(exec_env)})
            command += " " + platform.shell_join(["--settings", settings])
        case "codex", "command":
            folders = [word for path in _writable(exec_env) for word in ("--add-dir", path)]
            options = platform.shell_join([*folders, "-c", "sandbox_workspace_write.network_access=true"])
            command = command.replace("--sandbox", f"{options} --sandbox")
        case "cursor", _:
            command = command.removesuffix("acp") + "--sandbox enabled acp"
    return command


def claude_options(spec: AgentSpec, exec_env: ExecEnv) -> dict[str, Any]:
    """Returns the sandbox options for Claude Code over ACP. Codex's sandbox follows the session's mode."""
    if exec_env.sandbox or spec.name != "claude" or not is_available(spec):
        return {}
    return {"sandbox": _claude_settings(exec_env)}


def describe_unconfined(reason: str, agents: Iterable[AgentSpec] = ()) -> str:
    """Says what can reach the user's files when Gema0 has no sandbox."""
    programs = {agent.name: is_available(agent) for agent in agents if not agent.works_in_editor}
    lines = [f"Running with no sandbox: {reason}. Checks and setup can read and change all your files."]
    lines += [
        f"{name} is told to run its commands in its own sandbox, which limits writing but not reading."
        if has_own
        else f'So can the agent "{name}".'
        for name, has_own in sorted(programs.items(), key=lambda pair: pair[1])
    ]
    return " ".join(lines)


def _claude_settings(exec_env: ExecEnv) -> dict[str, Any]:
    return {
        "enabled": True,
        "failIfUnavailable": False,
        # Nobody is there to refuse a request to leave it.
        "allowUnsandboxedCommands": False,
        # A session in `act` mode must still ask before each command.
        "autoAllowBashIfSandboxed": False,
        "filesystem": {"allowWrite": _writable(exec_env)},
        "network": {"allowedDomains": ["*"], "allowLocalBinding": True},
    }


def _writable(exec_env: ExecEnv) -> list[str]:
    return list(dict.fromkeys(map(str, filter(os.path.isdir, (exec_env.path, *exec_env.needs_writable)))))

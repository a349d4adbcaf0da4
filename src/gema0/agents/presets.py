"""From a name that a person types to an agent that can run."""

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gema0.agents import providers
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.text import did_you_mean


@dataclass(frozen=True)
class _Preset:
    install: str
    acp: tuple[str, ...]  # The first whose program is installed is used.
    pass_env: tuple[str, ...]
    writable: tuple[str, ...]
    protected: tuple[str, ...]
    # For a program whose ACP server is installed separately: a command, and what it prints.
    headless: tuple[str, str] | None = None


_CODEX_EXEC = "codex exec --json --skip-git-repo-check --sandbox {} -"
# Codex's own sandbox cannot always start inside Gema0's, and then each of its commands fails.
_WHEN_CONFINED = {_CODEX_EXEC.format("workspace-write"): _CODEX_EXEC.format("danger-full-access")}


def _under(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names.split())


_PRESETS = {
    "cursor": _Preset(
        install="see https://cursor.com/cli",
        acp=("cursor-agent acp", "agent acp"),
        pass_env=("CURSOR_*",),
        writable=("~/.cursor", "~/.config/cursor"),
        protected=_under("~/.cursor", "hooks.json hooks mcp.json rules commands skills agents extensions"),
    ),
    "claude": _Preset(
        install="npm install -g @anthropic-ai/claude-code",
        acp=("claude-agent-acp",),
        headless=(
            "claude -p --output-format stream-json --verbose"
            " --permission-mode acceptEdits --allowedTools Bash,Edit,Write",
            "stream-json",
        ),
        pass_env=("ANTHROPIC_*", "CLAUDE_CODE_OAUTH_TOKEN"),
        writable=("~/.claude", "~/.claude.json"),
        protected=_under("~/.claude", "settings.json CLAUDE.md hooks commands agents skills plugins local"),
    ),
    "gemini": _Preset(
        install="npm install -g @google/gemini-cli",
        acp=("gemini --acp",),
        pass_env=("GEMINI_*", "GOOGLE_*"),
        writable=("~/.gemini",),
        protected=_under(
            "~/.gemini",
            "settings.json trustedFolders.json .env GEMINI.md extensions commands policies skills agents",
        ),
    ),
    "codex": _Preset(
        install="npm install -g @openai/codex",
        acp=("codex-acp",),
        headless=(_CODEX_EXEC.format("workspace-write"), "codex-json"),
        pass_env=("OPENAI_*", "CODEX_API_KEY"),
        writable=("~/.codex",),
        protected=_under("~/.codex", "config.toml hooks.json AGENTS.md rules prompts"),
    ),
    "opencode": _Preset(
        install="npm install -g opencode-ai",
        acp=("opencode acp",),
        pass_env=("OPENCODE_*", "OPENAI_*", "ANTHROPIC_*", "GEMINI_API_KEY", "OPENROUTER_API_KEY"),
        # It does not start without that .gitignore.
        writable=("~/.local/share/opencode", "~/.local/state/opencode", "~/.config/opencode/.gitignore"),
        protected=("~/.config/opencode",),
    ),
}

_XDG = {
    "~/.config/": "XDG_CONFIG_HOME",
    "~/.local/share/": "XDG_DATA_HOME",
    "~/.local/state/": "XDG_STATE_HOME",
}


def resolve(name: str, configured: Mapping[str, AgentSpec]) -> AgentSpec:
    """A configured agent, a preset, `manual`, `desktop`, or a `provider:model`, in that order."""
    name = name.strip()
    wanted = name.lower()
    if own := next((key for key in (name, *configured) if key in configured and key.lower() == wanted), None):
        spec = configured[own].replace(name=own)
    elif wanted in _PRESETS:
        if not (found := _find(wanted)):
            raise InputError(f'The agent "{wanted}" is not installed. To get it: {_PRESETS[wanted].install}')
        spec = found
    elif wanted in ("manual", "desktop"):
        spec = AgentSpec.model_validate({"name": wanted, "kind": wanted})
    elif ":" in name:
        spec = AgentSpec(name=name, kind="builtin", model=name)
    else:
        known = [*configured, *_PRESETS, "manual", "desktop"]
        raise InputError(
            f'Unknown agent "{name}".{did_you_mean(name, known)} '
            f"Use one of {', '.join(known)}, or a model such as openai:gpt-5."
        )
    if spec.kind == "builtin":
        providers.endpoint(spec, "looked up later" if spec.key_is_stored else None)
    return spec


def installed() -> list[AgentSpec]:
    return [spec for name in _PRESETS if (spec := _find(name))]


def reports_cost(spec: AgentSpec) -> bool:
    """Whether every turn comes with a price, so that a cost limit can be relied on."""
    if spec.kind == "builtin":
        from gema0.agents.prices import is_priced  # Its table takes a while to load.

        return is_priced(*providers.split_model(spec))
    return spec.output == "stream-json" and (spec.command or "").startswith("claude ")


def is_preset(spec: AgentSpec) -> bool:
    return spec.name in _PRESETS and any(way.command == spec.command for way in _ways(spec.name))


def when_confined(command: str) -> str:
    """The form of a command for Gema0's sandbox."""
    return _WHEN_CONFINED.get(command, command)


def as_installed_here(spec: AgentSpec) -> AgentSpec:
    """A preset may be started in another way, and keep its login elsewhere, than on the machine that chose it."""
    return (is_preset(spec) and not spec.key_is_stored and _find(spec.name)) or spec


def installed_elsewhere(names: Iterable[str]) -> dict[str, AgentSpec]:
    return {name: _find(name) or _ways(name)[0] for name in names if name in _PRESETS}


def _find(name: str) -> AgentSpec | None:
    return next((way for way in _ways(name) if shutil.which((way.command or "").split()[0])), None)


def _ways(name: str) -> list[AgentSpec]:
    preset = _PRESETS[name]
    ways = [{"kind": "acp", "command": command} for command in preset.acp]
    if preset.headless:
        ways.append({"kind": "command", "command": preset.headless[0], "output": preset.headless[1]})
    access = {
        "pass_env": preset.pass_env,
        "writable": [_relocated(path) for path in preset.writable],
        "protected": [_relocated(path) for path in preset.protected],
    }
    return [AgentSpec.model_validate({"name": name, **way, **access}) for way in ways]


def _relocated(path: str) -> str:
    for usual, variable in _XDG.items():
        if path.startswith(usual) and (folder := os.environ.get(variable)):
            return f"{folder}/{path.removeprefix(usual)}"
    return path

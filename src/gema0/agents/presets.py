"""Built-in agent definitions, and the lookup of an agent by name."""

import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gema0.agents import logins, providers
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.text import did_you_mean


@dataclass(frozen=True)
class _Preset:
    install: str
    acp: tuple[str, ...]  # The first whose program is installed is used.
    pass_env: tuple[str, ...]
    # For a program whose ACP server is installed separately: a command, and what it prints.
    headless: tuple[str, str] | None = None


_CLAUDE_SETTINGS = """OAUTH_TOKEN USE_* SKIP_*_AUTH CLIENT_CERT CLIENT_KEY* CERT_STORE API_KEY_HELPER_* GIT_BASH_PATH
SHELL EXECUTABLE SUBAGENT_MODEL EFFORT_LEVEL MAX_* DISABLE_*"""
_PRESETS = {
    "cursor": _Preset(
        install="see https://cursor.com/cli",
        acp=("cursor-agent acp", "agent acp"),
        pass_env=("CURSOR_*",),
    ),
    "claude": _Preset(
        install="npm install -g @anthropic-ai/claude-code",
        acp=("claude-agent-acp",),
        headless=(
            "claude -p --output-format stream-json --verbose"
            " --permission-mode acceptEdits --allowedTools Bash,Edit,Write",
            "stream-json",
        ),
        pass_env=(
            *("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "DISABLE_*", "API_TIMEOUT_MS", "MAX_THINKING_TOKENS"),
            # Not all of CLAUDE_CODE_*: others tie a process to the Claude Code session that started Gema0.
            *(f"CLAUDE_CODE_{name}" for name in _CLAUDE_SETTINGS.split()),
            *logins.CLOUD_SETTINGS,
        ),
    ),
    "gemini": _Preset(
        install="npm install -g @google/gemini-cli",
        acp=("gemini --acp",),
        pass_env=("GEMINI_*", "GOOGLE_*", "CLOUDSDK_CONFIG", "CODE_ASSIST_*"),
    ),
    "codex": _Preset(
        install="npm install -g @openai/codex",
        acp=("codex-acp",),
        headless=("codex exec --json --skip-git-repo-check --sandbox workspace-write -", "codex-json"),
        pass_env=(
            *(
                "OPENAI_*",
                "AZURE_OPENAI_*",
                "CODEX_API_KEY",
                "CODEX_ACCESS_TOKEN",
                "CODEX_HOME",
                "CODEX_PATH",
            ),
            *("CODEX_CA_CERTIFICATE", *logins.CLOUD_SETTINGS),
        ),
    ),
    "opencode": _Preset(
        install="npm install -g opencode-ai",
        acp=("opencode acp",),
        pass_env=(
            *("OPENCODE_*", "OPENAI_*", "ANTHROPIC_*", "GEMINI_API_KEY", "OPENROUTER_API_KEY"),
            *("GOOGLE_GENERATIVE_AI_API_KEY", "AZURE_RESOURCE_NAME", "AZURE_API_KEY", *logins.CLOUD_SETTINGS),
        ),
    ),
}


def resolve(name: str, configured: Mapping[str, AgentSpec]) -> AgentSpec:
    """Finds an agent by name: a configured one, a preset, `manual`, `desktop`, or a `provider:model`."""
    name = name.strip()
    lowered = name.lower()
    if own := next(
        (key for key in (name, *configured) if key in configured and key.lower() == lowered), None
    ):
        spec = configured[own].replace(name=own)
    elif lowered in _PRESETS:
        if not (found := _find(lowered)):
            raise InputError(
                f'The agent "{lowered}" is not installed. To get it: {_PRESETS[lowered].install}'
            )
        spec = found
    elif lowered in ("manual", "desktop"):
        spec = AgentSpec.model_validate({"name": lowered, "kind": lowered})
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
    """True if every turn comes with a price, so that a cost limit can be relied on."""
    if spec.kind == "builtin":
        from gema0.agents.prices import is_priced  # The price table is slow to import.

        return is_priced(*providers.split_model(spec))
    command = spec.command or ""
    return command.startswith("claude-agent-acp") or (
        prints_stream_json(spec) and command.startswith("claude ")
    )


def prints_stream_json(spec: AgentSpec) -> bool:
    """True if the agent prints stream-json, by its preset or its command. Output that is piped on does not count."""
    is_asked = re.search(r"--output-format[ =]stream-json\b[^|>]*$", spec.command or "")
    return spec.output == "stream-json" or (spec.output == "text" and bool(is_asked))


def is_preset(spec: AgentSpec) -> bool:
    return spec.name in _PRESETS and any(
        option.command == spec.command for option in _launch_specs(spec.name)
    )


def as_installed_here(spec: AgentSpec) -> AgentSpec:
    """Returns the spec for this machine, where a preset may start in another way and keep its login elsewhere."""
    here = _find(spec.name) if is_preset(spec) and not spec.key_is_stored else None
    return here.replace(model=spec.model) if here else spec


def installed_elsewhere(names: Iterable[str]) -> dict[str, AgentSpec]:
    return {name: _find(name) or _launch_specs(name)[0] for name in names if name in _PRESETS}


def _find(name: str) -> AgentSpec | None:
    return next(
        (option for option in _launch_specs(name) if shutil.which((option.command or "").split()[0])), None
    )


def _launch_specs(name: str) -> list[AgentSpec]:
    preset = _PRESETS[name]
    options = [{"kind": "acp", "command": command} for command in preset.acp]
    if preset.headless:
        options.append({"kind": "command", "command": preset.headless[0], "output": preset.headless[1]})
    variables = logins.provider_variables(name)
    access = {
        "pass_env": [*preset.pass_env, *variables],
        "readable": logins.cloud_files(name),
        # The AWS SDK saves a renewed single-sign-on token.
        "writable": ["~/.aws/sso/cache"] if "AWS_*" in variables else [],
    }
    return [AgentSpec.model_validate({"name": name, **option, **access}) for option in options]

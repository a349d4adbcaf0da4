"""Sets each real agent program up to call the scripted model, with a dummy key and nothing to report home."""

import json
import os
import platform
import shlex
from dataclasses import dataclass
from pathlib import Path

from tests.support.checkout import FIXED_MEDIAN
from tests.support.model_server import Call
from tests.support.offline import URL
from tests.support.programs import require, require_sandbox

MODULES = Path(__file__).parents[1] / "agents" / "programs" / "node_modules"
LINUX = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
WRITE_THE_FIX = f"printf %s {shlex.quote(FIXED_MEDIAN)} > stats.py"


@dataclass
class RealAgent:
    preset: str
    env: dict
    fix: Call


def install(program, folder):
    """`program` alone is put on the PATH, since a preset takes the first of its programs that it finds."""
    require_sandbox()
    path, set_up = PROGRAMS[program]
    (folder / "bin").mkdir(parents=True)
    (folder / "bin" / program).symlink_to(require(str(MODULES / path), "./dev test (it needs npm)"))
    variables, fix = set_up(folder)
    env = {
        "PATH": os.pathsep.join([str(folder / "bin"), os.environ["PATH"]]),
        "HOME": str(folder),
        "npm_config_offline": "true",
        **variables,
    }
    return RealAgent(set_up.__name__, env, fix)


def gemini(home):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    env = {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy-key", "GEMINI_MODEL": "gemini-2.5-flash"}
    return env, Call("write_file", file_path="stats.py", content=FIXED_MEDIAN)


def opencode(_home):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy-key"},
        "models": {"m": {}},
    }
    config = {"model": "s/m", "provider": {"s": provider}, "enabled_providers": ["s"]}
    quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), **{f"OPENCODE_DISABLE_{x}": "1" for x in quiet}}
    return env, Call("write", filePath="stats.py", content=FIXED_MEDIAN)


def claude(home):
    settings = {
        "env": {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "0"},
        "permissions": {"defaultMode": "acceptEdits"},  # As many people have it.
    }
    (home / ".claude").mkdir()
    (home / ".claude" / "settings.json").write_text(json.dumps(settings))
    return {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": "dummy-key"}, Call("Bash", command=WRITE_THE_FIX)


def codex(home):
    (home / ".codex").mkdir()
    (home / ".codex" / "config.toml").write_text(f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "{URL}/v1"
requires_openai_auth = true
request_max_retries = 0
stream_max_retries = 0
""")
    return {"CODEX_API_KEY": "dummy-key"}, Call("exec_command", cmd=WRITE_THE_FIX)


# The ACP adapters bring Claude Code and Codex with them.
PROGRAMS = {
    "gemini": (".bin/gemini", gemini),
    "opencode": (f"opencode-{LINUX}/bin/opencode", opencode),
    "claude": (f"@anthropic-ai/claude-agent-sdk-{LINUX}/claude", claude),
    "claude-agent-acp": (".bin/claude-agent-acp", claude),
    "codex": (".bin/codex", codex),
    "codex-acp": (".bin/codex-acp", codex),
}

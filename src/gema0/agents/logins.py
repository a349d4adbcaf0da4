"""Where each agent keeps its login, and which variables select its account and its provider."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from gema0.core.agent import AgentSpec
from gema0.workspace.files import text_or_empty

# A usual location, the variable that moves it, and its place under that variable's folder.
_RELOCATIONS = (
    ("~/.claude.json", "CLAUDE_CONFIG_DIR", "/.claude.json"),
    ("~/.claude", "CLAUDE_CONFIG_DIR", ""),
    ("~/.codex", "CODEX_HOME", ""),
    ("~/.gemini", "GEMINI_CLI_HOME", "/.gemini"),
    ("~/.cursor", "CURSOR_CONFIG_DIR", ""),
    ("~/.config", "XDG_CONFIG_HOME", ""),
    ("~/.local/share", "XDG_DATA_HOME", ""),
    ("~/.local/state", "XDG_STATE_HOME", ""),
)
# These choose an account or a model service, and give no access to the rest of a cloud.
CLOUD_SETTINGS = (
    *("AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_CONFIG_FILE"),
    *("AWS_SHARED_CREDENTIALS_FILE", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK*"),
    *("CLOUD_ML_REGION", "VERTEX_*", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUDSDK_CONFIG"),
)
# A cloud's general credentials go only to an agent whose settings choose that cloud.
_CLOUD_CREDENTIALS = {
    r"USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)\W+(1|true)|amazon-bedrock": "AWS_*",
    r"USE_(VERTEX|ANTHROPIC_GOOGLE_CLOUD)\W+(1|true)|google-vertex": "GOOGLE_APPLICATION_CREDENTIALS",
    r"USE_VERTEXAI\W+(1|true)|vertex-ai": "GOOGLE_APPLICATION_CREDENTIALS",
    r"USE_FOUNDRY\W+(1|true)": "AZURE_*",
}
_SETTINGS_FILES = {
    "claude": ("~/.claude/settings.json",),
    "codex": ("~/.codex/config.toml",),
    "gemini": ("~/.gemini/settings.json", "~/.gemini/.env"),
    "opencode": ("~/.config/opencode/opencode.json", "~/.config/opencode/opencode.jsonc"),
}
# How Codex's and OpenCode's settings name the variable that holds a provider's key.
_NAMED_VARIABLE = re.compile(r"""(?:^\s*env_key\s*=\s*["']|\{env:)(\w+)""", re.MULTILINE)


def relocated(path: str) -> str:
    for usual, variable, inside in _RELOCATIONS:
        if f"{path}/".startswith(f"{usual}/") and (folder := os.environ.get(variable)):
            return folder + inside + path.removeprefix(usual)
    return path


def provider_variables(agent: str) -> list[str]:
    """The variables that the user's settings for this agent call for."""
    settings = "\n".join(map(_read, _SETTINGS_FILES.get(agent, ())))
    if prefix := {"claude": "CLAUDE_CODE_USE_", "gemini": "GOOGLE_GENAI_USE_"}.get(agent):
        settings += "".join(f"\n{k}={v}" for k, v in os.environ.items() if k.startswith(prefix))
    clouds = [names for choice, names in _CLOUD_CREDENTIALS.items() if re.search(choice, settings, re.I)]
    return [*clouds, *_NAMED_VARIABLE.findall(settings)]


def cloud_files(agent: str) -> list[str]:
    """The login of the cloud that the user's settings for this agent choose."""
    gcloud = os.environ.get("CLOUDSDK_CONFIG") or "~/.config/gcloud"
    files = {
        "AWS_*": [
            os.environ.get("AWS_CONFIG_FILE") or "~/.aws/config",
            os.environ.get("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials",
        ],
        "GOOGLE_APPLICATION_CREDENTIALS": [f"{gcloud}/application_default_credentials.json"],
        "AZURE_*": ["~/.azure"],
    }
    return [file for variable in provider_variables(agent) for file in files.get(variable, ())]


def keychain_problem(spec: AgentSpec) -> str | None:
    """Why the agent would find no login in the sandbox, which hides D-Bus and so the desktop's keychain."""
    if spec.name == "codex" and not {"CODEX_API_KEY", "OPENAI_API_KEY"} & os.environ.keys():
        with suppress(tomllib.TOMLDecodeError):
            store = tomllib.loads(_read("~/.codex/config.toml")).get("cli_auth_credentials_store")
            if store == "keyring" or (store == "auto" and not _read("~/.codex/auth.json")):
                return (
                    "Codex keeps its login in the desktop's keychain, which the sandbox hides. Set "
                    f'cli_auth_credentials_store = "file" in {relocated("~/.codex/config.toml")}, '
                    "and run `codex login`."
                )
    is_by_key = spec.name == "gemini" and '"gemini-api-key"' in _read("~/.gemini/settings.json")
    if is_by_key and "GEMINI_API_KEY" not in os.environ and not _read("~/.gemini/.env"):
        return "If Gemini CLI keeps its key in the desktop's keychain, the sandbox hides it. Export GEMINI_API_KEY."
    return None


def _read(path: str) -> str:
    return text_or_empty(Path(relocated(path)).expanduser())

"""Where each agent keeps its login, and which variables select its account and its provider."""

import fnmatch
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from gema0.agents.catalog import PROGRAMS, LoginSigns, relocated
from gema0.core.agent import AgentSpec
from gema0.workspace.files import text_or_empty

# A cloud's general credentials go only to an agent whose settings choose that cloud.
_CLOUD_CREDENTIALS = {
    r"USE_(BEDROCK|MANTLE|ANTHROPIC_AWS)\W+(1|true)|amazon-bedrock|aws_bedrock": "AWS_*",
    r"USE_(VERTEX|ANTHROPIC_GOOGLE_CLOUD)\W+(1|true)|google-vertex|gcp_vertex_ai": "GOOGLE_APPLICATION_CREDENTIALS",
    r"USE_VERTEXAI\W+(1|true)|vertex-ai": "GOOGLE_APPLICATION_CREDENTIALS",
    r"USE_FOUNDRY\W+(1|true)": "AZURE_*",
}
# How an agent's settings name the variable that holds a provider's key.
_NAMED_VARIABLE = re.compile(
    r"""(?:^\s*(?:env_key|api_key_env_var)\s*=\s*["']|\{env:|"(?:envKey|api_key_env)"\s*:\s*"|"apiKey"\s*:\s*"\$\{?)"""
    r"(\w+)",
    re.MULTILINE,
)


def provider_variables(agent: str) -> list[str]:
    """The variables that the user's settings for this agent call for."""
    paths = (Path(relocated(name)).expanduser() for name in PROGRAMS[agent].provider_files)
    settings = "\n".join(text_or_empty(file) for path in paths for file in path.parent.glob(path.name))
    if prefix := PROGRAMS[agent].provider_prefix:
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
    program = PROGRAMS.get(spec.name)
    keychain = program.keychain if program and spec.command in program.acp and not spec.writable else None
    if keychain and not _has_login(spec.name, keychain):
        return f"If {spec.name} keeps its login in {keychain.place}, the sandbox hides it. {keychain.remedy}."
    return None


def is_missing(spec: AgentSpec) -> bool:
    """True if the agent is a preset that must not be started without a login, and has none."""
    headless = PROGRAMS[spec.name].headless if spec.name in PROGRAMS else None
    signs = headless.needs_login if headless and headless.command == spec.command else None
    return bool(signs and not _has_login(spec.name, signs))


def _has_login(agent: str, signs: LoginSigns) -> bool:
    is_set = any(fnmatch.filter(os.environ, name) for name in (*signs.variables, *provider_variables(agent)))
    return is_set or any(re.search(sign, _read(file), re.I) for file, sign in signs.files.items())


def _read(path: str) -> str:
    return text_or_empty(Path(relocated(path)).expanduser())

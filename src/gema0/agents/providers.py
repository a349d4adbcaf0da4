"""Which service a model's name points at, and which key may be sent there."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.text import did_you_mean

KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    base_url: str | None = None
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None


def endpoint(spec: AgentSpec, key: str | None = None) -> Endpoint:
    """Returns where a builtin agent's calls go. A given `key` takes the place of the environment's."""
    provider, model = split_model(spec)
    if spec.base_url and not _is_web_address(spec.base_url):
        raise InputError(
            f'The base_url of agent "{spec.name}" is not a URL. Write it like "http://localhost:11434/v1".'
        )
    if key:
        return Endpoint(provider, model, spec.base_url, key)
    variables = _key_variables(spec, provider)
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            if not (value.isascii() and value.isprintable()):
                raise InputError(f"{variable} holds characters that no API key has. Copy the key again.")
            return Endpoint(provider, model, spec.base_url, value, variable)
    if variables:
        raise InputError(f'The agent "{spec.name}" needs an API key. Set {variables[0]}.')
    return Endpoint(provider, model, spec.base_url)


def split_model(spec: AgentSpec) -> tuple[str, str]:
    """The provider and its own name for the model."""
    name = (spec.model or "").strip()
    prefix, _, model = name.partition(":")
    if prefix.lower() in KEY_VARIABLES and model.strip():
        return prefix.lower(), model.strip()
    if spec.base_url:  # Local models have colons of their own, as in "qwen3:8b".
        return "openai", name
    raise InputError(
        f'"{name}" names no model of a known provider.{did_you_mean(prefix, KEY_VARIABLES) if model else ""} '
        "Write openai:MODEL, anthropic:MODEL or gemini:MODEL, or give the agent a base_url."
    )


def _key_variables(spec: AgentSpec, provider: str) -> list[str]:
    if spec.api_key_env:
        return [spec.api_key_env]
    # A provider's key goes to another address only when the agent names it.
    return [name for name in KEY_VARIABLES[provider] if not spec.base_url or name in spec.pass_env]


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False

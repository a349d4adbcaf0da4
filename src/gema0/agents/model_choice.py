"""Tells an agent's program which model to use."""

from typing import Any

from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.workspace import platform

# These agents take their model from a variable, however they are started.
_VARIABLES = {"claude": "ANTHROPIC_MODEL", "gemini": "GEMINI_MODEL"}


def with_model(spec: AgentSpec, model: str | None, *, is_preset: bool) -> AgentSpec:
    if not model:
        return spec
    if not (is_preset or spec.kind == "acp"):
        raise InputError(
            f'"{spec.name}" is no preset, so a model cannot be chosen for it. Name the model in its own settings.'
        )
    return spec.replace(model=model)


def variables(spec: AgentSpec) -> dict[str, str]:
    return {_VARIABLES[spec.name]: spec.model} if spec.model and spec.name in _VARIABLES else {}


def command_line(spec: AgentSpec, command: str) -> str:
    if spec.model and command.startswith("codex exec "):
        return command.replace(
            "codex exec ", f"codex exec {platform.shell_join([f'--model={spec.model}'])} ", 1
        )
    return command


def acp_request(spec: AgentSpec, session: dict[str, Any]) -> tuple[str, dict[str, str]] | None:
    """The method and parameters that select the model, given the answer to `session/new`."""
    if not spec.model or variables(spec):
        return None
    for option in session.get("configOptions") or ():
        if isinstance(option, dict) and "model" in (option.get("category"), option.get("id")):
            return "session/set_config_option", {"configId": option["id"], "value": spec.model}
    return "session/set_model", {"modelId": spec.model}

"""Tells an agent's program which model to use."""

from typing import Any

from gema0.agents.catalog import PROGRAMS
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.workspace import platform


def with_model(spec: AgentSpec, model: str | None, *, is_preset: bool) -> AgentSpec:
    if not model:
        return spec
    if not (is_preset or spec.kind == "acp"):
        raise InputError(
            f'"{spec.name}" is no preset, so a model cannot be chosen for it. Name the model in its own settings.'
        )
    if spec.kind == "command" and not (variables(spec.replace(model=model)) or _takes_option(spec)):
        raise InputError(f"{spec.name} chooses its model itself. Leave the model out.")
    return spec.replace(model=model)


def variables(spec: AgentSpec) -> dict[str, str]:
    """Some agents take their model from a variable, however they are started."""
    variable = PROGRAMS[spec.name].model_variable if spec.name in PROGRAMS else None
    return {variable: spec.model} if spec.model and variable else {}


def command_line(spec: AgentSpec, command: str) -> str:
    if not (spec.model and _takes_option(spec)):
        return command
    words = command.split(" ", 2)
    return " ".join([*words[:2], platform.shell_join(["--model", spec.model]), *words[2:]])


def _takes_option(spec: AgentSpec) -> bool:
    headless = PROGRAMS[spec.name].headless if spec.name in PROGRAMS else None
    return bool(headless and headless.takes_model and headless.command == spec.command)


def acp_request(spec: AgentSpec, session: dict[str, Any]) -> tuple[str, dict[str, str]] | None:
    """The method and parameters that select the model, given the answer to `session/new`."""
    if not spec.model or variables(spec):
        return None
    for option in session.get("configOptions") or ():
        if isinstance(option, dict) and "model" in (option.get("category"), option.get("id")):
            return "session/set_config_option", {"configId": option["id"], "value": spec.model}
    return "session/set_model", {"modelId": spec.model}

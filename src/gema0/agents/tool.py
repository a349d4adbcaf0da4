"""A tool that a model can call."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ConfigDict, create_model

from gema0.agents.file_edit import FileEdit
from gema0.workspace.process import ExecEnv

# `read` changes nothing of the user's work, so it also fits a todo list; it is allowed in every mode.
Effect = Literal["read", "write", "run"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    effect: Effect
    # An InputError that it raises goes back to the model, with its code.
    run: Callable[[dict[str, Any], ExecEnv | None], Awaitable[str | FileEdit]]
    needs_workspace: bool = False
    # `run` changes nothing, and returns the edit that it would make.
    edits_file: bool = False


def tool(effect: Effect, function: Callable[..., Awaitable[str | FileEdit]]) -> Tool:
    """Makes a tool from a function's name, docstring and parameters. `exec_env` is given the workspace."""
    signature = inspect.signature(function)
    parameters, edits_file = signature.parameters, signature.return_annotation is FileEdit
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in parameters.items()
        if name != "exec_env"
    }
    shape = create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
    needs_workspace = "exec_env" in parameters

    async def run(arguments: dict[str, Any], exec_env: ExecEnv | None) -> str | FileEdit:
        return await function(
            **dict(shape.model_validate(arguments)), **{"exec_env": exec_env} if needs_workspace else {}
        )

    description = inspect.getdoc(function) or ""
    return Tool(
        function.__name__, description, shape.model_json_schema(), effect, run, needs_workspace, edits_file
    )

"""Checks each tool call against the mode and the workspace, and masks secrets in its result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import ValidationError

from gema0.agents.dialog import DialogContext, Permission
from gema0.agents.file_edit import FileEdit
from gema0.agents.protocol import Activity
from gema0.agents.tool import Tool
from gema0.core.errors import InputError
from gema0.core.masking import Masker
from gema0.core.text import clip, did_you_mean, one_line
from gema0.workspace import environment
from gema0.workspace.process import ExecEnv

LONGEST_RESULT = 30_000


def without_key(exec_env: ExecEnv, key: str | None) -> ExecEnv:
    return replace(
        exec_env, env={name: value for name, value in exec_env.env.items() if value.strip() != key}
    )


class ToolGuard:
    def __init__(self, tools: Sequence[Tool], context: DialogContext, key: str | None) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._context, self._key = context, key
        self._masker = Masker([*environment.secret_values(), key or ""])
        self.offered = [tool for tool in tools if context.mode != "plan" or tool.effect == "read"]
        # Hashes of distinct writes. Repeating one does not count as progress.
        self.writes: set[int] = set()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """The tool's result. A refusal is a result too: the model can act on it."""
        status: Literal["done", "failed", "denied"] = "failed"
        try:
            result, status = await self._call(name, arguments), "done"
        except InputError as error:
            result, status = f"{error.code}: {error}", "denied" if error.code == "FORBIDDEN" else "failed"
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            result = f"VALIDATION_ERROR: {'; '.join(faults)}"
        except (OSError, ValueError) as error:
            result = f"ERROR: {error}"
        result = clip(self._masker.mask(result), LONGEST_RESULT).encode(errors="replace").decode()
        self._context.emit(Activity("result", result, status=status))
        return result

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        if (tool := self._tools.get(name)) is None:
            raise InputError(f'There is no tool "{name}".{did_you_mean(name, self._tools)}', code="NOT_FOUND")
        title = one_line(f"{name} {next(iter(arguments.values()), '')}", 200)
        edit, diff = None, ""
        try:
            exec_env = await self._workspace(tool)
            if tool.edits_file and self._context.mode != "plan":
                edit = await tool.run(arguments, exec_env)
                diff = await edit.diff(self._masker) if isinstance(edit, FileEdit) else ""
        finally:
            self._context.emit(Activity("tool", title, diff))
        if not await self._context.allows(Permission(tool.effect, title, arguments, diff)):
            why = (
                "Only reading is allowed now"
                if self._context.mode == "plan"
                else "The user did not allow this"
            )
            raise InputError(f"{why}. Say what you would do instead.", code="FORBIDDEN")
        # A person may take long to answer, and what they allowed was for that workspace.
        if await self._workspace(tool) != exec_env:
            raise InputError(
                "The workspace has changed, so nothing was done. Look at it again.", code="CONFLICT"
            )
        result = edit or await tool.run(arguments, exec_env)
        if isinstance(result, FileEdit):
            result.write()
            result = f"Wrote {result.name}."
        if tool.effect == "write":
            self.writes.add(hash(repr((name, arguments))))
        return result

    async def _workspace(self, tool: Tool) -> ExecEnv | None:
        if not tool.needs_workspace:
            return None
        if (exec_env := await self._context.workspace()) is None:
            raise InputError(
                "This session has no workspace. Ask the user to create or attach a project that has one.",
                code="WORKSPACE_NOT_SET",
            )
        return without_key(exec_env, self._key)

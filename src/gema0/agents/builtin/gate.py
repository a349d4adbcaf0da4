"""Every tool call passes here: for the mode, the workspace, and what may be told to the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from gema0.agents.dialog import Permission, Scene
from gema0.agents.protocol import Activity
from gema0.agents.tool import Tool
from gema0.core.errors import InputError
from gema0.core.masking import Masker
from gema0.core.text import clip, did_you_mean, one_line, unified_diff
from gema0.workspace import environment
from gema0.workspace.process import Site

LONGEST_RESULT = 30_000


def without_key(site: Site, key: str | None) -> Site:
    return replace(site, env={name: value for name, value in site.env.items() if value.strip() != key})


class Gate:
    def __init__(self, tools: Sequence[Tool], scene: Scene, key: str | None) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._scene, self._key = scene, key
        self._masker = Masker([*environment.secret_values(), key or ""])
        self.offered = [tool for tool in tools if scene.mode != "plan" or tool.effect == "read"]
        # A write that was made before is no news.
        self.writes: set[int] = set()

    async def call(self, name: str, arguments: dict[str, Any]) -> str:
        """The tool's result. A refusal is a result too: the model can act on it."""
        try:
            result = await self._call(name, arguments)
        except InputError as error:
            result = f"{error.code}: {error}"
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            result = f"VALIDATION_ERROR: {'; '.join(faults)}"
        except (OSError, ValueError) as error:
            result = f"ERROR: {error}"
        result = clip(self._masker.mask(result), LONGEST_RESULT).encode(errors="replace").decode()
        self._scene.emit(Activity("result", result))
        return result

    async def _call(self, name: str, arguments: dict[str, Any]) -> str:
        if (tool := self._tools.get(name)) is None:
            raise InputError(f'There is no tool "{name}".{did_you_mean(name, self._tools)}', code="NOT_FOUND")
        title = one_line(f"{name} {next(iter(arguments.values()), '')}", 200)
        diff = await self._diff(tool, arguments)
        self._scene.emit(Activity("tool", title, diff))
        site = await self._workspace(tool)
        if not await self._scene.allows(Permission(tool.effect, title, arguments, diff)):
            why = (
                "Only reading is allowed now" if self._scene.mode == "plan" else "The user did not allow this"
            )
            raise InputError(f"{why}. Say what you would do instead.", code="FORBIDDEN")
        # A person may take long to answer, and what they allowed was for that workspace.
        if await self._workspace(tool) != site:
            raise InputError(
                "The workspace has changed, so nothing was done. Look at it again.", code="CONFLICT"
            )
        result = await tool.run(arguments, site)
        if tool.effect == "write":
            self.writes.add(hash(repr((name, arguments))))
        return result

    async def _diff(self, tool: Tool, arguments: dict[str, Any]) -> str:
        path, before = str(arguments.get("path")), arguments.get("old", "")
        after = arguments.get("new", arguments.get("content"))
        if tool.effect != "write" or not isinstance(before, str) or not isinstance(after, str):
            return ""
        if tool.replaces and (site := await self._scene.workspace()):
            before = self._masker.mask(await tool.replaces(site, path))
        return unified_diff(path, before, after)

    async def _workspace(self, tool: Tool) -> Site | None:
        if not tool.needs_workspace:
            return None
        if (site := await self._scene.workspace()) is None:
            raise InputError(
                "This session has no workspace. Ask the user to create or attach a project that has one.",
                code="WORKSPACE_NOT_SET",
            )
        return without_key(site, self._key)

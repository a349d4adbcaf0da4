"""Plan, todo, run and verify tools for outside agents, over MCP on the standard streams."""

import functools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import ValidationError

from gema0.core.errors import Gema0Error
from gema0.core.run import Run
from gema0.service import config
from gema0.service.installation import Installation
from gema0.service.running import driving, verification
from gema0.service.workbench import login, projects, repos, runs, sessions
from gema0.service.workbench.toolbox import Toolbox
from gema0.store.sessions import sessions as stored_sessions

_SESSION_TITLE = "Outside agents (MCP)"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Loop:
    box: Toolbox

    async def run(
        self,
        goal: str = "",
        plan_item: str = "",
        checks: tuple[str, ...] = (),
        agent: str = "",
        repo_path: str = "",
    ) -> str:
        """Take a goal or a plan item through the verified loop, and wait until it is done or blocked."""
        box = self.box
        wish = (await box.wish(goal, plan_item, checks, repo_path)).replace(agent=agent or None)
        created = await runs.create(
            box.app, box.caller, await box.project_id(), wish, session_id=box.session.id, queued=False
        )
        return Run.of(await driving.attend(box.app, created.id)).model_dump_json()

    async def run_status(self, run: str) -> str:
        """Show a run, with its verdict."""
        return (await runs.get(self.box.app, self.box.caller, run)).model_dump_json()

    async def verify(
        self, base: str, checks: tuple[str, ...] = (), include_dirty: bool = True, repo_path: str = ""
    ) -> str:
        """Judge the work in the checkout against the commit or branch `base`. Only "verified" is proof."""
        box = self.box
        project = await projects.get(box.app, box.caller, await box.project_id(), "edit")
        folder, flags = (
            await repos.chosen(box.app, project, repo_path or None),
            config.flags_layer({"checks": checks}),
        )
        verdict = await verification.verify(
            box.app, folder, base=base, flags=flags, include_dirty=include_dirty, tell=_log.info
        )
        return verdict.model_dump_json()


async def serve(app: Installation, name: str | None) -> None:
    """Todos belong to a session, so outside agents share one in the project."""
    caller, project = await login.operator(app), await projects.find(app, name)
    column = stored_sessions.c
    session = await app.db.read(
        stored_sessions.first, column.project_id == project.id, column.title == _SESSION_TITLE
    )
    session = session or await sessions.create(
        app, caller, sessions.SessionChange(title=_SESSION_TITLE, project_id=project.id)
    )
    box = Toolbox(app, caller, session, "mcp")
    loop, server = _Loop(box), MCPServer("gema0", log_level="WARNING")
    for function in (
        *(box.read_plan, box.add_plan_item, box.change_plan_item, box.list_todos, box.add_todo, box.set_todo),
        *(box.read_work_log, box.add_to_work_log, loop.run, loop.run_status, loop.verify),
    ):
        server.add_tool(_explaining(function), structured_output=False)
    await server.run_stdio_async()


def _explaining(function: Callable[..., Awaitable[str]]) -> Callable[..., Awaitable[str]]:
    """The library shows an agent only the text of a ToolError."""

    @functools.wraps(function)
    async def call(**arguments: Any) -> str:
        try:
            return await function(**arguments)
        except (Gema0Error, ValidationError) as error:
            raise ToolError(str(error)) from None

    return call

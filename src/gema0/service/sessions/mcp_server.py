"""Run and verify tools for outside agents, and a project's plan and todos, over MCP on the standard streams."""

import functools
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import ValidationError

from gema0.core.accounts import User
from gema0.core.errors import Gema0Error
from gema0.core.project import Project
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.service.landing import automatic
from gema0.service.projects import projects
from gema0.service.scheduler.background import background_tasks
from gema0.service.scheduler.engine import working
from gema0.service.sessions import sessions
from gema0.service.sessions.mcp_runs import RunTools
from gema0.service.sessions.tools import SessionTools
from gema0.store.projects import around
from gema0.store.sessions import sessions as stored_sessions

_SESSION_TITLE = "Outside agents (MCP)"


async def serve(app: Installation, name: str | None) -> None:
    caller = await login.operator(app)
    project = await projects.find(app, name) if name else await app.db.read(around, Path.cwd())
    tools = await _tools_of(app, caller, project) if project else None
    runs, server = RunTools(app, caller, tools), MCPServer("gema0", log_level="WARNING")
    functions: list[Callable[..., Awaitable[str]]] = []
    if tools:
        functions += [tools.read_plan, tools.add_plan_item, tools.change_plan_item]
        functions += [tools.list_todos, tools.add_todo, tools.set_todo]
        functions += [tools.read_work_log, tools.add_to_work_log]
    functions += [runs.run, runs.run_status, runs.watch_run, runs.message_run, runs.stop_run, runs.verify]
    for function in functions:
        server.add_tool(_explaining(function), structured_output=False)
    landings = partial(automatic.keep_landing, app, lambda _: None, takes_remote_work=False)
    async with working(app, only=runs.source), background_tasks(landings):
        await server.run_stdio_async()


async def _tools_of(app: Installation, caller: User, project: Project) -> SessionTools:
    """Todos belong to a session, so outside agents share one in the project."""
    column = stored_sessions.c
    session = await app.db.read(
        stored_sessions.first, column.project_id == project.id, column.title == _SESSION_TITLE
    )
    session = session or await sessions.create(
        app, caller, sessions.SessionChange(title=_SESSION_TITLE, project_id=project.id)
    )
    return SessionTools(app, caller, session, "mcp")


def _explaining(function: Callable[..., Awaitable[str]]) -> Callable[..., Awaitable[str]]:
    """Wraps a tool so that its errors are ToolErrors, the only kind whose text the library shows an agent."""

    @functools.wraps(function)
    async def call(**arguments: Any) -> str:
        try:
            return await function(**arguments)
        except (Gema0Error, ValidationError) as error:
            raise ToolError(str(error)) from None

    return call

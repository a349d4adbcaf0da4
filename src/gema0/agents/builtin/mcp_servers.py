"""Tools from configured MCP servers. A server's program is confined like any other command."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import Client, MCPError, types
from mcp.shared.message import SessionMessage

from gema0.agents import json_lines
from gema0.agents.tool import Tool
from gema0.core.agent import McpServer
from gema0.core.errors import InputError
from gema0.core.text import one_line
from gema0.workspace import clock
from gema0.workspace.process import ExecEnv, read_tail

START_TIMEOUT = 60.0
_CALL_TIMEOUT = 600.0


async def connect(
    name: str, server: McpServer, exec_env: ExecEnv | None, stack: AsyncExitStack
) -> list[Tool]:
    """The server's tools, usable until `stack` is closed by this same task."""
    if server.url:
        address: Any = server.url
    elif exec_env and server.command:
        address = _streams(exec_env, server.command)
    else:
        return []
    try:
        async with clock.timeout(START_TIMEOUT):
            client = await stack.enter_async_context(Client(address, read_timeout_seconds=_CALL_TIMEOUT))
            page = await client.list_tools()
            listed = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                listed += page.tools
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise InputError(
            f'The MCP server "{name}" did not start ({one_line(str(cause), 200) or "no answer"}). '
            f"Check `{server.command or server.url}`."
        ) from None
    return [_as_tool(name, client, remote, exec_env if server.command else None) for remote in listed]


def _as_tool(server: str, client: Client, remote: types.Tool, started_in: ExecEnv | None) -> Tool:
    async def run(arguments: dict[str, Any], exec_env: ExecEnv | None) -> str:
        if exec_env and started_in and exec_env.path != started_in.path:
            raise InputError(
                "This tool was started in another workspace. Try in the next reply.", code="CONFLICT"
            )
        try:
            result = await client.call_tool(remote.name, arguments)
        except (MCPError, RuntimeError) as error:
            return f"ERROR: {error}"
        text = "\n".join(
            b.text if isinstance(b, types.TextContent) else f"[{b.type}]" for b in result.content
        )
        return f"ERROR: {text}" if result.is_error else text

    return Tool(
        name=re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp_{server}_{remote.name}")[:64],
        description=remote.description or "",
        schema=remote.input_schema,
        effect="read" if remote.annotations and remote.annotations.read_only_hint else "run",
        run=run,
        needs_workspace=started_in is not None,
    )


@asynccontextmanager
async def _streams(exec_env: ExecEnv, command: str) -> AsyncIterator[tuple[Any, Any]]:
    """Starts an MCP server in the sandbox, which the SDK's own stdio transport cannot do."""
    received, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    async with exec_env.spawn(command) as child:

        async def receive() -> None:
            with received, suppress(json_lines.LineTooLongError, anyio.BrokenResourceError):
                async for found in json_lines.read_objects(child.stdout):
                    with suppress(ValueError):
                        await received.send(
                            SessionMessage(types.jsonrpc_message_adapter.validate_python(found))
                        )

        async def send() -> None:
            with to_send:
                async for queued in to_send:
                    message = queued.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
                    child.stdin.write(json_lines.encode(message))

        assert child.stderr
        tasks = [asyncio.ensure_future(work) for work in (receive(), send(), read_tail(child.stderr))]
        try:
            with incoming, outgoing:
                yield incoming, outgoing
        finally:
            for task in tasks:
                task.cancel()

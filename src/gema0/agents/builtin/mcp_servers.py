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
from gema0.workspace.process import Site, read_tail

START_TIMEOUT = 60.0
_CALL_TIMEOUT = 600.0


async def connect(name: str, server: McpServer, site: Site | None, stack: AsyncExitStack) -> list[Tool]:
    """The server's tools, usable until `stack` is closed by this same task."""
    if server.url:
        address: Any = server.url
    elif site and server.command:
        address = _streams(site, server.command)
    else:
        return []
    try:
        async with asyncio.timeout(START_TIMEOUT):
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
    return [_as_tool(name, client, remote, site if server.command else None) for remote in listed]


def _as_tool(server: str, client: Client, remote: types.Tool, started_in: Site | None) -> Tool:
    async def run(arguments: dict[str, Any], site: Site | None) -> str:
        if site and started_in and site.path != started_in.path:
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
async def _streams(site: Site, command: str) -> AsyncIterator[tuple[Any, Any]]:
    """The SDK's own stdio transport would start the program outside the site."""
    heard, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_say = anyio.create_memory_object_stream[SessionMessage]()
    async with site.spawn(command) as child:

        async def listen() -> None:
            with heard, suppress(json_lines.LineTooLongError, anyio.BrokenResourceError):
                async for found in json_lines.read_objects(child.stdout):
                    with suppress(ValueError):
                        await heard.send(SessionMessage(types.jsonrpc_message_adapter.validate_python(found)))

        async def speak() -> None:
            with to_say:
                async for said in to_say:
                    message = said.message.model_dump(mode="json", by_alias=True, exclude_unset=True)
                    child.stdin.write(json_lines.encode(message))

        assert child.stderr
        tasks = [asyncio.ensure_future(work) for work in (listen(), speak(), read_tail(child.stderr))]
        try:
            with incoming, outgoing:
                yield incoming, outgoing
        finally:
            for task in tasks:
                task.cancel()

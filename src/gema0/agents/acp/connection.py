"""A running ACP program, and requests to it that fail when it dies instead of waiting for ever."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from acp.connection import Connection, MethodHandler

from gema0.agents import json_lines
from gema0.core.text import one_line
from gema0.workspace import clock
from gema0.workspace.process import Child, ExecEnv, read_tail

_LAST_OUTPUT = 1.0  # Seconds for what a program wrote just before it exited.


class AcpError(Exception):
    """The agent's process cannot be used any more. The message is shown to the user."""


class _Pipes:
    """The transport over an agent's pipes. Unlike the SDK's, it bounds a line, and does not answer junk."""

    def __init__(self, child: Child) -> None:
        self._stdin = child.stdin
        self._objects = json_lines.read_objects(child.stdout)
        self.error: str | None = None

    async def send(self, message: dict[str, Any]) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json_lines.encode(message))
            with suppress(ConnectionError):  # The exit status is reported instead.
                await self._stdin.drain()

    async def receive(self) -> dict[str, Any] | None:
        try:
            async for message in self._objects:
                if "jsonrpc" not in message:
                    continue
                if "error" in message and not isinstance(message["error"], dict):
                    message["error"] = {"message": str(message["error"])}
                return message
        except json_lines.LineTooLongError as error:
            self.error = str(error)
        return None

    async def close(self) -> None:
        self._stdin.close()


class AcpConnection:
    def __init__(self, child: Child, handler: MethodHandler) -> None:
        assert child.stderr
        self._child = child
        self._pipes = _Pipes(child)
        self._stderr_tail = ""
        self._draining = asyncio.create_task(read_tail(child.stderr, self._on_stderr))
        self.connection = Connection(handler, self._pipes)

    @property
    def is_alive(self) -> bool:
        return not self._child.exit_code.done()

    @property
    def stderr_tail(self) -> str:
        return one_line(self._stderr_tail, 400) or "no output"

    async def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        pending = asyncio.create_task(self.connection.send_request(method, params))
        try:
            # A child of the program may keep its output open after it has died.
            await asyncio.wait([pending, self._child.exit_code], return_when=asyncio.FIRST_COMPLETED)
            result = await clock.wait_for(pending, _LAST_OUTPUT)
        except (ConnectionError, TimeoutError):
            raise AcpError(self._pipes.error or await self._exit_message()) from None
        finally:
            pending.cancel()
        return result if isinstance(result, dict) else {}

    def _on_stderr(self, text: str) -> None:
        self._stderr_tail = (self._stderr_tail + text)[-400:]

    async def _exit_message(self) -> str:
        ends: list[asyncio.Future[Any]] = [self._child.exit_code, self._draining]
        await asyncio.wait(ends, timeout=_LAST_OUTPUT)
        how = "closed its output" if self.is_alive else f"exited with status {self._child.exit_code.result()}"
        return f"The agent {how} before it answered ({self.stderr_tail})."


@asynccontextmanager
async def start(exec_env: ExecEnv, command: str, handler: MethodHandler) -> AsyncIterator[AcpConnection]:
    async with exec_env.spawn(command) as child:
        connection = AcpConnection(child, handler)
        async with connection.connection:
            yield connection

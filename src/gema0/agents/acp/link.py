"""A running ACP program, and requests to it that fail when it dies instead of waiting for ever."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from acp.connection import Connection, MethodHandler

from gema0.agents import json_lines
from gema0.core.text import one_line
from gema0.workspace.process import Child, Site, read_tail

_LAST_OUTPUT = 1.0  # Seconds for what a program wrote just before it exited.


class LinkError(Exception):
    """The program is of no more use. The message is for a person."""


class _Pipes:
    """Unlike the SDK's own transport, this bounds a line, and does not answer junk with errors."""

    def __init__(self, child: Child) -> None:
        self._stdin = child.stdin
        self._objects = json_lines.read_objects(child.stdout)
        self.fault: str | None = None

    async def send(self, message: dict[str, Any]) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json_lines.encode(message))
            with suppress(ConnectionError):  # Its exit status will say more.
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
            self.fault = str(error)
        return None

    async def close(self) -> None:
        self._stdin.close()


class Link:
    def __init__(self, child: Child, handler: MethodHandler) -> None:
        assert child.stderr
        self._child = child
        self._pipes = _Pipes(child)
        self._last_words = ""
        self._draining = asyncio.create_task(read_tail(child.stderr, self._overhear))
        self.connection = Connection(handler, self._pipes)

    @property
    def is_alive(self) -> bool:
        return not self._child.exit_code.done()

    @property
    def last_words(self) -> str:
        return one_line(self._last_words, 400) or "no output"

    async def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        asking = asyncio.create_task(self.connection.send_request(method, params))
        try:
            # A child of the program may keep its output open after it has died.
            await asyncio.wait([asking, self._child.exit_code], return_when=asyncio.FIRST_COMPLETED)
            result = await asyncio.wait_for(asking, _LAST_OUTPUT)
        except (ConnectionError, TimeoutError):
            raise LinkError(self._pipes.fault or await self._cause_of_death()) from None
        finally:
            asking.cancel()
        return result if isinstance(result, dict) else {}

    def _overhear(self, text: str) -> None:
        self._last_words = (self._last_words + text)[-400:]

    async def _cause_of_death(self) -> str:
        ends: list[asyncio.Future[Any]] = [self._child.exit_code, self._draining]
        await asyncio.wait(ends, timeout=_LAST_OUTPUT)
        how = "closed its output" if self.is_alive else f"exited with status {self._child.exit_code.result()}"
        return f"The agent {how} before it answered ({self.last_words})."


@asynccontextmanager
async def start(site: Site, command: str, handler: MethodHandler) -> AsyncIterator[Link]:
    async with site.spawn(command) as child:
        link = Link(child, handler)
        async with link.connection:
            yield link

"""A client of the Chrome DevTools Protocol, with the little that a photograph needs."""

import asyncio
import itertools
import json
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from gema0.workspace import clock
from gema0.workspace.cancelling import cancel_all

Message = dict[str, Any]
_LARGEST_MESSAGE = 64 * 2**20
_LONGEST_WAIT = 120  # Longer than any page is given, so that only the browser can be at fault.


class BrowserError(Exception):
    """The browser did not start, has ended, or refused a command."""


class DevTools:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection, self._ids = connection, itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Message]] = {}
        # By session, what is told each event's name and parameters.
        self.listeners: dict[str, Callable[[str, Message], None]] = {}

    async def call(self, method: str, *, session: str | None = None, **params: object) -> Message:
        number = next(self._ids)
        request = {"id": number, "method": method, "params": params}
        self._waiting[number] = answered = asyncio.get_running_loop().create_future()
        try:
            await self._connection.send(json.dumps(request | ({"sessionId": session} if session else {})))
            answer = await clock.wait_for(answered, _LONGEST_WAIT)
        except WebSocketException:
            raise BrowserError("the browser has ended") from None
        except TimeoutError:
            raise BrowserError("the browser no longer answers") from None
        finally:
            del self._waiting[number]
        if "error" in answer:
            raise BrowserError(f"{method}: {answer['error'].get('message')}")
        return dict(answer["result"])

    async def receive(self) -> None:
        with suppress(WebSocketException):
            async for text in self._connection:
                message = json.loads(text)
                if (waiting := self._waiting.get(message.get("id"))) and not waiting.done():
                    waiting.set_result(message)
                elif "method" in message and (listener := self.listeners.get(message.get("sessionId"))):
                    listener(message["method"], message.get("params", {}))
        for waiting in self._waiting.values():
            if not waiting.done():
                waiting.set_result({"error": {"message": "the browser has ended"}})


@asynccontextmanager
async def connected(address: str, through: socket.socket) -> AsyncIterator[DevTools]:
    try:
        connection = await connect(
            address,
            sock=through,
            max_size=_LARGEST_MESSAGE,
            compression=None,
            open_timeout=None,
            ping_interval=None,
            close_timeout=1,
        )
    except (OSError, WebSocketException) as error:
        raise BrowserError(f"the browser took no connection ({error})") from None
    devtools = DevTools(connection)
    receiving = asyncio.create_task(devtools.receive())
    try:
        yield devtools
    finally:
        await cancel_all([receiving])
        connection.transport.abort()

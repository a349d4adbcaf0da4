"""Passes a browser's requests to a previewed application, and keeps Gema0's own cookies from it.

A browser sends a host's cookies to all of its ports, so the panel's login would reach any server on localhost.
Each connection carries one request, so that every request is seen here.
"""

import asyncio
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from gema0.workspace import clock
from gema0.workspace.cancelling import first_of
from gema0.workspace.reachable import Streams, copy
from gema0.workspace.web_server import WebServer

Headers = list[tuple[str, str]]
_OWN_COOKIE = re.compile(r"\s*gema0_")
_CHUNK = 64 * 1024


@dataclass
class Gateway:
    server: WebServer
    hosts: Collection[str]  # The names that it answers to.
    last_used: float = field(default_factory=clock.now)

    async def handle(self, client: Streams) -> None:
        reader, writer = client
        line, headers = await _read_head(reader)
        host, length = _value(headers, "host"), _value(headers, "content-length") or "0"
        if host.partition(":")[0].lower() not in self.hosts:
            return _refuse(writer, "403 Forbidden", "This is not the address of a preview.")
        if _value(headers, "transfer-encoding") or not length.isdecimal():
            return _refuse(writer, "411 Length Required", "A preview needs a request's length.")
        self.last_used = clock.now()
        try:
            answers, requests = await self.server.open()
        except OSError:
            return _refuse(writer, "502 Bad Gateway", "The application no longer answers.")
        try:
            _write_head(requests, line, self._inbound(headers, f"http://{host}"))
            await _copy_exactly(reader, requests, int(length))
            await self._answer(
                client, (answers, requests), f"http://{host}", bool(_value(headers, "upgrade"))
            )
        finally:
            requests.close()

    async def _answer(self, client: Streams, server: Streams, origin: str, may_upgrade: bool) -> None:
        status = "1"
        while status.startswith("1") and status != "101":
            line, headers = await _read_head(server[0])
            status = line.partition(" ")[2][:3]
        is_upgraded = may_upgrade and status == "101"
        headers = [
            (name, value.replace(self.server.origin, origin, 1) if name == "location" else value)
            for name, value in headers
            if not (name == "set-cookie" and _OWN_COOKIE.match(value))
        ]
        _write_head(client[1], line, headers if is_upgraded else _closing(headers))
        # Only a WebSocket takes more from the browser. Anything else could be another request, with its cookies.
        onward = copy(client[0], server[1]) if is_upgraded else _discard(client[0])
        await first_of(copy(server[0], client[1]), onward)

    def _inbound(self, headers: Headers, origin: str) -> Headers:
        """The application sees its usual address, since most refuse any other."""
        passed = [("host", self.server.origin.removeprefix("http://"))]
        for name, value in headers:
            if name == "cookie":
                value = ";".join(each for each in value.split(";") if not _OWN_COOKIE.match(each)).strip()
            elif name in ("origin", "referer") and f"{value}/".startswith(f"{origin}/"):
                value = self.server.origin + value.removeprefix(origin)
            passed += [(name, value)] if name != "host" and value else []
        return passed if _value(headers, "upgrade") else _closing(passed)


async def _read_head(reader: asyncio.StreamReader) -> tuple[str, Headers]:
    first, *lines = re.split(r"[\r\n]+", (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip())
    pairs = (line.partition(":") for line in lines)
    return first, [(name.strip().lower(), value.strip()) for name, colon, value in pairs if colon]


def _write_head(writer: asyncio.StreamWriter, first: str, headers: Headers) -> None:
    lines = [first, *(f"{name}: {value}" for name, value in headers), "", ""]
    writer.write("\r\n".join(lines).encode("latin-1"))


def _value(headers: Headers, wanted: str) -> str:
    return next((value for name, value in headers if name == wanted), "")


def _closing(headers: Headers) -> Headers:
    return [
        *(each for each in headers if each[0] not in ("connection", "keep-alive")),
        ("connection", "close"),
    ]


def _refuse(writer: asyncio.StreamWriter, status: str, text: str) -> None:
    headers = [("content-type", "text/plain"), ("content-length", str(len(text)))]
    _write_head(writer, f"HTTP/1.1 {status}", _closing(headers))
    writer.write(text.encode())


async def _copy_exactly(source: asyncio.StreamReader, target: asyncio.StreamWriter, length: int) -> None:
    for start in range(0, length, _CHUNK):
        target.write(await source.readexactly(min(_CHUNK, length - start)))
        await target.drain()


async def _discard(source: asyncio.StreamReader) -> None:
    """Returns when the browser has gone."""
    while await source.read(_CHUNK):
        pass

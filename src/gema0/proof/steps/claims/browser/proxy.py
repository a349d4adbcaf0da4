"""A SOCKS5 proxy that is a page's only way out of the browser."""

import asyncio
import ipaddress
from dataclasses import dataclass, field

from gema0.workspace.cancelling import first_of
from gema0.workspace.reachable import Streams, copy
from gema0.workspace.web_server import WebServer

_NO_LOGIN, _GRANTED, _REFUSED = b"\5\0", b"\5\0\0\1" + bytes(6), b"\5\2\0\1" + bytes(6)
_ADDRESS_SIZES = {1: 4, 4: 16}  # By type. Any other is a name, after its length.
_LOCALHOST = ("localhost", "127.0.0.1", "::1")


@dataclass
class Proxy:
    server: WebServer
    allows_other_hosts: bool
    refused: set[tuple[str, int]] = field(default_factory=set)

    async def handle(self, client: Streams) -> None:
        reader, writer = client
        await reader.readexactly((await reader.readexactly(2))[1])
        writer.write(_NO_LOGIN)
        try:
            answers, requests = await self._open(*await _destination(reader))
        except (OSError, UnicodeError):
            writer.write(_REFUSED)
            return
        try:
            writer.write(_GRANTED)
            await first_of(copy(answers, writer), copy(reader, requests))
        finally:
            requests.close()

    async def _open(self, host: str, port: int) -> Streams:
        if host in _LOCALHOST and self.server.owns(port):
            return await self.server.open(port)
        if self.allows_other_hosts:
            return await asyncio.open_connection(host, port)
        self.refused.add((host, port))
        raise PermissionError(host)


async def _destination(reader: asyncio.StreamReader) -> tuple[str, int]:
    if size := _ADDRESS_SIZES.get((await reader.readexactly(4))[3]):
        host = str(ipaddress.ip_address(await reader.readexactly(size)))
    else:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode()
    return host, int.from_bytes(await reader.readexactly(2))

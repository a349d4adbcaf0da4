"""Starts a command whose ports Gema0 can reach, also where the sandbox gives it a network of its own.

A socket belongs to the network in which it was made. So a small process beside the command makes sockets and
sends them out, and the command gains no way to the outside.
"""

import asyncio
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gema0.workspace import clock, platform
from gema0.workspace.cancelling import cancel_all, first_of
from gema0.workspace.process import KEPT_OUTPUT, Child, ExecEnv, read_tail

LOOPBACK = "127.0.0.1"
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_SOURCE = Path(__file__).parent / "sandbox" / "socket_source.py"
_SOURCE_SECONDS = 30


@dataclass
class Reachable:
    child: Child
    # To the process that makes sockets. None if the command is in Gema0's own network.
    channel: socket.socket | None
    output: str = ""  # The end of what the command has printed so far.
    _asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def new_socket(self, family: socket.AddressFamily = socket.AF_INET) -> socket.socket:
        """Returns a TCP socket of the command's network. Raises OSError if the command has ended."""
        if self.channel is None:
            made = socket.socket(family)
        else:
            # Shielded, since an answer that nobody read would be taken for that of the next request.
            made = await asyncio.shield(self._ask(self.channel, family))
        made.setblocking(False)
        return made

    async def connect(self, port: int) -> socket.socket:
        """Connects to a port of the command's localhost, by IPv4 or else IPv6. Raises OSError."""
        for family, host in ((socket.AF_INET, LOOPBACK), (socket.AF_INET6, "::1")):
            with suppress(OSError), ExitStack() as unless_connected:
                made = unless_connected.enter_context(await self.new_socket(family))
                await asyncio.get_running_loop().sock_connect(made, (host, port))
                unless_connected.pop_all()
                return made
        raise ConnectionRefusedError(f"Nothing listens on port {port}")

    async def _ask(self, channel: socket.socket, family: socket.AddressFamily) -> socket.socket:
        async with self._asking:
            return await asyncio.to_thread(_receive_socket, channel, family)

    async def wait(self) -> None:
        """Returns when the command has ended."""
        await asyncio.wait([self.child.exit_code])

    def record(self, text: str) -> None:
        self.output = (self.output + text)[-KEPT_OUTPUT:]


@asynccontextmanager
async def spawn_reachable(exec_env: ExecEnv, command: str | Sequence[str]) -> AsyncIterator[Reachable]:
    """As `ExecEnv.spawn`. The command's input stays open, since some servers take its end as the sign to stop."""
    with ExitStack() as stack:
        listener = None
        if sys.platform == "linux" and exec_env.sandbox and not exec_env.sandbox.network:
            # Not in TMPDIR, since a socket's address holds only 108 bytes.
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
            listener = stack.enter_context(socket.create_server(str(folder / "s"), family=socket.AF_UNIX))
            argv = platform.shell_argv(command) if isinstance(command, str) else command
            command = [sys.executable, "-I", "-S", str(_SOURCE), str(folder / "s"), *argv]
            exec_env = exec_env.with_access(readable=[folder])
        async with exec_env.spawn(command, merge_stderr=True) as child:
            channel = stack.enter_context(await _accept(listener, child)) if listener else None
            process = Reachable(child, channel)
            reading = asyncio.create_task(read_tail(child.stdout, process.record))
            try:
                yield process
            finally:
                if child.exit_code.done():
                    await clock.wait([reading], 1)
                await cancel_all([reading])


async def _accept(listener: socket.socket, child: Child) -> socket.socket:
    """Returns the channel. If the sandbox did not start, that is a socket on which every request fails."""

    async def connected() -> socket.socket:
        listener.setblocking(False)
        channel, _ = await asyncio.get_running_loop().sock_accept(listener)
        channel.settimeout(_SOURCE_SECONDS)
        return channel

    async def ended() -> socket.socket:
        await asyncio.wait([child.exit_code])
        return socket.socket(listener.family)

    with listener:
        return await first_of(connected(), ended())


def _receive_socket(channel: socket.socket, family: socket.AddressFamily) -> socket.socket:
    if sys.platform != "linux":
        raise OSError("The sandbox needs Linux")
    channel.send(bytes([family]))
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 1, socket.MSG_CMSG_CLOEXEC)
    if not descriptors:
        raise ConnectionError("The sandbox sent no socket")
    made = socket.socket(fileno=descriptors[0])
    # The sender is within the command's reach, and only a TCP socket is sure to lead nowhere else.
    if (made.family, made.type) != (family, socket.SOCK_STREAM):
        made.close()
        raise ConnectionError("The sandbox sent no TCP socket")
    return made


@asynccontextmanager
async def accepting(
    listener: socket.socket, handle: Callable[[Streams], Awaitable[None]]
) -> AsyncIterator[int]:
    """Handles connections on a free port of localhost, and yields that port. All of them end with the block."""
    running = set[asyncio.Task[None]]()

    async def serve(client: Streams) -> None:
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                await handle(client)
        finally:
            client[1].close()

    def start(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        running.add(task := asyncio.create_task(serve((reader, writer))))
        task.add_done_callback(running.discard)

    listener.bind((LOOPBACK, 0))
    server = await asyncio.start_server(start, sock=listener)
    try:
        yield listener.getsockname()[1]
    finally:
        server.close()
        await cancel_all(running)


async def copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    while chunk := await source.read(KEPT_OUTPUT):
        target.write(chunk)
        await target.drain()

"""The application, as the `preview` command starts it."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from gema0.core.text import format_duration
from gema0.workspace import clock, platform, ports
from gema0.workspace.process import ExecEnv
from gema0.workspace.reachable import LOOPBACK, Reachable, Streams, spawn_reachable

START_SECONDS = 120.0
_RETRY_SECONDS = 0.1
# Keeps a development server from opening a window, and from reporting to its makers.
_QUIET = {
    "BROWSER": "none",
    "PYTHONUNBUFFERED": "1",
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "NG_CLI_ANALYTICS": "false",
    **{f"{tool}_TELEMETRY_DISABLED": "1" for tool in ("NEXT", "NUXT", "ASTRO", "GATSBY", "TURBO")},
}


@dataclass(frozen=True)
class WebServer:
    process: Reachable
    port: int

    @property
    def origin(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"

    def owns(self, port: int) -> bool:
        """True if only the application can be listening on this port of localhost."""
        return self.process.channel is not None or self.port <= port < self.port + ports.COUNT

    async def open(self, port: int | None = None) -> Streams:
        return await asyncio.open_connection(sock=await self.process.connect(port or self.port))

    async def why_not_up(self, seconds: float) -> str | None:
        """Waits until the port takes connections. Returns what the command did instead, if it never does."""
        deadline, exit_code = clock.now() + seconds, self.process.child.exit_code
        while clock.now() < deadline:
            with suppress(OSError):
                (await self.process.connect(self.port)).close()
                return None
            if await clock.wait([exit_code], _RETRY_SECONDS):
                return f"exited with {exit_code.result()} before it listened on $GEMA0_PORT"
        return f"did not listen on $GEMA0_PORT within {format_duration(round(seconds))}"


class PortTakenError(OSError):
    """Another program would answer in the application's place."""


@asynccontextmanager
async def serving(exec_env: ExecEnv, command: str) -> AsyncIterator[WebServer]:
    """Starts the command, and does not wait for it. When the block ends, so does all that it started."""
    port = int(exec_env.env["GEMA0_PORT"])
    if exec_env.sandbox is None or exec_env.sandbox.network:
        with socket.socket() as probe:
            probe.settimeout(1)
            if probe.connect_ex((LOOPBACK, port)) == 0:
                raise PortTakenError(f"another program listens on port {port}, which is $GEMA0_PORT")
    if platform.IS_WINDOWS:
        command = command.replace("$GEMA0_PORT", str(port))
    async with spawn_reachable(exec_env.with_env(_QUIET | {"PORT": str(port)}), command) as process:
        yield WebServer(process, port)

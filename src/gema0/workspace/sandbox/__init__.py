"""Confines a command: it sees the system, the toolchains and what it was handed, and writes where it is told."""

from gema0.core.errors import InputError
from gema0.core.policy import SandboxMode
from gema0.workspace import platform
from gema0.workspace.sandbox import bubblewrap, seatbelt
from gema0.workspace.sandbox.bubblewrap import overlays_work
from gema0.workspace.sandbox.rules import Confined, Mount, Sandbox
from gema0.workspace.sandbox.view import View

__all__ = [
    "NAME",
    "Confined",
    "Mount",
    "Sandbox",
    "View",
    "confined",
    "obstacle",
    "overlays_work",
    "why_unconfined",
]

NAME = seatbelt.NAME if platform.IS_MACOS else bubblewrap.NAME
confined = seatbelt.confined if platform.IS_MACOS else bubblewrap.confined


async def obstacle() -> str | None:
    """Why the sandbox cannot work on this machine, or None when it can."""
    if platform.IS_MACOS:
        return await seatbelt.obstacle()
    return await bubblewrap.obstacle() if platform.IS_LINUX else "it needs Linux or macOS"


async def why_unconfined(mode: SandboxMode) -> str | None:
    """Why commands will run with no sandbox, or None when they get one."""
    if mode == "off":
        return "GEMA0_SANDBOX is off"
    reason = await obstacle()
    if reason and mode == "on":
        raise InputError(f"GEMA0_SANDBOX is on, but {reason}. Fix that, or set GEMA0_SANDBOX=auto.")
    return reason

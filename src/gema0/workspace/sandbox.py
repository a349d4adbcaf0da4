"""Confines a command with bubblewrap: it reads the machine, and writes only where it is told."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from gema0.core.errors import InputError
from gema0.core.policy import SandboxMode

# Started by root, bubblewrap keeps its capabilities unless told otherwise.
_CONFINE = (
    *("bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
)
_seen_to_work: set[str] = set()
_UNDER_TMP = re.compile(r"""(?<![\w/.])/tmp/[^/\s:;'"|&<>()]+""")


def _ways_out() -> list[Path]:
    """Keys, and sockets through which a confined process could start an unconfined one."""
    sockets = ["/run/user", "/run/dbus", "/run/systemd/private", "/run/docker.sock", "/run/podman"]
    return [Path.home() / ".ssh", Path.home() / ".gnupg", *map(Path, sockets)]


@dataclass(frozen=True)
class Sandbox:
    """Of several rules that cover a path, the deepest decides."""

    hidden: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    network: bool = True

    def plus(
        self, *, hidden: Iterable[Path] = (), readable: Iterable[Path] = (), writable: Iterable[Path] = ()
    ) -> Self:
        return replace(
            self,
            hidden=(*self.hidden, *hidden),
            readable=(*self.readable, *readable),
            writable=(*self.writable, *writable),
        )

    def wrap(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> list[str]:
        # /tmp is private, but a script or a tool that the command names there must still be found.
        named = map(Path, _UNDER_TMP.findall(" ".join([*argv, *env.values()])))
        hidden = [path.resolve() for path in (*self.hidden, *_ways_out()) if os.path.exists(path)]  # noqa: PTH110
        rules = {path.resolve(): "--ro-bind" for path in (*named, *self.readable)}
        rules |= {path.resolve(): "--bind" for path in self.writable}
        rules |= dict.fromkeys(hidden, "hide")
        options = [] if self.network else ["--unshare-net"]
        for path in sorted(rules, key=lambda path: len(path.parts)):
            if rules[path] != "hide":
                options += [f"{rules[path]}-try", str(path), str(path)]
            elif path.is_dir():
                options += ["--tmpfs", str(path)]
            else:
                options += ["--ro-bind", os.devnull, str(path)]
        return [*_CONFINE, *options, "--setenv", "TMPDIR", "/tmp", "--chdir", str(cwd), "--", *argv]


async def obstacle() -> str | None:
    """Why the sandbox cannot work on this machine, or None when it can."""
    if not sys.platform.startswith("linux"):
        return "it needs Linux"
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed (apt install bubblewrap)"
    if program in _seen_to_work:
        return None
    # With the newest options that `wrap` uses, which came with bubblewrap 0.3.1.
    trial = (*_CONFINE, "--ro-bind-try", "/usr", "/usr", "--", "true")
    probe = await asyncio.create_subprocess_exec(*trial, stderr=asyncio.subprocess.PIPE)
    _, complaint = await probe.communicate()
    if probe.returncode:
        return f"bubblewrap cannot start ({complaint.decode(errors='replace').strip()})"
    _seen_to_work.add(program)
    return None


async def why_unconfined(mode: SandboxMode) -> str | None:
    """Why commands will run with no sandbox, or None when they get one."""
    if mode == "off":
        return "GEMA0_SANDBOX is off"
    reason = await obstacle()
    if reason and mode == "on":
        raise InputError(f"GEMA0_SANDBOX is on, but {reason}. Fix that, or set GEMA0_SANDBOX=auto.")
    return reason

"""Confines a command with bubblewrap: it reads the machine, and writes only where it is told."""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from gema0.core.errors import InputError
from gema0.core.policy import SandboxMode
from gema0.workspace.files import remove
from gema0.workspace.platform import IS_LINUX

# Started by root, bubblewrap keeps its capabilities unless told otherwise.
_CONFINE = (
    *("bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
)
_seen_to_work: set[str] = set()
_overlays_by_device: dict[tuple[int, bool], bool] = {}
_UNDER_TMP = re.compile(r"""(?<![\w/.])/tmp/[^/\s:;'"|&<>()]+""")


def _ways_out() -> list[Path]:
    """Keys, and sockets through which a confined process could start an unconfined one."""
    sockets = ["/run/user", "/run/dbus", "/run/systemd/private", "/run/docker.sock", "/run/podman"]
    return [Path.home() / ".ssh", Path.home() / ".gnupg", *map(Path, sockets)]


@dataclass(frozen=True)
class Mount:
    """A folder that is writable in the sandbox, but whose changes go elsewhere."""

    path: Path
    lower: Path | None  # What an overlay shows. With None, `store` is mounted as it is.
    store: Path | None  # Takes the changes. With None, they are dropped when the command ends.
    cache: Path  # While the sandbox hides this folder, no change is kept.

    def options(self, *, keep: bool) -> list[str]:
        if self.lower is None:
            return ["--bind-try" if keep else "--ro-bind-try", str(self.store), str(self.path)]
        lower = ["--overlay-src", str(self.lower)]
        if self.store is None:
            return [*lower, "--tmp-overlay", str(self.path)]
        upper, work = str(self.store / "upper"), str(self.store / "work")
        changes = ["--overlay", upper, work] if keep else ["--overlay-src", upper, "--tmp-overlay"]
        return [*lower, *changes, str(self.path)]


@dataclass(frozen=True)
class Sandbox:
    """Of several rules that cover a path, the deepest decides."""

    hidden: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    network: bool = True
    mounts: tuple[Mount, ...] = ()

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
        mounts = {mount.path.resolve(): mount for mount in self.mounts}
        rules |= dict.fromkeys(mounts, "mount")
        rules |= {path.resolve(): "--bind" for path in self.writable}
        rules |= dict.fromkeys(hidden, "hide")
        options = [] if self.network else ["--unshare-net"]
        for path in sorted(rules, key=lambda path: len(path.parts)):
            if rules[path] == "mount":
                options += mounts[path].options(keep=mounts[path].cache not in self.hidden)
            elif rules[path] != "hide":
                options += [f"{rules[path]}-try", str(path), str(path)]
            elif path.is_dir():
                options += ["--tmpfs", str(path)]
            else:
                options += ["--ro-bind", os.devnull, str(path)]
        return [*_CONFINE, *options, "--setenv", "TMPDIR", "/tmp", "--chdir", str(cwd), "--", *argv]


def overlays_work(folder: Path, *, to_keep: bool) -> bool:
    """They need bubblewrap 0.11 and Linux 5.11, and not every file system can hold a layer."""
    device = (folder.stat().st_dev, to_keep)
    if device not in _overlays_by_device:
        trial = Path(tempfile.mkdtemp(dir=folder))
        for name in ("lower", "upper", "work"):
            (trial / name).mkdir()
        mount = Mount(trial / "lower", trial / "lower", trial if to_keep else None, trial).options(keep=True)
        done = subprocess.run([*_CONFINE, *mount, "--", "true"], capture_output=True)
        remove(trial)
        _overlays_by_device[device] = done.returncode == 0
    return _overlays_by_device[device]


async def obstacle() -> str | None:
    """Why the sandbox cannot work on this machine, or None when it can."""
    if not IS_LINUX:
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

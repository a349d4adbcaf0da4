"""What differs between Linux, macOS and Windows. Only Linux has been run."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
IS_MACOS = sys.platform == "darwin"
IS_LINUX = sys.platform == "linux"

PYTHON = "python" if IS_WINDOWS else "python3"
VENV_BIN = "Scripts" if IS_WINDOWS else "bin"
# With these, `cp` makes a copy that shares its blocks, on Btrfs, XFS, ZFS and APFS.
CLONE_OPTIONS = ("-a", "--reflink=auto") if IS_LINUX else ("-Rpc",) if IS_MACOS else ()
# Git takes this spelling on every platform. Git for Windows refuses `nul` as a file to read.
GIT_NULL = "/dev/null"


def shell_argv(command: str) -> list[str]:
    """The arguments that run a command line in the system's shell."""
    if IS_WINDOWS:
        return [os.environ.get("COMSPEC", "cmd.exe"), "/d", "/s", "/c", command]
    return ["/bin/sh", "-c", command]


def shell_join(argv: Sequence[str]) -> str:
    return subprocess.list2cmdline(argv) if IS_WINDOWS else shlex.join(argv)


def end_process_group(pid: int, *, gently: bool) -> None:
    """Signals a process group, if it exists. Windows has no groups, so there `orphans` finds the children."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


def link_or_copy(source: Path, target: Path) -> None:
    """Makes a symbolic link. Windows forbids that to an ordinary user, who gets a junction or a copy."""
    if sys.platform != "win32":
        target.symlink_to(source)
    elif source.is_dir():
        import _winapi

        _winapi.CreateJunction(str(source), str(target))
    else:
        shutil.copy2(source, target)


def user_cache() -> Path:
    """The folder in which most tools keep their caches."""
    if IS_WINDOWS:
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    if IS_MACOS:
        return Path.home() / "Library" / "Caches"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")

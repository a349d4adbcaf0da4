"""Starts bubblewrap with a view of the file system, and finds out whether it works on this machine."""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gema0.workspace.files import remove
from gema0.workspace.sandbox.rules import Confined, Mount, Sandbox
from gema0.workspace.sandbox.view import Access, View

# Started by root, bubblewrap keeps its capabilities unless told otherwise.
_CONFINE = ("bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_OWN_DEVICES = ("--dev", "/dev", "--proc", "/proc")
_TRIAL = (*_CONFINE, "--unshare-net", "--ro-bind", "/", "/", *_OWN_DEVICES)
_seen_to_work: set[str] = set()
_overlays_by_device: dict[tuple[int, bool], bool] = {}


NAME = "bubblewrap"


@contextmanager
def confined(
    sandbox: Sandbox, argv: Sequence[str], tree: Path, cwd: Path, env: Mapping[str, str]
) -> Iterator[Confined]:
    view, descriptors = View(sandbox, tree, env), []
    options, last = [*_OWN_DEVICES, *([] if sandbox.network else ["--unshare-net"])], []
    with ExitStack() as stack:
        for path, rule in view.rules.items():
            match rule:
                case Access.READ | Access.WRITE:
                    options += ["--ro-bind-try" if rule is Access.READ else "--bind-try", path, path]
                case Access.EMPTY | Access.CLOSED:
                    options += ["--tmpfs", path]
                    last += ["--remount-ro", path] * (rule is Access.CLOSED)
                case Mount():
                    options += _mount_options(rule, path, keep=sandbox.keeps(rule))
                case str():
                    options += ["--symlink", rule, path]
                case bytes():
                    # A file with no name, so that its content is neither in the arguments nor left behind.
                    file = stack.enter_context(tempfile.TemporaryFile())
                    file.write(rule)
                    file.seek(0)
                    descriptors.append(file.fileno())
                    is_shown = view.is_shown(view.rule_for(str(Path(path).parent)))
                    options += ["--ro-bind-data" if is_shown else "--file", str(file.fileno()), path]
        last += ["--setenv", "TMPDIR", "/tmp", "--chdir", str(cwd)]
        yield Confined([*_CONFINE, *options, *last, "--", *argv], env, descriptors)


def _mount_options(mount: Mount, path: str, *, keep: bool) -> list[str]:
    if mount.lower is None:
        return [
            "--bind-try" if keep and not mount.is_read_only else "--ro-bind-try",
            str(mount.store),
            path,
        ]
    lower = ["--overlay-src", str(mount.lower)]
    if mount.store is None:
        return [*lower, "--tmp-overlay", path]
    upper, work = str(mount.store / "upper"), str(mount.store / "work")
    changes = ["--overlay", upper, work] if keep else ["--overlay-src", upper, "--tmp-overlay"]
    return [*lower, *changes, path]


def overlays_work(folder: Path, *, to_keep: bool) -> bool:
    """True if overlays work here. They need bubblewrap 0.11, Linux 5.11 and a file system that holds layers."""
    if not shutil.which("bwrap"):
        return False
    device = (folder.stat().st_dev, to_keep)
    if device not in _overlays_by_device:
        trial = Path(tempfile.mkdtemp(dir=folder))
        for name in ("lower", "upper", "work"):
            (trial / name).mkdir()
        mount = Mount(trial / "lower", trial / "lower", trial if to_keep else None)
        options = _mount_options(mount, str(mount.path), keep=True)
        done = subprocess.run([*_TRIAL, *options, "--", "true"], capture_output=True)
        remove(trial)
        _overlays_by_device[device] = done.returncode == 0
    return _overlays_by_device[device]


async def obstacle() -> str | None:
    """Why the sandbox cannot work on this machine, or None when it can."""
    if not (program := shutil.which("bwrap")):
        return "bubblewrap is not installed (apt install bubblewrap)"
    if program in _seen_to_work:
        return None
    # The trial uses the newest option that Gema0 needs, which came with bubblewrap 0.3.1.
    trial = (*_TRIAL, "--ro-bind-try", "/usr", "/usr", "--", "true")
    probe = await asyncio.create_subprocess_exec(*trial, stderr=asyncio.subprocess.PIPE)
    _, complaint = await probe.communicate()
    if probe.returncode:
        return f"bubblewrap cannot start ({complaint.decode(errors='replace').strip()})"
    _seen_to_work.add(program)
    return None

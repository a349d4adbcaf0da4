"""Starts macOS's `sandbox-exec` with a view of the file system, once it has shown that it works on this machine.

It has not been run on a Mac. It can deny a path, but mount nothing. So what bubblewrap would lay over a path goes to a
temporary folder, and the variables that name such a path, as HOME does, name that stand-in.
"""

import asyncio
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from gema0.core.text import one_line
from gema0.workspace.files import remove
from gema0.workspace.sandbox.rules import Confined, Mount, Sandbox
from gema0.workspace.sandbox.seatbelt_profile import Right, profile
from gema0.workspace.sandbox.view import Access, Rule, View

NAME = "sandbox-exec"
PROGRAM = "/usr/bin/sandbox-exec"
KEYCHAINS = "~/Library/Keychains"
_TRIAL_SECONDS = 30
_USE_LOOPBACK = (
    "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
)


@contextmanager
def confined(
    sandbox: Sandbox, argv: Sequence[str], tree: Path, cwd: Path, env: Mapping[str, str]
) -> Iterator[Confined]:
    view, private = View(sandbox, tree, env), Path(tempfile.mkdtemp(prefix="g0-")).resolve()
    layout = _Layout(sandbox, private, tree.resolve())
    try:
        for path, rule in view.rules.items():
            layout.add(Path(path), rule)
        text = profile(
            layout.rights | {str(private): Right.WRITE},
            [path for path, rule in view.rules.items() if isinstance(rule, str)],
            network=sandbox.network,
            keychain=view.shows(Path(KEYCHAINS).expanduser()),
        )
        (file := private / ".profile.sb").write_bytes(os.fsencode(text))
        moved = {
            name: str(layout.stand_in(Path(value))) for name, value in env.items() if _is_covered(view, value)
        }
        # With the second, programs that ask the system for the user's temporary folder get this one too.
        own = {"TMPDIR": str(private), "DIRHELPER_USER_DIR_SUFFIX": private.name}
        yield Confined([PROGRAM, "-f", str(file), "--", *argv], {**env, **moved, **own})
    finally:
        for made in (private, *(entry for folder in layout.emptied for entry in _entries(folder))):
            remove(made)


@dataclass
class _Layout:
    """The rights to real paths, and a folder that shows by links and copies what the view has at each path."""

    sandbox: Sandbox
    private: Path
    tree: Path
    rights: dict[str, Right] = field(default_factory=dict)
    emptied: list[Path] = field(default_factory=list)
    _stores: list[Path] = field(default_factory=list)

    def stand_in(self, path: Path) -> Path:
        return self.private / ".root" / Path(os.path.realpath(path)).relative_to("/")

    def add(self, path: Path, rule: Rule) -> None:
        place = self.stand_in(path.parent) / path.name
        match rule:
            case Access.READ | Access.WRITE:
                self.rights[str(path)] = Right.READ if rule is Access.READ else Right.WRITE
                self._put(place, path)
            case Access.EMPTY if path.is_relative_to(self.tree) and path.is_dir() and not _entries(path):
                self.rights[str(path)] = Right.WRITE  # A tool's cache among the packages.
                self.emptied.append(path)
            case Access.EMPTY | Access.CLOSED:
                self.rights |= {
                    str(path): Right.NONE,
                    str(place): Right.WRITE if rule is Access.EMPTY else Right.READ,
                }
                self._put(place, None)
            case Mount(store=store, lower=lower):
                source = (lower or store or path).resolve()
                is_private = not (lower or rule.is_read_only) and self.sandbox.keeps(rule)
                self.rights |= {str(path): Right.NONE, str(source): Right.WRITE if is_private else Right.READ}
                self._put(place, source)
                self._put(self.stand_in(source), source)
                self._stores += [source] * is_private
            case str():
                self._put(place, Path(rule))
            case bytes():
                is_same = path.is_file() and path.stat().st_size == len(rule) and path.read_bytes() == rule
                self.rights[str(path)] = Right.READ if is_same else Right.NONE
                self._put(place, rule)

    def _put(self, place: Path, content: Path | bytes | None) -> None:
        """Makes a link, a file or a folder, unless a link on the way leads to a folder of the user's."""
        is_ours = any(map(place.parent.resolve().is_relative_to, (self.private, *self._stores)))
        if not is_ours or os.path.lexists(place):
            return
        place.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            place.symlink_to(content)
        elif content is None:
            place.mkdir()
        else:
            place.write_bytes(content)


def _is_covered(view: View, value: str) -> bool:
    """True if a variable names one path, at which the view shows something else than the user has."""
    is_path = value.startswith("/") and os.pathsep not in value
    return is_path and view.rule_for(os.path.realpath(value)) not in (None, Access.READ, Access.WRITE)


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir()) if folder.resolve() == folder else []
    return []


async def obstacle() -> str | None:
    """Why `sandbox-exec` is no sandbox on this machine, or None if it passes a trial."""
    return await asyncio.to_thread(_trial, PROGRAM)


@cache
def _trial(program: str) -> str | None:
    if not os.access(program, os.X_OK):
        return f"{NAME} is missing"
    with tempfile.TemporaryDirectory() as folder:
        tree, canary = Path(folder).resolve() / "tree", Path(folder).resolve() / "canary"
        tree.mkdir()
        canary.write_text(secret := os.urandom(8).hex())
        keychains = Path(KEYCHAINS).expanduser()
        usual = [
            'echo made > made && echo x > "$HOME/.gema0-trial-$$" && rm "$HOME/.gema0-trial-$$" && mktemp',
            "git init --quiet . && git add made",
            shlex.join([sys.executable, "-c", _USE_LOOPBACK]),
            # Agents keep their logins there.
            *["security default-keychain"] * keychains.is_dir(),
        ]
        sandbox = Sandbox(writable=(tree,), readable=(keychains,), network=False)
        status, said = _run(sandbox, " && ".join(usual), tree)
        if status or not (tree / "made").exists():
            return f"{NAME} cannot run an ordinary command ({one_line(said, 300) or f'exit {status}'})"
        # A Mac has the same file under two names.
        names = [shlex.quote(f"{volume}{canary}") for volume in ("", "/System/Volumes/Data")]
        _, said = _run(sandbox, "; ".join(f"cat {name}; echo x >> {name}" for name in names), tree)
        if secret in said or canary.read_text() != secret:
            return f"{NAME} does not keep a command from a file that it was not given"
    return None


def _run(sandbox: Sandbox, command: str, tree: Path) -> tuple[int, str]:
    env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(Path.home())}
    with confined(sandbox, ["/bin/sh", "-c", command], tree, tree, env) as start:
        try:
            done = subprocess.run(
                start.argv, cwd=tree, env=start.env, input=b"", capture_output=True, timeout=_TRIAL_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return 1, type(error).__name__
    return done.returncode, (done.stderr + done.stdout).decode(errors="replace")

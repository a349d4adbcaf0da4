"""Gives a confined agent a copy of its settings, so that it can plant nothing for the user's next session.

Only a renewed login and the history of its own session go back.
"""

import asyncio
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gema0.agents.catalog import OwnFolder, Program
from gema0.agents.login_sync import Login, synchronised
from gema0.workspace import local_secrets
from gema0.workspace.files import remove
from gema0.workspace.sandbox import Mount, Sandbox

_LARGEST_COPY, _LARGEST_HISTORY = 16 * 1024**2, 256 * 1024**2
_LONGEST_PROJECT = 200  # Claude Code cuts a folder's name there, and adds a hash.
# A program that the settings start: for a key, as a hook, or as an MCP server.
_COMMAND = re.compile(r"""\b(?:apiKeyHelper|command|cmd|args)["']?\s*[:=]\s*(\[[^]]*\]|".*")""")


@dataclass
class _Copy:
    """The private copy of one of the agent's folders."""

    own: OwnFolder
    store: Path
    logins: list[Login] = field(default_factory=list)
    # Folders of settings are shown read-only, since plugins can be large.
    folders: list[Path] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)

    def fill(self) -> None:
        self.store.mkdir(mode=0o700)
        for source in self._matching(self.own.settings):
            if source.is_dir():
                self.folders += [source, *filter(Path.is_symlink, source.iterdir())]
            elif source.is_file() and source.stat().st_size <= _LARGEST_COPY:
                shutil.copy(source, self.store)
                if source.suffix in (".json", ".jsonc", ".toml", ".yaml", ".env", ""):
                    self.commands += _COMMAND.findall(source.read_text(encoding="utf-8", errors="replace"))
                    local_secrets.learn_login(source)
        for globs, is_encrypted in ((self.own.logins, False), (self.own.encrypted_logins, True)):
            for source in filter(Path.is_file, self._matching(globs)):
                self.logins.append(Login(source.resolve(), self.store / source.name, is_encrypted))

    def save_history(self, cwd: Path) -> None:
        """Copies new session files back to the agent's own folder. An earlier session is never replaced."""
        project = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))[:_LONGEST_PROJECT]
        pattern = self.own.history.format(project=project, name=re.sub(r"[^a-z0-9]+", "-", cwd.name.lower()))
        for file in self.store.glob(pattern) if pattern else ():
            inside = file.relative_to(self.store)
            is_plain = file.resolve() == self.store.resolve() / inside and file.is_file()
            if is_plain and file.stat().st_size <= _LARGEST_HISTORY:
                with suppress(OSError):
                    (target := self.own.path / inside).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    target.touch(mode=0o600, exist_ok=False)
                    shutil.copyfile(file, target)

    def _matching(self, globs: Sequence[str]) -> Iterator[Path]:
        return (path for pattern in globs for path in sorted(self.own.path.glob(pattern)))


@asynccontextmanager
async def provided(sandbox: Sandbox, profiles: Sequence[Program], cwd: Path) -> AsyncIterator[Sandbox]:
    """Yields the sandbox with private copies in place of the agent's own folders."""
    if sandbox.scratch:
        sandbox.scratch.mkdir(parents=True, exist_ok=True)
    root = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=sandbox.scratch))
    folders = dict.fromkeys(folder for profile in profiles for folder in profile.shown_folders)
    copies = [_Copy(folder, root / str(number)) for number, folder in enumerate(folders)]
    try:
        for copy in copies:
            await asyncio.to_thread(copy.fill)
        files = [file for profile in profiles for file in _state(profile, copies)]
        async with synchronised([login for copy in copies for login in copy.logins]):
            yield sandbox.plus(
                mounts=(Mount(copy.own.path, lower=None, store=copy.store) for copy in copies),
                readable=(folder for copy in copies for folder in copy.folders),
                commands=(command for copy in copies for command in copy.commands),
                files=files,
            )
    finally:
        for copy in copies:
            copy.save_history(cwd)
        remove(root)


def _state(profile: Program, copies: Sequence[_Copy]) -> Iterator[tuple[Path, bytes]]:
    """Yields the agent's state file for the sandbox to lay out, unless it belongs in one of the copies."""
    if profile.state is None or not (file := profile.paths[-1]).is_file():
        return
    local_secrets.learn_login(file)
    with suppress(OSError, ValueError, TypeError):
        state = json.loads(file.read_bytes()) | {"projects": {}}
        copy = next((copy for copy in copies if copy.own.path == file.parent), None)
        copies[0].commands += _COMMAND.findall(json.dumps(state.get("mcpServers", {}), indent=1))
        if copy:
            (copy.store / file.name).write_text(json.dumps(state), encoding="utf-8")
        else:
            yield file, json.dumps(state).encode()

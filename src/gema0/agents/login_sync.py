"""Keeps an agent's private login and the user's own in step.

Renewing a login voids the old refresh token. So a renewal on either side is copied to the other at once, and not
when the turn ends.
"""

import asyncio
import json
import os
import re
import stat
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.workspace import local_secrets
from gema0.workspace.files import write_atomic

_RENEWED = re.compile(r"(?i)(token|^access|^refresh|last_refresh)$|^expir")
_LARGEST = 1024 * 1024
_STEP_MS = 20


@dataclass
class Login:
    users: Path
    private: Path
    is_encrypted: bool = False  # Its tokens cannot be told apart, so it goes back whole.
    # What each file held when they were last in step.
    _users_content: bytes = b""
    _private_content: bytes = b""

    def sync(self) -> None:
        # A file that is being written is no JSON yet, and its next change comes here again.
        with suppress(OSError, ValueError, RecursionError):
            theirs = self.users.read_bytes()
            if theirs != self._users_content:
                if not self.is_encrypted:
                    json.loads(theirs)
                write_atomic(self.private, theirs, mode=0o600)
                self._users_content = self._private_content = theirs
            elif (ours := _read_plain(self.private)) != self._private_content:
                if renewed := self._renewed(theirs, ours):
                    theirs = renewed
                    write_atomic(self.users, theirs, mode=0o600, durable=True)
                self._users_content, self._private_content = theirs, ours
            else:
                return
            local_secrets.learn_login(self.users)

    def _renewed(self, theirs: bytes, ours: bytes) -> bytes | None:
        if self.is_encrypted:
            return ours
        renewed = _with_renewed(before := json.loads(theirs), json.loads(ours))
        return None if renewed == before else json.dumps(renewed, indent=2).encode()


@asynccontextmanager
async def synchronised(logins: Sequence[Login]) -> AsyncIterator[None]:
    """Syncs the logins before the block, whenever one of their files changes, and after the block."""
    stop = asyncio.Event()
    _sync_all(logins)
    watching = asyncio.create_task(_follow(logins, stop)) if logins else None
    try:
        yield
    finally:
        stop.set()
        _sync_all(logins)
        if watching:
            await asyncio.wait([watching])


def _sync_all(logins: Sequence[Login]) -> None:
    for login in logins:
        login.sync()


async def _follow(logins: Sequence[Login], stop: asyncio.Event) -> None:
    from watchfiles import awatch

    files = {str(file) for login in logins for file in (login.users, login.private)}
    # Covers what changed before the watcher was in place.
    asyncio.get_running_loop().call_soon(_sync_all, logins)
    with suppress(OSError, RuntimeError):  # Out of watches: the end of the turn still brings them in step.
        async for _ in awatch(
            *{Path(file).parent for file in files},
            watch_filter=lambda _, path: path in files,
            step=_STEP_MS,
            stop_event=stop,
            recursive=False,
        ):
            _sync_all(logins)


def _with_renewed(before: object, after: object, name: str = "") -> object:
    """Takes over new values for the tokens that were there. A new entry could name a server, so it is ignored."""
    if isinstance(before, dict) and isinstance(after, dict):
        return {key: _with_renewed(value, after.get(key), key) for key, value in before.items()}
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        return [_with_renewed(old, new) for old, new in zip(before, after, strict=True)]
    is_same_kind = any(isinstance(before, kind) and isinstance(after, kind) for kind in (str, int | float))
    return after if after and is_same_kind and _RENEWED.search(name) else before


def _read_plain(file: Path) -> bytes:
    """Reads a regular file. The agent may have put a link or a pipe in its place."""
    flags = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(file, "rb", opener=lambda name, mode: os.open(name, mode | flags)) as opened:
        return opened.read(_LARGEST) if stat.S_ISREG(os.fstat(opened.fileno()).st_mode) else b""

"""The one place that starts the git program."""

import asyncio
import os
import subprocess
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from gema0.core.errors import Gema0Error, InputError
from gema0.workspace.platform import GIT_NULL
from gema0.workspace.ref_update import Call

HARMLESS = ("-c", f"core.hooksPath={GIT_NULL}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", "LC_ALL": "C"}
# Set when Gema0 is itself started from a git hook; they would point every call at that repository.
_LOCATION = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
}


class GitError(Gema0Error):
    pass


@dataclass(frozen=True)
class Git:
    """Calls git in a folder, with no hook and no prompt."""

    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    may_prompt: bool = False  # On the terminal, as for the passphrase of a signing key.
    # Gets the error of a failed call, and returns True if it has fetched an object that the call lacked.
    fetch_missing: Callable[[str], Awaitable[bool]] | None = None

    def with_env(self, **variables: str | Path) -> Self:
        return replace(self, env={**self.env, **{name: str(value) for name, value in variables.items()}})

    async def __call__(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> str:
        return os.fsdecode(await self.raw(*args, stdin=stdin, ok=ok)).removesuffix("\n")

    def call(self, *args: str, stdin: bytes = b"") -> Call:
        """Describes a git call for `ref_update` to make."""
        return {
            "argv": ["git", *HARMLESS, *args],
            "cwd": str(self.cwd),
            "env": _QUIET | dict(self.env),
            "stdin": os.fsdecode(stdin),
        }

    async def fields(self, *args: str, ok: Collection[int] = (0,)) -> list[str]:
        """Returns the NUL-separated fields that a command with -z prints."""
        return os.fsdecode(await self.raw(*args, ok=ok)).split("\0")[:-1]

    async def blob_sizes(self, names: Collection[str]) -> dict[str, int]:
        """Returns the size of each named blob. A name that is missing, or is no blob, is left out."""
        query = ("cat-file", "--batch-check=%(objecttype) %(objectsize)")
        answers = (await self(*query, stdin=line_separated(names))).split("\n") if names else []
        found = zip(names, (answer.rpartition(" ") for answer in answers), strict=True)
        return {name: int(size) for name, (kind, _, size) in found if kind == "blob" and size.isdigit()}

    async def blobs(self, sizes: Mapping[str, int]) -> dict[str, bytes]:
        """Returns the content of the blobs that `blob_sizes` found."""
        stream = await self.raw("cat-file", "--batch=", stdin=line_separated(sizes)) if sizes else b""
        contents, start = {}, 1  # An empty header line comes before each blob, and a line end after it.
        for name, size in sizes.items():
            contents[name] = stream[start : start + size]
            start += size + 2
        return contents

    async def raw(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> bytes:
        while (done := await self._run(args, stdin)).returncode not in ok:
            said = done.stderr.decode(errors="replace").strip()
            if not (self.fetch_missing and await self.fetch_missing(said)):
                raise GitError(f"git {args[0]} failed in {self.cwd}: {said}")
        return done.stdout

    async def _run(self, args: Iterable[str], stdin: bytes) -> "subprocess.CompletedProcess[bytes]":
        env = {name: value for name, value in os.environ.items() if name not in _LOCATION}
        try:
            # In its own thread and session, so that neither a cancellation nor Ctrl-C cuts a write short.
            return await asyncio.to_thread(
                subprocess.run,
                ["git", *HARMLESS, *args],
                input=stdin,
                capture_output=True,
                cwd=self.cwd,
                env={**env, **_QUIET, **self.env},
                start_new_session=not self.may_prompt,
            )
        except (FileNotFoundError, NotADirectoryError):
            if self.cwd.is_dir():  # Windows does not say which file was missing.
                raise InputError("git is not installed. Install it, then try again.") from None
            raise GitError(f"The folder {self.cwd} is gone. Put it back, then try again.") from None


def users_environment() -> dict[str, str]:
    """Returns the environment for a git or gh that acts with the user's own logins."""
    return {
        name: value for name, value in os.environ.items() if name not in _LOCATION and name[:6] != "GEMA0_"
    }


def nul_separated(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\0" for record in records)


def line_separated(records: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(record) + b"\n" for record in records)

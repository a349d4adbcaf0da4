"""A remote branch used as a shared folder. A write is a `git push` that fails if another came first."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gema0.core.errors import Gema0Error, InputError, NotFoundError
from gema0.core.text import one_line
from gema0.workspace import clock
from gema0.workspace.git import Git

# Runs a git command that reaches the remote, and returns what it said. Raises InputError.
RemoteCall = Callable[[list[str]], Awaitable[str]]
_TIMEOUTS = {"ls-remote": 60, "fetch": 900, "push": 900}
_NO_EXTRAS = ("--quiet", "--no-recurse-submodules")


class UnreachableError(Gema0Error):
    """The remote did not answer, or refused. Try again later."""


@dataclass(frozen=True)
class Channel:
    git: Git
    git_dir: Path
    remote: str
    call_remote: RemoteCall
    # The prefix of the channel's local refs. One process at a time may use them.
    refs: str
    _fetching: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def last_seen(self, branch: str | None) -> str | None:
        query = ("rev-parse", "--quiet", "--verify", f"{self._mirror(branch)}^{{commit}}")
        return await self.git(*query, ok=(0, 1)) or None

    async def fetch(self, branch: str | None) -> str | None:
        """The tip of a branch, or of the default one. None if the remote has no such branch."""
        async with self._fetching:
            if (tip := await self._tip_of(branch)) and tip != await self.last_seen(branch):
                refspec = f"+{_on_remote(branch)}:{self._unlocked(self._mirror(branch))}"
                options = ("--no-tags", "--no-write-fetch-head", "--refmap=", "--no-auto-maintenance")
                await self._call("fetch", *_NO_EXTRAS, *options, "--", self.remote, refspec)
                return await self.last_seen(branch)
            return tip

    async def start_of(self, branch: str | None) -> str:
        if tip := await self.fetch(branch):
            return tip
        raise NotFoundError(
            f'The remote has no branch "{branch}". Push it there.'
            if branch
            else "The remote has no default branch. Push one, or name the task's base."
        )

    async def read(self, tip: str | None, paths: Collection[str], limit: int) -> dict[str, str]:
        """Returns the text of each path that is a file of at most `limit` bytes in the commit `tip`."""
        sizes = await self.git.blob_sizes([f"{tip}:{path}" for path in paths if tip])
        blobs = await self.git.blobs({name: size for name, size in sizes.items() if size <= limit})
        return {name.partition(":")[2]: content.decode(errors="replace") for name, content in blobs.items()}

    async def write(self, branch: str, tip: str | None, files: Mapping[str, str], message: str) -> bool:
        """Add one commit on top of `tip`. False if the branch has moved, so that it has to be read again."""
        script = [
            f"commit {self._unlocked(f'{self.refs}/draft')}\nmark :1\n".encode(),
            f"committer Gema0 <gema0@localhost> {int(time.time())} +0000\n".encode(),
            _data(f"{message} [skip ci]\n"),
            f"from {tip}\n".encode() if tip else b"",
            *(f"M 100644 inline {path}\n".encode() + _data(text) for path, text in files.items()),
            b"\nget-mark :1\n",
        ]
        commit = await self.git("fast-import", "--quiet", "--force", stdin=b"".join(script))
        try:
            await self.push(commit, branch)
        except UnreachableError:
            if await self._tip_of(branch) == tip:
                raise
            return False
        await self.git("update-ref", self._unlocked(self._mirror(branch)), commit)
        return True

    async def push(self, commit: str, branch: str) -> None:
        """Pushes a commit to a branch, never by force."""
        options = ("--no-signed", "--no-follow-tags")
        await self._call("push", *_NO_EXTRAS, *options, "--", self.remote, f"{commit}:{_on_remote(branch)}")

    async def _tip_of(self, branch: str | None) -> str | None:
        said = await self._call("ls-remote", "--", self.remote, _on_remote(branch))
        # The transport's own remarks are mixed in.
        rows = [line.split() for line in said.splitlines()]
        return next((row[0] for row in rows if row[1:] == [_on_remote(branch)]), None)

    async def _call(self, *arguments: str) -> str:
        try:
            async with clock.timeout(_TIMEOUTS[arguments[0]]):
                return await self.call_remote(list(arguments))
        except TimeoutError:
            raise UnreachableError(f"git {arguments[0]} got no answer in time. Check the network.") from None
        except InputError as error:
            raise UnreachableError(one_line(str(error), 600)) from None

    def _mirror(self, branch: str | None) -> str:
        # The name has no slashes, so that a deleted branch "a" is not in the way of a new "a/b".
        return f"{self.refs}/seen-{(branch or 'HEAD').replace('/', '%')}"

    def _unlocked(self, ref: str) -> str:
        (self.git_dir / f"{ref}.lock").unlink(missing_ok=True)  # Left by a process that was killed.
        return ref


def _on_remote(branch: str | None) -> str:
    return f"refs/heads/{branch}" if branch else "HEAD"


def _data(text: str) -> bytes:
    content = text.encode(errors="replace")
    return b"data %d\n%b\n" % (len(content), content)

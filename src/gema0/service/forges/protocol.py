"""What Gema0 asks of a forge, and the one way in which it asks."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from gema0.core.errors import ConflictError, InputError
from gema0.core.text import one_line
from gema0.workspace.environment import live_masker

_SECONDS, _PAGE, _MOST_PAGES = 60, 100, 10
LONGEST_BODY = 60_000  # GitHub takes 65,536 characters.
LOG_TAIL = 4000


class ForgeError(ConflictError):
    pass


@dataclass(frozen=True)
class Address:
    host: str
    path: str  # Such as owner/name.


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    url: str


@dataclass(frozen=True)
class Proposal:
    source: Address  # The fork that holds the branch, or the repository itself.
    branch: str
    base: str | None  # None for the default branch.
    title: str
    body: str
    is_draft: bool = False


@dataclass(frozen=True)
class Request:
    number: int
    url: str
    is_new: bool = False


@dataclass(frozen=True)
class Remark:
    """A review comment, or a check that failed."""

    id: str
    author: str
    text: str
    place: str = ""
    # Anybody can comment on a public repository, and must not thereby instruct an agent.
    is_by_member: bool = True


class Forge(Protocol):
    async def issue(self, number: int) -> Issue: ...

    async def propose(self, proposal: Proposal) -> Request:
        """Opens a request, or brings the body of the branch's open one up to date."""
        ...

    async def comments(self, number: int) -> list[Remark]: ...

    async def failed_checks(self, number: int, commit: str) -> list[Remark]: ...


@dataclass(frozen=True)
class Api:
    """Calls `gh api` or `glab api`, which hold the user's login and know their proxies."""

    program: str
    env: Mapping[str, str] = field(repr=False)

    async def call(self, path: str, method: str = "GET", body: Mapping[str, object] | None = None) -> Any:
        try:
            return json.loads(await self.text(path, method, body))
        except ValueError:
            raise ForgeError(
                f"{self.program} did not answer with JSON. Check the remote's address."
            ) from None

    async def pages(self, path: str, key: str | None = None) -> list[Any]:
        found: list[Any] = []
        for number in range(1, _MOST_PAGES + 1):
            page = await self.call(f"{path}{'&' if '?' in path else '?'}per_page={_PAGE}&page={number}")
            found += (items := page[key] if key else page)
            if len(items) < _PAGE:
                break
        return found

    async def text(self, path: str, method: str = "GET", body: Mapping[str, object] | None = None) -> str:
        if (program := shutil.which(self.program)) is None:
            raise InputError(f"This needs `{self.program}`. Install it, and run `{self.program} auth login`.")
        sent = ["--header=Content-Type: application/json", "--input=-"] if body else []
        # In a checkout, the program would consult its remotes and its current branch.
        with tempfile.TemporaryDirectory(prefix="gema0-forge-") as folder:
            try:
                done = await asyncio.to_thread(
                    subprocess.run,
                    [program, "api", f"--method={method}", *sent, path],
                    input=json.dumps(body).encode() if body else b"",
                    capture_output=True,
                    cwd=folder,
                    env={"HOME": folder, "USERPROFILE": folder, "NO_COLOR": "1", **self.env},
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise ForgeError(f"{self.program} did not answer within {_SECONDS} s. Try again.") from None
        if done.returncode:
            said = live_masker().mask((done.stderr + b" " + done.stdout).decode(errors="replace"))
            raise ForgeError(
                f'{self.program} said "{one_line(said, 500)}". Check your login and your rights there.'
            )
        return done.stdout.decode(errors="replace")

"""What Gema0 asks of a forge, and the one way in which it asks."""

import asyncio
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from gema0.core.errors import ConflictError, InputError
from gema0.core.text import one_line, printable
from gema0.workspace.environment import live_masker

_SECONDS, _PAGE, _MOST_PAGES = 60, 100, 10
_LOG_TAIL = 4000
# Without it, a newer `gh` refuses a coloured log. An older one refuses the option.
_ALLOW_ESCAPES = "--allow-escape-sequences"

Warn = Callable[[str], None]


class ForgeError(ConflictError):
    def __init__(self, problem: str, remedy: str, status: int | None = None) -> None:
        super().__init__(f"{problem}. {remedy}")
        self.problem, self.status = problem, status


@contextmanager
def tolerated(what: str, warn: Warn, unless: int = 0) -> Iterator[None]:
    """Goes on without something that the forge refuses, and says so. The status `unless` is an answer, not a fault."""
    try:
        yield
    except ForgeError as error:
        if error.status != unless:
            warn(f"{what} could not be read: {error.problem}.")


def seconds_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()


@dataclass(frozen=True)
class Address:
    host: str
    path: str  # Such as owner/name.


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    url: str
    number: int
    is_open: bool
    labels: tuple[str, ...]
    updated_at: str  # It changes with the text, and with a label.
    author: Mapping[str, Any]  # As the forge describes them.

    def is_open_with(self, label: str) -> bool:
        return self.is_open and label.casefold() in map(str.casefold, self.labels)


@dataclass(frozen=True)
class Labelling:
    """The last time that an issue was given a label."""

    at: float
    by: str
    is_by_member: bool
    edited_by: tuple[str, ...]  # Those outside the project who have changed its title or its text since.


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
    state: Literal["open", "merged", "closed"]
    body: str
    head: str  # Its newest commit.
    merged_as: str | None  # The commit that brought it into the target branch.


@dataclass(frozen=True)
class Remark:
    """A review comment, or a check that failed."""

    id: str
    author: str
    text: str
    place: str = ""
    # Anybody can comment on a public repository, and must not thereby instruct an agent.
    is_by_member: bool = True
    is_approval: bool = False


class Forge(Protocol):
    async def current_name(self, address: Address) -> str:
        """Returns what the API calls a repository now, which may have been renamed. Raises if there is none."""
        ...

    async def default_branch(self) -> str: ...

    async def labels(self) -> list[str]: ...

    async def issue(self, number: int) -> Issue: ...

    async def labelled(self, label: str) -> list[Issue]:
        """Returns the open issues that have a label, the oldest first."""
        ...

    async def labelling(self, issue: Issue, label: str, warn: Warn) -> Labelling | None: ...

    async def issue_comments(self, number: int, warn: Warn) -> list[Remark]:
        """Returns them in the order in which they were written."""
        ...

    async def comment(self, number: int, text: str) -> None:
        """Comments on an issue."""
        ...

    async def request(self, number: int) -> Request: ...

    async def requests_from(self, source: Address, branch: str) -> list[Request]:
        """Returns a branch's requests in any state, the newest first."""
        ...

    async def open(self, proposal: Proposal) -> Request: ...

    async def describe(self, number: int, body: str) -> None: ...

    async def close(self, number: int) -> None: ...

    async def comments(self, number: int, warn: Warn) -> list[Remark]: ...

    async def failed_checks(self, number: int, commit: str, warn: Warn) -> list[Remark]: ...


@dataclass(frozen=True)
class Api:
    """Calls `gh api` or `glab api`, which hold the user's login and know their proxies."""

    program: str
    env: Mapping[str, str] = field(repr=False)
    _answers: dict[str, Any] = field(default_factory=dict, repr=False)

    async def call(self, path: str, method: str = "GET", body: Mapping[str, object] | None = None) -> Any:
        sent = ["--header=Content-Type: application/json", "--input=-"] if body else []
        answer = await self._run(f"--method={method}", *sent, path, stdin=json.dumps(body) if body else "")
        try:
            return json.loads(answer)
        except ValueError:
            raise ForgeError(
                f"{self.program} did not answer with JSON", "Check the remote's address."
            ) from None

    async def remembered(self, path: str) -> Any:
        if path not in self._answers:
            self._answers[path] = await self.call(path)
        return self._answers[path]

    async def pages(self, path: str, key: str | None = None) -> list[Any]:
        found: list[Any] = []
        for number in range(1, _MOST_PAGES + 1):
            page = await self.call(f"{path}{'&' if '?' in path else '?'}per_page={_PAGE}&page={number}")
            found += (items := page[key] if key else page)
            if len(items) < _PAGE:
                break
        return found

    async def all_pages(self, path: str, what: str) -> list[Any]:
        """For a list of which a part would mislead."""
        if len(found := await self.pages(path)) >= _PAGE * _MOST_PAGES:
            raise ForgeError(f"There are {len(found)} or more {what}, too many to read", "Have fewer.")
        return found

    async def log(self, path: str, job: str, warn: Warn, tidy: Callable[[str], str]) -> str:
        """Returns the end of a job's log, or else why there is none: logs expire, and need a right of their own."""
        try:
            options = [_ALLOW_ESCAPES] * (_ALLOW_ESCAPES in await self._run("--help"))
            return tidy(printable(await self._run(*options, path)))[-_LOG_TAIL:]
        except ForgeError as error:
            warn(gap := f"The log of {one_line(job)} could not be read: {error.problem}.")
            return gap

    async def _run(self, *arguments: str, stdin: str = "") -> str:
        if (program := shutil.which(self.program)) is None:
            raise InputError(f"This needs `{self.program}`. Install it, and run `{self.program} auth login`.")
        # In a checkout, the program would consult its remotes and its current branch.
        with tempfile.TemporaryDirectory(prefix="gema0-forge-") as folder:
            try:
                done = await asyncio.to_thread(
                    subprocess.run,
                    [program, "api", *arguments],
                    input=stdin.encode(),
                    capture_output=True,
                    cwd=folder,
                    env={"HOME": folder, "USERPROFILE": folder, "NO_COLOR": "1", **self.env},
                    timeout=_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise ForgeError(f"{self.program} did not answer within {_SECONDS} s", "Try again.") from None
        if done.returncode:
            said = live_masker().mask((done.stderr + b" " + done.stdout).decode(errors="replace"))
            status = re.search(rb"\bHTTP (\d{3})\b", done.stderr)
            raise ForgeError(
                f'{self.program} said "{one_line(said, 500)}"',
                "Check the remote's address, your login and your rights there.",
                int(status[1]) if status else None,
            )
        return done.stdout.decode(errors="replace")

"""What a runner sets up before it takes a task. All of it comes from this machine, and none from the branch."""

import shutil
import socket
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.text import one_line
from gema0.notes.bus_files import Token
from gema0.service import rules
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import roles
from gema0.workspace import locks, remote
from gema0.workspace.channel import Channel
from gema0.workspace.git import users_environment
from gema0.workspace.process import ExecEnv
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


@dataclass(frozen=True)
class Options:
    repo: Path | None = None
    remote: str = "origin"
    name: str | None = None
    flags: Layer = field(default_factory=dict)
    parallel: int = 1
    lease_seconds: float = 600
    pull_requests: bool = False
    # The bus's token if it was typed just now. It is stored for later starts.
    token: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class RunnerContext:
    """One runner, on one bus, in one repository."""

    app: Installation
    options: Options
    token: Token
    name: str
    key: str  # The public key that verifies its receipts.
    repo: Repository
    url: str
    channel: Channel
    works_in_editor: bool
    echo: Echo

    @property
    def id(self) -> str:
        return self.app.home.id

    @property
    def source(self) -> str:
        """The `source` of this runner's runs in the queue."""
        return f"bus/{self.token.bus_id}"

    @property
    def parallel(self) -> int:
        return 1 if self.works_in_editor else self.options.parallel

    async def rules(self) -> Config:
        """The configuration for a task, read from the checkout as it is on disk."""
        return await rules.for_repository(self.app, self.repo, self.options.flags)


@asynccontextmanager
async def joined(app: Installation, options: Options, echo: Echo) -> AsyncIterator[RunnerContext]:
    """Joins a bus. Refuses a setup with which the runner would block every task that it took."""
    repo = await rules.open_repository(app, options.repo)
    url = await repo.git("config", "--get", f"remote.{options.remote}.url", ok=(0, 1))
    if not url:
        raise InputError(
            f'{repo.root} has no remote "{options.remote}". Add it, or name another with --remote.'
        )
    token = await _token(app, repo, options.token)
    configuration = await rules.for_repository(app, repo, options.flags)
    executor = roles.executor_for(configuration, None, echo)
    async with scratch_git(app.home, repo) as private_git:
        await rules.completed(configuration, private_git, await repo.commit("HEAD"), echo)
    await app.why_unconfined()
    if options.pull_requests and not (shutil.which("gh") or shutil.which("glab")):
        raise InputError(
            "--pull-request needs GitHub's `gh` or GitLab's `glab`. Install it, and log in with it."
        )
    call_remote = partial(remote.call, ExecEnv(repo.root, users_environment()), None, anonymous=False)
    channel = Channel(repo.git, repo.git_dir, options.remote, call_remote, f"refs/gema0/{token.bus_id}")
    name = one_line(options.name or socket.gethostname(), 200)
    key = (await app.runtime.signing_key()).public
    address, in_editor = remote.without_login(url), executor.works_in_editor
    with ExitStack() as held:
        if not locks.try_lock(app.home.path / f"runner-{token.bus_id}.lock", held):
            raise ConflictError(
                "A runner for this bus is at work here already. For more at once, use --parallel."
            )
        yield RunnerContext(app, options, token, name, key, repo, address, channel, in_editor, echo)


async def _token(app: Installation, repo: Repository, typed: str | None) -> Token:
    name = f"bus-token/{repo.root}"
    if typed is not None:
        await app.db.write(app.vault.put, name, Token.parse(typed).text)
        return Token.parse(typed)
    given = app.settings.bus_token
    if text := given.get_secret_value() if given else await app.db.read(app.vault.get, name):
        return Token.parse(text)
    raise InputError(
        "This repository has joined no bus. Run `gema0 runner --join` with the token that "
        "`gema0 bus connect` showed on the server, or set GEMA0_BUS_TOKEN."
    )

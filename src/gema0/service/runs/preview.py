"""Starts the application on a run's work, in a tree of its own, for a person to try."""

import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.frozen import Frozen
from gema0.core.run import RunState
from gema0.core.text import clip
from gema0.proof.change.delta import Delta
from gema0.proof.checks.checker import Checker
from gema0.proof.languages import detection
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import remote_work, verification
from gema0.service.runs.preview_gateway import Gateway
from gema0.service.scheduler.driver import missing_repository
from gema0.workspace.combined import open_any
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.reachable import LOOPBACK, accepting
from gema0.workspace.scratch import scratch_git
from gema0.workspace.web_server import START_SECONDS, PortTakenError, serving


class Preview(Frozen):
    run: str
    head: str
    command: str
    url: str


@dataclass(frozen=True)
class Started:
    preview: Preview
    gateway: Gateway
    sanitized: Callable[[str], str]

    async def ended(self) -> str:
        """Waits until the application ends by itself, and says how it did."""
        process = self.gateway.server.process
        await process.wait()
        return f"The preview command exited with {process.child.exit_code.result()}.\n{self.output}".strip()

    @property
    def output(self) -> str:
        return clip(self.sanitized(self.gateway.server.process.output), 3000).strip()


@asynccontextmanager
async def start(
    app: Installation, run: RunState, echo: Echo, *, command: str | None = None, is_secret: bool = False
) -> AsyncIterator[Started]:
    """Yields the application once it listens. Its tree and all its processes end with the block.

    With `is_secret` it answers only to a host name that nobody can guess, and that shares no cookie with another.
    """
    if missing := missing_repository(run.spec):
        raise ConflictError(f"{missing.message} Put it back to start a preview.")
    await remote_work.fetch_work(app, run)
    await app.masker()
    repo = await open_any(Path(run.spec.repo))
    if await repo.find(run.head) is None:
        raise ConflictError(f"The repository no longer has the work of {run.id}, so it cannot be previewed.")
    async with scratch_git(app.home, repo, is_apart=True) as private_git:
        command = command or await _command(app, private_git, run)
        checker = await verification.checker_for(
            app, private_git, run.spec.policy, echo, of=run.spec, is_fresh=True
        )
        echo(f"Starting {await app.mask(command)}")
        await _provide(checker, run, echo)
        async with checker.suite.environment(run.head, command) as exec_env, AsyncExitStack() as stack:
            sanitized = checker.suite.sanitizer()
            try:
                server = await stack.enter_async_context(serving(exec_env, command))
            except PortTakenError as error:
                raise ConflictError(f"The preview cannot start: {error}. Try again.") from None
            hosts = [f"{secrets.token_hex(12)}.localhost"] if is_secret else [LOOPBACK, "localhost"]
            gateway = Gateway(server, hosts)
            port = await stack.enter_async_context(accepting(socket.socket(), gateway.handle))
            url = f"http://{hosts[0]}:{port}/"
            started = Started(
                Preview(run=run.id, head=run.head, command=sanitized(command), url=url), gateway, sanitized
            )
            if why := await server.why_not_up(START_SECONDS):
                raise ConflictError(
                    f"The preview command {why}. Mend that, and try again.\n{started.output}".strip()
                )
            yield started


async def _command(app: Installation, private_git: PrivateGitDir, run: RunState) -> str:
    """The run's own rule comes first. A person may also have set `preview` since the run began."""
    policy = run.spec.policy
    repo = (
        await open_any(folder)
        if (folder := private_git.repo.root / policy.workdir).is_dir()
        else private_git.repo
    )
    command = (
        policy.preview
        or (await rules.for_repository(app, repo)).preview
        or await detection.preview(await detection.project_at(private_git, run.head, policy.workdir))
    )
    if not command:
        raise InputError(
            "Nothing says how to start the application, and no way was detected. "
            "Set `preview` in gema0.toml to a command that listens on $GEMA0_PORT.",
            advice="Or give it with --preview.",
        )
    return command


async def _provide(checker: Checker, run: RunState, echo: Echo) -> None:
    """Makes the tree ready as for the checks, with the packages that the work adds. No check runs."""
    judged = (check for verdict in (run.baseline, run.verdict) if verdict for check in verdict.checks)
    checker.suite.needs_network = not run.spec.unconfined and any(c.network == "open" for c in judged)
    delta = await Delta.read(checker.private_git, run.spec.base, run.head, {}, {}, [])
    for finding in await checker.provide_head(delta):
        echo(finding.message)

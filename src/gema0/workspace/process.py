"""Runs other people's commands so that they cannot hang Gema0, flood it or outlive it."""

import asyncio
import codecs
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import psutil

from gema0.core.errors import ForbiddenError
from gema0.workspace import clock, orphans, platform
from gema0.workspace.idleness import exits_unless_idle
from gema0.workspace.locks import holding
from gema0.workspace.sandbox import Confined, Sandbox, confined

KEPT_OUTPUT = 64 * 1024
TIMED_OUT = 124  # The status that timeout(1) uses.
_GRACE = 2.0
_DRAIN = 1.0  # For the pipes to deliver what was written last.


@dataclass(frozen=True)
class Completed:
    exit_code: int
    output: str  # The last KEPT_OUTPUT characters of both streams together.
    seconds: float
    timed_out: bool = False


@dataclass(frozen=True)
class Child:
    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader | None
    # Unlike Process.wait, this does not wait for a grandchild that holds a pipe open.
    exit_code: "asyncio.Future[int]"
    pid: int


class _Streams(asyncio.subprocess.SubprocessStreamProtocol):
    def __init__(self) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(4 * KEPT_OUTPUT, loop)
        self.exit_code: asyncio.Future[int] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._process = transport
        self._outputs = {fd for fd in (1, 2) if transport.get_pipe_transport(fd)}
        super().connection_made(transport)

    # Not `connection_lost`, which asyncio also calls as soon as stdin closes.
    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._outputs.discard(fd)
        if not self._outputs and not self.drained.done():
            self.drained.set_result(None)
        super().pipe_connection_lost(fd, exc)

    def process_exited(self) -> None:
        if not self.exit_code.done():
            self.exit_code.set_result(self._process.get_returncode() or 0)
        super().process_exited()


@dataclass(frozen=True)
class ExecEnv:
    """Where a command runs: its folder, its whole environment and its sandbox."""

    path: Path
    env: Mapping[str, str]
    sandbox: Sandbox | None = None
    # The run or session that the processes belong to.
    owner: str = "-"
    # Why nothing may be started here.
    forbidden: str | None = None
    # The folder under `path` in which commands start.
    workdir: str = ""
    # Lock files that `run` holds while its command runs. Waiting for them is no part of the timeout.
    locks: tuple[Path, ...] = ()
    # With no sandbox: what an agent's own sandbox must leave writable, besides `path`.
    needs_writable: tuple[Path, ...] = ()

    @property
    def cwd(self) -> Path:
        """The folder in which commands start: `workdir`, or the root if the work has removed or linked that."""
        folder = self.path / self.workdir
        is_inside = self.workdir and folder.is_dir() and folder.resolve().is_relative_to(self.path.resolve())
        return folder if is_inside else self.path

    def with_env(self, variables: Mapping[str, str]) -> Self:
        return replace(self, env={**self.env, **variables})

    def with_access(self, *, readable: Sequence[Path] = (), writable: Sequence[Path] = ()) -> Self:
        if self.sandbox is None:
            return replace(self, needs_writable=(*self.needs_writable, *writable))
        return replace(self, sandbox=self.sandbox.plus(readable=readable, writable=writable))

    @asynccontextmanager
    async def spawn(
        self, command: str | Sequence[str], *, merge_stderr: bool = False
    ) -> AsyncIterator[Child]:
        """Start a shell command or an argv. When the block ends, so does all that it started."""
        if self.forbidden:
            raise ForbiddenError(self.forbidden)
        tag = orphans.new_tag(self.owner)
        older = frozenset(() if self._has_own_processes else psutil.pids())
        # Cancelled while it starts, asyncio would kill the shell alone, and then wait for the shell's children.
        starting = asyncio.create_task(self._start(command, tag, merge_stderr, confinement := ExitStack()))
        try:
            transport, streams = await asyncio.shield(starting)
            assert streams.stdin is not None and streams.stdout is not None
            yield Child(streams.stdin, streams.stdout, streams.stderr, streams.exit_code, transport.get_pid())
        finally:
            while not starting.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([starting])
            with confinement:
                if not starting.exception():
                    await self._end(*starting.result(), tag, older)

    async def run(
        self,
        command: str | Sequence[str],
        *,
        stdin: str = "",
        timeout: float | None = None,
        idle_timeout: float | None = None,
        on_output: Callable[[str], None] | None = None,
    ) -> Completed:
        async with holding(self.locks), self.spawn(command, merge_stderr=True) as child:
            started = clock.now()
            reading = asyncio.create_task(read_tail(child.stdout, on_output))
            child.stdin.write(stdin.encode(errors="replace"))
            child.stdin.close()
            exited = await (
                exits_unless_idle(child.exit_code, child.pid, timeout, idle_timeout)
                if idle_timeout
                else clock.wait([child.exit_code], timeout)
            )
        exit_code = child.exit_code.result() if exited else TIMED_OUT
        return Completed(exit_code, await reading, clock.now() - started, timed_out=not exited)

    async def _start(
        self, command: str | Sequence[str], tag: str, merge_stderr: bool, confinement: ExitStack
    ) -> tuple[asyncio.SubprocessTransport, _Streams]:
        loop = asyncio.get_running_loop()
        env = {**self.env, "PWD": str(self.cwd), orphans.TAG: tag}
        stderr = asyncio.subprocess.STDOUT if merge_stderr else asyncio.subprocess.PIPE
        if platform.IS_WINDOWS and isinstance(command, str):  # cmd.exe does not take quoting as argv has it.
            return await loop.subprocess_shell(_Streams, command, cwd=self.cwd, env=env, stderr=stderr)
        argv = platform.shell_argv(command) if isinstance(command, str) else list(command)
        start = Confined(argv, env)
        if self.sandbox:
            start = confinement.enter_context(confined(self.sandbox, argv, self.path, self.cwd, env))
        return await loop.subprocess_exec(
            _Streams,
            *start.argv,
            cwd=self.cwd,
            env=start.env,
            stderr=stderr,
            pass_fds=start.descriptors,
            start_new_session=True,  # The command then has no terminal, so it cannot prompt.
        )

    @property
    def _has_own_processes(self) -> bool:
        """True if a PID namespace ends every descendant with the command. Otherwise they must be found."""
        return self.sandbox is not None and platform.IS_LINUX

    async def _end(
        self, transport: asyncio.SubprocessTransport, streams: _Streams, tag: str, older: frozenset[int]
    ) -> None:
        try:
            if transport.get_returncode() is None:
                platform.end_process_group(transport.get_pid(), gently=True)
                # Its children need the time to clean up too. They hold its pipes until they have.
                await clock.wait([streams.exit_code, streams.drained], _GRACE)
        finally:
            platform.end_process_group(transport.get_pid(), gently=False)
            if not self._has_own_processes:
                await asyncio.to_thread(orphans.end_tagged, tag, skip=older)
            try:
                await clock.wait([streams.drained], _DRAIN)
            finally:
                transport.close()


async def read_tail(stream: asyncio.StreamReader, on_output: Callable[[str], None] | None = None) -> str:
    """Drain a stream of any size and content, and return its end."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    tail = ""
    while chunk := await stream.read(4 * KEPT_OUTPUT):
        text = decoder.decode(chunk)
        tail = (tail + text)[-KEPT_OUTPUT:]
        if on_output and text:
            on_output(text)
    return tail

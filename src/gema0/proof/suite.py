"""Runs the checks on one version of the code, in a fresh checkout."""

import asyncio
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gema0.core.masking import Masker
from gema0.core.text import clip, printable
from gema0.core.verdict import CheckResult
from gema0.proof.census import Case, Census, census_of, having
from gema0.proof.roles import role_of
from gema0.proof.runners import RUNNERS, junit
from gema0.proof.runners.protocol import HOOKS, Launch, Runner
from gema0.workspace.environment import secret_values
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.process import Site
from gema0.workspace.worktree import WorkTree

# New content by path; None removes the file.
Overlay = Mapping[str, bytes | None]

_LARGEST_REPORT = 256 * 1024 * 1024
_RECIPES = {r"\b(npm|pnpm|yarn|bun|make)\b": "package.json", r"\bmake\b": "Makefile", r"\bjust\b": "justfile"}
# Too slow to rebuild for every run. Their tools notice changed sources themselves.
_BUILD_CACHES = {"Cargo.toml": "target", "build.gradle": ".gradle", "build.gradle.kts": ".gradle"}
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


@dataclass(frozen=True)
class Check:
    result: CheckResult
    cases: list[Case]
    # The command and the scripts behind it.
    recipe: str

    @property
    def passed(self) -> bool:
        return self.result.exit_code == 0


@dataclass(frozen=True)
class SuiteRun:
    checks: list[Check]

    @cached_property
    def census(self) -> Census:
        return census_of(case for check in self.checks for case in check.cases)

    @cached_property
    def failing(self) -> list[str]:
        return having(self.census, "failed")

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


@dataclass
class Suite:
    work: WorkTree
    # Whether the code under test is kept from writing to installed packages.
    sealed: bool = True

    async def run(
        self,
        tree: str,
        overlay: Overlay | None = None,
        *,
        commands: Iterable[str] | None = None,
        secret: bool = False,
    ) -> SuiteRun:
        """With `secret`, the overlay leaves no trace: no output, no file and no cache entry."""
        await self.work.tree.checkout(tree)
        self._keep_build_caches()
        try:
            for path, content in (overlay or {}).items():
                self._lay(path, content)
            site = self._site(secret)
            also = tuple(path for path in overlay or () if secret and role_of(path) == "test")
            checks = [
                await self._check(site, command, also) for command in commands or self.work.policy.checks
            ]
        finally:
            if secret:
                await self.work.tree.checkout(tree)
        return SuiteRun([_silenced(check) for check in checks] if secret else checks)

    def _lay(self, path: str, content: bytes | None) -> None:
        target = self.work.path / path
        # A committed link in place of a folder could lead out of the tree.
        for folder in reversed(Path(path).parents[:-1]):
            if (self.work.path / folder).is_symlink() or (self.work.path / folder).is_file():
                remove(self.work.path / folder)
        executable = content is not None and (content.startswith(b"#!") or os.access(target, os.X_OK))
        remove(target)
        if content is not None:
            write_atomic(target, content, mode=0o777 if executable else 0o666)

    def _keep_build_caches(self) -> None:
        caches = {cache for marker, cache in _BUILD_CACHES.items() if (self.work.path / marker).exists()}
        if not caches <= set(self.work.tree.kept):
            self.work.tree.keep(caches)

    def _site(self, secret: bool) -> Site:
        site = self.work.site
        if site.sandbox is None:
            return site
        kept = [self.work.path / path for path in self.work.tree.kept]
        packages = [path for path in kept if path.name == "node_modules" and not path.is_symlink()]
        scratch = [folder / cache for folder in packages if folder.is_dir() for cache in _TOOL_CACHES]
        for folder in scratch:
            folder.mkdir(exist_ok=True)
        installed = [self.work.path / ".git", *packages, *(p for p in kept if (p / "pyvenv.cfg").exists())]
        sandbox = site.sandbox.plus(
            readable=[HOOKS, *(installed if self.sealed else ())],
            hidden=[*scratch, *([self.work.cache] if secret else ())],
        )
        return replace(site, sandbox=replace(sandbox, network=self.work.policy.check_network))

    async def _check(self, site: Site, command: str, also: tuple[str, ...]) -> Check:
        policy = self.work.policy
        with ExitStack() as stack:
            results = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            launch = Launch(
                command, self._recipe(command), site.path, dict(site.env), results, policy.junit, also
            )
            for runner in (*RUNNERS, junit.RUNNER):
                runner.prepare(launch)
            with ExitStack() as listening:
                for name, received in launch.mailboxes.items():
                    listening.enter_context(_mailbox(results / name, received))
                confined = site.with_env(launch.env).with_access(writable=[results])
                done = await confined.run(launch.command, timeout=policy.check_timeout)
            cases = [case for runner in RUNNERS for case in _results(runner, launch)]
            cases = cases or _results(junit.RUNNER, launch)
        masker = Masker(secret_values())

        def fit(text: str, limit: int) -> str:
            text = printable(text).replace(f"{site.path}{os.sep}", "")
            return clip(masker.mask(text), limit).strip()

        lines = done.output.splitlines() if done.exit_code else []
        output = "\n".join(line for line in lines if results.name not in line)
        result = CheckResult(
            command=command,
            exit_code=done.exit_code,
            seconds=round(done.seconds, 3),
            timed_out=done.timed_out,
            output=fit(output, 6000),
        )
        return Check(
            result,
            [Case(_short(fit(c.id, 1 << 20)), c.outcome, c.message and fit(c.message, 1500)) for c in cases],
            launch.recipe,
        )

    def _recipe(self, command: str) -> str:
        named = [file for pattern, file in _RECIPES.items() if re.search(pattern, command)]
        named += re.findall(r"[\w./-]+\.sh\b|\./[\w./-]+", command)
        texts = [command]
        for file in (self.work.path / name for name in named):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                if file.is_file() and file.stat().st_size < 256 * 1024:
                    text = file.read_text(encoding="utf-8-sig")
                    texts += json.loads(text)["scripts"].values() if file.name == "package.json" else [text]
        return "\n".join(map(str, texts))


@contextmanager
def _mailbox(path: Path, received: bytearray) -> Iterator[None]:
    """A report that a second writer adds to and cannot replace: a pipe, where there are named pipes."""
    if not hasattr(os, "mkfifo"):
        yield
        received += path.read_bytes() if path.exists() else b""
        return
    os.mkfifo(path)
    pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)

    def drain() -> None:
        with suppress(BlockingIOError):
            for _ in range(64):
                received.extend(os.read(pipe, 1 << 16)[: _LARGEST_REPORT - len(received)])

    loop = asyncio.get_running_loop()
    loop.add_reader(pipe, drain)
    try:
        yield
        drain()
    finally:
        loop.remove_reader(pipe)
        os.close(pipe)


def _results(runner: Runner, launch: Launch) -> list[Case]:
    """The code under test can write anything into a report, and a garbled one shows nothing."""
    try:
        return list(runner.read(launch))
    except (KeyError, TypeError, ValueError, AttributeError, OSError):
        return []


def _short(test: str) -> str:
    if len(test) <= 300:
        return test
    return f"{test[:280]}…{hashlib.sha256(test.encode()).hexdigest()[:8]}{']' * test.endswith(']')}"


def _silenced(check: Check) -> Check:
    return Check(check.result.replace(output=""), [c._replace(message="") for c in check.cases], check.recipe)

"""Runs the checks on one version of the code, in a fresh checkout."""

import glob
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from gema0.core.masking import Masker
from gema0.core.text import clip, printable
from gema0.core.verdict import CheckResult
from gema0.proof.change.roles import role_of
from gema0.proof.checks.selection import Selection
from gema0.proof.coverage import COLLECTORS, reports
from gema0.proof.coverage.protocol import FileLines
from gema0.proof.results import Case, Results, by_id, having
from gema0.proof.runners import RUNNERS, caches, junit
from gema0.proof.runners.protocol import ChangedLines, Launch
from gema0.proof.runners.report_pipe import report_pipe
from gema0.workspace import local_secrets
from gema0.workspace.environment import secret_values
from gema0.workspace.files import remove, write_atomic
from gema0.workspace.process import ExecEnv
from gema0.workspace.worktree import SetupError, WorkTree

# New content by path; None removes the file.
Overlay = Mapping[str, bytes | None]
T = TypeVar("T")

_RECIPES = {r"\b(npm|pnpm|yarn|bun|make)\b": "package.json", r"\bmake\b": "Makefile", r"\bjust\b": "justfile"}
# Too slow to rebuild for every run. Their tools notice changed sources themselves.
_BUILD_CACHES = {"Cargo.toml": "target", "build.gradle": ".gradle", "build.gradle.kts": ".gradle"}
_FILE_AND_FUNCTION = re.compile(r"([^:]*\.(?:py|go|rs)(?=(?:::\w+)+(?:\[|$)))(?:::\w+)+|([^:]*)(?:::|$)")
_TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


@dataclass(frozen=True)
class Check:
    result: CheckResult
    cases: list[Case]
    # The command and the scripts behind it.
    recipe: str
    lines: list[FileLines] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.result.exit_code == 0


@dataclass(frozen=True)
class SuiteRun:
    checks: list[Check]
    is_cached: bool = False
    # Whether all that is red in it has just been red a second time.
    is_confirmed: bool = False

    @cached_property
    def results(self) -> Results:
        return by_id(case for check in self.checks for case in check.cases)

    @cached_property
    def failing(self) -> list[str]:
        return having(self.results, "failed")

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def seconds(self) -> float:
        return sum(check.result.seconds for check in self.checks)

    def without(self, is_left_out: Callable[[str], bool]) -> "SuiteRun":
        return SuiteRun(
            [replace(c, cases=[case for case in c.cases if not is_left_out(case.id)]) for c in self.checks]
        )


@dataclass(frozen=True)
class Fetch:
    """Commands that run on a tree with the network open, only to fill the package caches. None is the checks."""

    tree: str
    commands: tuple[str, ...] | None = None


@dataclass
class Suite:
    work: WorkTree
    # Whether the code under test is kept from writing to installed packages.
    packages_read_only: bool = True
    # A folder of Python packages that take the place of the installed ones.
    python_packages: Path | None = None
    # Whether the base's checks were seen to need it.
    needs_network: bool = False
    # Each is done once in a tree, before its first check.
    fetches: list[Fetch] = field(default_factory=list)

    # The tree and the overlaid paths of the last run, while bytecode is kept from one run to the next.
    _last: tuple[str, set[str]] | None = None
    _keeps_bytecode: bool = False

    @contextmanager
    def keeping_bytecode(self) -> Iterator[None]:
        """For the steps of one proof. Kept any longer, what one head has planted could serve the next."""
        self._keeps_bytecode, self._last = True, None
        try:
            yield
        finally:
            self._keeps_bytecode, self._last = False, None

    @contextmanager
    def without_new_packages(self) -> Iterator[None]:
        """For the old code. A test of a raised version fails only with the one that was installed."""
        packages, self.python_packages = self.python_packages, None
        try:
            yield
        finally:
            self.python_packages = packages

    @property
    def may_open_network(self) -> bool:
        return self.work.sandbox is not None and self.work.policy.check_network == "auto"

    @property
    def has_network(self) -> bool:
        return self.work.sandbox is None or self.work.policy.check_network is True or self.needs_network

    @contextmanager
    def with_network(self) -> Iterator[None]:
        needed, self.needs_network = self.needs_network, True
        try:
            yield
        finally:
            self.needs_network = needed

    def fetched(self, fetch: Fetch) -> None:
        self.fetches += [fetch] * (fetch not in self.fetches)
        write_atomic(self._record_of(fetch), "")

    def _record_of(self, fetch: Fetch) -> Path:
        return self.work.tree.index.with_suffix(
            f".fetched-{hashlib.sha256(repr(fetch).encode()).hexdigest()[:16]}"
        )

    async def _fetch(self) -> None:
        for fetch in () if self.has_network else self.fetches:
            if not self._record_of(fetch).exists():
                with self.with_network():
                    await self.run(fetch.tree, commands=fetch.commands)
                self.fetched(fetch)

    async def mark_changed(self) -> None:
        """Record that the tree's packages are about to differ from what `carry` and `setup` provide."""
        write_atomic(self.work.tree.index.with_suffix(".changed"), "")
        await self.work.unshare_packages()

    @property
    def has_other_packages(self) -> bool:
        return bool(self.python_packages) or self.work.tree.index.with_suffix(".changed").exists()

    async def forget_installed(self) -> None:
        """Drop the packages that were installed for one commit."""
        self.python_packages = None
        if self.work.tree.index.with_suffix(".changed").exists():
            await self.work.discard()

    async def run(
        self,
        tree: str,
        overlay: Overlay | None = None,
        *,
        commands: Iterable[str] | None = None,
        secret: bool = False,
        collect: bool = False,
        measure: ChangedLines | None = None,
        only: Selection | None = None,
        tests_only: bool = False,
    ) -> SuiteRun:
        """With `secret`, the overlay leaves no trace: no output, no file and no cache entry.

        With that or `collect`, its tests run even where a check names others.
        `measure` names the lines whose coverage is recorded.
        """
        await self._fetch()
        commands = list(commands or self.work.policy.checks)
        try:
            if not await self.work.is_set_up_for(tree):
                self._last = None
                await self.work.set_up_for(tree)
        except SetupError as error:  # As when it builds tests that do not fit this version of the code.
            output = "" if secret else str(error)
            results = (CheckResult(command=each, exit_code=1, seconds=0, output=output) for each in commands)
            return SuiteRun([Check(result, [], self.recipe(result.command)) for result in results])
        await self._check_out(tree, overlay or {})
        if not self.packages_read_only:
            await self.work.unshare_packages()
        self._keep_build_caches()
        try:
            for path, content in (overlay or {}).items():
                self._write_file(path, content)
            exec_env = self._exec_env(secret)
            also = tuple(path for path in overlay or () if (secret or collect) and role_of(path) == "test")
            checks = [
                await self._check(exec_env, command, also, measure or {}, only, tests_only)
                for command in commands
            ]
        finally:
            if secret:
                await self.work.tree.checkout(tree)
                self._last = None
        return SuiteRun([_without_output(check) for check in checks] if secret else checks)

    async def _check_out(self, tree: str, overlay: Overlay) -> None:
        last, self._last = self._last, (tree, set(overlay)) if self._keeps_bytecode else None
        await self.work.tree.checkout(tree, keep_bytecode=last is not None)
        if last is None:
            return
        # Python and pytest trust a file's size and the second of its last change, which two versions can share.
        changed = {change.path for change in await self.work.tree.private_git.changes(last[0], tree)}
        for path in map(Path, changed | last[1] | set(overlay)):
            cache = self.work.path / path.parent / "__pycache__"
            if path.suffix == ".py" and cache.parent.resolve().is_relative_to(self.work.path.resolve()):
                for stale in [cache] if cache.is_symlink() else cache.glob(f"{glob.escape(path.stem)}.*"):
                    remove(stale)

    def _write_file(self, path: str, content: bytes | None) -> None:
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

    def _exec_env(self, secret: bool) -> ExecEnv:
        exec_env = self.work.installer_env if self.has_network else self.work.exec_env
        if exec_env.sandbox is None:
            return exec_env
        kept = [self.work.path / path for path in self.work.tree.kept]
        packages = [path for path in kept if path.name == "node_modules" and not path.is_symlink()]
        scratch = [folder / cache for folder in packages if folder.is_dir() for cache in _TOOL_CACHES]
        for folder in scratch:
            folder.mkdir(exist_ok=True)
        installed = [self.work.path / ".git", *packages, *(p for p in kept if (p / "pyvenv.cfg").exists())]
        sandbox = exec_env.sandbox.plus(
            readable=[
                *filter(None, [self.python_packages]),
                *(installed if self.packages_read_only else ()),
            ],
            hidden=[*scratch, *([self.work.cache] if secret else ())],
        )
        return replace(exec_env, sandbox=sandbox)

    async def _check(
        self,
        exec_env: ExecEnv,
        command: str,
        also: tuple[str, ...],
        measure: ChangedLines,
        only: Selection | None,
        tests_only: bool,
    ) -> Check:
        policy = self.work.policy
        kept = (self.work.path / path for path in self.work.tree.kept)
        carried = local_secrets.in_files(
            path for path in kept if local_secrets.looks_like_settings(path.name)
        )
        with ExitStack() as stack:
            results = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            launch = Launch(
                command, self.recipe(command), exec_env.path, dict(exec_env.env), results, policy.junit, also
            )
            launch.changed, launch.coverage, launch.only = measure, policy.coverage, only
            launch.tests_only = tests_only
            if self.python_packages:
                launch.append_python_path(self.python_packages)
                launch.prepend("PATH", str(self.python_packages / "bin"), os.pathsep)
            collectors = ((reports.COLLECTOR,) if policy.coverage else COLLECTORS) if measure else ()
            caches.turn_off(launch)
            for runner in (*RUNNERS, junit.RUNNER):
                runner.prepare(launch)
            for collector in collectors:
                collector.prepare(launch)
            with ExitStack() as listening:
                for name, received in launch.pipes.items():
                    listening.enter_context(report_pipe(results / name, received))
                confined = exec_env.with_env(launch.env).with_access(writable=[results])
                done = await confined.run(launch.command, timeout=policy.check_timeout)
            cases = [case for runner in RUNNERS for case in _results(runner.read, launch)]
            cases = cases or _results(junit.RUNNER.read, launch)
            measured = [file for collector in collectors for file in _results(collector.read, launch)]
        if why := caches.replayed(done.output):
            done, cases = replace(done, exit_code=done.exit_code or 1, output=why), []
        masker = Masker([*secret_values(), *carried])

        def fit(text: str, limit: int) -> str:
            text = printable(text).replace(f"{exec_env.path}{os.sep}", "")
            return clip(masker.mask(text), limit).strip()

        def fit_id(test: str) -> str:
            # A password may be a word such as "postgres", which must not rename a file or a function.
            named = _FILE_AND_FUNCTION.match(test := printable(test))
            kept = named[0] if named and os.path.lexists(exec_env.path / (named[1] or named[2])) else ""
            return _short(kept + fit(test[len(kept) :], 1 << 20))

        lines = done.output.splitlines() if done.exit_code else []
        output = "\n".join(line for line in lines if results.name not in line)
        result = CheckResult(
            command=command,
            exit_code=done.exit_code,
            seconds=round(done.seconds, 3),
            timed_out=done.timed_out,
            output=fit(output, 6000),
            network="open" if self.has_network else "closed",
        )
        return Check(
            result,
            [Case(fit_id(c.id), c.outcome, c.message and fit(c.message, 1500)) for c in cases],
            launch.recipe,
            measured,
        )

    def recipe(self, command: str) -> str:
        """The command, and the scripts behind it."""
        named = [file for pattern, file in _RECIPES.items() if re.search(pattern, command)]
        named += re.findall(r"[\w./-]+\.sh\b|\./[\w./-]+", command)
        texts = [command]
        for file in (self.work.exec_env.cwd / name for name in named):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                if file.is_file() and file.stat().st_size < 256 * 1024:
                    text = file.read_text(encoding="utf-8-sig")
                    texts += json.loads(text)["scripts"].values() if file.name == "package.json" else [text]
        return "\n".join(map(str, texts))


def _results(read: Callable[[Launch], Iterable[T]], launch: Launch) -> list[T]:
    """The code under test can write anything into a report, so a malformed one counts as empty."""
    try:
        return list(read(launch))
    except (KeyError, TypeError, ValueError, AttributeError, OSError):
        return []


def _short(test: str) -> str:
    if len(test) <= 300:
        return test
    return f"{test[:280]}…{hashlib.sha256(test.encode()).hexdigest()[:8]}{']' * test.endswith(']')}"


def _without_output(check: Check) -> Check:
    return Check(check.result.replace(output=""), [c._replace(message="") for c in check.cases], check.recipe)

"""Runs the checks on one version of the code, in a fresh checkout."""

import asyncio
import hashlib
import math
import os
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from gema0.core.masking import Masker
from gema0.core.text import clip, printable
from gema0.core.verdict import CheckResult
from gema0.proof.change.roles import role_of
from gema0.proof.checks import compiled
from gema0.proof.checks.diagnosis import why_cached
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import Case, Results, by_id, file_of, having
from gema0.proof.runners import coverage_reports, junit
from gema0.proof.runners.coverage import FileLines
from gema0.proof.runners.launch import ChangedLines, Launch, Reporter, TestTimeout
from gema0.proof.runners.report_pipe import report_pipe
from gema0.proof.runners.selection import Selection
from gema0.proof.runners.use_graph import Use, UseGraph, graph_of
from gema0.workspace import local_secrets
from gema0.workspace.environment import secret_values
from gema0.workspace.files import write_atomic, write_inside
from gema0.workspace.process import ExecEnv
from gema0.workspace.worktree import SetupError, WorkTree

# New content by path; None removes the file.
Overlay = Mapping[str, bytes | None]
_CONFIGURED_JUNIT = junit.configured(is_test_data=lambda path: role_of(path) == "support")

_FILE_AND_FUNCTION = re.compile(
    r"([^:]*(?:{})(?=(?:::\w+)+(?:\[|$)))(?:::\w+)+|([^:]*)(?:::|$)".format(
        "|".join(
            re.escape(suffix) for each in LANGUAGES if each.selects_functions for suffix in each.suffixes
        )
    )
)


@dataclass(frozen=True)
class Check:
    result: CheckResult
    cases: list[Case]
    # The command and the scripts behind it.
    recipe: str
    lines: list[FileLines] = field(default_factory=list)
    uses: UseGraph = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return self.result.exit_code == 0


@dataclass(frozen=True)
class SuiteRun:
    checks: list[Check]
    # Whether all that is red in it has just been red a second time.
    is_confirmed: bool = False
    # The test files that did not run, since the change cannot affect them. Their results are the base's.
    unaffected: frozenset[str] = frozenset()
    whole_at: float = field(default_factory=time.time)  # When every test last ran.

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

    @cached_property
    def seconds_by_file(self) -> Mapping[str, float]:
        seconds = defaultdict[str, float](float)
        for case in self.results.values():
            seconds[file_of(case.id)] += case.seconds
        return dict(seconds)

    def without(self, is_left_out: Callable[[str], bool]) -> "SuiteRun":
        checks = [
            replace(c, cases=[case for case in c.cases if not is_left_out(case.id)]) for c in self.checks
        ]
        return SuiteRun(checks, unaffected=self.unaffected)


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
    # By language, a folder of packages that take the place of the installed ones.
    extra_packages: dict[str, Path] = field(default_factory=dict)
    # The commit whose `setup` serves every version of the code, in place of each version's own.
    packages_of: str | None = None
    # Whether the base's checks were seen to need the network.
    needs_network: bool = False
    # Each is done once in a tree, before its first check.
    fetches: list[Fetch] = field(default_factory=list)
    # Whether measuring also records which test runs each line. That is slower.
    lines_by_test: bool = False
    # Whether a record of what the tests use names functions, even where that means to alter unchanged code.
    marks_functions: bool = False
    # The test files that a run of selected tests loads besides their own. None is all.
    loaded: Collection[str] | None = None
    test_timeout: TestTimeout | None = None
    # The seconds after which a check has timed out, if that is sooner than the policy says.
    check_timeout: float = math.inf
    # The seconds after which a check that uses no CPU has timed out.
    idle_timeout: float | None = None

    # The trees of the version that is being judged, and of its base.
    _judged: tuple[str | None, str | None] = (None, None)

    @contextmanager
    def temporarily(self, **fields: object) -> Iterator[None]:
        earlier = {name: getattr(self, name) for name in fields}
        vars(self).update(fields)
        try:
            yield
        finally:
            vars(self).update(earlier)

    @asynccontextmanager
    async def judging(self, version: str, base: str) -> AsyncIterator[None]:
        """Lets the runs for one version of the code share what they compile, with each other and with its base."""
        git = self.work.tree.private_git
        with self.temporarily(_judged=(await git.tree_of(version), await git.tree_of(base))):
            yield

    def with_old_packages(self) -> AbstractContextManager[None]:
        """Leaves out the packages that were installed beside the others for the head."""
        return self.temporarily(extra_packages={})

    @property
    def may_open_network(self) -> bool:
        return self.work.sandbox is not None and self.work.policy.check_network == "auto"

    @property
    def has_network(self) -> bool:
        return self.work.sandbox is None or self.work.policy.check_network is True or self.needs_network

    def fetched(self, fetch: Fetch) -> None:
        self.fetches += [fetch] * (fetch not in self.fetches)
        write_atomic(self._record_of(fetch), "")

    def _record_of(self, fetch: Fetch) -> Path:
        return self.work.tree.record(f"fetched-{hashlib.sha256(repr(fetch).encode()).hexdigest()[:16]}")

    async def fetch(self) -> None:
        for fetch in () if self.has_network else self.fetches:
            if not self._record_of(fetch).exists():
                with self.temporarily(needs_network=True):
                    await self.run(fetch.tree, commands=fetch.commands)
                self.fetched(fetch)

    async def mark_changed(self) -> None:
        """Records that the tree's packages are about to differ from what `carry` and `setup` provide."""
        write_atomic(self.work.tree.record("changed"), "")
        await self.work.unshare_packages()

    @property
    def has_other_packages(self) -> bool:
        return bool(self.extra_packages) or self.work.tree.record("changed").exists()

    async def forget_installed(self) -> None:
        """Drops the packages that were installed for one commit."""
        self.extra_packages = {}
        if self.work.tree.record("changed").exists():
            await self.work.discard()

    async def run(
        self,
        tree: str,
        overlay: Overlay | None = None,
        *,
        commands: Iterable[str] | None = None,
        secret: bool = False,
        also: Iterable[str] = (),
        measure: ChangedLines | None = None,
        learn: bool = False,
        only: Selection | None = None,
        skipped: Collection[str] = (),
        tests_only: bool = False,
        timeout: float | None = None,
    ) -> SuiteRun:
        """Runs the checks on a tree. With `secret`, the overlay leaves no output, file or cache entry.

        The test files `also`, and a secret overlay's, run even where a check names others.
        `measure` names the lines whose coverage is recorded, and `learn` records what each test file uses.
        """
        policy = self.work.policy
        commands = list(commands or policy.checks)
        try:
            await self._provide(tree, overlay or {}, secret=secret)
        except SetupError as error:  # As when it builds tests that do not fit this version of the code.
            output = "" if secret else str(error)
            results = (CheckResult(command=each, exit_code=1, seconds=0, output=output) for each in commands)
            return SuiteRun([Check(result, [], self.recipe(result.command)) for result in results])
        try:
            exec_env = self._exec_env(secret)
            launch = partial(
                Launch,
                junit=policy.junit,
                also=(*also, *(path for path in overlay or () if secret and role_of(path) == "test")),
                only=only,
                loaded=self.loaded,
                skipped=skipped,
                tests_only=tests_only,
                test_timeout=self.test_timeout,
                compiled=None if secret else self.work.compiled,
                records_uses=learn and policy.select_tests,
                marks_functions=self.marks_functions,
                changed=measure or {},
                coverage=policy.coverage,
                lines_by_test=self.lines_by_test,
                packages=self.extra_packages,
            )
            timeout = min(timeout or policy.check_timeout, self.check_timeout)
            checks = [await self._check(exec_env, command, launch, timeout) for command in commands]
        finally:
            if secret:
                await self.work.tree.checkout(tree)
        return SuiteRun([_without_output(check) for check in checks] if secret else checks)

    @asynccontextmanager
    async def environment(self, tree: str, command: str) -> AsyncIterator[ExecEnv]:
        """Checks out a tree for a command that is no check, and that reports nothing. Raises SetupError."""
        await self._provide(tree, {})
        exec_env = self._exec_env(secret=False)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            launch = Launch(command, self.recipe(command), exec_env.path, dict(exec_env.env), Path(folder))
            launch.packages = self.extra_packages
            for language in LANGUAGES:
                language.prepare(launch)
            yield exec_env.with_env(launch.env).with_access(writable=[launch.results])

    def sanitizer(self) -> Callable[[str], str]:
        """Returns a function that masks the secrets in an output, and makes its paths start at the tree's root.

        Ask for it before the command runs, since that may remove a carried file.
        """
        kept = (self.work.path / path for path in self.work.tree.kept)
        carried = local_secrets.in_files(
            path for path in kept if local_secrets.looks_like_settings(path.name)
        )
        masker = Masker([*secret_values(), *carried])
        return lambda text: masker.mask(printable(text).replace(f"{self.work.path}{os.sep}", ""))

    async def _provide(self, tree: str, overlay: Overlay, *, secret: bool = False) -> None:
        work = self.work
        await self.fetch()
        if not await work.is_set_up_for(self.packages_of or tree):
            await work.set_up_for(self.packages_of or tree)
        await compiled.await_new_second(work)
        folders = await work.tree.checkout(tree, sparing=compiled.FOLDERS)
        for path, content in overlay.items():
            write_inside(work.path, path, content)
        if not self.packages_read_only:
            work.tree.record("key").unlink(missing_ok=True)  # No later proof may take the tree over.
            await work.unshare_packages()
        self._keep_build_caches()
        version, base = self._judged
        await asyncio.to_thread(compiled.prepare, work, folders, None if secret else version, base)

    def _keep_build_caches(self) -> None:
        caches = {
            cache
            for each in LANGUAGES
            for marker, cache in each.build_caches.items()
            if (self.work.path / marker).exists()
        }
        if not caches <= set(self.work.tree.kept):
            self.work.tree.keep(caches)

    def _exec_env(self, secret: bool) -> ExecEnv:
        exec_env = self.work.installer_env if self.has_network else self.work.exec_env
        if exec_env.sandbox is None:
            return exec_env
        packages = {
            folder: caches
            for folder in (self.work.path / path for path in self.work.tree.kept)
            for language in LANGUAGES
            if (caches := language.package_folder_caches(folder)) is not None
        }
        scratch = [
            folder / cache for folder, caches in packages.items() if folder.is_dir() for cache in caches
        ]
        # Git LFS stores each file that it reads, even for `git diff`.
        lfs = self.work.path / ".git" / "lfs"
        if lfs.parent.is_dir() and not (lfs.is_symlink() or lfs.parent.is_symlink()):
            scratch.append(lfs)
        for folder in scratch:
            folder.mkdir(exist_ok=True)
        installed = [self.work.path / ".git", *packages]
        sandbox = exec_env.sandbox.plus(
            readable=[
                *self.extra_packages.values(),
                *(installed if self.packages_read_only else ()),
            ],
            hidden=[*scratch, *([self.work.cache] if secret else ())],
        )
        return replace(exec_env, sandbox=sandbox)

    async def _check(
        self, exec_env: ExecEnv, command: str, new_launch: Callable[..., Launch], timeout: float
    ) -> Check:
        sanitized = self.sanitizer()
        with ExitStack() as stack:
            results = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
            launch = new_launch(command, self.recipe(command), exec_env.path, dict(exec_env.env), results)
            runners, collectors, recorders = _prepare(launch)
            writable = [results, *filter(None, [launch.compiled])]
            with ExitStack() as listening:
                for name, received in launch.pipes.items():
                    listening.enter_context(report_pipe(results / name, received))
                confined = exec_env.with_env(launch.env).with_access(writable=writable)
                done = await confined.run(launch.command, timeout=timeout, idle_timeout=self.idle_timeout)
            launch.output = done.output
            cases = [case for runner in runners for case in runner.report(launch)]
            cases = cases or _CONFIGURED_JUNIT.report(launch)
            measured = [file for collector in collectors for file in collector.report(launch)]
            uses = graph_of(use for recorder in recorders for use in recorder.report(launch))
        if why := why_cached(done.output):
            done, cases = replace(done, exit_code=done.exit_code or 1, output=why), []

        def fit(text: str, limit: int) -> str:
            return clip(sanitized(text), limit).strip()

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
            [Case(fit_id(c.id), c.outcome, c.message and fit(c.message, 1500), c.seconds) for c in cases],
            launch.recipe,
            measured,
            uses,
        )

    def recipe(self, command: str, folder: str = "") -> str:
        """Returns a command together with the text of the scripts that it may start, from this `folder` on."""
        task_files = [each for language in LANGUAGES for each in language.task_files]
        readers = {each.name: each.commands for each in task_files}
        named = [each.name for each in task_files if re.search(each.used_by, command)]
        named += re.findall(r"[\w./-]+\.sh\b|\./[\w./-]+", command)
        texts = [command]
        for file in (self.work.exec_env.cwd / folder / name for name in named):
            with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
                if file.is_file() and file.stat().st_size < 256 * 1024:
                    text = file.read_text(encoding="utf-8-sig")
                    texts += readers[file.name](text) if file.name in readers else [text]
        recipe, start = "\n".join(map(str, texts)), self.work.exec_env.cwd / folder
        return "\n".join(
            [recipe, *(text for each in LANGUAGES for text in each.scripts_behind(recipe, start))]
        )


def _prepare(launch: Launch) -> tuple[list[Reporter[Case]], list[Reporter[FileLines]], list[Reporter[Use]]]:
    """Prepares a check for every language's runners and coverage, since any script may start any tool."""
    runners = [runner for language in LANGUAGES for runner in language.runners]
    own = [each.coverage for each in LANGUAGES if launch.changed and not launch.coverage and each.coverage]
    collectors = [*own, coverage_reports.COLLECTOR] if launch.changed else []
    recorders = [each.uses for each in LANGUAGES if launch.records_uses and each.uses]
    for language in LANGUAGES:
        language.prepare(launch)
    reporters: list[Reporter[Any]] = [*runners, *collectors, *recorders, _CONFIGURED_JUNIT]
    for reporter in reporters:
        reporter.prepare(launch)
    return runners, collectors, recorders


def _short(test: str) -> str:
    if len(test) <= 300:
        return test
    return f"{test[:280]}…{hashlib.sha256(test.encode()).hexdigest()[:8]}{']' * test.endswith(']')}"


def _without_output(check: Check) -> Check:
    return Check(check.result.replace(output=""), [c._replace(message="") for c in check.cases], check.recipe)

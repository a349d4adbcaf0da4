"""The tree in which checks run, with what is known of the commits that were checked there."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from gema0.core.findings import Finding
from gema0.core.policy import Policy
from gema0.proof.change.delta import Delta
from gema0.proof.change.diffstat import DiffStat, diffstat
from gema0.proof.change.roles import is_manifest
from gema0.proof.checks import lasting_tree
from gema0.proof.checks.baseline import confirm_red, recall, remember, run_base
from gema0.proof.checks.last_failures import LastFailures
from gema0.proof.checks.network import cannot_connect
from gema0.proof.checks.outcome import Outcome
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.worktree import PROOF_BRANCH, WorkTree


@dataclass
class Checker:
    work: WorkTree
    cache: Path  # Keeps the results of bases, out of the sandbox.
    attachments: Path  # Keeps the files that claims hand over.
    echo: Callable[[str], None] = lambda _: None

    # Whether it judges one change after another for someone who waits, and never lets work land.
    is_incremental: bool = False

    last_failures: LastFailures | None = field(default=None, init=False)
    # What came of each claim about each change. The step that checks claims owns it.
    rulings: dict[str, object] = field(default_factory=dict, init=False)
    _bases: dict[str, SuiteRun] = field(default_factory=dict, init=False)
    _last_head: tuple[str, SuiteRun] | None = field(default=None, init=False)
    _provided: str | None = field(default=None, init=False)
    _is_taken_over: bool = field(default=False, init=False)

    @cached_property
    def suite(self) -> Suite:
        return Suite(self.work, marks_functions=self.is_incremental)

    @property
    def policy(self) -> Policy:
        return self.work.policy

    @property
    def private_git(self) -> PrivateGitDir:
        return self.work.tree.private_git

    def under(self, policy: Policy) -> "Checker":
        """Returns a checker for this policy in the same tree. Results under another policy do not carry over."""
        if policy == self.policy:
            return self
        work = replace(self.work, policy=policy)
        return Checker(work, self.cache, self.attachments, self.echo, self.is_incremental)

    def in_second_tree(self) -> "Checker":
        return Checker(self.work.second, self.cache, self.attachments, self.echo, self.is_incremental)

    def follow(self, other: "Checker") -> None:
        """Takes over what another checker has found out about the bases and their needs."""
        self._bases, self.suite.fetches = other._bases, list(other.suite.fetches)
        self.suite.needs_network = other.suite.needs_network
        self.suite.packages_read_only = other.suite.packages_read_only

    def has_run(self, base: str) -> bool:
        return base in self._bases

    async def base_run(self, base: str) -> SuiteRun:
        """Returns the checks on a base, in which only what failed twice is red."""
        if base not in self._bases:
            async with self.suite.judging(base, base):
                self._bases[base] = await self._confirmed_base(base)
            if self.suite.needs_network:
                self.echo("The checks get the network, because they need it on the base.")
        return self._bases[base]

    async def _confirmed_base(self, base: str) -> SuiteRun:
        suite = self.suite
        if not (is_warm := await self._take_over(base)):
            await self.provide(base)
        run = await recall(suite, base, self.cache, may_be_partial=self.is_incremental)
        if run and run.passed and not run.failing:
            return run
        if is_warm:
            await self.provide(base)
        if run is None:
            run = await run_base(suite, base, self.cache, learn=True)
            if await self.renew_if_suspect(base, run):
                run = await run_base(suite, base, self.cache, learn=True)
        return run if run.is_confirmed else await confirm_red(suite, base, self.cache, run)

    async def renew_if_suspect(self, commit: str, run: SuiteRun) -> bool:
        """Makes the tree anew if a run may lack a service that an earlier proof's `setup` started."""
        reaches_out = self.suite.has_network or self.policy.writable or cannot_connect(run)
        if run.passed or not (self._is_taken_over and self.policy.setup and reaches_out):
            return False
        await self.provide_anew(commit)
        return True

    async def confirm_base(self, delta: Delta) -> SuiteRun:
        """Runs what is red on the base once more, and then makes the tree ready for the head again."""
        await self.provide(delta.base)
        self._bases[delta.base] = await confirm_red(
            self.suite, delta.base, self.cache, self._bases[delta.base]
        )
        await self.provide_head(delta)
        return self._bases[delta.base]

    async def delta(self, base: str, head: str, stat: DiffStat | None = None) -> Delta:
        before, stat = await self.base_run(base), stat or await diffstat(self.private_git, base, head)
        recipes = [check.recipe for check in before.checks]
        return await Delta.read(self.private_git, base, head, stat.renames, before.results, recipes)

    async def provide_head(self, delta: Delta) -> list[Finding]:
        """Makes the tree ready with the packages that the head asks for. The findings name those that it lacks."""
        await self.provide(delta.head)
        if not any(is_manifest(edit.path) for edit in delta.edits):
            return []
        from gema0.proof.checks import dependencies  # Few changes need it.

        return await dependencies.provide(self.suite, delta)

    async def provide_anew(self, commit: str) -> None:
        """Makes a tree that holds nothing of what has run so far."""
        await self.work.discard()
        await self.provide(commit)

    async def record(self, head: str, outcome: Outcome) -> None:
        """Keeps the run on a head: for an audit, for the next turn, and as the next base once it lands."""
        self._last_head, self.last_failures = (head, outcome.head), LastFailures.of(outcome)
        run = outcome.head
        if outcome.failed or outcome.flaky or self.suite.has_other_packages:
            return
        if run.unaffected:  # As a base, it has to tell how long the whole suite takes.
            pairs = zip(outcome.base.checks, run.checks, strict=True)
            run = replace(
                run,
                checks=[
                    replace(new, result=new.result.replace(seconds=old.result.seconds)) for old, new in pairs
                ],
            )
        if self.is_incremental or not run.unaffected:
            await remember(self.suite, head, self.cache, run)

    async def head_run(self, base: str, head: str, *, tree: str | None = None) -> SuiteRun:
        """Returns the checks on a head that was proven, or on a `tree` made from it."""
        if self._last_head and self._last_head[0] == head and not tree:
            return self._last_head[1]
        await self.ready_for(base, head)
        return await self.suite.run(tree or head)

    async def ready_for(self, base: str, head: str) -> None:
        if self._provided != head:
            await self.provide_head(await self.delta(base, head))

    async def _take_over(self, commit: str) -> bool:
        is_taken = await lasting_tree.take_over(self.work, commit, PROOF_BRANCH)
        self._is_taken_over |= is_taken
        return is_taken

    async def provide(self, commit: str) -> None:
        """Makes the tree ready, and makes it anew unless `setup` would give the same for this commit."""
        await self._take_over(commit)
        await self.suite.forget_installed()
        self._provided, commit = commit, self.suite.packages_of or commit
        if not await self.work.is_set_up_for(commit, is_new_work=True):
            await self.work.discard()
        was_ready = self.work.is_ready
        await self.work.provide(commit, PROOF_BRANCH)
        if not was_ready:
            self._is_taken_over = False
            await lasting_tree.note_made(self.work, commit)

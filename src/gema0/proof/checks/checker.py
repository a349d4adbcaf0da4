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
from gema0.proof.checks.baseline import confirm_red, remember, run_base
from gema0.proof.checks.last_failures import LastFailures
from gema0.proof.checks.outcome import Outcome
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.worktree import WorkTree

_BRANCH = "gema0-proof"


@dataclass
class Checker:
    work: WorkTree
    cache: Path  # Keeps the results of bases, out of the sandbox.
    attachments: Path  # Keeps the files that claims hand over.
    echo: Callable[[str], None] = lambda _: None

    last_failures: LastFailures | None = field(default=None, init=False)
    # What came of each claim about each change. The step that checks claims owns it.
    rulings: dict[str, object] = field(default_factory=dict, init=False)
    _bases: dict[str, SuiteRun] = field(default_factory=dict, init=False)
    _last_head: tuple[str, SuiteRun] | None = field(default=None, init=False)
    _provided: str | None = field(default=None, init=False)

    @cached_property
    def suite(self) -> Suite:
        return Suite(self.work)

    @property
    def policy(self) -> Policy:
        return self.work.policy

    @property
    def private_git(self) -> PrivateGitDir:
        return self.work.tree.private_git

    def under(self, policy: Policy) -> "Checker":
        """Returns a checker for this policy in the same tree. Results under another policy do not carry over."""
        return (
            self
            if policy == self.policy
            else Checker(replace(self.work, policy=policy), self.cache, self.attachments, self.echo)
        )

    def has_run(self, base: str) -> bool:
        return base in self._bases

    async def base_run(self, base: str) -> SuiteRun:
        """Returns the checks on a base, in which only what failed twice is red."""
        if base not in self._bases:
            await self._provide(base)
            run = await run_base(self.suite, base, self.cache)
            self._bases[base] = (
                run if run.is_confirmed else await confirm_red(self.suite, base, self.cache, run)
            )
            if self.suite.needs_network:
                self.echo("The checks get the network, because they need it on the base.")
        return self._bases[base]

    async def confirm_base(self, delta: Delta) -> SuiteRun:
        """Runs what is red on the base once more, and then makes the tree ready for the head again."""
        await self._provide(delta.base)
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
        await self._provide(delta.head)
        if not any(is_manifest(edit.path) for edit in delta.edits):
            return []
        from gema0.proof.checks import dependencies  # Few changes need it.

        return await dependencies.provide(self.suite, delta)

    async def provide_anew(self, commit: str) -> None:
        """Makes a tree that holds nothing of what has run so far."""
        await self.work.discard()
        await self._provide(commit)

    async def record(self, head: str, outcome: Outcome) -> None:
        """Keeps a whole run on a head: for an audit, for the next turn, and as the next base once it lands."""
        self._last_head, self.last_failures = (head, outcome.head), LastFailures.of(outcome)
        if not (outcome.failed or outcome.flaky or self.suite.has_other_packages):
            await remember(self.suite, head, self.cache, outcome.head)

    async def head_run(self, base: str, head: str, *, tree: str | None = None) -> SuiteRun:
        """Returns the checks on a head that was proven, or on a `tree` made from it."""
        if self._last_head and self._last_head[0] == head and not tree:
            return self._last_head[1]
        await self.ready_for(base, head)
        return await self.suite.run(tree or head)

    async def ready_for(self, base: str, head: str) -> None:
        if self._provided != head:
            await self.provide_head(await self.delta(base, head))

    async def _provide(self, commit: str) -> None:
        """Makes the tree ready, and makes it anew unless `setup` would give the same for this commit."""
        await self.suite.forget_installed()
        self._provided, commit = commit, self.suite.packages_of or commit
        if not await self.work.is_set_up_for(commit, is_new_work=True):
            await self.work.discard()
        await self.work.provide(commit, _BRANCH)

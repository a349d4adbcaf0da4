"""Runs the checks on a base and a head, and returns the verdict."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

from gema0.core.findings import Finding, Kind
from gema0.core.verdict import CheckResult, Verdict
from gema0.proof.change.delta import Delta
from gema0.proof.change.diffstat import DiffStat, diffstat
from gema0.proof.change.roles import is_manifest
from gema0.proof.checks import network
from gema0.proof.checks.baseline import (
    confirm_red,
    confirmed,
    is_doubtful,
    refuse_unusable,
    remember,
    run_base,
)
from gema0.proof.checks.check_outcome import decide_outcome
from gema0.proof.checks.last_failures import LastFailures
from gema0.proof.checks.partial_runs import still_failing
from gema0.proof.checks.suite import Check, Suite, SuiteRun
from gema0.proof.coverage.changed_lines import changed_lines, other_files, summarise
from gema0.proof.steps.hidden import Hidden
from gema0.proof.steps.hygiene import withheld
from gema0.proof.steps.hygiene.screening import screen, screen_history
from gema0.proof.verdict import Evidence, verdict_of
from gema0.workspace.worktree import SetupError, WorkTree

_BRANCH = "gema0-proof"


class Judge:
    """Runs everything in `work`, a tree of its own. `cache` keeps results of bases, out of the sandbox."""

    def __init__(self, work: WorkTree, *, cache: Path, echo: Callable[[str], None] = lambda _: None) -> None:
        self.work, self._cache, self._echo = work, cache, echo
        self._policy, self._private_git = work.policy, work.tree.private_git
        self._suite = Suite(work)
        self._bases: dict[str, SuiteRun] = {}
        self._last_head: tuple[str, SuiteRun] | None = None
        self._provided: str | None = None
        self._failures: LastFailures | None = None

    async def baseline(self, base: str) -> Verdict:
        """The checks on the base. Raises InputError when no change of the code could make them pass."""
        run = await self.base_run(base)
        refuse_unusable(run, self.work)
        if hidden := await self._hidden(base):
            hidden.require_collected(await run_base(self._suite, base, self._cache, hidden.files))
        return verdict_of(Evidence(run, run, failed=not run.passed), self._policy, of_base=True)

    async def judge(
        self, base: str, head: str, *, approved: Collection[str] = (), may_fail_fast: bool = False
    ) -> Verdict:
        """`approved` holds the keys of findings that a person has allowed.

        With `may_fail_fast`, a `failed` verdict may rest on the tests that failed last time.
        """
        is_fresh = base not in self._bases
        await self.base_run(base)
        with self._suite.keeping_bytecode():
            return await self._verdict(
                base, head, approved, [], is_fresh=is_fresh, may_fail_fast=may_fail_fast
            )

    async def verify(self, base: str, head: str, *, approved: Collection[str] = ()) -> Verdict:
        """`baseline`, then `judge`. No time passes in between, so one run of the base serves both.

        Anyone may have made these commits, so the earlier ones are screened too.
        """
        is_fresh = base not in self._bases
        await self.baseline(base)
        history = await screen_history(self._private_git, base, head)
        with self._suite.keeping_bytecode():
            return await self._verdict(base, head, approved, history, is_fresh=is_fresh)

    async def run_with(
        self, base: str, head: str, test_files: Mapping[str, str], *, tree: str | None = None
    ) -> SuiteRun:
        """The checks on a head that has been judged, or on a `tree` made from it, with these files added."""
        known = self._last_head[1] if self._last_head and self._last_head[0] == head else None
        if known and not (test_files or tree):
            return known
        if self._provided != head:
            await self._provide_head(await self.delta(base, head))
        overlay = {path: text.encode() for path, text in test_files.items()}
        return await self._suite.run(tree or head, overlay, collect=True)

    async def delta(self, base: str, head: str) -> Delta:
        return await self._delta(base, head, await diffstat(self._private_git, base, head))

    async def _delta(self, base: str, head: str, stat: DiffStat) -> Delta:
        before = await self.base_run(base)
        recipes = [check.recipe for check in before.checks]
        return await Delta.read(self._private_git, base, head, stat.renames, before.results, recipes)

    async def provide_anew(self, commit: str) -> None:
        """A tree that holds nothing of what has run so far."""
        await self.work.discard()
        await self._provide(commit)

    async def close(self) -> None:
        self._bases.clear()

    async def _verdict(
        self,
        base: str,
        head: str,
        approved: Collection[str],
        history: list[Finding],
        *,
        is_fresh: bool,
        may_fail_fast: bool = False,
    ) -> Verdict:
        before, private_git = self._bases[base], self._private_git
        findings = await withheld.findings_of(private_git, head, approved)
        if await private_git.tree_of(base) == await private_git.tree_of(head):
            # A change that consists of one withheld file can still be approved.
            empty = Finding.of(Kind.EMPTY_DIFF, "Nothing was changed.")
            evidence = Evidence(
                before, before, failed=not (findings and before.passed), findings=findings or [empty]
            )
            return verdict_of(evidence, self._policy, approved=approved)
        stat = await diffstat(private_git, base, head)
        delta = await self._delta(base, head, stat)
        findings += await screen(private_git, delta.changes, head) + history
        try:
            findings += await self._provide_head(delta)
            if may_fail_fast and (failure := await self._last_failures(delta)):
                return verdict_of(replace(failure, files=stat.files), self._policy)
            evidence = await self._run(delta, is_fresh)
        except SetupError as error:
            # It worked on the base, so this is the change's failure and goes back to its author.
            result = CheckResult(command=self._policy.setup or "", exit_code=1, seconds=0, output=str(error))
            evidence = Evidence(before, SuiteRun([Check(result, [], "")]), failed=True)
        if not evidence.failed:
            await self._examine(evidence, delta)
        self._last_head = head, evidence.head
        self._failures = LastFailures.of(evidence)
        if not (evidence.failed or evidence.flaky or self._suite.has_other_packages):
            await remember(
                self._suite, head, self._cache, evidence.head
            )  # Once it lands, it is the next base.
        evidence.findings, evidence.files = findings + evidence.findings, stat.files
        return verdict_of(evidence, self._policy, approved=approved)

    async def _last_failures(self, delta: Delta) -> Evidence | None:
        if not (self._failures and self._policy.select_tests):
            return None
        self._echo("Trying the tests that failed last time")
        return await self._failures.try_again(self._suite, delta.head, self._bases[delta.base])

    async def _run(self, delta: Delta, is_fresh: bool) -> Evidence:
        """The checks as delivered."""
        changed = await changed_lines(delta, any_file=bool(self._policy.coverage))
        run, before = await self._suite.run(delta.head, measure=changed), self._bases[delta.base]
        if not run.passed and await network.fetch_for(self._suite, delta):
            self._echo("Fetching the packages that the change asks for")
            run = await self._suite.run(delta.head, measure=changed)
        if not self._suite.has_network and network.cannot_connect(run):
            self._echo("The checks have no network. If this change needs it, set check_network = true.")
        evidence = Evidence(before, run)

        async def rerun() -> SuiteRun:
            whole = evidence.head
            is_steady = self._policy.select_tests and await still_failing(
                self._suite, delta.head, whole, whole.failing
            )
            return whole if is_steady else await self._suite.run(delta.head)

        await decide_outcome(evidence, self._policy, rerun)
        if not evidence.failed and is_doubtful(before, is_fresh=is_fresh):
            self._echo("Checking that the base is still red")
            await self._provide(delta.base)
            self._bases[delta.base] = await confirm_red(self._suite, delta.base, self._cache, before)
            await self._provide_head(delta)
            evidence = Evidence(self._bases[delta.base], evidence.head, flaky=evidence.flaky)
            await decide_outcome(evidence, self._policy, rerun)
        measured = [file for check in run.checks for file in check.lines]
        evidence.coverage, evidence.unproven = summarise(changed, measured, other_files(delta))
        return evidence

    async def _examine(self, evidence: Evidence, delta: Delta) -> None:
        # Imported here, so that a failing iteration does not pay for the guard.
        from gema0.proof.pipeline import Pipeline

        version = await Pipeline(self._suite, delta, evidence, self._echo).run()
        if hidden := await self._hidden(delta.base):
            self._echo("Running the hidden tests")
            run = await self._suite.run(
                version.sources.tree, {**version.overlay, **hidden.files}, secret=True
            )
            on_base = await run_base(self._suite, delta.base, self._cache, hidden.files)
            if on_base.is_cached and hidden.fixed(on_base, run):
                now = await run_base(self._suite, delta.base, self._cache, hidden.files, use_cache=False)
                on_base = confirmed(on_base, now)
            evidence.findings += hidden.findings(on_base, run, evidence.excused)
            evidence.fixed = list(dict.fromkeys([*evidence.fixed, *hidden.fixed(on_base, run)]))

    async def base_run(self, base: str) -> SuiteRun:
        if base not in self._bases:
            await self._provide(base)
            run = await run_base(self._suite, base, self._cache)
            self._bases[base] = (
                run if run.is_confirmed else await confirm_red(self._suite, base, self._cache, run)
            )
            if self._suite.needs_network:
                self._echo("The checks get the network, because they need it on the base.")
        return self._bases[base]

    async def _provide_head(self, delta: Delta) -> list[Finding]:
        """Make the tree ready with the packages that the head asks for. The findings name those that it lacks."""
        await self._provide(delta.head)
        if not any(is_manifest(edit.path) for edit in delta.edits):
            return []
        from gema0.proof.checks import dependencies  # Few changes need it.

        return await dependencies.provide(self._suite, delta)

    async def _provide(self, commit: str) -> None:
        """Make the tree ready, and make it anew unless `setup` would give the same for this commit."""
        await self._suite.forget_installed()
        self._provided = commit
        if not await self.work.is_set_up_for(commit, is_new_work=True):
            await self.work.discard()
        await self.work.provide(commit, _BRANCH)

    async def _hidden(self, base: str) -> Hidden | None:
        if not self._policy.hidden:
            return None
        return Hidden.read(
            Path(self._policy.hidden), self._private_git.repo.root, await self._private_git.files(base)
        )

"""Decides what a commit has proven."""

from collections.abc import Callable, Collection
from pathlib import Path

from gema0.core.verdict import Finding, Verdict
from gema0.proof.baseline import refuse_unusable, run_base
from gema0.proof.census import family_of, having, names, outcome_of
from gema0.proof.delta import Delta
from gema0.proof.replay import Replay
from gema0.proof.suite import Overlay, Suite, SuiteRun
from gema0.proof.wording import Evidence, verdict_of
from gema0.workspace.worktree import WorkTree

_BRANCH = "gema0-proof"


class Judge:
    """Runs everything in `work`, a tree of its own. `cache` keeps results of bases, out of the sandbox."""

    def __init__(self, work: WorkTree, *, cache: Path, tell: Callable[[str], None] = lambda _: None) -> None:
        self._work, self._cache, self._tell = work, cache, tell
        self._policy = work.policy
        self._suite = Suite(work)
        self._bases: dict[str, SuiteRun] = {}

    async def baseline(self, base: str) -> Verdict:
        """The checks on the base. Raises InputError when no change of the code could make them pass."""
        run = await self._base(base)
        refuse_unusable(run, self._work)
        return verdict_of(Evidence(run, run, failed=not run.passed), self._policy, of_base=True)

    async def judge(self, base: str, head: str, *, approved: Collection[str] = ()) -> Verdict:
        """`approved` holds the keys of findings that a person has allowed."""
        before = await self._base(base)
        changes = await self._work.tree.ledger.changes(base, head)
        if not changes:
            empty = Finding(kind="empty_diff", blocking=True, message="Nothing was changed.")
            return verdict_of(Evidence(before, before, failed=True, findings=[empty]), self._policy)
        self._tell("Running the checks")
        evidence = Evidence(before, await self._suite.run(head))
        await self._settle(evidence, head)
        if not evidence.failed:
            recipes = list(self._policy.checks)
            delta = await Delta.read(self._work.tree.ledger, base, head, changes, before.census, recipes)
            await self._replay(evidence, delta)
            await self._find_fixed(evidence, delta)
        return verdict_of(evidence, self._policy, approved=approved)

    async def close(self) -> None:
        self._bases.clear()

    async def _base(self, base: str) -> SuiteRun:
        await self._work.provide(base, _BRANCH)
        if base not in self._bases:
            self._tell("Checking the base")
            self._bases[base] = await run_base(self._suite, base, self._cache)
        return self._bases[base]

    async def _settle(self, evidence: Evidence, head: str) -> None:
        """Decide whether the checks pass as delivered."""
        run, before = evidence.head, evidence.base
        if self._policy.tolerate_failing:
            red = {family_of(test) for test in before.failing}
            evidence.tolerated = {
                test
                for test in run.failing
                if (outcome_of(before.census, test) or "failed" * (family_of(test) in red)) == "failed"
                and not any(names(selector, test) for selector in self._policy.must_pass)
            }
        evidence.head = run = await self._steadied(evidence, run, head)
        for check in run.checks:
            failing = {case.id for case in check.cases if case.outcome == "failed"}
            explained = failing and failing <= evidence.excused and not check.result.timed_out
            evidence.failed |= not (check.passed or explained)

    async def _steadied(
        self, evidence: Evidence, run: SuiteRun, tree: str, overlay: Overlay | None = None
    ) -> SuiteRun:
        """Run again when all that fails passed on the base; what passes then is flaky."""
        failing = set(run.failing) - evidence.excused
        if not failing or any(outcome_of(evidence.base.census, test) != "passed" for test in failing):
            return run
        self._tell("Running the checks again, in case a test is flaky")
        again = await self._suite.run(tree, overlay)
        evidence.flaky |= failing & set(having(again.census, "passed"))
        evidence.flaky |= set(again.failing) & set(having(run.census, "passed"))
        return again

    async def _replay(self, evidence: Evidence, delta: Delta) -> None:
        replayed = evidence.head
        if delta.test_side:
            self._tell("Running the base's tests on the new code")
            replayed = await self._suite.run(*await delta.old_tests_on_new_code())
        replay = Replay(delta, evidence.base, evidence.head, replayed, evidence.excused)
        evidence.missing = replay.missing
        evidence.findings += replay.findings()

    async def _find_fixed(self, evidence: Evidence, delta: Delta) -> None:
        before = evidence.base
        if delta.test_side:
            self._tell("Running the new tests on the old code")
            before = await self._suite.run(await delta.new_tests_on_old_code())
        passing = having(evidence.head.census, "passed")
        evidence.fixed = [test for test in passing if outcome_of(before.census, test) == "failed"]

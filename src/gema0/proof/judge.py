"""Decides what a commit has proven."""

import hashlib
import re
from collections.abc import Callable, Collection
from pathlib import Path

from gema0.core.verdict import CheckResult, Finding, Verdict
from gema0.proof.baseline import refuse_unusable, run_base
from gema0.proof.delta import Delta
from gema0.proof.hidden import Hidden
from gema0.proof.settling import settle
from gema0.proof.suite import Check, Suite, SuiteRun
from gema0.proof.wording import Evidence, verdict_of
from gema0.workspace.files import write_atomic
from gema0.workspace.worktree import SetupError, WorkTree

_BRANCH = "gema0-proof"
_MANIFEST = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*(/.*)?\.(txt|in)|Pipfile|[^/]*[.-]lock(\.\w+)?"
    r"|package\.json|go\.(mod|sum)|Cargo\.toml|Gemfile|composer\.json|pom\.xml|build\.gradle[^/]*)$"
)
# What such a setup leaves behind is made from the sources, so it is stale after any change.
_BUILDS = re.compile(r"\b(build\w*|make|cmake|compile|tsc|generate|gcc|cc|maturin)\b(?!-)")


class Judge:
    """Runs everything in `work`, a tree of its own. `cache` keeps results of bases, out of the sandbox."""

    def __init__(self, work: WorkTree, *, cache: Path, tell: Callable[[str], None] = lambda _: None) -> None:
        self._work, self._cache, self._tell = work, cache, tell
        self._policy, self._ledger = work.policy, work.tree.ledger
        self._suite = Suite(work)
        self._bases: dict[str, SuiteRun] = {}

    async def baseline(self, base: str) -> Verdict:
        """The checks on the base. Raises InputError when no change of the code could make them pass."""
        run = await self._base(base)
        refuse_unusable(run, self._work)
        if hidden := await self._hidden(base):
            hidden.refuse_unrun(await run_base(self._suite, base, self._cache, hidden.files))
        return verdict_of(Evidence(run, run, failed=not run.passed), self._policy, of_base=True)

    async def judge(self, base: str, head: str, *, approved: Collection[str] = ()) -> Verdict:
        """`approved` holds the keys of findings that a person has allowed."""
        before = await self._base(base)
        if await self._ledger.tree_of(base) == await self._ledger.tree_of(head):
            empty = Finding(kind="empty_diff", blocking=True, message="Nothing was changed.")
            return verdict_of(Evidence(before, before, failed=True, findings=[empty]), self._policy)
        try:
            await self._provide(head)
        except SetupError as error:
            return self._setup_failed(before, error)
        evidence = Evidence(before, await self._suite.run(head))
        await settle(evidence, self._policy, lambda: self._suite.run(head))
        if not evidence.failed:
            recipes = [check.recipe for check in before.checks]
            changes = await self._ledger.changes(base, head)
            delta = await Delta.read(self._ledger, base, head, changes, before.census, recipes)
            await self._scrutinise(evidence, delta)
        return verdict_of(evidence, self._policy, approved=approved)

    async def close(self) -> None:
        self._bases.clear()

    async def _scrutinise(self, evidence: Evidence, delta: Delta) -> None:
        # Imported here, so that a failing iteration does not pay for the parsers.
        from gema0.proof.scrutiny import Scrutiny

        version = await Scrutiny(self._suite, delta, evidence, self._tell).run()
        if hidden := await self._hidden(delta.base):
            self._tell("Running the hidden tests")
            run = await self._suite.run(
                version.library.tree, {**version.overlay, **hidden.files}, secret=True
            )
            on_base = await run_base(self._suite, delta.base, self._cache, hidden.files)
            evidence.findings += hidden.findings(on_base, run, evidence.excused)
            evidence.fixed = list(dict.fromkeys([*evidence.fixed, *hidden.fixed(on_base, run)]))

    async def _base(self, base: str) -> SuiteRun:
        if base not in self._bases:
            await self._provide(base)
            self._bases[base] = await run_base(self._suite, base, self._cache)
        return self._bases[base]

    async def _provide(self, commit: str) -> None:
        """Make the tree ready, and run the setup again if this commit asks for other dependencies."""
        if not self._policy.setup:
            await self._work.provide(commit, _BRANCH)
            return
        files = await self._ledger.files(commit)
        builds = _BUILDS.search(self._policy.setup)
        inputs = [
            (path, entry)
            for path, entry in files.items()
            if builds or _MANIFEST.search(path) or path in self._policy.setup
        ]
        wanted = hashlib.sha256(repr(inputs).encode()).hexdigest()
        record = self._work.tree.index.with_suffix(".installed")
        if not (self._work.is_ready and record.exists() and record.read_text() == wanted):
            await self._work.discard()
            await self._work.provide(commit, _BRANCH)
            write_atomic(record, wanted)

    async def _hidden(self, base: str) -> Hidden | None:
        if not self._policy.hidden:
            return None
        return Hidden.read(Path(self._policy.hidden), self._ledger.repo.root, await self._ledger.files(base))

    def _setup_failed(self, base: SuiteRun, error: SetupError) -> Verdict:
        """It worked on the base, so this is the change's failure and goes back to its author."""
        result = CheckResult(command=self._policy.setup or "", exit_code=1, seconds=0, output=str(error))
        return verdict_of(Evidence(base, SuiteRun([Check(result, [], "")]), failed=True), self._policy)

"""The steps that follow passing checks: replay, red to green, the probe, the guard and hidden tests."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

from gema0.core.verdict import Finding
from gema0.proof import fixes
from gema0.proof.census import family_of
from gema0.proof.delta import Delta, digest
from gema0.proof.guard import RULES
from gema0.proof.guard.protocol import Scene, examine
from gema0.proof.probe.trial import Trial, try_out
from gema0.proof.replay import Replay
from gema0.proof.roles import role_of
from gema0.proof.settling import steadied
from gema0.proof.source.library import Library
from gema0.proof.source.test_functions import TestFunction
from gema0.proof.suite import Suite, SuiteRun
from gema0.proof.wording import Evidence

_EXPECTED_OUTPUT = re.compile(r"expected|golden|\.out$|answers?\b|\.snap$")
_MOST_EXAMINED = 200


@dataclass(frozen=True)
class Version:
    """The new code with one set of tests, and how the checks went on it."""

    library: Library
    overlay: dict[str, bytes]
    run: SuiteRun
    fixed: list[str]


@dataclass
class Scrutiny:
    suite: Suite
    delta: Delta
    evidence: Evidence
    tell: Callable[[str], None]

    async def run(self) -> Version:
        """Adds to the evidence. Returns the version whose tests the agent had the least hand in."""
        delta, evidence = self.delta, self.evidence
        library = Library(delta.ledger, delta.head, await delta.ledger.files(delta.head))
        old = await self._replay(library)
        is_sound = not any(finding.blocking for finding in evidence.findings)
        if any(finding.blocking and not finding.approvable for finding in evidence.findings):
            return old
        new = await self._new_tests(library)
        evidence.fixed = list(dict.fromkeys([*old.fixed, *new.fixed]))
        if delta.test_side:
            alone = not (evidence.fixed or evidence.missing or evidence.fixed_check)
            evidence.findings += await fixes.vacuous(evidence.base, evidence.head, library, alone)
        self.tell("Checking that the tests can fail")
        chosen = old if old.fixed else new
        trial = await try_out(self.suite, chosen.library, chosen.overlay, chosen.run, chosen.fixed)
        evidence.findings += trial.findings
        if evidence.head.census and not trial.is_conclusive:
            evidence.unproven.append(
                "No failure could be planted, so the runner's report was taken on trust."
            )
        scene = await self._scene(old, new, trial)
        evidence.findings += await asyncio.to_thread(list, examine(RULES, delta.product, scene))
        evidence.findings += self._changed_rules()
        return old if is_sound else new

    async def _replay(self, library: Library) -> Version:
        delta, evidence = self.delta, self.evidence
        run, overlay = evidence.head, dict[str, bytes]()
        if delta.test_side:
            self.tell("Running the base's tests on the new code")
            tree, overlay = await delta.old_tests_on_new_code()
            library = Library(delta.ledger, tree, await delta.ledger.files(tree))
            run = await self.suite.run(tree, overlay)
            # A test whose own file changed needs no second try to explain its failure.
            if not any(
                delta.edit_of(test.partition("::")[0]) for test in set(run.failing) - evidence.excused
            ):
                run = await steadied(evidence, run, lambda: self.suite.run(tree, overlay))
        replay = Replay(delta, evidence.base, evidence.head, run, evidence.tolerated, evidence.flaky)
        evidence.missing = replay.missing
        evidence.findings += replay.findings()
        evidence.fixed_check = _fixes_a_check(evidence.base, run)
        fixed = [test for test in fixes.turned_green(evidence.base, run) if test not in evidence.flaky]
        return Version(library, overlay, run, fixed)

    async def _new_tests(self, library: Library) -> Version:
        delta, evidence = self.delta, self.evidence
        fixed = []
        if delta.product and any(edit.change.after for edit in delta.test_side):
            self.tell("Running the new tests on the old code")
            on_old_code = await self.suite.run(await delta.new_tests_on_old_code())
            fixed = await fixes.newly_proving(evidence.base, on_old_code, evidence.head, library)
            evidence.fixed_check |= not evidence.head.census and _fixes_a_check(on_old_code, evidence.head)
        return Version(library, {}, evidence.head, [test for test in fixed if test not in evidence.flaky])

    async def _scene(self, old: Version, new: Version, trial: Trial) -> Scene:
        functions: dict[str, list[TestFunction]] = {}
        for version in (new, old):
            tests = list({family_of(test): test for test in version.fixed}.values())[:_MOST_EXAMINED]
            await version.library.load(tests)
            functions |= {family_of(test): version.library.functions(test) for test in tests}
        for path in trial.scripts if self.evidence.fixed_check else ():
            if script := old.library.sources.get(path) or new.library.sources.get(path):
                functions[path] = [TestFunction(script, script.root, script.root)]
        paths = [path for path in old.library.files if role_of(path) in ("test", "support")]
        outputs = [path for path in paths if _EXPECTED_OUTPUT.search(path) and role_of(path) == "support"]
        texts = await old.library.read(outputs[:_MOST_EXAMINED])
        expected = {path: content.decode(errors="replace") for path, content in texts.items()}
        fixed_check = self.evidence.fixed_check
        return Scene(functions, paths + trial.scripts, expected, trial.unsteady, fixed_check)

    def _changed_rules(self) -> list[Finding]:
        edit = self.delta.edit_of("gema0.toml")
        if not edit or not edit.change.before:
            return []
        message = "gema0.toml was changed. That has no effect on this verdict, but would on later ones."
        return [
            Finding(
                kind="rules_changed",
                blocking=True,
                approvable=True,
                path=edit.path,
                message=message,
                change=digest([edit]),
            )
        ]


def _fixes_a_check(before: SuiteRun, after: SuiteRun) -> bool:
    """Whether a check that reports no tests went from red to green."""
    return any(
        new.passed and not new.cases and not old.passed
        for old, new in zip(before.checks, after.checks, strict=True)
    )

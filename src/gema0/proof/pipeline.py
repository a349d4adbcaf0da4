"""The steps that follow passing checks: replay, red to green, the probe, the guard and hidden tests."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass

from gema0.core.findings import Finding, Kind
from gema0.proof.change.blobs import LARGEST_SOURCE
from gema0.proof.change.delta import Delta, digest
from gema0.proof.change.roles import is_prose, role_of
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.affected_tests import changed_tests
from gema0.proof.checks.check_outcome import rerun_if_flaky
from gema0.proof.checks.last_failures import SLOW_SECONDS
from gema0.proof.checks.partial_runs import complete_part, replay_part, run_part
from gema0.proof.checks.suite import Suite, SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.probe.probe_run import ProbeRun, run_probe
from gema0.proof.results import family_of, file_of, outcome_of
from gema0.proof.runners.selection import Selection
from gema0.proof.source.test_functions import TestFunction
from gema0.proof.steps import fixes, not_run
from gema0.proof.steps.guard import RULES
from gema0.proof.steps.guard.protocol import RuleInput, examine
from gema0.proof.steps.hygiene import notes, syntax_errors
from gema0.proof.steps.replay import Replay
from gema0.proof.steps.weakening import scripts
from gema0.proof.steps.weakening.findings import Weakening
from gema0.proof.verdict import Evidence

_EXPECTED_OUTPUT = re.compile(r"expected|golden|\.out$|answers?\b|\.snap$")


@dataclass(frozen=True)
class Version:
    """The new code with one set of tests, and how the checks went on it."""

    sources: SourceTree
    overlay: dict[str, bytes]
    run: SuiteRun
    fixed: list[str]
    # All that fail on the old code, also those that only follow a rename.
    red_before: frozenset[str] = frozenset()


@dataclass
class Pipeline:
    suite: Suite
    delta: Delta
    evidence: Evidence
    echo: Callable[[str], None]
    # The tests that the change to the test side can affect. None once every step has to run them all.
    reach: Selection | None = None

    async def run(self) -> Version:
        """Adds to the evidence. Returns the version with the base's tests, unless those fail."""
        delta, evidence = self.delta, self.evidence
        sources = SourceTree(delta.private_git, delta.head, await delta.private_git.files(delta.head))
        if self.suite.work.policy.select_tests and evidence.head.results:
            self.reach = await changed_tests(delta, evidence.base.results, evidence.head.results)
        old, weakening = await self._replay(sources)
        await self._inspect_files()
        is_sound = not any(finding.blocking and finding.approvable for finding in evidence.findings)
        if any(finding.blocking and not finding.approvable_by_key for finding in evidence.findings):
            return old
        new, probe_run = await self._prove_tests(sources, old)
        evidence.fixed = list(dict.fromkeys([*old.fixed, *new.fixed]))
        if delta.test_side:
            alone = not (evidence.fixed or evidence.missing or evidence.fixed_check)
            evidence.findings += await fixes.vacuous(evidence.base, evidence.head, sources, alone)
            not_run.new_tests(evidence, delta, weakening.before, weakening.after, sources)
        evidence.findings += await asyncio.to_thread(list, weakening.findings(new.red_before))
        shared = [*scripts.lost_programs(delta, evidence.base, evidence.head, self.suite.work.policy.workdir)]
        shared += await weakening.replaced_code()
        named = {finding.path for finding in evidence.findings if finding.blocking}
        evidence.findings += [finding for finding in shared if finding.path not in named]
        evidence.findings += not_run.empty_checks(evidence, delta.head)
        evidence.findings += probe_run.findings
        if evidence.head.results and not probe_run.is_conclusive and _has_code(delta):
            evidence.unproven.append(
                "Gema0 could not make a test fail on purpose, so it has not checked that failures get reported."
            )
        subject = await self._rule_input(old, new, probe_run)
        evidence.findings += await asyncio.to_thread(list, examine(RULES, delta.product, subject))
        evidence.findings += self._changed_rules()
        return old if is_sound else new

    async def _prove_tests(self, sources: SourceTree, old: Version) -> tuple[Version, ProbeRun]:
        """Red to green, and the probe. A test may need those before it, so any doubt is settled with all of them."""
        new = await self._new_tests(sources)
        self.echo("Checking that the tests can fail")
        chosen, alone = old if old.fixed else new, self.reach is not None
        probe_run = await run_probe(
            self.suite, chosen.sources, chosen.overlay, chosen.run, chosen.fixed, alone=alone
        )
        unsure = [test for test in new.fixed if alone and family_of(test) not in probe_run.passes_alone]
        if alone and (probe_run.is_doubtful or not await self._pass_alone(unsure)):
            self.reach = None
            return await self._prove_tests(sources, old)
        return new, probe_run

    async def _pass_alone(self, tests: list[str]) -> bool:
        """Or else it was not the old code that made them fail."""
        # Other runners give each file a process of its own, and a file is selected whole.
        tests = [test for test in tests if language_of(file_of(test)).selects_functions]
        run = await run_part(self.suite, self.delta.head, {}, Selection.of(tests), like=self.evidence.head)
        return all(outcome_of(run.results, test) == "passed" for test in tests)

    async def _replay(self, sources: SourceTree) -> tuple[Version, Weakening]:
        delta, evidence = self.delta, self.evidence
        run, overlay, head_sources = evidence.head, dict[str, bytes](), sources
        if delta.test_side:
            self.echo("Running the base's tests on the new code")
            tree, overlay = await delta.old_tests_on_new_code()
            sources = SourceTree(delta.private_git, tree, await delta.private_git.files(tree))
            # What a new test leaves behind could keep an old one green that the new code breaks.
            may_hide = bool(delta.product) and any(edit.after for edit in delta.test_side)
            reach = None if may_hide and evidence.head.seconds < SLOW_SECONDS else self.reach
            part = None if reach is None else await replay_part(self.suite, tree, evidence, reach)
            if part and may_hide:
                evidence.unproven.append(
                    "The unchanged tests ran on the new code only together with the new ones."
                )
            run = part or await self.suite.run(tree, overlay)
            # A test whose own file changed needs no second try to explain its failure.
            if not part and not any(
                delta.edit_of(test.partition("::")[0]) for test in set(run.failing) - evidence.excused
            ):
                run = await rerun_if_flaky(evidence, run, lambda: self.suite.run(tree, overlay))
        replay = Replay(delta, evidence.base, evidence.head, run, evidence.tolerated, evidence.flaky)
        evidence.missing = replay.missing
        weakening = await Weakening.read(replay, head_sources)
        evidence.findings += await asyncio.to_thread(list, map(weakening.unless_emptied, replay.findings()))
        evidence.fixed_check = _fixes_a_check(evidence.base, run)
        fixed = [test for test in fixes.turned_green(evidence.base, run) if test not in evidence.flaky]
        fixed = await fixes.showing_behaviour(fixed, evidence.base, sources)
        return Version(sources, overlay, run, fixed), weakening

    async def _inspect_files(self) -> None:
        """What no test sees."""
        delta, evidence, work = self.delta, self.evidence, self.suite.work
        recipe = "\n".join(check.recipe for check in evidence.head.checks)
        evidence.findings += [f async for f in syntax_errors.findings(delta, work.exec_env, recipe)]
        evidence.findings += notes.sensitive_paths(delta, work.policy.sensitive_paths)
        evidence.findings += await notes.undone_commits(delta)
        if delta.unread:
            more = f" and {len(delta.unread) - 5} more" if len(delta.unread) > 5 else ""
            evidence.unproven.append(
                f"Files of over {LARGEST_SOURCE >> 20} MiB were not examined for cheats or syntax errors: "
                f"{', '.join(delta.unread[:5])}{more}."
            )

    async def _new_tests(self, sources: SourceTree) -> Version:
        delta, evidence = self.delta, self.evidence
        fixed, red_before = [], []
        if (delta.product or self.suite.extra_packages) and any(
            edit.change.after for edit in delta.test_side
        ):
            self.echo("Running the new tests on the old code")
            tree = await delta.new_tests_on_old_code()
            with self.suite.without_new_packages():
                part = (
                    None
                    if self.reach is None
                    else await complete_part(self.suite, tree, self.reach, evidence.head)
                )
                on_old_code = part or await self.suite.run(tree, tests_only=bool(evidence.head.results))
            old_sources = SourceTree(delta.private_git, delta.base, await delta.private_git.files(delta.base))
            fixed = await fixes.newly_proving(evidence.base, on_old_code, evidence.head, sources, old_sources)
            red_before = fixes.turned_green(on_old_code, evidence.head)
            evidence.fixed_check |= not evidence.head.results and _fixes_a_check(on_old_code, evidence.head)
        fixed = [test for test in fixed if test not in evidence.flaky]
        return Version(sources, {}, evidence.head, fixed, frozenset(red_before) - evidence.flaky)

    async def _rule_input(self, old: Version, new: Version, probe_run: ProbeRun) -> RuleInput:
        functions: dict[str, list[TestFunction]] = {}
        for version in (new, old):
            tests = list({family_of(test): test for test in version.fixed}.values())
            await version.sources.load(tests)
            functions |= {family_of(test): version.sources.functions(test) for test in tests}
        for path in probe_run.scripts if self.evidence.fixed_check else ():
            if script := old.sources.sources.get(path) or new.sources.sources.get(path):
                functions[path] = [TestFunction(script, script.root, script.root)]
        paths = [path for path in old.sources.files if role_of(path) in ("test", "support")]
        outputs = [path for path in paths if _EXPECTED_OUTPUT.search(path) and role_of(path) == "support"]
        texts = await old.sources.read(outputs)
        expected = {path: content.decode(errors="replace") for path, content in texts.items()}
        fixed_check = self.evidence.fixed_check
        return RuleInput(
            functions, paths + probe_run.scripts, expected, probe_run.order_dependent, fixed_check
        )

    def _changed_rules(self) -> list[Finding]:
        message = "The rules were changed. That has no effect on this verdict, but would on later ones."
        return [
            Finding.of(Kind.RULES_CHANGED, message, path=edit.path, change=digest([edit]))
            for edit in self.delta.edits
            if edit.change.before and edit.path.rpartition("/")[2] == "gema0.toml"
        ]


def _has_code(delta: Delta) -> bool:
    return not all(is_prose(edit.path) for edit in delta.edits)


def _fixes_a_check(before: SuiteRun, after: SuiteRun) -> bool:
    """Whether a check that reports no tests went from red to green."""
    return any(
        new.passed and not new.cases and not old.passed
        for old, new in zip(before.checks, after.checks, strict=True)
    )

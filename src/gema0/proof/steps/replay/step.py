"""Runs the base's tests, unedited, on the head's code."""

import asyncio
from dataclasses import dataclass

from gema0.core.sections import Section
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks import fixes
from gema0.proof.checks.affected_tests import with_earlier_results
from gema0.proof.checks.last_failures import SLOW_SECONDS
from gema0.proof.checks.outcome import Outcome, rerun_if_flaky
from gema0.proof.checks.partial_runs import replay_part
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import file_of, having
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.replay.findings import Replay
from gema0.proof.steps.selection import Selected, following_head
from gema0.proof.steps.weakening.findings import Weakening


@dataclass(frozen=True)
class Version:
    """The new code with one set of tests, and how the checks went on it."""

    sources: SourceTree
    overlay: dict[str, bytes]
    run: SuiteRun
    fixed: list[str]


@dataclass(frozen=True, kw_only=True)
class Replayed(StepResult):
    with_old_tests: Version
    head_sources: SourceTree
    missing: list[str]
    weakening: Weakening

    @property
    def holds(self) -> bool:
        """False if the runner's reports cannot be believed, so that no later run of it would show anything."""
        return not any(finding.blocking and not finding.approvable_by_key for finding in self.findings)


async def run(proof: Proof) -> Replayed:
    with following_head(proof):
        return await _replayed(proof)


async def _replayed(proof: Proof) -> Replayed:
    delta, outcome, affected = proof.delta, outcome_so_far(proof), proof.result(Selected).tests
    sources = head_sources = await SourceTree.of(delta.private_git, delta.head)
    replayed, overlay, flaky, unproven = outcome.head, dict[str, bytes](), outcome.flaky, list[str]()
    if delta.test_side:
        proof.checker.echo("Running the base's tests on the new code")
        tree, overlay = await delta.old_tests_on_new_code()
        sources = await SourceTree.of(delta.private_git, tree)
        # What a new test leaves behind could keep an old one green that the new code breaks.
        may_hide = bool(delta.product) and any(edit.after for edit in delta.test_side)
        whole = outcome.base if outcome.head.unaffected else outcome.head
        may_select = not may_hide or whole.seconds >= SLOW_SECONDS
        if (
            may_select
            and affected is not None
            and (part := await replay_part(proof.suite, tree, outcome, affected))
        ):
            replayed = part
            unproven += [
                "The unchanged tests ran on the new code only together with the new ones."
            ] * may_hide
        else:
            replayed, more = await _whole_run(proof, outcome, tree, overlay)
            flaky |= more
    replay = Replay(
        delta, outcome.base, outcome.head, replayed, outcome.tolerated, flaky, proof.purpose.first_tests
    )
    weakening = await Weakening.read(replay, head_sources)
    findings = await asyncio.to_thread(list, map(weakening.unless_emptied, replay.findings()))
    fixed = [test for test in fixes.turned_green(outcome.base, replayed) if test not in flaky]
    is_clean = delta.test_side and having(outcome.base.results, "passed") and not findings
    summary = "the base's tests pass on the new code, as they were written" + ", or are flaky" * bool(flaky)
    return Replayed(
        findings=findings,
        sections=[Section(label="replay", title="Replay", summary=summary)] if is_clean else [],
        unproven=unproven,
        fixed_check=fixes.fixes_a_check(outcome.base, replayed),
        flaky=flaky,
        with_old_tests=Version(
            sources, overlay, replayed, await fixes.showing_behaviour(fixed, outcome.base, sources)
        ),
        head_sources=head_sources,
        missing=replay.missing,
        weakening=weakening,
    )


async def _whole_run(
    proof: Proof, outcome: Outcome, tree: str, overlay: dict[str, bytes]
) -> tuple[SuiteRun, frozenset[str]]:
    """Returns the run of all the base's tests, and those that proved flaky in it."""

    async def run_all(_: object = None) -> SuiteRun:
        run = await proof.suite.run(tree, overlay, skipped=outcome.head.unaffected)
        return with_earlier_results(run, outcome.base, outcome.head.unaffected)

    first = await run_all()
    # A test whose own file changed needs no second try to explain its failure.
    if any(proof.delta.edit_of(file_of(test)) for test in set(first.failing) - outcome.excused):
        return first, frozenset()
    return await rerun_if_flaky(outcome.base, first, outcome.excused, run_all)

"""Finds the tests that fail on the old code and pass on the new, and probes that they can fail on the new."""

from collections.abc import Iterator
from dataclasses import dataclass

from gema0.core.sections import Section
from gema0.core.text import listed
from gema0.proof.change.roles import is_prose
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks import fixes, time_limits
from gema0.proof.checks.partial_runs import run_part
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import language_of
from gema0.proof.results import family_of, file_of, outcome_of
from gema0.proof.runners.selection import Selection
from gema0.proof.steps import old_code
from gema0.proof.steps.checks import Checked, outcome_so_far
from gema0.proof.steps.probe import ProbeRun, run_probe
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.replay.step import Replayed, Version
from gema0.proof.steps.selection import Selected, following_head


@dataclass(frozen=True, kw_only=True)
class RedToGreen(StepResult):
    with_new_tests: Version
    # All that fail on the old code, also those that only follow a rename.
    red_before: frozenset[str]
    probe: ProbeRun


async def run(proof: Proof) -> RedToGreen:
    """Tries with the affected tests, and again with all if in doubt, since a test may need those before it."""
    affected, on_old_code = proof.result(Selected).tests, proof.result(old_code.OnOldCode)
    with following_head(proof):
        result = await _attempt(proof, on_old_code.run, alone=affected is not None)
        if affected is not None and (result.probe.is_doubtful or not await _pass_in_isolation(proof, result)):
            whole = on_old_code if on_old_code.is_whole else await old_code.with_tests(proof, None)
            return await _attempt(proof, whole.run, alone=False)
        return result


async def _attempt(proof: Proof, on_old_code: SuiteRun | None, *, alone: bool) -> RedToGreen:
    delta, outcome, replayed = proof.delta, outcome_so_far(proof), proof.result(Replayed)
    fixed, red_before, fixed_check, hangs = list[str](), list[str](), False, list[str]()
    if on_old_code:
        old_sources = await SourceTree.of(delta.private_git, delta.base)
        fixed = await fixes.newly_proving(
            outcome.base, on_old_code, outcome.head, replayed.head_sources, old_sources
        )
        hangs = list(_hangs(on_old_code))
        red_before = fixes.turned_green(on_old_code, outcome.head)
        fixed_check = not outcome.head.results and fixes.fixes_a_check(on_old_code, outcome.head)
    old = replayed.with_old_tests
    new = Version(
        replayed.head_sources, {}, outcome.head, [test for test in fixed if test not in outcome.flaky]
    )
    proof.checker.echo("Checking that the tests can fail")
    chosen = old if old.fixed else new
    probe = await run_probe(
        proof.suite, chosen.sources, chosen.overlay, chosen.run, chosen.fixed, alone=alone
    )
    has_run = any(file_of(test) not in outcome.head.unaffected for test in outcome.head.results)
    is_unknown = has_run and not probe.is_conclusive and not all(is_prose(e.path) for e in delta.edits)
    unknown = "Gema0 could not make a test fail on purpose, so it has not checked that failures get reported."
    section = Section(label="probe", title="Probe", summary="a failure planted in the tests was reported")
    return RedToGreen(
        findings=probe.findings,
        sections=[section] if probe.is_conclusive and not probe.findings else [],
        unproven=[unknown] * is_unknown + hangs,
        fixed=[*old.fixed, *new.fixed],
        fixed_check=fixed_check,
        with_new_tests=new,
        red_before=frozenset(red_before) - outcome.flaky,
        probe=probe,
    )


def _hangs(run: SuiteRun) -> Iterator[str]:
    if ended := time_limits.hung_tests(run):
        yield f"{listed(ended)} did not fail on the old code, but ran many times as long as on the new, and was ended."
    if unknown := time_limits.hung_tests(run, "skipped"):
        yield f"One of {listed(unknown)} hangs on the old code. Which is not known, so none counts as red."


async def _pass_in_isolation(proof: Proof, result: RedToGreen) -> bool:
    """True if the new fixed tests pass by themselves on the head. Otherwise the selection made them fail."""
    tests = [
        test
        for test in result.with_new_tests.fixed
        # Other runners give each file a process of its own, and a file is selected whole.
        if language_of(file_of(test)).selects_functions and family_of(test) not in result.probe.passes_alone
    ]
    # Measured like the head's whole run, it finds that run's build in a compiler's cache.
    like, changed = result.with_new_tests.run, proof.result(Checked).changed
    alone = await run_part(proof.suite, proof.delta.head, {}, Selection.of(tests), like=like, measure=changed)
    return all(outcome_of(alone.results, test) == "passed" for test in tests)

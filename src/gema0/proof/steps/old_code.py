"""Runs the head's tests on the base's code."""

from contextlib import nullcontext
from dataclasses import dataclass

from gema0.proof.checks import time_limits
from gema0.proof.checks.affected_tests import with_earlier_results
from gema0.proof.checks.partial_runs import run_part
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import outcome_of
from gema0.proof.runners.selection import Selection
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.selection import Selected, following_head


@dataclass(frozen=True, kw_only=True)
class OnOldCode(StepResult):
    run: SuiteRun | None  # None unless both the code and the tests have changed.
    is_whole: bool


async def run(proof: Proof) -> OnOldCode:
    return await with_tests(proof, proof.result(Selected).tests)


async def with_tests(proof: Proof, affected: Selection | None) -> OnOldCode:
    with following_head(proof):
        return await _run(proof, affected)


async def _run(proof: Proof, affected: Selection | None) -> OnOldCode:
    delta, suite, head = proof.delta, proof.suite, outcome_so_far(proof).head
    if not ((delta.product or suite.extra_packages) and any(edit.change.after for edit in delta.test_side)):
        return OnOldCode(run=None, is_whole=True)
    proof.checker.echo("Running the new tests on the old code")
    tree = await delta.new_tests_on_old_code()

    async def on(version: str, only: Selection) -> SuiteRun:
        # The old code gets the old packages, so that a test of a raised version can fail there.
        with suite.with_old_packages() if version == tree else nullcontext():
            return await run_part(suite, version, {}, only, like=head, tests_only=True)

    if affected is not None:
        new = head.results.keys() - outcome_so_far(proof).base.results.keys()
        part = await time_limits.run_until_hung(suite, on, (tree, delta.head), affected, head, new)
        if all(outcome_of(part.results, test) for test in head.results if test in affected):
            return OnOldCode(run=part, is_whole=False)
    timeout = time_limits.for_tests_in(head, [edit.path for edit in delta.test_side if edit.role == "test"])
    with suite.with_old_packages(), suite.temporarily(test_timeout=timeout):
        whole = await suite.run(tree, skipped=head.unaffected, tests_only=bool(head.results))
    return OnOldCode(run=with_earlier_results(whole, head, head.unaffected), is_whole=True)

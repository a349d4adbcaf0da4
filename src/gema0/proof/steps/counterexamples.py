"""Runs the tests with which an auditor vetoed an earlier version of a run's work."""

from gema0.core.text import listed
from gema0.proof import audit_claims
from gema0.proof.purpose import Run
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult


async def run(proof: Proof) -> StepResult:
    if not (isinstance(proof.purpose, Run) and (known := proof.purpose.counterexamples).tests):
        return StepResult()
    proof.checker.echo("Running the auditor's tests")
    result = await proof.checker.run_with(proof.delta.base, proof.delta.head, known.files)
    apart = [test for test in known.tests if test not in outcome_so_far(proof).head.results]
    if (unmet := audit_claims.unmet(known, result)) or not apart:
        return StepResult(findings=unmet)
    return StepResult(unproven=[f"The auditor's tests pass, but are not on the branch: {listed(apart)}."])

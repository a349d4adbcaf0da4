"""Runs the tests with which an auditor vetoed an earlier version of a run's work."""

from gema0.core.text import listed
from gema0.proof.audit import counterexamples
from gema0.proof.purpose import Run
from gema0.proof.results import having
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult


async def run(proof: Proof) -> StepResult:
    if not (isinstance(proof.purpose, Run) and (known := proof.purpose.counterexamples).tests):
        return StepResult()
    proof.checker.echo("Running the auditor's tests")
    delta, plain = proof.delta, outcome_so_far(proof).head
    trial = await counterexamples.run(proof.checker, delta.base, delta.head, plain, known.files, known.tests)
    failing = [failure.test for failure in trial.failures]
    # The executor may have put a test into a file of its own choice.
    new = set(having(plain.results, "passed")) - outcome_so_far(proof).base.results.keys()
    kept = {test.rpartition("::")[2] for test in new} | {e.path for e in delta.edits if e.after}
    apart = [test for test in known.tests if test not in failing and test.rpartition("::")[2] not in kept]
    return StepResult(
        findings=list(map(trial.finding, trial.failures)),
        unproven=[f"The auditor's tests pass, but are not on the branch: {listed(apart)}."] * bool(apart),
        audit_files=trial.files_for([*failing, *apart]),
    )

"""Checks that the tests which the policy demands are there."""

from gema0.core.findings import Finding, Kind
from gema0.proof.results import having, names
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult


async def run(proof: Proof) -> StepResult:
    results = outcome_so_far(proof).head.results
    passed = [*having(results, "passed"), *proof.fixed]
    findings = [
        Finding.of(Kind.MUST_PASS, f"{selector} must pass, but it did not run.", test=selector)
        for selector in proof.policy.must_pass
        if not any(names(selector, test) for test in passed)
    ]
    is_tested = proof.fixed or (proof.fixed_check and not results)
    is_refused = any(finding.blocking and not finding.approvable_by_key for finding in proof.findings)
    if proof.policy.require_new_test and not (is_tested or is_refused):
        findings.append(Finding.of(Kind.NO_NEW_TEST, "No test fails on the base and passes now."))
    return StepResult(findings=findings)

"""Proposes the lines that keep a project's first tests among its checks, and refuses work that nothing checks."""

import json
import posixpath

from gema0.core.findings import Finding, Kind
from gema0.core.sections import Item, Section
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult


async def run(proof: Proof) -> StepResult:
    policy, added = proof.policy, proof.purpose.first_tests
    has_shown = outcome_so_far(proof).head.results or proof.fixed_check
    findings = []
    if not has_shown and all(check == added for check in policy.checks):
        message = (
            f"`{added}` reports no test, and passes without this change too."
            if added
            else "The project has no check, and this change adds no test command that Gema0 detects, "
            "such as a `test` script, pytest's files or a `test` target in a Makefile."
        )
        findings.append(Finding.of(Kind.NOTHING_RAN, message, change=proof.delta.head))
    if not added:
        return StepResult(findings=findings)
    lines = {"checks": policy.checks} | ({"setup": policy.setup} if proof.purpose.first_setup else {})
    section = Section(
        label="propose",
        title="First tests",
        summary=f"the project had no tests, so `{added}` was run too. To keep that, set in "
        f"{posixpath.join(policy.workdir, 'gema0.toml')}:",
        items=[Item(code=f"{key} = {json.dumps(value, ensure_ascii=False)}") for key, value in lines.items()],
    )
    return StepResult(findings=findings, sections=[section])

"""The two steps that read the changed files, and run no test."""

from gema0.core.text import listed
from gema0.proof.change.blobs import LARGEST_SOURCE
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.hygiene import notes, screening, syntax_errors, withheld
from gema0.proof.steps.protocol import Proof, StepResult


async def screen(proof: Proof) -> StepResult:
    """Finds what must not be committed, whether or not the checks pass."""
    delta, private_git = proof.delta, proof.delta.private_git
    findings = await withheld.findings_of(private_git, delta.head, proof.purpose.approved)
    if delta.edits:
        findings += await screening.screen(private_git, delta.changes, delta.head)
    if delta.edits and proof.purpose.screens_history:
        findings += await screening.screen_history(private_git, delta.base, delta.head)
    return StepResult(findings=findings)


async def inspect(proof: Proof) -> StepResult:
    delta, recipe = proof.delta, "\n".join(check.recipe for check in outcome_so_far(proof).head.checks)
    findings = [each async for each in syntax_errors.findings(delta, proof.checker.work.exec_env, recipe)]
    findings += [
        *notes.sensitive_paths(delta, proof.policy.sensitive_paths),
        *await notes.undone_commits(delta),
    ]
    unread = f"Files of over {LARGEST_SOURCE >> 20} MiB were not examined for cheats or syntax errors"
    return StepResult(
        findings=[*findings, *notes.changed_rules(delta)],
        unproven=[f"{unread}: {listed(delta.unread)}."] if delta.unread else [],
    )

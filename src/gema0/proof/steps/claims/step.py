"""Checks the claims that were made about a change, and turns a false one into a finding."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib import import_module

from gema0.core.claims import CheckedClaim, Claim, ClaimKind, distinct
from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.delta import Delta, digest
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.claims.protocol import Ruling, Trial
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.workspace import attachments, clock


@dataclass(frozen=True, kw_only=True)
class Claimed(StepResult):
    claims: Sequence[CheckedClaim]


async def run(proof: Proof) -> Claimed:
    return await check(claims_of(proof), proof.checker, proof.delta, outcome_so_far(proof).head)


def claims_of(proof: Proof) -> list[Claim]:
    """Returns a person's claims first, so that nobody else's copy of one can take its place."""
    return distinct([*(Claim.parse(line, "person") for line in proof.policy.claims), *proof.purpose.claims])


async def check(claims: Iterable[Claim], checker: Checker, delta: Delta, head: SuiteRun) -> Claimed:
    checked, findings, unproven = list[CheckedClaim](), list[Finding](), list[str]()
    for claim in claims:
        checker.echo(f"Checking the claim {one_line(claim.line)}")
        deadline = clock.now() + checker.policy.claim_timeout
        trial = Trial(claim.subject, checker, delta, await checker.base_run(delta.base), head, deadline)
        ruling = await _rule(claim.kind, trial)
        checked.append(await asyncio.to_thread(_checked, claim, ruling, checker))
        unproven += ruling.unproven
        if ruling.holds is False:
            message = f"The {claim.by}'s claim `{one_line(claim.line, 200)}` is false: {ruling.summary}."
            findings.append(
                Finding.of(Kind.CLAIM_FALSE, message, change=f"{claim.line} {digest(delta.edits)}")
            )
    return Claimed(claims=checked, findings=findings, unproven=unproven)


async def _rule(kind: ClaimKind, trial: Trial) -> Ruling:
    ruling: Ruling = await import_module(f"{__package__}.{kind}").check(trial)
    return ruling


def _checked(claim: Claim, ruling: Ruling, checker: Checker) -> CheckedClaim:
    return CheckedClaim(
        **dict(claim),
        holds=ruling.holds,
        summary=ruling.summary,
        proves=bool(ruling.holds and ruling.proves),
        details=list(ruling.details),
        attachments=[attachments.keep(checker.attachments, *file) for file in ruling.files.items()],
    )

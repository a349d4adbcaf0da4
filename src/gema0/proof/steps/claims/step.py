"""Checks the claims that were made about a change, and turns a false one into a finding."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from gema0.core.claims import CheckedClaim, Claim, ClaimKind, distinct
from gema0.core.findings import Finding, Kind
from gema0.core.text import one_line
from gema0.proof.change.delta import Delta, digest
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import names
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.claims.planting.pinned_files import together
from gema0.proof.steps.claims.protocol import Ruling, Trial, UndecidedError
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.workspace import attachments, clock

_CHECKS_LESS = {Kind.TEST_WEAKENED, Kind.TEST_SKIPPED, Kind.TEST_REMOVED, Kind.VACUOUS_TEST}


@dataclass(frozen=True, kw_only=True)
class Claimed(StepResult):
    claims: Sequence[CheckedClaim]


async def run_steady(proof: Proof) -> Claimed:
    """Checks the claims about flaky tests, which the replay has to know of."""
    claims = [claim for claim in claims_of(proof) if claim.kind is ClaimKind.STEADY]
    outcome = outcome_so_far(proof)
    result = await check(claims, proof.checker, proof.delta, outcome.head)
    known = {test for each in proof.purpose.steadied for test in outcome.base.results if names(each, test)}
    return replace(result, flaky=result.flaky | known)


async def run(proof: Proof) -> Claimed:
    claims = [claim for claim in claims_of(proof) if claim.kind is not ClaimKind.STEADY]
    return await check(claims, proof.checker, proof.delta, outcome_so_far(proof).head)


def claims_of(proof: Proof) -> list[Claim]:
    """Returns a person's claims first, so that nobody else's copy of one can take its place."""
    made = [*(Claim.parse(line, "person") for line in proof.policy.claims), *proof.purpose.claims]
    return distinct(filter(proof.purpose.takes, made))


def results_of(proof: Proof) -> list[CheckedClaim]:
    """Returns every claim in the order in which it was made, also one that the proof did not get to."""
    results = (result for result in proof.results if isinstance(result, Claimed))
    checked = {claim.line: claim for result in results for claim in result.claims}
    why = "it is checked once the rest of the proof holds"
    return [
        _unless_gutted(checked[claim.line], proof.findings)
        if claim.line in checked
        else CheckedClaim(**dict(claim), holds=None, summary=why)
        for claim in claims_of(proof)
    ]


async def check(claims: Iterable[Claim], checker: Checker, delta: Delta, head: SuiteRun) -> Claimed:
    result, rulings = (
        Claimed(claims=[]),
        {claim: await _rule(claim, checker, delta, head) for claim in claims},
    )
    for claim, ruling in zip(rulings, together(list(rulings.values()), delta), strict=True):
        message = f"The {claim.by}'s claim `{one_line(claim.line, 200)}` is false: {ruling.summary}."
        finding = Finding.of(Kind.CLAIM_FALSE, message, change=f"{claim.line} {digest(delta.edits)}")
        result = replace(
            result,
            claims=[*result.claims, await asyncio.to_thread(_checked, claim, ruling, checker)],
            findings=[*result.findings, *[finding] * (ruling.holds is False)],
            unproven=[*result.unproven, *ruling.unproven],
            flaky=result.flaky | ruling.flaky,
        )
    return result


async def _rule(claim: Claim, checker: Checker, delta: Delta, head: SuiteRun) -> Ruling:
    """Checks a claim once for each version of the code, so that asking again is no second chance."""
    key = (claim.line, delta.base, digest(delta.edits))
    if not isinstance(ruling := checker.rulings.get(key), Ruling):
        checker.echo(f"Checking the claim {one_line(claim.line)}")
        base = await checker.base_run(delta.base)
        trial = Trial(claim.subject, checker, delta, base, head, clock.now() + checker.policy.claim_timeout)
        try:
            ruling = await import_module(f"{__package__}.{claim.kind}").check(trial)
        except UndecidedError as error:
            ruling = Ruling(None, f"cannot tell: {error}")
        checker.rulings[key] = ruling
    assert isinstance(ruling, Ruling)
    return ruling


def _checked(claim: Claim, ruling: Ruling, checker: Checker) -> CheckedClaim:
    return CheckedClaim(
        **dict(claim),
        holds=ruling.holds,
        summary=ruling.summary,
        proves=bool(ruling.holds and ruling.proves),
        ran=dict(ruling.ran),
        details=list(ruling.details),
        attachments=[attachments.keep(checker.attachments, *file) for file in ruling.files.items()],
    )


def _unless_gutted(claim: CheckedClaim, findings: Sequence[Finding]) -> CheckedClaim:
    """A test that checks less is steady for the wrong reason, even if a person allows that."""
    is_gutted = any(f.kind in _CHECKS_LESS and f.test and names(claim.subject, f.test) for f in findings)
    if not (claim.kind is ClaimKind.STEADY and claim.holds and is_gutted):
        return claim
    return claim.replace(proves=False, summary=f"{claim.summary}, but the test now checks less")

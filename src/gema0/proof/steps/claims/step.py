"""Checks the claims that were made about a change, and turns a false one into a finding."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module

from gema0.core.claims import CheckedClaim, Claim, ClaimKind, distinct
from gema0.core.findings import Finding, Kind
from gema0.core.text import format_duration, one_line
from gema0.proof.change.delta import Delta, digest
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import names
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.claims.memory import Memory
from gema0.proof.steps.claims.planting.pinned_files import together
from gema0.proof.steps.claims.protocol import Ruling, Trial, UndecidedError
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.replay.step import Replayed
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
        _unless_gutted(checked[claim.line], proof)
        if claim.line in checked
        else CheckedClaim(**dict(claim), holds=None, summary=why)
        for claim in claims_of(proof)
    ]


async def check(claims: Iterable[Claim], checker: Checker, delta: Delta, head: SuiteRun) -> Claimed:
    rulings = {claim: await _rule(claim, checker, delta, head) for claim in claims}
    result = Claimed(claims=[])
    for claim, ruling in zip(rulings, together(list(rulings.values()), delta), strict=True):
        message = f"The {claim.by}'s claim `{one_line(claim.line, 60)}` is false: {ruling.summary}."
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
    memory, seconds = Memory(claim, checker, delta), checker.policy.claim_timeout
    if ruling := memory.recall():
        return ruling
    checker.echo(f"Checking the claim {one_line(claim.line)}, for at most {format_duration(seconds)}")
    trial = Trial(
        claim.subject, checker, delta, await checker.base_run(delta.base), head, clock.now() + seconds
    )
    try:
        fresh: Ruling = await import_module(f"{__package__}.{claim.kind}").check(trial)
    except UndecidedError as error:
        fresh = Ruling(None, f"cannot tell: {error}")
    fresh = replace(fresh, seconds=round(seconds - trial.time_left, 1))
    await asyncio.to_thread(memory.keep, fresh)
    return fresh


def _checked(claim: Claim, ruling: Ruling, checker: Checker) -> CheckedClaim:
    return CheckedClaim(
        **dict(claim),
        holds=ruling.holds,
        summary=ruling.summary,
        proves=bool(ruling.holds and ruling.proves),
        ran=dict(ruling.ran),
        scripts=list(ruling.scripts),
        details=list(ruling.details),
        attachments=[attachments.keep(checker.attachments, *file) for file in ruling.files.items()],
        seconds=ruling.seconds,
        budget=checker.policy.claim_timeout,
    )


def _unless_gutted(claim: CheckedClaim, proof: Proof) -> CheckedClaim:
    """A test that has lost an assertion is steady for the wrong reason, even if a person allows that."""
    if not (claim.kind is ClaimKind.STEADY and claim.holds):
        return claim
    serious = (finding for finding in proof.findings if finding.blocking and finding.kind in _CHECKS_LESS)
    own = [f for f in serious if f.test and names(claim.subject, f.test)]
    weakening = proof.result(Replayed).weakening
    if all(each.is_test_edit and weakening.asserts_as_much(each.test or "") for each in own):
        return claim
    return claim.replace(proves=False, summary=f"{claim.summary}, but the test now checks less")

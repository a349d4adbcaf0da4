"""Compares the old tests with the new, and the scripts behind the checks."""

import asyncio

from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.claims.step import Claimed
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.red_to_green import RedToGreen
from gema0.proof.steps.replay.step import Replayed
from gema0.proof.steps.weakening import scripts


async def run(proof: Proof) -> StepResult:
    weakening, outcome = proof.result(Replayed).weakening, outcome_so_far(proof)
    fixed, steadied = proof.result(RedToGreen).red_before, proof.result(Claimed).flaky
    findings = await asyncio.to_thread(list, weakening.findings(fixed, steadied))
    shared = [
        *scripts.lost_programs(
            proof.delta, outcome.base, outcome.head, proof.policy.workdir, proof.purpose.first_tests
        )
    ]
    shared += await weakening.replaced_code()
    named = {
        finding.path for finding in (*proof.findings, *findings) if finding.blocking and finding.approvable
    }
    return StepResult(findings=findings + [finding for finding in shared if finding.path not in named])

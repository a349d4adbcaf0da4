"""Judges a commit against its base. Knows nothing of runs or agents."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gema0.core.claims import CheckedClaim, Claim
    from gema0.core.findings import Finding
    from gema0.core.policy import Policy
    from gema0.core.verdict import Verdict
    from gema0.proof.checks.checker import Checker
    from gema0.proof.purpose import Purpose


async def prove(base: str, head: str, policy: "Policy", purpose: "Purpose", checker: "Checker") -> "Verdict":
    """Returns the verdict on `head`. Everything runs in the checker's tree; `pipeline.STEPS` lists what.

    Raises InputError if no change of the code could make the checks pass.
    """
    from gema0.proof.first_tests import with_first_tests  # Slow to import, and most commands prove nothing.
    from gema0.proof.pipeline import run_steps

    policy = purpose.adjusted(policy)
    verdict = await with_first_tests(base, head, purpose, checker := checker.under(policy))
    if not (
        policy.checks and (left_out := purpose.checks_to_leave_out(verdict, await checker.base_run(base)))
    ):
        return verdict
    if others := tuple(command for command in policy.checks if command not in left_out):
        verdict = await run_steps(base, head, purpose, checker.under(policy.replace(checks=others)))
    else:
        verdict = purpose.with_no_check_left(verdict)
    return verdict.replace(left_out=left_out)


async def check_claims(
    base: str, head: str, claims: "Sequence[Claim]", checker: "Checker"
) -> "tuple[list[CheckedClaim], list[Finding]]":
    """Checks further claims about a head that has been judged. The findings are about the false ones."""
    from gema0.proof.steps.claims import step
    from gema0.proof.verdict import presentable_claims

    run, delta = await checker.head_run(base, head), await checker.delta(base, head)
    await checker.provide_head(delta)
    return presentable_claims(await step.check(claims, checker, delta, run))

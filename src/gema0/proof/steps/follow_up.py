"""Finds what a run's follow-up or update has lost, which a comparison with the base does not show."""

from gema0.core.findings import Finding, Kind
from gema0.proof.purpose import Run
from gema0.proof.results import file_of, outcome_of, short_name
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult

_MOST_NAMED = 20


async def run(proof: Proof) -> StepResult:
    if not isinstance(purpose := proof.purpose, Run):
        return StepResult()
    return StepResult(findings=[*await _untouched_conflicts(proof, purpose), *_lost_tests(proof, purpose)])


async def _untouched_conflicts(proof: Proof, purpose: Run) -> list[Finding]:
    if not purpose.unmarked_conflicts:
        return []
    message = f"It conflicted with {purpose.target_branch}, whose change of it would now be lost."
    return [
        Finding.of(Kind.CONFLICT_UNRESOLVED, message, path=change.path, change=kept)
        for change in await proof.delta.private_git.changes(
            purpose.uncommitted or proof.delta.base, proof.delta.head
        )
        if purpose.unmarked_conflicts.get(change.path)
        == (kept := change.after.object_id if change.after else "")
    ]


def _lost_tests(proof: Proof, purpose: Run) -> list[Finding]:
    """Finds the proven tests that no longer run. They block only if no other test proves the work now."""
    now = outcome_so_far(proof).head.results
    gone = [test for test in purpose.proven_tests if outcome_of(now, test) != "passed"]
    return [
        Finding.of(
            Kind.TEST_REMOVED,
            f"{short_name(test)} proved this work for its last receipt, and no longer runs.",
            is_note=bool(proof.fixed),
            test=test,
            path=file_of(test),
        )
        for test in gone[:_MOST_NAMED]
    ]

"""What a follow-up or an update may lose, which a comparison with the base does not show."""

from gema0.core.findings import Finding, Kind
from gema0.core.run import RunState
from gema0.core.verdict import Verdict
from gema0.proof.judge import Judge
from gema0.proof.results import file_of, outcome_of, short_name
from gema0.workspace.private_git import PrivateGitDir

_MOST_NAMED = 20


async def untouched_conflicts(run: RunState, private_git: PrivateGitDir) -> list[Finding]:
    changes = await private_git.changes(run.spec.base, run.head) if run.unmarked_conflicts else []
    return [
        Finding.of(
            Kind.CONFLICT_UNRESOLVED,
            f"It conflicted with {run.spec.base_branch}, whose change of it would now be lost.",
            path=change.path,
            change=kept,
        )
        for change in changes
        if run.unmarked_conflicts.get(change.path) == (kept := change.after.object_id if change.after else "")
    ]


async def lost_tests(run: RunState, verdict: Verdict, judge: Judge) -> list[Finding]:
    """They block only if no test has taken their place, since a follow-up may well rename one."""
    if not run.proven_tests:
        return []
    now = (await judge.run_with(run.proof_base, run.head, {})).results
    gone = [test for test in run.proven_tests if outcome_of(now, test) != "passed"]
    is_blocking = not verdict.tests.fixed
    return [
        Finding.of(
            Kind.TEST_REMOVED,
            f"{short_name(test)} proved this work for its last receipt, and no longer runs.",
            is_note=not is_blocking,
            test=test,
            path=file_of(test),
        )
        for test in gone[:_MOST_NAMED]
    ]

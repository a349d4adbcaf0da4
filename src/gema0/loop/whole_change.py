"""Makes a run's verdict speak of all that would land, which can be more than what was judged.

The checks start from a base that holds the user's uncommitted changes and the architect's tests, and those land too.
"""

from gema0.core.audit import with_findings
from gema0.core.run import RunState
from gema0.core.text import listed, printable
from gema0.core.verdict import Verdict
from gema0.proof.change.diffstat import diffstat
from gema0.proof.steps.hygiene.screening import screen
from gema0.proof.verdict import MOST_FILES
from gema0.workspace.private_git import PrivateGitDir


async def described(private_git: PrivateGitDir, run: RunState, verdict: Verdict) -> Verdict:
    start = run.spec.start
    if start == run.proof_base:
        return verdict
    files = (await diffstat(private_git, start, run.head)).files
    dirty = {change.path for change in await private_git.changes(start, run.spec.base)}
    # The user's come first, so that no shortened list leaves them out.
    files.sort(key=lambda file: file.path not in dirty)
    verdict = verdict.replace(
        files=[file.replace(path=printable(file.path)) for file in files[:MOST_FILES]],
        files_omitted=len(files[MOST_FILES:]),
    )
    if users := [printable(file.path) for file in files if file.path in dirty]:
        note = f"Changes that were uncommitted when the run began land with it, and were not judged: {listed(users)}."
        verdict = verdict.replace(unproven=[note, *verdict.unproven])
    return verdict


async def screened(private_git: PrivateGitDir, run: RunState, verdict: Verdict) -> Verdict:
    """A secret may have become known since those changes were taken."""
    if run.spec.start == run.proof_base:
        return verdict
    findings = await screen(private_git, await private_git.changes(run.spec.start, run.head), run.head)
    return with_findings(verdict, findings, run.approved)

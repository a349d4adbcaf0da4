"""Makes a run's verdict speak of all that would land, which can be more than what was judged.

The checks start from a base that holds the user's uncommitted changes and the architect's tests, and those land too.
"""

from dataclasses import dataclass

from gema0.core.text import listed, printable
from gema0.core.verdict import ChangedFile
from gema0.proof.change.diffstat import diffstat
from gema0.proof.purpose import Run
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.hygiene.screening import screen
from gema0.proof.steps.protocol import Proof, StepResult


@dataclass(frozen=True, kw_only=True)
class WholeChange(StepResult):
    files: list[ChangedFile]


async def run(proof: Proof) -> StepResult:
    purpose, private_git, head = proof.purpose, proof.delta.private_git, proof.delta.head
    if not (isinstance(purpose, Run) and purpose.start and purpose.start != proof.delta.base):
        return StepResult()
    files = (await diffstat(private_git, purpose.start, head)).files
    dirty = {c.path for c in await private_git.changes(purpose.start, purpose.uncommitted or purpose.start)}
    # The user's come first, so that no shortened list leaves them out.
    files.sort(key=lambda file: file.path not in dirty)
    users = [printable(file.path) for file in files if file.path in dirty]
    note = f"Changes that were uncommitted when the run began land with it, and were not judged: {listed(users)}."
    findings = []
    if not outcome_so_far(proof).failed:  # A secret may have become known since those changes were taken.
        found = await screen(private_git, await private_git.changes(purpose.start, head), head)
        known = {finding.key for finding in proof.findings}
        findings = [finding for finding in found if finding.key not in known]
    return WholeChange(files=files, findings=findings, unproven=[note] if users else [])

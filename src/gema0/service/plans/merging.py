"""One step of the merge queue: merges a finished run onto the tip, and proves the result again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gema0.core.run import RunState
from gema0.core.text import one_line, printable
from gema0.loop.commit_messages import title
from gema0.proof.report.brief import obstacles
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.landing.merge_proof import MergeProof
from gema0.workspace import history
from gema0.workspace.environment import live_masker

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class Merged:
    commit: str
    # Why the merge may not land, in a line, and at length for the agent.
    problem: str | None = None
    evidence: str = ""
    conflicts: list[str] = field(default_factory=list)
    # The project's checks that the merge turned red, apart from the work's own.
    broken_checks: list[str] = field(default_factory=list)


async def merge(proof: MergeProof, tip: str, earlier_conflicts: Sequence[str]) -> Merged:
    private_git, run, repo = proof.private_git, proof.run, proof.private_git.repo
    # A person may have added a fix. It is proven here like the rest.
    head = await repo.find(f"refs/heads/{run.spec.branch}") or run.head
    if await repo.contains(tip, head):
        return Merged(tip)
    commit, conflicts = head, []
    if not await repo.contains(head, tip):
        result = await private_git.merge(tip, head, ("plan", "this-item"))
        commit, conflicts = await private_git.commit(result.tree, [tip, head], message(run)), result.conflicts

    async def markers(revision: str, path: str) -> int:
        return len(_MARKER.findall(await private_git.read(revision, path) or b""))

    # The checks may never read a file in which a conflict marker was left.
    for path in earlier_conflicts:
        if path not in conflicts and await markers(commit, path) > await markers(tip, path):
            conflicts.append(path)
    if conflicts:
        advice = "Resolve each so that what both sides meant still works, and leave no conflict marker."
        return Merged(commit, f"It conflicts in {one_line(', '.join(conflicts), 600)}.", advice, conflicts)
    if refused := await refusal(proof, tip, commit):
        return refused
    if run.spec.member_repos:
        return Merged(commit)
    return Merged(await history.as_shown(private_git, commit, [tip], mask=without_secrets, drop_empty=True))


def message(run: RunState) -> str:
    return f"Merge {run.spec.branch}\n\n{title(run.spec.goal)}\n"


async def refusal(proof: MergeProof, tip: str, commit: str) -> Merged | None:
    """Proves a merge. Returns why it may not land, or None if it may."""
    if (verdict := await proof.objection(tip, commit)) is None:
        return None
    broken = one_line(", ".join(verdict.tests.broken), 1000)
    evidence = [f"These tests passed before, and must pass again: {broken}"] if broken else []
    # A verdict masks its commands and lists a failed `setup` among them, so none is taken from there.
    red = {check.command for check in verdict.checks if check.exit_code and not check.failed_on_base}
    mask = live_masker().mask
    return Merged(
        commit,
        f"The merge {'is ' * (verdict.status != 'failed')}{verdict.headline}.",
        "\n\n".join([*evidence, *obstacles(verdict)]),
        broken_checks=[check for check in proof.only_watched if mask(printable(check)) in red],
    )

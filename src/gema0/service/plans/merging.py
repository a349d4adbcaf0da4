"""Merges a finished run onto the tip of an integration branch, and proves the result again."""

import re
from dataclasses import dataclass, field

from gema0.core.plan.records import Attempt
from gema0.core.run import RunState
from gema0.core.text import one_line, printable
from gema0.loop.commit_messages import for_squash, title
from gema0.proof.report.brief import obstacles
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.plans.conflicts import with_own_lines_only
from gema0.workspace import history, merge_rules
from gema0.workspace.environment import live_masker

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_SIDES = ("plan", "this-item")


@dataclass(frozen=True)
class Merged:
    commit: str
    # Why the merge may not land, in a line, and at length for the agent.
    problem: str | None = None
    evidence: str = ""
    conflicts: list[str] = field(default_factory=list)
    # The project's checks that the merge turned red, apart from the work's own.
    broken_checks: list[str] = field(default_factory=list)


async def merge(proof: MergeProof, tip: str, attempt: Attempt, head: str, *, rules_of: str) -> Merged:
    private_git, run, repo = proof.private_git, proof.run, proof.private_git.repo
    if head == run.head:  # A person may have added a fix. It is proven here like the rest.
        head = await repo.find(f"refs/heads/{run.spec.branch}") or head
    if await repo.contains(tip, head):
        return Merged(tip)
    commit, conflicts = await _joined(proof, tip, attempt, head, rules_of)

    async def markers(revision: str, path: str) -> int:
        return len(_MARKER.findall(await private_git.read(revision, path) or b""))

    # The checks may never read a file in which a conflict marker was left.
    for path in attempt.conflicts:
        if path not in conflicts and await markers(commit, path) > await markers(tip, path):
            conflicts.append(path)
    if conflicts:
        advice = "Resolve each so that what both sides meant still works, and leave no conflict marker."
        if not await repo.contains(tip, run.spec.start):
            advice += " It began on work that the plan lacks. Bring none of that back."
        return Merged(commit, f"It conflicts in {one_line(', '.join(conflicts), 600)}.", advice, conflicts)
    if refused := await refusal(proof, tip, commit):
        return refused
    if run.spec.member_repos:
        return Merged(commit)
    return Merged(await history.as_shown(private_git, commit, [tip], mask=without_secrets, drop_empty=True))


async def _joined(
    proof: MergeProof, tip: str, attempt: Attempt, head: str, rules_of: str
) -> tuple[str, list[str]]:
    private_git, run, repo = proof.private_git, proof.run, proof.private_git.repo
    landed = await repo.find(taken) if (taken := attempt.landed_head or attempt.accepted_head) else None
    start = landed if landed and await repo.contains(head, landed) else run.spec.start
    if run.spec.member_repos or await repo.contains(tip, start):
        if await repo.contains(head, tip):
            return head, []
        result = await merge_rules.merge(private_git, tip, head, _SIDES, rules_of=rules_of)
        return await private_git.commit(result.tree, [tip, head], message(run)), result.conflicts
    # The branch lacks what the run began on, as after a rewind or a squash, and a merge would bring that along.
    result = await history.changes_onto(private_git, tip, start, head, _SIDES, rules_of=rules_of)
    tree = await with_own_lines_only(private_git, result, tip, start)
    return await private_git.commit(tree, [tip], for_squash(run)), result.conflicts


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

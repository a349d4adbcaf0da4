"""One step of the merge queue: merges a finished run onto the tip, and proves the result again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.core.verdict import Verdict
from gema0.loop.commit_messages import title
from gema0.proof.report.brief import obstacles
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.landing.merge_proof import MergeProof
from gema0.workspace import history

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class Merged:
    commit: str
    # Why it may not land, in a line, and at length for the agent.
    problem: str | None = None
    evidence: str = ""
    conflicts: list[str] = field(default_factory=list)
    # The checks that it turned red.
    broken_checks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Merger:
    proof: MergeProof
    tip: str

    async def merge(self, earlier_conflicts: Sequence[str]) -> Merged:
        private_git, run = self.proof.private_git, self.proof.run
        repo, spec = private_git.repo, run.spec
        # A person may have added a fix. It is proven here like the rest.
        head = await repo.find(f"refs/heads/{spec.branch}") or run.head
        if await repo.contains(self.tip, head):
            return Merged(self.tip)
        commit, conflicts = head, []
        if not await repo.contains(head, self.tip):
            merge = await private_git.merge(self.tip, head, ("plan", "this-item"))
            commit, conflicts = (
                await private_git.commit(merge.tree, [self.tip, head], message(run)),
                merge.conflicts,
            )
        # No check need read the file in which a marker was left.
        conflicts += [
            p for p in earlier_conflicts if p not in conflicts and await self._has_markers(commit, p)
        ]
        if conflicts:
            names = one_line(", ".join(conflicts), 600)
            advice = "Resolve each so that what both sides meant still works, and leave no conflict marker."
            return Merged(commit, f"It conflicts in {names}.", advice, conflicts)
        if verdict := await self.proof.objection(self.tip, commit):
            return refused(commit, verdict)
        if spec.member_repos:
            return Merged(commit)
        return Merged(
            await history.as_shown(private_git, commit, [self.tip], mask=without_secrets, drop_empty=True)
        )

    async def _has_markers(self, commit: str, path: str) -> bool:
        now, before = [
            len(_MARKER.findall(await self.proof.private_git.read(c, path) or b""))
            for c in (commit, self.tip)
        ]
        return now > before


def message(run: RunState) -> str:
    return f"Merge {run.spec.branch}\n\n{title(run.spec.goal)}\n"


def refused(commit: str, verdict: Verdict) -> Merged:
    broken = one_line(", ".join(verdict.tests.broken), 1000)
    evidence = [f"These tests passed before, and must pass again: {broken}"] if broken else []
    return Merged(
        commit,
        f"The merge is {verdict.headline}.".replace("is failed", "failed"),
        "\n\n".join([*evidence, *obstacles(verdict)]),
        broken_checks=[
            check.command for check in verdict.checks if check.exit_code and not check.failed_on_base
        ],
    )

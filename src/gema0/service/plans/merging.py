"""One step of the merge queue: merges a finished run onto the tip, and proves the result again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from gema0.core.policy import Policy
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.core.verdict import Verdict
from gema0.loop.commit_messages import title
from gema0.proof.report.brief import obstacles
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.installation import Installation
from gema0.service.runs import verification
from gema0.workspace import history
from gema0.workspace.private_git import PrivateGitDir

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class Merged:
    commit: str
    # Why it may not land, in a line, and at length for the agent.
    problem: str | None = None
    evidence: str = ""
    conflicts: list[str] = field(default_factory=list)
    # Those of the project's checks that it turned red.
    broken_checks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Merger:
    app: Installation
    private_git: PrivateGitDir
    run: RunState
    tip: str
    required: Sequence[str]  # They must be verified.
    watched: Sequence[str]  # They must get no worse.

    async def merge(self, earlier_conflicts: Sequence[str]) -> Merged:
        private_git, repo, spec = self.private_git, self.private_git.repo, self.run.spec
        # A person may have added a fix. It is proven here like the rest.
        head = await repo.find(f"refs/heads/{spec.branch}") or self.run.head
        if await repo.contains(self.tip, head):
            return Merged(self.tip)
        commit, conflicts = head, []
        if not await repo.contains(head, self.tip):
            merge = await private_git.merge(self.tip, head, ("plan", "this-item"))
            commit, conflicts = (
                await private_git.commit(merge.tree, [self.tip, head], message(self.run)),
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
        merged = await self.proven(commit)
        if merged.problem or spec.spans:
            return merged
        return Merged(
            await history.as_shown(private_git, commit, [self.tip], mask=without_secrets, drop_empty=True)
        )

    async def proven(self, commit: str) -> Merged:
        run, policy = self.run, self.run.spec.policy
        is_proven = (run.spec.base, run.head) == (self.tip, commit) and set(self.required) <= set(
            policy.checks
        )
        is_empty = not await self.private_git.changes(self.tip, commit)
        if self.required and not is_proven:
            before, after = await self._judged(policy.replace(checks=tuple(self.required)), commit, is_empty)
            if after.status != "verified":
                return _refused(commit, after)
        if (watched := tuple(check for check in self.watched if check not in self.required)) and not is_empty:
            hidden = None if self.required else policy.hidden
            lenient = policy.replace(checks=watched, hidden=hidden, must_pass=(), require_new_test=False)
            before, after = await self._judged(lenient, commit, False)
            pairs = zip(watched, before.checks, after.checks, strict=False)
            broken_checks = [check for check, old, new in pairs if new.exit_code and not old.exit_code]
            if broken_checks or after.tests.broken or after.status == "suspect":
                return _refused(commit, after, broken_checks)
        return Merged(commit)

    async def _judged(self, policy: Policy, commit: str, is_empty: bool) -> tuple[Verdict, Verdict]:
        """The verdicts of the tip and of the merge. Work that others have done already changes nothing."""
        judge = await verification.judge_in(
            self.app, self.private_git, policy, lambda _: None, of=self.run.spec
        )
        before = await judge.baseline(self.tip)
        return before, before if is_empty else await judge.judge(self.tip, commit, approved=self.run.approved)

    async def _has_markers(self, commit: str, path: str) -> bool:
        now, before = [
            len(_MARKER.findall(await self.private_git.read(c, path) or b"")) for c in (commit, self.tip)
        ]
        return now > before


def message(run: RunState) -> str:
    return f"Merge {run.spec.branch}\n\n{title(run.spec.goal)}\n"


def _refused(commit: str, verdict: Verdict, broken_checks: Sequence[str] = ()) -> Merged:
    broken = one_line(", ".join(verdict.tests.broken), 1000)
    evidence = [f"These tests passed before, and must pass again: {broken}"] if broken else []
    return Merged(
        commit,
        f"The merge is {verdict.headline}.".replace("is failed", "failed"),
        "\n\n".join([*evidence, *obstacles(verdict)]),
        broken_checks=list(broken_checks),
    )

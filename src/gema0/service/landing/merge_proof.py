"""The one proof of a merge, for accepting a run or a plan and for a plan's merge queue."""

from collections.abc import Sequence
from dataclasses import dataclass

from gema0.core.run import RunState
from gema0.core.verdict import Verdict
from gema0.proof import prove
from gema0.proof.purpose import Merge
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs.verification import checker_for
from gema0.workspace.private_git import PrivateGitDir


@dataclass(frozen=True)
class MergeProof:
    app: Installation
    private_git: PrivateGitDir
    run: RunState  # Its policy, approvals and sandbox apply.
    required: Sequence[str]  # The work's own checks, which must pass.
    watched: Sequence[str] = ()  # The project's checks, which must get no worse.
    echo: Echo = lambda _: None

    async def objection(self, tip: str, merged: str, *, compares_checks_only: bool = False) -> Verdict | None:
        """Returns the verdict that keeps `merged` from following `tip`, or None if it may land."""
        run, policy = self.run, self.run.spec.policy
        is_proven = (run.spec.base, run.head) == (tip, merged) and set(self.required) <= set(policy.checks)
        required = () if is_proven else tuple(self.required)
        is_empty = not await self.private_git.changes(tip, merged)
        watched = () if is_empty else tuple(dict.fromkeys(c for c in self.watched if c not in self.required))
        if not (required or watched):
            return None
        hidden = None if compares_checks_only or (is_proven and self.required) else policy.hidden
        purpose = Merge(
            approved=run.approved, may_stay_red=watched, compares_checks_only=compares_checks_only
        )
        policy = purpose.adjusted(policy.replace(checks=(*required, *watched), hidden=hidden))
        checker = await checker_for(self.app, self.private_git, policy, self.echo, of=run.spec)
        verdict = await prove(tip, merged, policy, purpose, checker)
        return None if verdict.status == "verified" else verdict

"""The one proof of a merge, for accepting a run or a plan and for a plan's merge queue."""

from collections.abc import Sequence
from dataclasses import dataclass

from gema0.core.claims import ClaimKind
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
    compares_checks_only: bool = False  # Another proof has examined the change itself.

    @property
    def only_watched(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(check for check in self.watched if check not in self.required))

    async def objection(self, tip: str, merged: str) -> Verdict | None:
        """Returns the verdict that keeps `merged` from following `tip`, or None if it may land."""
        run, policy = self.run, self.run.spec.policy
        is_proven = (run.spec.base, run.head) == (tip, merged) and set(self.required) <= set(policy.checks)
        required = () if is_proven else tuple(self.required)
        watched = self.only_watched if await self.private_git.changes(tip, merged) else ()
        if not (required or watched or (run.has_first_tests and not is_proven)):
            return None
        hidden = None if self.compares_checks_only or (is_proven and self.required) else policy.hidden
        claims = run.verdict.claims if run.verdict else []
        purpose = Merge(
            steadied=[claim.subject for claim in claims if claim.kind is ClaimKind.STEADY and claim.holds],
            approved=run.approved,
            may_stay_red=watched,
            had_first_tests=run.has_first_tests,
            compares_checks_only=self.compares_checks_only,
        )
        policy = purpose.adjusted(policy.replace(checks=(*required, *watched), hidden=hidden))
        checker = await checker_for(self.app, self.private_git, policy, self.echo, of=run.spec)
        verdict = await prove(tip, merged, policy, purpose, checker)
        return None if verdict.status == "verified" else verdict

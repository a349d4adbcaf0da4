"""Opens a pull request for a runner's verified run, and tries again if that fails."""

import time

from gema0.core.errors import Gema0Error
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.bus.claims import Claim
from gema0.service.bus.runner_setup import RunnerContext
from gema0.service.forges import proposing
from gema0.service.forges.logins import Login
from gema0.service.forges.protocol import Proposal
from gema0.service.landing.pull_requests import describe
from gema0.workspace import history
from gema0.workspace.scratch import scratch_git

_MOST_ATTEMPTS, _FIRST_BACKOFF = 5, 30.0


async def attempt(context: RunnerContext, claim: Claim, run: RunState) -> Claim:
    """Tries to open a pull request. Returns the claim with its link, or with the problem and the next try."""
    try:
        link = await _open(context, claim, run)
    except (Gema0Error, OSError) as error:
        attempts = claim.pull_request_attempts + 1
        due = (
            time.time() + _FIRST_BACKOFF * 2**claim.pull_request_attempts
            if attempts < _MOST_ATTEMPTS
            else None
        )
        remedy = "It will be tried again." if due else f"Open one for {run.spec.branch} by hand."
        problem = await context.app.mask(f"No pull request was opened: {one_line(str(error), 500)} {remedy}")
        return claim.replace(
            pull_request_attempts=attempts, pull_request_due=due, pull_request_problem=problem
        )
    return claim.replace(pull_request=link, pull_request_due=None, pull_request_problem=None)


async def _open(context: RunnerContext, claim: Claim, run: RunState) -> str:
    """Opens the pull request, unless it was opened just before a crash."""
    address = await Login().locate(context.repo, context.url)
    forge = Login().forge(address)
    async with scratch_git(context.app.home, context.repo) as private_git:
        commit = await history.as_shown(private_git, run.head, [run.spec.base], mask=without_secrets)
    # Runners pass their work through the run's own branch, which keeps every draft.
    branch = run.spec.branch if commit == run.head else f"{run.spec.branch}-pr"
    existing = proposing.own_request(await forge.requests_from(address, branch), {commit})
    if existing and existing.state != "open":
        return existing.url
    if commit != run.head:
        await context.channel.push(commit, branch)
    proposal = Proposal(address, branch, claim.base_branch or None, *await describe(context.app, run))
    return (await proposing.propose(forge, proposal, existing)).url

"""Pushes proven work, and opens or updates its pull request."""

from collections.abc import Awaitable, Callable

from gema0.core.errors import ConflictError, InputError
from gema0.core.forge_text import without_commands
from gema0.core.frozen import Frozen
from gema0.core.run import PullRequest, RunState
from gema0.loop import commit_messages
from gema0.proof.receipt import content_of
from gema0.proof.report.markdown import receipt_markdown
from gema0.service.forges import proposing
from gema0.service.forges.description import fitted
from gema0.service.forges.logins import Login
from gema0.service.forges.protocol import ForgeError, Proposal, Request
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import Installation
from gema0.service.landing import accept, landing, unpushed
from gema0.service.landing.landing import CommitOptions, Work
from gema0.service.landing.users_commits import Committer
from gema0.service.rules import Echo
from gema0.service.runs import receipts
from gema0.store import runs
from gema0.workspace import landing_journal, locks
from gema0.workspace.scratch import scratch_git


class PullRequestOptions(CommitOptions):
    draft: bool = False

    def like(self, known: PullRequest | None) -> "PullRequestOptions":
        """Returns these options, with each one that is not given as it was for the last push."""
        if known is None or self.squash is False or self.message:
            return self
        return self.replace(squash=self.squash or known.squash, message=known.message)


class Published(Frozen):
    url: str
    number: int
    branch: str
    commit: str
    is_new: bool


async def open_for_run(
    app: Installation,
    name: str,
    options: PullRequestOptions,
    login: Login,
    echo: Echo,
    *,
    prepare: Callable[[Work], Awaitable[Work]] | None = None,
) -> Published:
    """Safe to repeat. `prepare` may refuse the work or move it, just before it is pushed."""
    run = await app.db.read(runs.find, name)
    if run.spec.member_repos:
        raise InputError(
            f"The run {run.id} spans several repositories. Push {run.spec.branch} in each yourself."
        )
    repo = await accept.proven_repository(app, run)
    # Workers pass their work through the run's own branch, which must not be rewritten.
    branch = f"{run.spec.branch}-pr" if run.spec.origin else run.spec.branch
    async with locks.holding([landing_journal.lock_of(repo)]):
        known = (await app.db.read(runs.outcome_of, run.id)).pull_request
        options = options.like(known)
        [work] = await accept.works_of(app, run, repo, options)
        work = await prepare(work) if prepare else work
        description = await describe(app, run, options.message)
        published, record = await publish(app, work, branch, description, options, known, login, echo)
        await app.db.write(runs.save_pull_request, run.id, record.replace(head=run.head))
    return published


async def describe(app: Installation, run: RunState, message: str | None = None) -> tuple[str, str]:
    """Returns the title and the body of a run's pull request."""
    body = without_commands(receipt_markdown(content_of(await receipts.signed_receipt(app, run.id))))
    closes = f"\nCloses {run.spec.issue}\n" if run.spec.issue else ""
    return commit_messages.for_squash(run, message).partition("\n")[0], fitted(body) + closes


async def publish(
    app: Installation,
    work: Work,
    branch: str,
    description: tuple[str, str],
    options: PullRequestOptions,
    known: PullRequest | None,
    login: Login,
    echo: Echo,
) -> tuple[Published, PullRequest]:
    """Pushes the work and opens or updates its request. Also returns the record that replaces `known`."""
    remotes = await Remotes.of(work.repo, login)
    # The forge is asked first, so that a wrong address or a missing login is met before anything is pushed.
    found = await remotes.forge.requests_from(remotes.origin, branch)
    tip, base = await remotes.tip(branch), without_remote(work.start_branch)
    target_tip = await remotes.target_tip(base)
    ours = {await work.repo.find(f"refs/gema0/{kind}/{branch}") for kind in ("pushed", "pushing")}
    existing = proposing.own_request(found, ours, known.number if known else None)
    if existing and existing.state != "open":
        await _refuse_ended(existing, work, f"{remotes.target}/{base or 'BRANCH'}", target_tip)
        existing = None
    if tip and tip not in ours:
        await _refuse_others_commits(work, branch, tip, known)
    await unpushed.refuse_commits_under(work, remotes.target, base, target_tip)
    unchanged = (work.head, tip, options.squash, options.message)
    if known and (known.head, known.pushed, known.squash, known.message) == unchanged:
        commit = known.pushed
    else:
        commit = await _commit_for(app, work, remotes, branch, tip, options, echo)
        await _push(remotes, commit, branch, tip)
    proposal = Proposal(remotes.origin, branch, base, *description, options.draft)
    try:
        request = await proposing.propose(remotes.forge, proposal, existing)
    except ForgeError as error:
        problem = f"{branch} was pushed, but its request was not saved: {error.problem}"
        raise ForgeError(problem, "Check your rights there, and try again.", error.status) from None
    published = Published(
        url=request.url, number=request.number, branch=branch, commit=commit, is_new=existing is None
    )
    return published, PullRequest(
        url=request.url,
        number=request.number,
        head=work.head,
        pushed=commit,
        seen=known.seen if known and known.number == request.number else (),
        squash=options.squash,
        message=options.message,
    )


async def _refuse_ended(request: Request, work: Work, target: str, target_tip: str | None) -> None:
    """Raises, unless the request was merged and the work has been brought up to date and goes beyond it."""
    if request.state == "closed":
        raise ConflictError(f"{request.url} was closed, so nothing was pushed. Reopen it to go on.")
    repo, merge = work.repo, request.merged_as
    is_updated = merge and await repo.find(merge) and await repo.contains(work.head, merge)
    if not (
        is_updated and await repo.git("diff", "--name-only", f"{target_tip or merge}...{work.head}", "--")
    ):
        raise ConflictError(
            f"{request.url} is merged, so nothing was pushed. Later work gets a request of its own once it is "
            f"updated from {target}.",
            advice=f"For that, use `git fetch`, then `{work.command.format('update')} --into {target}`.",
        )


async def _refuse_others_commits(work: Work, branch: str, tip: str, known: PullRequest | None) -> None:
    if not (await work.repo.find(tip) and await work.repo.contains(work.head, tip)):
        # What was pushed may be a squash of the branch, and is then no ancestor of it.
        force = "+" * bool(known and known.head == work.head and known.pushed != work.head)
        raise ConflictError(
            f"{branch} on origin has commits that are not proven here. Bring them in with "
            f"`git fetch origin {force}{branch}:{work.branch}`, then `{work.command.format('update')}`."
        )


async def _commit_for(
    app: Installation,
    work: Work,
    remotes: Remotes,
    branch: str,
    tip: str | None,
    options: PullRequestOptions,
    echo: Echo,
) -> str:
    async with scratch_git(app.home, work.repo) as private_git:
        await unpushed.refuse_work_in_submodules(private_git, work, remotes)
        if not work.squash:
            await landing.warn_of_unsigned(app, work.repo, echo)
            return await landing.unsquashed(private_git, work, [tip] if tip else [])
        committer = Committer(app, private_git, work.start, branch, options.no_verify, work.is_in_place, echo)
        return await landing.squashed(committer, work, work.start, work.head)


async def _push(remotes: Remotes, commit: str, branch: str, tip: str | None) -> None:
    """Records both commits first: after a kill at any moment, the remote has one of them."""
    await remotes.repo.pin(branch, tip, "pushed")
    await remotes.repo.pin(branch, commit, "pushing")
    await remotes.push(commit, branch, replacing=tip)
    await remotes.repo.pin(branch, commit, "pushed")
    await remotes.repo.pin(branch, None, "pushing")


def without_remote(branch: str | None) -> str | None:
    return branch and branch.removeprefix("origin/").removeprefix("upstream/")

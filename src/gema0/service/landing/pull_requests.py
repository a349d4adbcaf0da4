"""Pushes proven work, opens or updates its pull request, and reads what reviewers say there."""

from dataclasses import dataclass

from gema0.core.errors import ConflictError, InputError
from gema0.core.frozen import Frozen
from gema0.core.run import PullRequest, RunState
from gema0.core.text import clip, counted, fenced, one_line, printable
from gema0.loop import commit_messages
from gema0.proof.receipt import content_of
from gema0.proof.report.markdown import receipt_markdown
from gema0.service import rules
from gema0.service.forges.logins import Login
from gema0.service.forges.protocol import LONGEST_BODY, Proposal, Remark
from gema0.service.forges.remotes import Remotes
from gema0.service.installation import Installation
from gema0.service.landing import accept, landing
from gema0.service.landing.landing import CommitOptions, Work
from gema0.service.landing.users_commits import Committer
from gema0.service.rules import Echo
from gema0.service.runs import receipts
from gema0.service.runs.resuming import LONGEST_MESSAGE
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


@dataclass(frozen=True)
class Feedback:
    message: str
    taken: tuple[str, ...]


async def open_for_run(
    app: Installation, name: str, options: PullRequestOptions, login: Login, echo: Echo
) -> Published:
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
        description = await describe(app, run, options.message)
        published, record = await publish(app, work, branch, description, options, known, login, echo)
        await app.db.write(runs.save_pull_request, run.id, record)
    return published


async def describe(app: Installation, run: RunState, message: str | None = None) -> tuple[str, str]:
    """Returns the title and the body of a run's pull request."""
    body = receipt_markdown(content_of(await receipts.signed_receipt(app, run.id)))
    closes = f"\nCloses {run.spec.issue}\n" if run.spec.issue else ""
    return commit_messages.for_squash(run, message).partition("\n")[0], clip(body, LONGEST_BODY) + closes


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
    tip, base = await remotes.tip(branch), _without_remote(work.start_branch)
    pushed_here = await work.repo.find(f"refs/gema0/pushed/{branch}")
    is_ours = tip in (None, pushed_here) or (
        tip and await work.repo.find(tip) and await work.repo.contains(work.head, tip)
    )
    if not is_ours:
        # What was pushed may be a squash of the branch, and is then no ancestor of it.
        force = "+" * bool(known and known.head == work.head and known.pushed != work.head)
        raise ConflictError(
            f"{branch} on origin has commits that are not proven here. Bring them in with "
            f"`git fetch origin {force}{branch}:{work.branch}`, then `{work.command.format('update')}`."
        )
    await _refuse_unpushed(work, remotes, base)
    unchanged = (work.head, tip, options.squash, options.message)
    if known and (known.head, known.pushed, known.squash, known.message) == unchanged:
        commit = known.pushed
    else:
        commit = await _commit_for(app, work, branch, tip, options, echo)
        await remotes.push(commit, branch, replacing=tip)
        await work.repo.pin(branch, commit, "pushed")
    request = await remotes.forge.propose(Proposal(remotes.origin, branch, base, *description, options.draft))
    published = Published(
        url=request.url, number=request.number, branch=branch, commit=commit, is_new=request.is_new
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


async def feedback_for(app: Installation, run: RunState, login: Login, echo: Echo) -> Feedback:
    """Returns a message with the pull request's comments and failed checks that no follow-up has had yet."""
    if (request := (await app.db.read(runs.outcome_of, run.id)).pull_request) is None:
        raise ConflictError(
            f"The run {run.id} has no pull request. Open one first.", advice=f"Use `gema0 pr {run.id}`."
        )
    forge = (await Remotes.of(await rules.open_repository(app, run.spec.repo), login)).forge
    comments = [each for each in await forge.comments(request.number) if each.id not in request.seen]
    if strangers := [each for each in comments if not each.is_by_member]:
        names = one_line(", ".join(dict.fromkeys(each.author for each in strangers)))
        echo(f"Left out {counted(len(strangers), 'comment')} by people outside the project: {names}.")
    checks = [
        each
        for each in await forge.failed_checks(request.number, request.pushed)
        if each.id not in request.seen
    ]
    parts = {each.id: _quoted(each, f"{each.author} comments") for each in comments if each.is_by_member}
    parts |= {each.id: _quoted(each, f"The check {each.author} failed") for each in checks}
    message, taken = "Address the feedback on the pull request.", list[str]()
    for key, part in parts.items():
        if len(message) + len(part) < LONGEST_MESSAGE - 2:  # The rest waits for the next follow-up.
            message, taken = f"{message}\n\n{part}", [*taken, key]
    if not taken:
        raise ConflictError(
            f"{request.url} has no new comment and no failed check, so there is nothing to follow up."
        )
    return Feedback(message, tuple(taken))


async def mark_taken(app: Installation, run_id: str, feedback: Feedback) -> None:
    if request := (await app.db.read(runs.outcome_of, run_id)).pull_request:
        await app.db.write(
            runs.save_pull_request, run_id, request.replace(seen=(*request.seen, *feedback.taken))
        )


async def _commit_for(
    app: Installation, work: Work, branch: str, tip: str | None, options: PullRequestOptions, echo: Echo
) -> str:
    async with scratch_git(app.home, work.repo) as private_git:
        if not work.squash:
            await landing.warn_of_unsigned(app, work.repo, echo)
            return await landing.unsquashed(private_git, work, [tip] if tip else [])
        committer = Committer(app, private_git, work.start, branch, options.no_verify, work.is_in_place, echo)
        return await landing.squashed(committer, work, work.start, work.head)


async def _refuse_unpushed(work: Work, remotes: Remotes, base: str | None) -> None:
    """Commits under the work would be pushed with it, and no diff or receipt shows them."""
    name = base or "the default branch"
    if (tip := await remotes.target_tip(base)) is None:
        problem = f"The work began on {name}, which {remotes.target} lacks"
    elif count := int(await work.repo.git("rev-list", "--count", work.start, f"^{tip}")):
        problem = (
            f"The work began with {counted(count, 'commit')} of yours that {name} on {remotes.target} lacks"
        )
    else:
        return
    onto = f"{remotes.target}/{base if tip and base else 'BRANCH'}"
    raise ConflictError(
        f"{problem}. Nothing was pushed, since the request would publish more than the work. Push {name} first.",
        advice=f"Or move the work without them, with `{work.command.format('update')} --into {onto}`.",
    )


def _without_remote(branch: str | None) -> str | None:
    return branch and branch.removeprefix("origin/").removeprefix("upstream/")


def _quoted(remark: Remark, what: str) -> str:
    where = f" on {remark.place}" if remark.place else ""
    return f"{one_line(what + where, 300)}:\n\n{fenced(clip(printable(remark.text), 6000))}"

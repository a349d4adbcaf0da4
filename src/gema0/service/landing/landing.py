"""Lands proven work on the user's branch: one at a time in a repository, all or nothing, and safe to repeat."""

import asyncio
import errno
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace

from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import Prose, Title
from gema0.core.frozen import Frozen
from gema0.core.text import counted, listed
from gema0.loop.commit_messages import commit_naming, title
from gema0.proof.steps.hygiene.withheld import without_secrets
from gema0.service.installation import Installation
from gema0.service.landing.users_commits import Committer, signs_commits
from gema0.service.rules import Echo
from gema0.workspace import checkout, history, landing_journal, locks, merge_rules
from gema0.workspace.cancelling import to_the_end
from gema0.workspace.checkout import Move
from gema0.workspace.git import GitError
from gema0.workspace.landing_journal import BranchMovedError
from gema0.workspace.private_git import Merge, PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

_TRIES = 3


class _MergeConflictError(ConflictError):
    """The work conflicts with the target's commits. Of all refusals, only this one is mended by an update."""


class CommitOptions(Frozen):
    # Default: `squash` in gema0.toml. A message implies it.
    squash: bool | None = None
    message: Prose | None = None
    # Skips the commit-msg hook, and never the proof.
    no_verify: bool = False

    def wants_squash(self, *, default: bool) -> bool:
        if self.message and self.squash is False:
            raise InputError("--message names the one commit of a squash. Leave out --no-squash.")
        return default or bool(self.message) if self.squash is None else self.squash


class AcceptOptions(CommitOptions):
    # Default: the branch that is checked out.
    into: Title | None = None
    # The commit that the person looked at. If the work has gone on since, nothing lands.
    head: str | None = None


@dataclass(frozen=True)
class Landed:
    into: str
    commit: str
    how: str  # "already", "fast-forward", "merge" or "squash"
    submodules: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    discarded: tuple[str, ...] = ()  # The rivals that went with it.


@dataclass(frozen=True)
class LandingPreview:
    """What accepting would do now."""

    into: tuple[str, ...]
    # Of the commits that a squash would make.
    messages: tuple[str, ...]
    # The target has moved, so the checks run on the merge first.
    needs_proof: bool = False
    warnings: tuple[str, ...] = ()
    # Why it would be refused.
    problem: str | None = None
    needs_update: bool = False  # An update would mend that problem.


@dataclass(frozen=True)
class Step:
    """What becomes one commit in a squash."""

    commit: str
    message: str


@dataclass(frozen=True)
class Work:
    """The proven commits of a run or a plan in one repository."""

    repo: Repository
    base: str
    head: str
    branch: str
    goal: str
    steps: Sequence[Step]  # The last one is `head`.
    squash: bool
    command: str  # Without its verb, as in "gema0 {} RUN".
    # The user's own commit under the work, and the branch that it was on.
    start: str
    start_branch: str | None = None
    is_in_place: bool = False
    accepted_run: str | None = None  # If the work was accepted before, a run that its squash names.
    is_start_fetched: bool = False  # `start` was taken from the upstream of `start_branch`.
    # Other work is under it that the target may lack, since that was held back or reverted.
    leaves_work_out: bool = False


@dataclass(frozen=True)
class Candidate:
    work: Work
    private_git: PrivateGitDir
    into: str
    ref: str
    ours: str
    merged: str  # A commit with the tree that would land; `ours` if it is there already.
    warnings: list[str] = field(default_factory=list)
    # The commit of its upstream that the target catches up with first, since the work began there.
    pulled: str | None = None

    async def is_proven(self) -> bool:
        """True if the tree is the very one that the work's own proof was about."""
        return await self.private_git.tree_of(self.merged) == await self.private_git.tree_of(self.work.head)


Prove = Callable[[list[Candidate]], Awaitable[None]]


async def land(
    app: Installation, works: list[Work], options: AcceptOptions, prove: Prove, echo: Echo
) -> list[Landed]:
    """Lands the works, all or none. `prove` raises NotProvenError unless the candidates may land."""
    try:
        async with locks.holding(landing_journal.lock_of(work.repo) for work in works):
            for work in works:
                await asyncio.to_thread(landing_journal.recover, app.home, work.repo)
            for _ in range(_TRIES - 1):
                try:
                    return await _try(app, works, options, prove, echo)
                except BranchMovedError:
                    echo("The branch or the checkout has changed meanwhile, so this starts again.")
            return await _try(app, works, options, prove, echo)
    except (GitError, OSError) as error:
        if any(os.strerror(code) in str(error) for code in (errno.ENOSPC, errno.EDQUOT)):
            raise checkout.unwritable(error) from None
        raise


async def preview(
    app: Installation,
    works: list[Work],
    into: str | None,
    is_proven: Callable[[Candidate], Awaitable[bool]] = Candidate.is_proven,
) -> LandingPreview:
    names = tuple(dict.fromkeys([into or await work.repo.current_branch() or "HEAD" for work in works]))
    messages = tuple(dict.fromkeys(step.message for work in works for step in work.steps))
    async with AsyncExitStack() as stack:
        try:
            candidates = [await _candidate_for(app, stack, work, into) for work in works]
            new = [each for each in candidates if each.merged != each.ours]
            for each in new:
                await checkout.check(_move(each, each.merged))
        except ConflictError as error:
            needs_update = isinstance(error, _MergeConflictError)
            return LandingPreview(names, messages, problem=str(error), needs_update=needs_update)
        needs_proof = not all([await is_proven(each) for each in new])
    warnings = tuple(dict.fromkeys(warning for each in candidates for warning in each.warnings))
    return LandingPreview(names, messages, needs_proof, warnings)


async def _candidate_for(app: Installation, stack: AsyncExitStack, work: Work, into: str | None) -> Candidate:
    repo, ref, current = work.repo, "HEAD", await work.repo.current_branch()
    if into and into != current:
        if into not in (await repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split(
            "\n"
        ):
            raise InputError(f'{repo.root} has no branch "{into}". Check the name, or make it first.')
        if folder := (await repo.work_trees()).get(into):
            repo = await Repository.open(folder)
        else:
            ref = f"refs/heads/{into}"
            _refuse_rebasing(repo, ref)
    name, ours = into or current or "HEAD", await repo.commit(ref)
    private_git = await stack.enter_async_context(scratch_git(app.home, repo))
    warnings = (
        []
        if into or current
        else ["HEAD is detached, so the work is on none of your branches. Keep it with `git switch -c NAME`."]
    )
    pulled = None
    if not await repo.contains(ours, work.start):
        await repo.refuse_cut_history(ours, work.start)
        pulled = await _fetched_start(work, name, ours, warnings.append)
        if not pulled:  # A merge would bring commits that no diff of the work shows.
            work = replace(work, squash=True, leaves_work_out=True)
    if await _has_landed(private_git, ours, work):
        merged, again = ours, await history.changes_onto(private_git, ours, work.start, work.head)
        if again.tree != await private_git.tree_of(ours):
            warnings.append(f"It landed earlier, and {name} has changed or reverted a part of it since.")
    else:
        merged = await _merged(private_git, work, pulled or ours, name, warnings.append, is_named=bool(into))
    return Candidate(work, private_git, name, ref, ours, merged, warnings, pulled)


async def _fetched_start(work: Work, into: str, ours: str, warn: Echo) -> str | None:
    """Returns the work's start if it was fetched for this very branch, which lacks it only for want of a pull."""
    repo = work.repo
    upstream = await repo.upstream_of(into) if work.is_start_fetched and into == work.start_branch else None
    if not (upstream and await repo.find(upstream) and await repo.contains(upstream, work.start)):
        return None
    name = upstream.removeprefix("refs/remotes/")
    if not await repo.contains(work.start, ours):
        raise ConflictError(
            f"The work began on {name}, and {into} has parted from that. Nothing was changed.",
            advice="Run `git pull`, then accept again.",
        )
    warn(f"{into} also catches up with {name}, as far as the work began there.")
    return work.start


def _refuse_rebasing(repo: Repository, ref: str) -> None:
    """Raises if the branch is being rebased. HEAD is then detached, so it seems to be checked out nowhere."""
    for place in ("", "worktrees/*/"):
        if any(file.read_text().strip() == ref for file in repo.git_dir.glob(f"{place}rebase-*/head-name")):
            raise ConflictError(f"{ref.removeprefix('refs/heads/')} is being rebased. Finish that first.")


async def _has_landed(private_git: PrivateGitDir, ours: str, work: Work) -> bool:
    if await private_git.repo.contains(ours, work.head):
        return True
    since = f"{work.start}..{ours}"
    return bool(work.accepted_run and await commit_naming(private_git.git, work.accepted_run, since))


async def warn_of_unsigned(app: Installation, repo: Repository, echo: Echo) -> None:
    if not app.settings.is_managed and await signs_commits(repo):
        echo("You sign your commits, but these are unsigned. A squash makes one that is signed.")


async def unsquashed(private_git: PrivateGitDir, work: Work, known: Sequence[str]) -> str:
    """Returns the work's own commits, without those that hold what no diff or receipt has shown."""
    shown = [step.commit for step in work.steps]
    return await history.as_shown(
        private_git, work.head, [*known, work.start], mask=without_secrets, shown=shown
    )


async def squashed(committer: Committer, work: Work, onto: str, merged: str) -> str:
    """One commit for each step, ending in the tree of `merged`. A step that cannot stand alone joins the next."""
    private_git, tip, messages = committer.private_git, onto, list[str]()
    for step in work.steps:
        messages.append(step.message)
        tree = await private_git.tree_of(merged)
        if step is not work.steps[-1]:
            merge = await history.changes_onto(
                private_git,
                onto,
                work.start,
                step.commit,
                rules_of=onto,
                into=committer.branch,
                edits_may_touch=work.leaves_work_out,
            )
            if merge.conflicts:
                continue
            tree = merge.tree
        if tree != await private_git.tree_of(tip):
            tip = await committer.commit(tree, tip, "\n".join(messages))
        messages = []
    return tip


async def _try(
    app: Installation, works: list[Work], options: AcceptOptions, prove: Prove, echo: Echo
) -> list[Landed]:
    async with AsyncExitStack() as stack:
        candidates = [await _candidate_for(app, stack, work, options.into) for work in works]
        new = [each for each in candidates if each.merged != each.ours]
        for each in new:
            echo(f"{'Squashing' if each.work.squash else 'Merging'} {each.work.branch} into {each.into}.")
            await checkout.check(_move(each, each.merged))  # Refuses before the proof takes its time.
        # The hook and the signature may also refuse, and they take less time.
        moves = [_move(each, await _commit_for(app, each, options)) for each in candidates]
        if not all([await each.is_proven() for each in new]):
            echo("The branch has moved since the work was proven, so the merge is proven first.")
        # Before the branch moves, so that no fault after that can pass for a refusal.
        landed = [await _landed(each, move) for each, move in zip(candidates, moves, strict=True)]
        if new:
            await prove(candidates)
            await to_the_end(checkout.apply(app.home, [move for move in moves if move.old != move.new]))
        return landed


async def _merged(
    private_git: PrivateGitDir, work: Work, ours: str, into: str, warn: Echo, *, is_named: bool
) -> str:
    repo, update = private_git.repo, work.command.format("update")
    own = await history.changes_onto(private_git, ours, work.start, work.head)
    if not own.conflicts and own.tree == await private_git.tree_of(ours):
        return ours  # It was squashed or rebased.
    if not (is_named or await repo.contains(ours, work.start)):
        count = int(await repo.git("rev-list", "--count", work.start, f"^{ours}"))
        where = f"on {work.start_branch}" if work.start_branch else f"at {work.start[:10]}"
        raise ConflictError(
            f"The work began {where}, with {counted(count, 'commit')} that {into} lacks. "
            "They would be left out, so name the target.",
            advice=f"Use `{work.command.format('accept')} --into BRANCH`.",
        )
    if work.squash:
        merge = await history.changes_onto(
            private_git,
            ours,
            work.start,
            work.head,
            rules_of=ours,
            into=into,
            edits_may_touch=work.leaves_work_out,
        )
    else:
        rule, is_ahead = await merge_rules.fast_forwarding(repo, into), await repo.contains(work.head, ours)
        if is_ahead and rule != "--no-ff":
            return work.head
        if rule == "--ff-only":
            raise _MergeConflictError(
                f"{into} has moved, and your merge.ff allows no merge commit. Nothing was changed.",
                advice=f"Add --squash, or run `{update}` first.",
            )
        merge = await merge_rules.merge(private_git, ours, work.head, rules_of=ours, into=into)
    if merge.conflicts and (tree := await _over_own_drafts(private_git, work, ours, merge)):
        warn(
            f"{into} keeps its own {listed(merge.conflicts)}. The run had only your earlier, uncommitted version."
        )
        merge = Merge(tree, [])
    if merge.conflicts:
        update += f" --into {into}" * (into != work.start_branch)
        raise _MergeConflictError(
            f"{work.branch} conflicts with {into} in {listed(merge.conflicts)}. Nothing was changed.",
            advice=f"Have the agent resolve it with `{update}`.",
        )
    return await private_git.commit(merge.tree, [ours, work.head], "The merge to prove\n")


async def _over_own_drafts(private_git: PrivateGitDir, work: Work, ours: str, merge: Merge) -> str | None:
    """The merged tree with the target's side of each conflict, if all are in drafts that the agent left alone."""
    drafts = {change.path for change in await private_git.changes(work.start, work.base)}
    drafts -= {change.path for change in await private_git.changes(work.base, work.head)}
    if not drafts.issuperset(merge.conflicts):
        return None
    newer = await private_git.files(ours)
    return await private_git.edited(merge.tree, {path: newer.get(path) for path in merge.conflicts})


async def _commit_for(app: Installation, candidate: Candidate, options: AcceptOptions) -> str:
    work, private_git, ours = candidate.work, candidate.private_git, candidate.ours
    if candidate.merged == ours:
        return ours
    ours = candidate.pulled or ours
    if work.squash:
        branch = "gema0-commit" if candidate.into == "HEAD" else candidate.into
        committer = Committer(
            app, private_git, ours, branch, options.no_verify, work.is_in_place, candidate.warnings.append
        )
        return await squashed(committer, work, ours, candidate.merged)
    await warn_of_unsigned(app, private_git.repo, candidate.warnings.append)
    head = await unsquashed(private_git, work, [ours])
    if candidate.merged == work.head:
        return head
    message = f"Merge {work.branch}\n\n{title(work.goal)}\n"
    return await private_git.commit(await private_git.tree_of(candidate.merged), [ours, head], message)


def _move(candidate: Candidate, commit: str) -> Move:
    work = candidate.work
    return Move(
        candidate.private_git, candidate.ref, candidate.ours, commit, work.base, work.command.format("accept")
    )


async def _landed(candidate: Candidate, move: Move) -> Landed:
    how = "fast-forward" if candidate.merged == candidate.work.head else "merge"
    how = "already" if move.old == move.new else "squash" if candidate.work.squash else how
    return Landed(
        candidate.into, move.new, how, await checkout.changed_submodules(move), tuple(candidate.warnings)
    )

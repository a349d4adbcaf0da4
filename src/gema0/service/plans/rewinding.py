"""Takes discarded work off the integration branches, history and all. The merge queue then lands the rest again."""

from contextlib import AsyncExitStack
from itertools import pairwise
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.plan import events
from gema0.core.plan.records import Attempt, Landing, PlanRun
from gema0.core.plan.state import PlanState
from gema0.core.text import listed
from gema0.service.plans import branches
from gema0.service.plans.actions import Actions
from gema0.service.plans.branches import Target
from gema0.service.runs import discarding
from gema0.workspace import history
from gema0.workspace.git import GitError
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.scratch import scratch_git


async def rewind(actions: Actions, plan: PlanState, lost: list[tuple[Attempt, Landing]]) -> None:
    assert plan.run
    discarded = plan.to_take_out[0]
    title = item.title if (item := plan.items.get(discarded.item_id)) else discarded.run_ids[-1]
    try:
        after = await _rewind(actions, plan.run, [landing for _, landing in lost])
    except (InputError, GitError) as error:
        text = f"Discarded work could not be taken off {plan.run.branch}. {error}"
        await actions.record(events.RewindFailed(await actions.told(title, text)))
    else:
        actions.echo_about(title, "taken off the plan's branch")
        await discarding.put_away(actions.app, after.discarded_since(plan))


async def _rewind(actions: Actions, run: PlanRun, lost: list[Landing]) -> PlanState:
    repos = dict.fromkeys(repo for landing in lost for repo in landing.before)
    numbers, moves = frozenset(landing.number for landing in lost), []
    async with AsyncExitStack() as stack:
        for target in await actions.targets(run, [Path(repo) for repo in repos]):
            await branches.refuse_checked_out(target.repo, run)
            private_git = await stack.enter_async_context(scratch_git(actions.app.home, target.repo))
            moves.append((private_git, target.tip, await _without(private_git, target, lost)))
        await actions.record(events.Rewinding(numbers))
        for private_git, old, new in moves:
            await private_git.set_branch(run.branch, new, expected=old)
    return await actions.record(events.Rewound(numbers))


async def _without(private_git: PrivateGitDir, target: Target, lost: list[Landing]) -> str:
    """Returns the tip as it was before these landings, with the commits that a person has made on it since."""
    repo, key = target.repo, target.integration.repo
    moves = [(each.before[key], each.after[key]) for each in lost if key in each.before]
    # The base has moved past them if the person has merged the branch by hand.
    start = (
        moves[0][0] if await repo.contains(moves[0][0], target.integration.base) else target.integration.base
    )

    async def commits(*revisions: str) -> list[str]:
        return (await repo.git("rev-list", "--reverse", "--ignore-missing", *revisions)).split()

    landed = {commit for before, after in moves for commit in await commits(after, f"^{before}")}
    ends = [*(before for (_, after), (before, _) in pairwise(moves) if before != after), target.tip]
    own = [
        each
        for end in ends
        for each in await commits("--first-parent", end, f"^{start}")
        if each not in landed
    ]
    for commit in dict.fromkeys(own):
        start = await _picked(private_git, commit, start, target.integration.base)
    return start


async def _picked(private_git: PrivateGitDir, commit: str, onto: str, base: str) -> str:
    repo = private_git.repo
    if await repo.contains(onto, commit):
        return onto
    merge = await history.changes_onto(
        private_git, onto, await repo.commit(f"{commit}^"), commit, rules_of=base
    )
    if merge.conflicts:
        raise ConflictError(
            f"Your commit {commit[:10]} on it builds on that work, in {listed(merge.conflicts)}. "
            "Take the commit off the branch, or bring the run back."
        )
    facts, message = await history.read_commit(private_git.git, commit)
    return await private_git.commit(merge.tree, [onto], message, **facts)

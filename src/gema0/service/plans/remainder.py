"""What is left of a plan's work once some of its items have landed one by one.

The integration branch still holds those items. Merging it would repeat them, and bring back one that was reverted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from gema0.core.plan import events
from gema0.core.plan.records import Attempt, IntegrationBranch
from gema0.core.plan.state import PlanState
from gema0.loop.commit_messages import commit_naming
from gema0.service.installation import Installation
from gema0.service.plans.actions import Actions
from gema0.store import plans, runs
from gema0.workspace import history
from gema0.workspace.private_git import Merge
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


@dataclass(frozen=True)
class Remainder:
    start: str  # The user's commit with which the last of those items landed.
    head: str  # The rest of the work on top of that. It is the same commit each time.
    commits: dict[str, str]  # By each tip of the integration branch that can stand alone, the commit for it.
    conflicts: list[str]


async def of(
    app: Installation, plan: PlanState, integration: IntegrationBranch, repo: Repository, tip: str
) -> Remainder | None:
    """Returns None if no item has landed alone, so that the branch itself is what is left."""
    taken = [each for each in plan.landed_alone if each.repo == integration.repo]
    if not taken:
        return None
    key, gone = integration.repo, {each.id for each in taken}
    landings = [(a, each) for a, each in plan.landings if each.head and key in each.after]
    start = await _start(plan, integration, repo, taken)
    async with scratch_git(app.home, repo) as private_git:
        facts, _ = await history.read_commit(private_git.git, tip)

        async def commit(tree: str, parent: str) -> str:
            return await private_git.commit(tree, [parent], "The rest of the plan's work\n", **facts)

        async def onto(ours: str, before: str, after: str) -> Merge:
            # A conflict's markers name both commits, so neither may bear the present time.
            ours = await commit(await private_git.tree_of(ours), before)
            return await history.changes_onto(
                private_git, ours, before, after, ("target", "plan"), rules_of=start, edits_may_touch=True
            )

        # What the branch would be with those items alone. All that the tip has beyond that is left.
        shared = integration.base
        for landing in (each for attempt, each in landings if attempt.id in gone):
            shared = await commit((await onto(shared, landing.before[key], landing.after[key])).tree, shared)
        rest = await onto(start, shared, await commit(await private_git.tree_of(tip), shared))

        # Each earlier item's tree is the result without the later ones.
        left = [each for attempt, each in landings if attempt.id not in gone]
        tree, trees = rest.tree, list[tuple[str, str]]()
        for later, earlier in pairwise(reversed([] if rest.conflicts else left)):
            undone = await commit(await private_git.tree_of(later.before[key]), later.after[key])
            if (merge := await onto(await commit(tree, start), later.after[key], undone)).conflicts:
                break
            trees.append((earlier.after[key], tree := merge.tree))
        head, commits = start, {}
        for landed_as, tree in reversed(trees):
            head = commits[landed_as] = await commit(tree, head)
        if rest.tree != await private_git.tree_of(head):
            head = await commit(rest.tree, head)
    return Remainder(start, head, commits, rest.conflicts)


async def with_merged_requests(app: Installation, plan: PlanState) -> PlanState:
    """Records each item whose own pull request has been merged and pulled, and returns the plan as it is then."""
    is_changed = False
    for attempt in plan.landed:
        run = plan.runs.get(attempt.run_id or "")
        integration = plan.run.integration_branches.get(attempt.repo) if plan.run else None
        if not (run and integration and integration.base_branch) or run.accepted_into:
            continue
        request = (await app.db.read(runs.outcome_of, run.id)).pull_request
        if request and request.head == run.head:
            repo = await Repository.open(Path(integration.repo))
            tip = await repo.find(f"refs/heads/{integration.base_branch}")
            if tip and await commit_naming(repo.git, run.id, f"{integration.base}..{tip}"):
                await app.db.write(runs.mark_accepted, run.id, integration.base_branch, tip)
                is_changed = True
    return await app.db.read(plans.read, plan.run.project_id) if is_changed and plan.run else plan


async def close_if_empty(actions: Actions) -> None:
    """Accepts a plan of which everything has landed by itself, so that the next one starts from the user's branch."""
    plan = await actions.app.db.read(plans.read, actions.project.id)
    if not (plan.run and plan.landed_alone) or plan.left:
        return
    into = dict[str, str]()
    for target in await actions.targets(plan.run, [*map(Path, plan.run.integration_branches)]):
        integration = target.integration
        rest = await of(actions.app, plan, integration, target.repo, target.tip)
        if rest.head != rest.start if rest else target.tip != integration.base:
            return
        into |= {integration.repo: integration.base_branch or "HEAD"} if rest else {}
    await actions.record(events.Accepted(plan.landed, into))


async def _start(
    plan: PlanState, integration: IntegrationBranch, repo: Repository, taken: Sequence[Attempt]
) -> str:
    tip, commits = await repo.find(f"refs/heads/{integration.base_branch}") or await repo.commit("HEAD"), []
    for run in (plan.runs[key] for each in taken for key in each.run_ids if key in plan.runs):
        if run.accepted_as and await repo.find(run.accepted_as) and await repo.contains(tip, run.accepted_as):
            commits.append(run.accepted_as)
        elif run.accepted_as:  # The branch has been rebased or reset since.
            commits.append(await commit_naming(repo.git, run.id, f"{integration.base}..{tip}") or tip)
    return (await repo.git("merge-base", "--independent", *commits)).split()[0]

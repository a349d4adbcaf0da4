"""Saves a run's work tree onto its branch, without ever dropping a commit that is already there."""

from gema0.core.run import RunState
from gema0.loop.trees import Trees
from gema0.proof.steps.hygiene.withheld import withhold, without_secrets
from gema0.workspace import leftovers, merge_rules
from gema0.workspace.fence import Fence
from gema0.workspace.files import paths_inside
from gema0.workspace.git import GitError


async def provide_work(trees: Trees, run: RunState) -> None:
    """Provides the executor's tree, and makes it again from the branch if it has been deleted."""
    await trees.work.provide(run.head, run.spec.branch)
    if not run.spec.in_place:
        leftovers.bring_back(trees.work.tree)
    not_work = paths_inside(trees.work.path, run.spec.notes_dir, run.spec.policy.hidden)
    if not set(not_work) <= set(trees.work.tree.kept):
        trees.work.tree.keep(not_work)


async def save(
    trees: Trees, run: RunState, fence: Fence | None, message: str, *, even_if_empty: bool
) -> tuple[str, str]:
    """Commits the work tree, and pushes if the run has an origin. Returns the new head and its tree."""
    await provide_work(trees, run)
    private_git, branch = trees.private_git, run.spec.branch
    snapshot = await trees.work.tree.snapshot(branch)
    allowed = await withhold(
        private_git, snapshot, base=run.spec.base, parent=run.head, approved=run.approved
    )
    commit, tree = run.head, allowed.tree
    if even_if_empty or tree != await private_git.tree_of(run.head):
        message = f"{without_secrets(message)}\n\nGema0-Run: {run.id}\n{allowed.trailers}"
        commit = await private_git.commit(tree, [run.head], message)
    try:
        await private_git.set_branch(branch, commit, expected=run.head)
    except GitError:
        tip = await trees.repo.find(f"refs/heads/{branch}")
        if tip == run.head:
            raise
        if tip and not await trees.repo.contains(commit, tip):
            commit, tree = await _join(trees, run, commit, tree, tip)
        await private_git.set_branch(branch, commit, expected=tip or "")
    while fence and (theirs := await fence.set(commit, move_branch=True)):
        commit, tree = await _join(trees, run, commit, tree, theirs)
        await private_git.set_branch(branch, commit)
    return commit, tree


async def _join(trees: Trees, run: RunState, ours: str, tree: str, tip: str) -> tuple[str, str]:
    """Merges the new work with a branch that has moved: by this save before a crash, or by a person's commits."""
    private_git = trees.private_git
    if await private_git.tree_of(tip) == tree:
        return tip, tree
    if ours == run.head:
        joined, commit = await private_git.tree_of(tip), tip
    else:
        # A conflict stays in the files, where the checks and then the agent will find it.
        sides = ("this-run", "added-commits")
        # In a plan, the run began on other agents' work, whose scripts must not run as drivers.
        checked_out = await trees.repo.find("HEAD")
        if users := checked_out and await trees.repo.merge_base(checked_out, run.spec.start):
            joined = (await merge_rules.merge(private_git, ours, tip, sides, rules_of=users)).tree
        else:
            joined = (await private_git.merge(ours, tip, sides)).tree
        commit = await private_git.commit(
            joined, [tip, ours], f"Merge the commits added to {run.spec.branch}\n"
        )
    await trees.work.tree.switch(tree, joined)
    return commit, joined

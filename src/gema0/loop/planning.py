"""The planning phase: a branch, a work tree, the state of the base, and the steps."""

from gema0.core import events
from gema0.core.phases import Role
from gema0.core.verdict import Verdict
from gema0.loop import advisers, branch, instructions
from gema0.loop.leased_run import LeasedRun
from gema0.loop.trees import Trees
from gema0.notes.answers import parse_roadmap
from gema0.proof import preflight
from gema0.proof.change.roles import is_test_side
from gema0.proof.checks.checker import Checker
from gema0.proof.preflight import linters
from gema0.proof.steps.hygiene.withheld import withhold
from gema0.proof.verdict import verdict_of_base
from gema0.workspace import commit_hooks
from gema0.workspace.private_git import Change, PrivateGitDir


async def prepare(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run = leased.run
    baseline = await _baseline(leased, checker)
    await commit_hooks.freeze(trees.private_git)
    await branch.provide_work(trees, run)
    if (
        run.proof_base != run.spec.base and not run.iteration
    ):  # The second time round, with the architect's tests.
        await trees.work.tree.switch(f"{run.head}^", run.head)
    await trees.private_git.set_branch(run.spec.branch, run.head)
    return events.Prepared(baseline, await trees.private_git.tree_of(run.head))


async def _baseline(leased: LeasedRun, checker: Checker) -> Verdict:
    run = leased.run
    if run.baseline:  # The architect's tests may well fail for want of something.
        return await verdict_of_base(run.proof_base, checker)
    is_users_machine = leased.runtime.managed_root is None
    baseline = await preflight.baseline(
        checker, run.proof_base, leased.log.notice, is_users_machine=is_users_machine
    )
    if note := linters.warning(baseline):
        leased.log.notice(note)
    return baseline


async def plan(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run = leased.run
    assert run.spec.architect
    await trees.advice.provide(run.head, run.spec.branch)
    await trees.advice.tree.checkout(run.head)
    question = instructions.for_architect(run, await leased.invariants(), await leased.lessons())
    try:
        answer = await advisers.ask(leased, trees, run.spec.architect, Role.ARCHITECT, question)
    except advisers.NoAnswerError as error:
        return error.event
    steps, advice = parse_roadmap(answer)
    tests = await _acceptance_tests(trees, run.head)
    if tests and leased.fence:
        await leased.fence.set(tests)
    return events.Planned(steps, advice, tests)


async def _acceptance_tests(trees: Trees, head: str) -> str | None:
    """Commits the tests that the architect added. The architect may not touch the code, or weaken a test."""
    private_git, edited = trees.private_git, await trees.advice.tree.snapshot()
    edited = (await withhold(private_git, edited, base=head, parent=head)).tree
    tests = {
        change.path: change.after
        for change in await private_git.changes(head, edited)
        if is_test_side(change.path) and await _only_adds(private_git, change, head, edited)
    }
    return (
        await private_git.commit(await private_git.edited(head, tests), [head], "Add acceptance tests\n")
        if tests
        else None
    )


async def _only_adds(private_git: PrivateGitDir, change: Change, before: str, after: str) -> bool:
    if change.kind != "modified":
        return change.kind == "added"
    old, new = await private_git.read(before, change.path), await private_git.read(after, change.path)
    return old is not None and new is not None and "test" in change.path.lower() and new.startswith(old)

"""The planning phase: a branch, a work tree, the state of the base, and the steps."""

from gema0.core import events
from gema0.core.phases import Role
from gema0.loop import advisers, branch, instructions
from gema0.loop.holding import Holding
from gema0.loop.trees import Trees
from gema0.notes.answers import parse_roadmap
from gema0.proof.judge import Judge
from gema0.proof.roles import is_test_side
from gema0.workspace.ledger import Change, Ledger


async def prepare(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run = held.run
    baseline = await judge.baseline(run.proof_base)
    await branch.provide_work(trees, run)
    if run.steps:  # The second time round, with the architect's tests.
        await trees.work.tree.switch(f"{run.head}^", run.head)
    await trees.repo.set_branch(run.spec.branch, run.head)
    return events.Prepared(baseline, await trees.ledger.tree_of(run.head))


async def plan(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run = held.run
    assert run.spec.architect
    answer = await advisers.ask(
        held, trees, run.spec.architect, Role.ARCHITECT, instructions.for_architect(run)
    )
    if not isinstance(answer, str):
        return answer
    steps, advice = parse_roadmap(answer)
    tests = await _acceptance_tests(trees, run.head)
    if tests and held.fence:
        await held.fence.set(tests)
    return events.Planned(steps, advice, tests)


async def _acceptance_tests(trees: Trees, head: str) -> str | None:
    """A commit with the tests that the architect added. It may not touch the code, or weaken a test."""
    ledger, edited = trees.ledger, await trees.advice.tree.snapshot()
    tests = {
        change.path: change.after
        for change in await ledger.changes(head, edited)
        if is_test_side(change.path) and await _only_adds(ledger, change, head, edited)
    }
    return (
        await ledger.commit(await ledger.edited(head, tests), [head], "Add acceptance tests\n")
        if tests
        else None
    )


async def _only_adds(ledger: Ledger, change: Change, before: str, after: str) -> bool:
    if change.kind != "modified":
        return change.kind == "added"
    old, new = await ledger.read(before, change.path), await ledger.read(after, change.path)
    return old is not None and new is not None and "test" in change.path.lower() and new.startswith(old)

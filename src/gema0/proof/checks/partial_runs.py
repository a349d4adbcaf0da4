"""Runs only the tests that a step needs, and fills in the others' results from a whole run."""

import re
from collections.abc import Collection, Iterable

from gema0.proof.checks import fixes
from gema0.proof.checks.outcome import Outcome
from gema0.proof.checks.suite import Check, Overlay, Suite, SuiteRun
from gema0.proof.results import Case, outcome_of
from gema0.proof.runners.launch import ChangedLines
from gema0.proof.runners.selection import Selection

LOW_COVERAGE = re.compile(r"(?i)coverage.*(%|fail|threshold)")


async def run_part(
    suite: Suite,
    tree: str,
    overlay: Overlay,
    only: Selection,
    *,
    like: SuiteRun,
    others: Iterable[str] = (),
    tests_only: bool = False,
    measure: ChangedLines | None = None,
) -> SuiteRun:
    """Runs each check that has a selected test in `like`, and the `others` whole.

    Every other result is that of `like`. A selected test that did not run is left out.
    """
    commands = list(others)
    narrowed = [c.result.command for c in like.checks if any(case.id in only for case in c.cases)]
    narrowed = narrowed or [check.result.command for check in like.checks if check.cases and only]
    chosen = [c.result.command for c in like.checks if c.result.command in (*commands, *narrowed)]
    ran = (
        await suite.run(tree, overlay, commands=chosen, only=only, tests_only=tests_only, measure=measure)
        if chosen
        else SuiteRun([])
    )
    fresh = {check.result.command: check for check in ran.checks}
    checks = [_filled(fresh.get(old.result.command), old, only) for old in like.checks]
    return SuiteRun(checks, unaffected=like.unaffected - only.paths)


async def replay_part(suite: Suite, tree: str, outcome: Outcome, affected: Selection) -> SuiteRun | None:
    """Replays the base's changed and fixed tests. Returns None on any problem, since findings need a whole run."""
    base, head = outcome.base, outcome.head
    if any(bool(new.cases) != bool(old.cases) for old, new in zip(base.checks, head.checks, strict=True)):
        return None
    changed = [test for test in base.results if test in affected]
    only = Selection.of([*changed, *fixes.turned_green(base, head)])
    # A linter cannot object to old tests that it accepts with more beside them.
    linters = [check.result.command for check in head.checks if changed and not check.cases]
    like = head.without(lambda test: test in affected and test not in only)
    run = await run_part(suite, tree, {}, only, like=like, others=linters)
    expected = {test: case.outcome for test, case in head.results.items() if test not in affected}
    for test in (test for test in base.results if test in only and test not in outcome.tolerated):
        needed = expected.get(test) or ("skipped" if base.results[test].outcome == "skipped" else "passed")
        if "::" in test and outcome_of(run.results, test) != needed:
            return None
    for old, new in zip(head.checks, run.checks, strict=True):
        has_passed = new.passed or new.result == old.result or LOW_COVERAGE.search(new.result.output)
        if not has_passed or (old.cases and not new.cases):
            return None
    return run if set(run.failing) <= outcome.excused else None


async def still_failing(suite: Suite, tree: str, whole: SuiteRun, tests: Collection[str]) -> SuiteRun | None:
    """Runs these failing tests of `whole` again on `tree`. Returns None if one of them no longer fails."""
    others = [check.result.command for check in whole.checks if not (check.passed or check.cases)]
    run = await run_part(suite, tree, {}, Selection.of(tests), like=whole, others=others)
    is_red = all(new.passed == old.passed for old, new in zip(whole.checks, run.checks, strict=True))
    return run if is_red and set(tests) <= set(run.failing) else None


def _filled(new: Check | None, old: Check, only: Selection) -> Check:
    if new is None or not old.cases:
        return new or old
    cases: list[Case] = [case for case in old.cases if case.id not in only]
    return Check(new.result, cases + [case for case in new.cases if case.id in only], new.recipe)

"""Runs the tests that one solution added on another solution of the same goal."""

import re
from pathlib import PurePosixPath

from gema0.core.race import RivalTest
from gema0.core.text import telling_line
from gema0.proof.change.delta import Delta
from gema0.proof.checks.checker import Checker
from gema0.proof.languages import LANGUAGES, any_of
from gema0.proof.results import Case, family_of, file_of, having, outcome_of
from gema0.workspace.worktree import SetupError

MOST_LISTED = 50
Version = tuple[str, str]  # A base and a head.

_LACKS_NAME = any_of(pattern for each in LANGUAGES for pattern in (each.import_error, each.interface_error))
_WORD = re.compile(r"[A-Za-z_]\w*")


async def run(checker: Checker, author: Version, other: Version, goal: str) -> list[RivalTest]:
    """Runs the author's new tests on the other solution. Returns one result for each test function."""
    try:
        theirs, before = await checker.delta(*author), (await checker.base_run(author[0])).results
        own = await checker.head_run(*author)
        known = {theirs.moved(test) for test in before}
        passed = having(own.results, "passed")
        new = [test for test in passed if test not in known]
        # A case may have been added to a test that was there.
        edited = [test for test in passed if test in known and theirs.edit_of(file_of(test))]
        if not (new or edited):
            return []
        ours = await checker.delta(*other)
        results = (await checker.head_run(*other, tree=await _with_tests_of(theirs, ours))).results
    except SetupError:
        return []
    new += [test for test in edited if outcome_of(results, test) == "failed" and test in results]
    helpers = await _names_only_in(theirs, ours) - set(_WORD.findall(goal))
    outcomes = [_result(test, results.get(test), helpers) for test in new]
    # A later entry takes the place of an earlier one.
    outcomes.sort(key=lambda each: ("not_run", "passed", "failed").index(each.outcome))
    return list({family_of(each.test): each for each in outcomes}.values())


async def _with_tests_of(theirs: Delta, ours: Delta) -> str:
    """Returns our head with their tests in place of ours, which in one package could clash by name."""
    inline = {edit.path for delta in (theirs, ours) for edit in delta.product}
    entries = {edit.path: edit.change.before for edit in ours.test_side if edit.role != "config"}
    entries |= {edit.path: edit.change.after for edit in theirs.test_side if edit.role != "config"}
    return await ours.private_git.edited(ours.head, {p: e for p, e in entries.items() if p not in inline})


async def _names_only_in(theirs: Delta, ours: Delta) -> set[str]:
    added, present = set[str](), set[str]()
    for edit in theirs.product:
        added |= _words(edit.path, edit.after)
        if (text := await ours.private_git.read(ours.head, edit.path)) is not None:
            present |= _words(edit.path, text)
    return added - present


def _words(path: str, text: bytes) -> set[str]:
    return {PurePosixPath(path).stem, *_WORD.findall(text.decode(errors="replace"))}


def _result(test: str, case: Case | None, helpers: set[str]) -> RivalTest:
    if case is None or case.outcome == "skipped":
        return RivalTest(test=test, outcome="not_run")
    errors = [line for line in case.message.splitlines() if _LACKS_NAME.search(line)]
    if case.outcome == "failed" and any(helpers.intersection(_WORD.findall(line)) for line in errors):
        return RivalTest(test=test, outcome="not_run")
    return RivalTest(test=test, outcome=case.outcome, message=telling_line(case.message, 300))

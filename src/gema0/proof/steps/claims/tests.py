"""`tests: PATH`: the new tests fail on faults planted in PATH that the base's tests miss."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from gema0.core.sections import Item
from gema0.core.text import counted, format_duration, listed
from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_runtime_code, role_of
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.changed_tests import changed_tests
from gema0.proof.results import file_of, having
from gema0.proof.source.grammar import module_name
from gema0.proof.steps.claims.planting.comparison import Comparison
from gema0.proof.steps.claims.planting.examiner import Examiner
from gema0.proof.steps.claims.planting.paths import Named, named_by
from gema0.proof.steps.claims.planting.pinned_files import (
    LANGUAGE_NAMES,
    alters_code,
    behavioural_edits,
    takes_faults,
)
from gema0.proof.steps.claims.planting.runs import OutOfTimeError, Runs
from gema0.proof.steps.claims.planting.survey import NO_SINGLE_TESTS, Fate, Survey, time_ran_out
from gema0.proof.steps.claims.planting.targets import Target, targets_in
from gema0.proof.steps.claims.protocol import Ruling, Trial

_MOST_FILES = 200


async def check(trial: Trial) -> Ruling:
    delta = trial.delta
    if isinstance(named := await named_by(trial), str):
        return Ruling(None, named)
    edits = [e for e in delta.edits if e.role in ("test", "support") and e.change.after and alters_code(e)]
    if not edits:
        return Ruling(False, "no test was added or changed")
    head = await SourceTree.of(delta.private_git, delta.head)
    code = sorted(
        path
        for path in named.files.intersection(head.files).difference(edit.path for edit in edits)
        if role_of(path) == "product" and is_code(path) and (is_runtime_code(path) or len(named.files) == 1)
    )
    if not (paths := [path for path in code if takes_faults(path)]):
        return Ruling(None, _why_no_code(named, code))
    if not having(trial.head.results, "passed"):
        return Ruling(None, NO_SINGLE_TESTS)
    if not (new_tests := await _new_tests(trial, edits)):
        return Ruling(
            False, f"no test in {listed([edit.path for edit in edits])} is new or changed, and passes"
        )
    words = " ".join(edit.path + edit.after.decode(errors="replace") for edit in edits)
    chosen = sorted(paths, key=lambda path: module_name(path) not in words)[:_MOST_FILES]
    contents = await head.read(chosen)
    targets = await asyncio.to_thread(
        lambda: [t for path in sorted(contents) for t in targets_in(path, contents[path]) if t.site.faults]
    )
    if not targets:
        return Ruling(None, f"{named.label} has no place for a fault")
    if (seconds := sum(c.result.seconds for c in trial.base.checks if c.cases)) * 2 > trial.time_left:
        return Ruling(
            None, f"the old tests take {format_duration(seconds)}, and must run twice. {trial.more_time}"
        )
    tree, overlay = await delta.old_tests_on_new_code()
    old, new = Runs(trial, tree, trial.base, targets, overlay), Runs(trial, delta.head, trial.head, targets)
    comparison = Comparison(Survey(targets), Examiner(old), Examiner(new))
    with suppress(OutOfTimeError):
        await comparison.run(new_tests, _added(trial))
    return _ruling(trial, named, comparison, is_whole=comparison.is_exhausted and len(contents) == len(paths))


def _why_no_code(named: Named, code: Sequence[str]) -> str:
    if code:
        return f"faults can be planted in {LANGUAGE_NAMES}, and not in {listed(code)}"
    return f"{named.label} holds none of the product's code. Name the code that the new tests check, not the tests"


async def _new_tests(trial: Trial, edits: Sequence[Edit]) -> list[str]:
    """Returns the passing tests that are new or changed. Where a shared helper or data changed, that may be any."""
    passing = having(trial.head.results, "passed")
    if (selection := await changed_tests(trial.delta, trial.base.results, trial.head.results)) is not None:
        return [test for test in passing if test in selection]
    added, paths = set(_added(trial)), {edit.path for edit in edits}
    if any(edit.role == "support" and edit.change.before for edit in edits):
        return passing
    return [test for test in passing if test in added or file_of(test) in paths] or passing


def _added(trial: Trial) -> list[str]:
    old = set(map(trial.delta.moved, trial.base.results))
    return [test for test in trial.head.results if test not in old]


def _ruling(trial: Trial, named: Named, comparison: Comparison, *, is_whole: bool) -> Ruling:
    survey, gained = comparison.survey, comparison.gained
    tried, untried = survey.count(), len(survey.having(Fate.NO_TIME))
    missed = len(gained) + survey.count(Fate.MISSED)
    summary = (
        f"of {counted(tried, 'fault')} planted in {named.label}, the old tests miss {missed}, "
        f"and the new tests notice {len(gained) or 'none'} of those"
    )
    if not (missed or survey.count(Fate.UNCLEAR)):
        summary = f"the old tests already notice the {counted(tried, 'fault')} planted in {named.label}"
    if not tried:
        summary = f"no fault was tried in {named.label}"
    if untried and trial.time_left <= 1:
        summary += f"; {time_ran_out(trial, untried)}"
    elif untried:
        summary += f"; that is enough, so {counted(untried, 'more line')} went untried"
    if gained:
        others = sorted({edit.path for edit in behavioural_edits(trial.delta) if edit.role == "product"})
        unproven = (
            [f"The new tests do not show that what changed in {listed(others)} is right."] if others else []
        )
        details = [item for _, item in survey.items([Fate.MISSED, Fate.UNCLEAR])]
        return Ruling(True, summary, not others, [*details, *_gains(survey, gained)], unproven=unproven)
    is_false = is_whole and not survey.count(Fate.UNCLEAR) and (tried or not survey.having(Fate.NO_FAULT))
    if is_false and not tried:
        summary = f"the new tests run no line of {named.label} in which a fault can be planted"
    elif not (is_false or untried):
        summary += "; but the new tests may notice what could not be measured or tried"
    fates = [Fate.MISSED, Fate.UNCLEAR, *([] if survey.count(Fate.MISSED) else [Fate.NOT_REACHED])]
    details = [item for _, item in survey.items(fates, "bad" if is_false else "warn")]
    return Ruling(False if is_false else None, summary, details=details)


def _gains(survey: Survey, gained: Sequence[Target]) -> list[Item]:
    """These have no `line`, since they are not among the lines to read first."""
    return [
        Item(
            code=f"{t.path}:{t.line}",
            text=f"{survey.faults[t].description}: only the new tests notice",
            tone="good",
        )
        for t in sorted(gained, key=lambda target: (target.path, target.line))
    ]

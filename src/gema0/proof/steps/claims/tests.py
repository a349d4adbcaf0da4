"""`tests: PATH`: the new tests fail on faults planted in PATH that the base's tests miss."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from gema0.core.sections import Item
from gema0.core.text import counted, listed
from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Edit
from gema0.proof.change.roles import is_runtime_code, role_of
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.checks.affected_tests import changed_tests
from gema0.proof.results import file_of, having
from gema0.proof.source.grammar import module_name
from gema0.proof.steps.claims.planting.examiner import Answer, Examiner
from gema0.proof.steps.claims.planting.paths import Named, named_by
from gema0.proof.steps.claims.planting.pinned_files import (
    LANGUAGE_NAMES,
    alters_code,
    behavioural_edits,
    takes_faults,
)
from gema0.proof.steps.claims.planting.reach import reaching_tests
from gema0.proof.steps.claims.planting.runs import OutOfTimeError, Runs
from gema0.proof.steps.claims.planting.survey import NO_SINGLE_TESTS, Fate, Survey, time_ran_out
from gema0.proof.steps.claims.planting.targets import Target, targets_in
from gema0.proof.steps.claims.protocol import Ruling, Trial

_MOST_FILES = 200
# Once the claim holds, more faults than this would add little to it.
_ENOUGH_FAULTS = 30
# Faults in lines that the new tests seem not to run, which are tried before the claim is called false.
_MOST_UNREACHED = 6


@dataclass
class _Comparison:
    """Asks the old tests about a fault, and then the new ones if the old have missed it."""

    old: Examiner
    new: Examiner
    # The lines whose fault only the new tests notice.
    gained: list[Target] = field(default_factory=list)
    # Whether all the old tests noticed a fault that those which run its line had missed, as behind a cache.
    _is_reach_wrong: bool = False

    async def ask(self, target: Target, old_tests: frozenset[str], files: Mapping[str, bytes]) -> Answer:
        all_old = self.old.runs.usable
        old_tests = all_old if self._is_reach_wrong else old_tests
        if (
            old_tests
            and (before := await self.old.ask(old_tests, files, is_trusting=True)) is not Answer.MISSED
        ):
            return before
        if (answer := await self.new.ask(self.new.runs.usable, files)) is not Answer.NOTICED:
            return answer
        # The claim rests on its first gain, so that one is put to every old test.
        needs_all = not self.gained and old_tests != all_old
        if needs_all and (before := await self.old.ask(all_old, files)) is not Answer.MISSED:
            self._is_reach_wrong = True
            return before
        self.gained.append(target)
        return answer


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
    words = b"".join(edit.path.encode(errors="replace") + edit.after for edit in edits).decode(
        errors="replace"
    )
    chosen = sorted(paths, key=lambda path: module_name(path) not in words)[:_MOST_FILES]
    contents = await head.read(chosen)
    targets = await asyncio.to_thread(
        lambda: [t for path in sorted(contents) for t in targets_in(path, contents[path]) if t.site.faults]
    )
    if not targets:
        return Ruling(None, f"{named.label} has no place for a fault")
    survey, gained, is_whole = await _survey(trial, targets, new_tests)
    return _ruling(trial, named, survey, gained, is_whole and len(contents) == len(paths))


def _why_no_code(named: Named, code: Sequence[str]) -> str:
    if code:
        return f"faults can be planted in {LANGUAGE_NAMES}, and not in {listed(code)}"
    return f"{named.label} holds none of the product's code. Name the code that the new tests check, not the tests"


async def _new_tests(trial: Trial, edits: Sequence[Edit]) -> list[str]:
    """Returns the passing tests that are new or changed. Where a shared helper or data changed, that may be any."""
    passing = having(trial.head.results, "passed")
    if (selection := await changed_tests(trial.delta, trial.base.results, trial.head.results)) is not None:
        return [test for test in passing if test in selection]
    old, paths = set(map(trial.delta.moved, trial.base.results)), {edit.path for edit in edits}
    return [test for test in passing if test not in old or file_of(test) in paths] or passing


async def _survey(
    trial: Trial, targets: Sequence[Target], tests: Sequence[str]
) -> tuple[Survey, list[Target], bool]:
    """Returns the survey, the lines that only the new tests pin, and whether every fault that matters was tried."""
    survey, new = Survey(targets), Runs(trial, trial.delta.head, trial.head, targets)
    tree, overlay = await trial.delta.old_tests_on_new_code()
    old = Runs(trial, tree, trial.base, targets, overlay)
    comparison = _Comparison(Examiner(old), Examiner(new))
    with suppress(OutOfTimeError):
        await new.start(tests)
        reach = await reaching_tests(new, targets, may_experiment=False)
        survey.fates |= {target: Fate.NOT_REACHED for target in targets if not reach[target]}
        await old.start(trial.base.results)
        if not new.usable or (having(trial.base.results, "passed") and not old.usable):
            return survey, [], False
        reached, unreached = [t for t in targets if reach[t]], survey.having(Fate.NOT_REACHED)
        old_reach = await reaching_tests(old, reached)
        # The fewer old tests run a line, the likelier a gain.
        for target in sorted(reached, key=lambda target: len(old_reach[target])):
            if comparison.gained and survey.count() >= _ENOUGH_FAULTS:
                return survey, comparison.gained, True
            await survey.plant(target, partial(comparison.ask, target, old_reach[target]))
        # Coverage does not see every process, so it alone calls no claim false.
        for target in unreached[:: len(unreached) // _MOST_UNREACHED + 1]:
            if not comparison.gained:
                fate = await survey.plant(target, partial(comparison.ask, target, frozenset()))
                if fate is not Fate.NOTICED:
                    survey.fates[target] = Fate.NOT_REACHED
                    survey.faults.pop(target, None)
        return survey, comparison.gained, True
    return survey, comparison.gained, False


def _ruling(trial: Trial, named: Named, survey: Survey, gained: Sequence[Target], is_whole: bool) -> Ruling:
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
        summary += f"; {counted(untried, 'more line')} left untried"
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

"""`refactor: PATH`: the tests are unchanged, and fail on faults planted in the changed lines of PATH."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from gema0.core.sections import Item
from gema0.core.text import counted, listed
from gema0.proof.change.changed_lines import is_code
from gema0.proof.change.delta import Delta, Edit
from gema0.proof.change.public_names import changed_names
from gema0.proof.change.roles import is_prose
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import having
from gema0.proof.steps.claims.planting.examiner import Examiner
from gema0.proof.steps.claims.planting.paths import Named, named_by
from gema0.proof.steps.claims.planting.pinned_files import (
    LANGUAGE_NAMES,
    alters_code,
    behavioural_edits,
    takes_faults,
)
from gema0.proof.steps.claims.planting.reach import nearby_tests, reaching_tests
from gema0.proof.steps.claims.planting.runs import OutOfTimeError, Runs
from gema0.proof.steps.claims.planting.survey import NO_SINGLE_TESTS, Fate, Survey, time_ran_out
from gema0.proof.steps.claims.planting.targets import ChangedCode, Target, changed_code
from gema0.proof.steps.claims.protocol import Ruling, Trial

_LOOSE = (Fate.MISSED, Fate.NOT_REACHED, Fate.UNCLEAR, Fate.NO_FAULT, Fate.NO_TIME)


async def check(trial: Trial) -> Ruling:
    delta = trial.delta
    if isinstance(named := await named_by(trial), str):
        return Ruling(None, named)
    if changed := _changed_tests(delta):
        remedy = "Restore it, or withdraw the claim"
        details = [Item(code=path, text=f"changed. {remedy}", tone="bad", path=path) for path in changed]
        return Ruling(
            False, f"a refactor leaves the tests as they are, but {listed(changed)} changed", details=details
        )
    behavioural = behavioural_edits(delta)
    inside = [edit for edit in behavioural if edit.path in named.files and edit.role == "product"]
    edits = [edit for edit in inside if takes_faults(edit.path) and edit.path not in delta.unread]
    if not edits:
        return Ruling(None, _why_no_code(named, inside, behavioural, delta))
    names = await changed_names(delta, edits)
    renamed = [Item(code=name.place, text=name.sentence, tone="warn", path=name.path) for name in names]
    also = f"; {counted(len(names), 'public name')} went or changed" if names else ""
    code = await changed_code(delta, edits)
    if not any(target.site.faults for target in code.added):
        only = (
            "have no place for a fault"
            if code.added
            else "were only removed or moved, which leaves no place for a fault"
        )
        return Ruling(None, f"the changed lines of {named.label} {only}{also}", details=renamed)
    if not having(trial.head.results, "passed"):
        return Ruling(None, NO_SINGLE_TESTS + also, details=renamed)

    new = await _survey(trial, delta.head, trial.head, code.added)
    # What a slip leaves out is in no added line. It shows as a removed line that the tests did not pin.
    old = await _survey(trial, delta.base, trial.base, code.removed if new.is_pinned else [])
    summary = _summary(trial, named, new, old) + also
    details = [*(item for _, item in new.items(_LOOSE)), *_removed_items(old, code, delta), *renamed]
    if not (new.is_pinned and old.is_pinned and new.count(Fate.NOTICED)):
        return Ruling(None, summary, details=details)

    used = listed([f"`{name.name}`" for name in names])
    unproven = [f"Code that the tests do not run may still use the old {used}."] if names else []
    pinned = frozenset(edit.path for edit in edits)
    return Ruling(True, summary, not names, details, unproven=unproven, pinned=pinned)


def _changed_tests(delta: Delta) -> list[str]:
    tests = {edit.path: edit for edit in delta.edits if edit.role in ("test", "support")}
    moved = {
        path
        for old, new in delta.renames.items()
        if old in tests and new in tests and tests[old].change.before == tests[new].change.after
        for path in (old, new)
    }
    return [
        path
        for path, edit in tests.items()
        if path not in moved
        and not (is_prose(path) and "readme" in path.lower())
        and (alters_code(edit) or b">>>" in edit.before + edit.after)
    ]


def _why_no_code(named: Named, inside: Sequence[Edit], behavioural: Sequence[Edit], delta: Delta) -> str:
    if large := [edit.path for edit in inside if edit.path in delta.unread]:
        return f"{listed(large)} is too large to plant faults in"
    if inside:
        return (
            f"faults can be planted in {LANGUAGE_NAMES}, and not in {listed([edit.path for edit in inside])}"
        )
    others = [edit.path for edit in behavioural if is_code(edit.path) and edit.role == "product"]
    remedy = f". Name the code that did: {listed(others)}" if others else ""
    return f"nothing that the product runs changed in {named.label}, apart from comments and layout{remedy}"


async def _survey(trial: Trial, tree: str, like: SuiteRun, targets: Sequence[Target]) -> Survey:
    survey, runs = Survey(targets), Runs(trial, tree, like, targets)
    if survey.is_pinned and not any(target.statement for target in targets):
        return survey
    examiner, witnesses = Examiner(runs), dict[Target, frozenset[str]]()
    with suppress(OutOfTimeError):
        await runs.start(await nearby_tests(runs) if _is_slow(trial) else like.results)
        reach = await reaching_tests(runs, targets)
        survey.fates |= {target: Fate.NOT_REACHED for target in targets if not reach[target]}
        for target in filter(reach.__getitem__, targets):
            if await survey.plant(target, partial(examiner.ask, reach[target])) is Fate.NOTICED:
                witnesses[target] = examiner.confirmed_by
    # A test may have shown only later that it fails at random.
    survey.fates |= {
        target: Fate.UNCLEAR for target, own in witnesses.items() if own and own <= examiner.unsteady
    }
    return survey


def _is_slow(trial: Trial) -> bool:
    """True if finding the tests that run each line, on both sides, would take most of the claim's time."""
    seconds = sum(check.result.seconds for check in trial.head.checks if check.cases)
    return trial.checker.policy.select_tests and seconds * 4 > trial.checker.policy.claim_timeout


def _summary(trial: Trial, named: Named, new: Survey, old: Survey) -> str:
    tried, noticed = new.count() + old.count(), new.count(Fate.NOTICED) + old.count(Fate.NOTICED)
    where = f"in the changed lines of {named.label}"
    parts = [f"the tests noticed {noticed} of {counted(tried, 'fault')} planted {where}"]
    if not tried:
        parts = [f"no fault was tried {where}"]
    for fate, phrase in ((Fate.NOT_REACHED, "no test runs"), (Fate.NO_FAULT, "no fault could be planted in")):
        for survey, noun in ((new, "changed line"), (old, "removed line")):
            parts += [f"{phrase} {counted(len(lines), noun)}"] if (lines := survey.having(fate)) else []
    if untried := len(new.having(Fate.NO_TIME) + old.having(Fate.NO_TIME)):
        parts.append(time_ran_out(trial, untried))
    if _is_slow(trial) and not (new.is_pinned and old.is_pinned):
        parts.append("the whole suite is too slow, so only tests that name the changed files were tried")
    return "; ".join(parts)


def _removed_items(old: Survey, code: ChangedCode, delta: Delta) -> Iterator[Item]:
    """Yields the base's loose lines, each at the place that it had."""
    for target, item in old.items(_LOOSE):
        path = delta.renames.get(target.path, target.path)
        edit = delta.edit_of(path)
        last = len(edit.after.splitlines()) if edit else 0
        line = min(code.line_on_head(target, path), last) or None
        text = f"in the old code that stood here (line {target.line}), {item.text}"
        yield item.replace(
            code=f"{path}:{line}" if line else path, text=text, path=path, line=line, last_line=None
        )

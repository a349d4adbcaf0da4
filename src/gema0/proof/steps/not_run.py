"""Finds tests that show nothing: they assert nothing, no check ran them, or none of a suite passes."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from gema0.core.findings import Finding, Kind
from gema0.core.text import listed, one_line
from gema0.proof.change.delta import Delta
from gema0.proof.change.roles import role_of
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.languages import is_parsed
from gema0.proof.results import family_of, file_of, folder_of, having, short_name
from gema0.proof.source.syntax import line
from gema0.proof.steps.checks import outcome_so_far
from gema0.proof.steps.protocol import Proof, StepResult
from gema0.proof.steps.replay.step import Replayed


async def run(proof: Proof) -> StepResult:
    empty = list(_empty_checks(proof, outcome_so_far(proof).head))
    if not proof.delta.test_side:
        return StepResult(findings=empty)
    idle = _idle_tests(proof)
    return StepResult(findings=[*await _vacuous_tests(proof), *idle.findings, *empty], unproven=idle.unproven)


async def _vacuous_tests(proof: Proof) -> list[Finding]:
    """Finds new tests that assert nothing. They block if nothing else tests the goal."""
    outcome, replayed = outcome_so_far(proof), proof.result(Replayed)
    sources, known = (
        replayed.head_sources,
        {family_of(test).rpartition("::")[2] for test in outcome.base.results},
    )
    passed = map(family_of, having(outcome.head.results, "passed"))
    new = {test for test in passed if test.rpartition("::")[2] not in known}
    await sources.load(new)
    empty = {
        test: functions[0]
        for test in sorted(new)
        if (functions := sources.functions(test)) and not any(function.asserts for function in functions)
    }
    return [
        Finding.of(
            Kind.VACUOUS_TEST,
            f"{short_name(test)} asserts nothing about what the code does.",
            is_note=bool(proof.fixed or replayed.missing or proof.fixed_check or len(empty) < len(new)),
            test=test,
            path=file_of(test),
            line=line(function.function),
            change=sources.files[file_of(test)].object_id[:16],
        )
        for test, function in empty.items()
    ]


def _empty_checks(proof: Proof, head: SuiteRun) -> Iterator[Finding]:
    """Finds checks that count as passed although their tests do not load, or none passes in any check."""
    none_passes = not (having(head.results, "passed") or proof.fixed_check)
    for check in head.checks:
        unloaded = [case.id for case in check.cases if case.outcome == "failed" and "::" not in case.id]
        has_run = any(case.outcome != "skipped" and case.id not in unloaded for case in check.cases)
        is_skipped = all(case.outcome == "skipped" for case in check.cases)
        has_passed = any(case.outcome == "passed" for case in check.cases)
        if check.cases and not has_passed and (none_passes or (unloaded and not has_run)):
            why = f"{listed(unloaded)} cannot be loaded" if unloaded else "each test fails"
            yield Finding.of(
                Kind.NOTHING_RAN,
                f"No test of `{one_line(check.result.command, 100)}` passes, so it shows nothing about "
                f"this change: {'each test is skipped' if is_skipped else why}.",
                change=f"{check.result.command} {proof.delta.head}",
            )


def _idle_tests(proof: Proof) -> StepResult:
    """Finds new tests that no check ran. One blocks if nothing else tests the goal."""
    delta, replayed, findings = proof.delta, proof.result(Replayed), []
    before, after, sources = replayed.weakening.before, replayed.weakening.after, replayed.head_sources
    ids, known = list(outcome_so_far(proof).head.results), {name for _, name in before.not_run}
    reported = set(map(file_of, ids))
    idle: dict[str, list[str]] = {}
    for path, name in after.not_run:
        if name not in known and (path, name) not in before.by_name:
            idle.setdefault(path, []).append(name)
    for edit in delta.test_side:
        is_new = edit.role == "test" and edit.after and not edit.change.before
        if is_new and not is_parsed(edit.path) and not any(PurePosixPath(edit.path).stem in t for t in ids):
            idle[edit.path] = []
    if not ids:
        unknown = f"No check is known to run the new tests in {listed(list(idle))}."
        return StepResult(unproven=[unknown] if idle and not proof.fixed_check else [])
    # The checks leave such a folder out on purpose, as they may one of end-to-end tests.
    left_out = {
        folder_of(path)
        for path in sources.files
        if role_of(path) == "test" and path not in reported and not _is_added(delta, path)
    } - set(map(folder_of, reported))
    suffixes = {PurePosixPath(path).suffix for path in reported}
    for edit in (edit for edit in delta.test_side if edit.path in idle):
        path = edit.path
        is_expected = PurePosixPath(path).suffix in suffixes and folder_of(path) not in left_out
        is_alone = not (proof.fixed or proof.fixed_check or edit.change.before or path in reported)
        what = listed(idle[path]) if path in reported else "a test of this file"
        findings.append(
            edit.finding(Kind.TEST_NOT_RUN, f"No check ran {what}.", is_note=not (is_alone and is_expected))
        )
    return StepResult(
        findings=findings, unproven=[f"No check ran the new tests in {listed(list(idle))}."] * bool(idle)
    )


def _is_added(delta: Delta, path: str) -> bool:
    return bool((edit := delta.edit_of(path)) and not edit.change.before)

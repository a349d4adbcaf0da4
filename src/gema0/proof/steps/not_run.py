"""Tests that no check ran: a whole suite, or those that the change adds."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from gema0.core.findings import Finding, Kind
from gema0.core.text import listed, one_line
from gema0.proof.change.delta import Delta, digest
from gema0.proof.change.roles import role_of
from gema0.proof.change.source_tree import SourceTree
from gema0.proof.languages import is_parsed
from gema0.proof.results import file_of, folder_of, having
from gema0.proof.steps.weakening.parsed import TestCode
from gema0.proof.verdict import Evidence


def empty_checks(evidence: Evidence, head: str) -> Iterator[Finding]:
    """Checks that count as passed although their tests do not load, or none passes in any check."""
    none_passes = not (having(evidence.head.results, "passed") or evidence.fixed_check)
    for check in evidence.head.checks:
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
                change=f"{check.result.command} {head}",
            )


def new_tests(
    evidence: Evidence, delta: Delta, before: TestCode, after: TestCode, sources: SourceTree
) -> None:
    """Adds findings and sentences. One blocks if a test that never ran is all that stands for the goal."""
    ids, known = list(evidence.head.results), {name for _, name in before.not_run}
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
        if idle and not evidence.fixed_check:
            evidence.unproven.append(f"No check is known to run the new tests in {listed(list(idle))}.")
        return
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
        is_alone = not (evidence.fixed or evidence.fixed_check or edit.change.before or path in reported)
        what = listed(idle[path]) if path in reported else "a test of this file"
        evidence.findings.append(
            Finding.of(
                Kind.TEST_NOT_RUN,
                f"No check ran {what}.",
                is_note=not (is_alone and is_expected),
                path=path,
                change=digest([edit]),
            )
        )
    if idle:
        evidence.unproven.append(f"No check ran the new tests in {listed(list(idle))}.")


def _is_added(delta: Delta, path: str) -> bool:
    return bool((edit := delta.edit_of(path)) and not edit.change.before)

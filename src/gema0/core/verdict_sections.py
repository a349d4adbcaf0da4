"""Words the typed fields of a verdict as sections. They are derived, so a verdict that any release stored has them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gema0.core import audit_sections
from gema0.core.headline import how_it_ended
from gema0.core.sections import Item, Section, Tone
from gema0.core.text import counted, format_duration, listed, telling_line

if TYPE_CHECKING:
    from gema0.core.claims import CheckedClaim
    from gema0.core.verdict import ChangedFile, Coverage, Tests, Verdict

CHANGES = "Changes"
_TEST_LISTS = {
    "fixed": "Tests fixed",
    "broken": "Tests that passed on the base",
    "missing": "Tests missing",
    "flaky": "Flaky tests",
    "tolerated": "Red before, and tolerated",
}


def sections(verdict: "Verdict") -> list[Section]:
    every = [
        _checks(verdict),
        *_tests(verdict.tests),
        *map(_claim, verdict.claims),
        *verdict.step_sections,
        *_files(verdict),
        *audit_sections.sections(verdict),
    ]
    return [section for section in every if not section.is_empty]


def files_section(files: Sequence["ChangedFile"], omitted: int = 0) -> Section:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    summary = f"{counted(len(files) + omitted, 'file')} changed" + f", +{added} -{removed}" * (not omitted)
    section = Section(label="file", title=CHANGES, summary=summary)
    return section.listing(map(file_item, files), len(files) + omitted)


def file_item(file: "ChangedFile") -> Item:
    size = f"+{file.added} -{file.removed}" if file.link_to is None else f"a link to {file.link_to}"
    return Item(code=file.path, text=f"{file.status}, {size}")


def _checks(verdict: "Verdict") -> Section:
    red: Tone = "bad" if verdict.status == "failed" else "warn"
    items = [
        Item(
            code=check.command,
            text=f"{how_it_ended(check)} in {format_duration(check.seconds)}",
            detail=check.output,
            tone=red if check.exit_code else "good",
        )
        for check in verdict.checks
    ]
    ran = {check.command for check in verdict.checks}
    items += [
        Item(code=command, text="failed before too, and was left out", tone="warn")
        for command in verdict.left_out
        if command not in ran
    ]
    return Section(label="check", title="Checks", items=items)


def _tests(tests: "Tests") -> Iterator[Section]:
    if tests.passed + tests.failed + tests.skipped + tests.unaffected:
        counts = f"{tests.passed} passed, {tests.failed} failed, {tests.skipped} skipped"
        counts += f"; {tests.unaffected} more cannot be affected, and did not run" * bool(tests.unaffected)
        yield Section(label="tests", title="Tests", summary=counts)
    failing = [
        Item(code=each.test, text=telling_line(each.message), detail=each.message, tone="bad", path=each.file)
        for each in tests.failures
    ]
    total = max(len(failing), tests.failed - tests.total("tolerated")) if failing else 0
    yield Section(label="red", title="Failing tests").listing(failing, total)
    for group, title in _TEST_LISTS.items():
        items = (Item(code=test) for test in getattr(tests, group))
        yield Section(label=group, title=title, is_minor=group == "broken").listing(items, tests.total(group))


def _claim(claim: "CheckedClaim") -> Section:
    tone: Tone = "good" if claim.holds else "warn" if claim.holds is None else "bad"
    items = [
        Item(code=claim.line, text=f"{claim.outcome} ({claim.by}'s claim): {claim.summary}", tone=tone),
        *claim.details,
    ]
    if claim.seconds is not None and claim.budget:
        spent = f"checked in {format_duration(claim.seconds)}, of a budget of {format_duration(claim.budget)}"
        items.append(Item(text=spent))
    title = f"The {claim.by}'s claim"
    return Section(label="claim", title=title, items=items, is_one_thing=True, attachments=claim.attachments)


def _files(verdict: "Verdict") -> Iterator[Section]:
    if verdict.files:
        yield files_section(verdict.files, verdict.files_omitted)
    if verdict.coverage and verdict.coverage.changed:
        yield _coverage(verdict.coverage)


def _coverage(coverage: "Coverage") -> Section:
    others = f"; {counted(len(coverage.not_measured), 'file')} not measured" if coverage.not_measured else ""
    summary = f"the checks ran {coverage.run} of {counted(coverage.changed, 'changed line')}{others}"
    items = (
        Item(
            code=file.path,
            text=f"no check ran these changed lines: {listed(list(map(str, file.lines)))}",
            path=file.path,
            line=file.lines[0],
        )
        for file in coverage.not_run
    )
    section = Section(label="lines", title="Coverage", summary=summary, is_minor=True)
    return section.listing(items, len(coverage.not_run))

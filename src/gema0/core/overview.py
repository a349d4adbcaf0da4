"""What a person reads around a verdict's evidence: what was done, what needs them, and which lines to read first."""

import re
from collections.abc import Iterator, Sequence

from gema0.core import audit_sections
from gema0.core.findings import WORTH_A_LOOK, Finding, Kind
from gema0.core.frozen import Frozen
from gema0.core.report import RunReport
from gema0.core.sections import Attachment, Item, Section
from gema0.core.text import counted, line_ranges, listed
from gema0.core.verdict import Verdict
from gema0.core.verdict_sections import CHANGES

# The parts of every view of a run, in their order. The third and fourth are the verdict's own.
DONE, NEEDS_PERSON, SHOWN, NOT_SHOWN, READ_FIRST = (
    "What was done",
    "Needs you",
    "What was shown",
    "Not proven",
    "Read first",
)
_MIGRATION = re.compile(r"(?i)(^|/)(migrations?|migrate|alembic/versions)/(.*/)?(?!__init__|README|\.)[^/]+$")


class Overview(Frozen):
    done: list[Section] = []
    needs_person: list[Section] = []
    read_first: list[Item] = []


def overview(
    report: RunReport | None,
    verdict: Verdict | None,
    attachments: Sequence[Attachment] = (),
    *,
    is_answer: bool = False,
) -> Overview:
    said = report or RunReport()
    done = [
        Section(
            label="agent", title=f"The agent's {'answer' if is_answer else 'summary'}", quote=said.summary
        ),
        *(section for section in (verdict.sections if verdict else ()) if section.title == CHANGES),
        Section(
            label="own",
            title="The agent's files",
            summary="left by the agent, and not checked by Gema0" if attachments else "",
            attachments=list(attachments),
        ),
    ]
    needs_person = [
        Section(label="asks", title="The agent's questions", quote=said.questions),
        Section(label="assumed", title="The agent's assumptions", quote=said.assumptions),
        Section(label="notes", title="The agent's notes", quote=said.notes),
        *(_to_decide(verdict) if verdict else ()),
    ]
    return Overview(
        done=[section for section in done if not section.is_empty],
        needs_person=[section for section in needs_person if not section.is_empty],
        read_first=list(_read_first(verdict)) if verdict and verdict.assurance else [],
    )


def shown_sections(verdict: Verdict) -> list[Section]:
    """Returns the evidence that the overview does not hold."""
    return [section for section in verdict.sections if section.title != CHANGES]


def shown_findings(verdict: Verdict) -> list[Finding]:
    """Returns the findings that the overview does not hold, with the blocking ones first."""
    held = (*WORTH_A_LOOK, Kind.BEYOND_GOAL)
    return sorted((f for f in verdict.findings if f.kind not in held), key=lambda f: not f.blocking)


def _to_decide(verdict: Verdict) -> Iterator[Section]:
    audit = verdict.audit
    if audit and audit.approved:
        yield Section(label="auditor", title="The auditor's remarks", quote=audit.advice)
    yield audit_sections.beyond_goal(verdict)
    migrations = [file for file in verdict.files if _MIGRATION.search(file.path)]
    items = [
        Item(
            code=file.path,
            text="a new migration, to run on deploy"
            if file.status == "added"
            else f"a migration was {file.status}",
            tone="warn",
        )
        for file in migrations
    ]
    items += [
        Item(code=f.place, text=f.message, tone="warn") for f in verdict.findings if f.kind in WORTH_A_LOOK
    ]
    for claim in verdict.claims if verdict.assurance else ():
        if claim in verdict.open_claims:
            items.append(Item(code=claim.line, text="your claim could not be decided", tone="warn"))
        elif claim.holds and any(each.name.endswith(".png") for each in claim.attachments):
            items.append(Item(code=claim.line, text="the pictures are for you to judge", tone="warn"))
    yield Section(label="look", title="To look at").listing(items, len(items))


def _read_first(verdict: Verdict) -> Iterator[Item]:
    """Yields the changed lines that nothing ran, then those that no test pins, then the files that nothing measured."""
    coverage, unrun = verdict.coverage, set[tuple[str | None, int | None]]()
    for file in coverage.not_run if coverage else ():
        unrun.update((file.path, number) for number in file.lines)
        ran = {number for claim in verdict.claims if claim.proves for number in claim.ran.get(file.path, ())}
        if any(file.path in claim.scripts for claim in verdict.claims):
            yield Item(code=file.path, text="a claim is only as good as this script", path=file.path)
        elif lines := [number for number in file.lines if number not in ran]:
            yield _lines(file.path, lines, f"nothing ran {'it' if len(lines) == 1 else 'them'}")
    changed, unpinned = {file.path for file in verdict.files}, dict[str, set[int]]()
    for item in (item for claim in verdict.claims for item in claim.details):
        if item.path in changed and item.path and item.line and (item.path, item.line) not in unrun:
            unpinned.setdefault(item.path, set()).update(range(item.line, (item.last_line or item.line) + 1))
    for path, numbers in unpinned.items():
        yield _lines(
            path, sorted(numbers), "no test is known to pin " + ("it" if len(numbers) == 1 else "them")
        )
    if coverage and (paths := coverage.not_measured):
        yield Item(code=listed(paths), text="not measured", path=paths[0])
    if verdict.assurance == "nothing_broke" and coverage and coverage.run and not verdict.claims:
        yield Item(
            text=f"{counted(coverage.run, 'changed line')} ran, but no test is known to depend on the change"
        )


def _lines(path: str, lines: Sequence[int], why: str) -> Item:
    return Item(code=f"{path}:{line_ranges(lines)}", text=why, path=path, line=lines[0], tone="warn")

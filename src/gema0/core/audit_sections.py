"""Words an audit for people: its requirements, its failing tests with their code, and what lies beyond the goal."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from gema0.core.findings import ON_BASE, Finding, Kind
from gema0.core.headline import audit_headline
from gema0.core.sections import Item, Section
from gema0.core.text import clip

if TYPE_CHECKING:
    from gema0.core.verdict import Audit, Verdict

_LONGEST_CODE = 3000


def sections(verdict: "Verdict") -> Iterator[Section]:
    if verdict.audit:
        yield _audit(verdict.audit)
    failing = [finding for finding in verdict.findings if finding.kind is Kind.COUNTEREXAMPLE]
    items = [
        Item(code=finding.subject, text=ON_BASE.get(finding.on_base or "", ""), detail=code, tone="warn")
        for finding, code in _with_code(failing, verdict)
        if code
    ]
    yield Section(label="test", title="The auditor's tests", items=items, is_one_thing=True)


def beyond_goal(verdict: "Verdict") -> Section:
    items = [
        Item(code=finding.test or "", text=f"{finding.message} (key {finding.key})", detail=code, tone="warn")
        for finding, code in _with_code(verdict.beyond_goal, verdict)
    ]
    summary = "the auditor found defects that the goal does not ask to mend; they block nothing" * bool(items)
    return Section(label="beyond", title="Beyond the goal", summary=summary, items=items, is_one_thing=True)


def _audit(audit: "Audit") -> Section:
    items = []
    for each in audit.requirements:
        more = f" and {len(each.tests) - 2} more" if len(each.tests) > 2 else ""
        tests = f" ({', '.join(each.tests[:2])}{more})" if each.tests else ""
        items.append(
            Item(
                text=f"{each.status}: {each.text}{tests}", tone="good" if each.status == "tested" else "warn"
            )
        )
    if audit.test_changes:
        items.append(Item(text=f"On the changed tests: {audit.test_changes}", tone="warn"))
    if audit.advice and not audit.approved:
        items.append(Item(text=f"Advice: {audit.advice}", tone="warn"))
    return Section(label="audit", title="Audit", summary=audit_headline(audit), items=items)


def _with_code(findings: Iterable[Finding], verdict: "Verdict") -> Iterator[tuple[Finding, str]]:
    """Yields each finding with its test's code. Of the cases of one test, only the first has it."""
    seen = set()
    for finding in findings:
        code = _code_of(finding.test or "", verdict.audit_files.get(finding.path or "", ""))
        yield finding, "" if code in seen else clip(code, _LONGEST_CODE)
        seen.add(code)


def _code_of(test: str, file: str) -> str:
    """Returns the block that begins with the test's name, with its decorators, or else the whole file."""
    name = re.sub(r"(?s)(?<=\w)\[.*\]$", "", test).rpartition("::")[2] if "::" in test else ""
    lines = file.splitlines()
    naming = re.compile(rf"(?<!\w){re.escape(name)}[(\"'`]")
    first = next((number for number, line in enumerate(lines) if name and naming.search(line)), None)
    if first is None:
        return file.strip("\n")
    indent = len(lines[first]) - len(lines[first].lstrip())
    # The lines of a long string may start further left.
    is_next = re.compile(rf"\s{{{indent}}}[^\s)\]}}]|\s{{0,{indent}}}(def|class|@)").match
    is_in_string, last = False, first + 1
    for line in lines[first + 1 :]:
        if is_next(line) and not is_in_string:
            break
        is_in_string ^= (line.count('"""') + line.count("'''") + line.count("`")) % 2 == 1
        last += 1
    is_decorator = re.compile(rf"\s*(@|#\[|[)\]]$)|\s{{{indent + 1},}}\S").match
    while first and is_decorator(lines[first - 1]):
        first -= 1
    return textwrap.dedent("\n".join(lines[first:last])).strip("\n")

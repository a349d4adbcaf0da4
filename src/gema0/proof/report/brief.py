"""A verdict for an agent: what stands between the work and `verified`, the most useful first."""

from collections import Counter

from gema0.core.findings import Kind
from gema0.core.sections import Item, Section
from gema0.core.text import clip, fenced, one_line
from gema0.core.verdict import Verdict
from gema0.proof.results import Results, file_of

# Together these keep the evidence under about 25,000 characters, whatever the checks print.
_ITEMS, _SECTION_SIZE, _DETAIL_SIZE = 8, 7200, 2000
_FINDINGS, _FINDING_SIZE = 10, 500
_TEST_FILES, _FACTS = 60, 20


def obstacles(
    verdict: Verdict, *, say_why: str = "under `## Test changes` in your report", may_dispute: bool = False
) -> list[str]:
    """Returns blocks of Markdown. `say_why` tells the agent where to explain a change of tests."""
    parts = []
    if findings := verdict.blocking[:_FINDINGS]:
        lines = [
            " ".join(filter(None, ["-", one_line(f.located, _FINDING_SIZE), f.remedy, f"({f.kind})"]))
            for f in findings
        ]
        parts.append("### Why the proof does not hold\n\n" + "\n".join(lines))
    if any(finding.is_objection or finding.kind is Kind.CLAIM_FALSE for finding in findings) and may_dispute:
        parts.append(
            "If one of these is wrong about the goal, say why under `## Disputes`; a person will decide."
        )
    if any(finding.approvable for finding in findings):
        parts.append(
            f"If the goal needs those tests to change, keep the change, and say why {say_why}; "
            "a person will decide. Otherwise put them back and make the code pass them."
        )
    # Later sections are the more specific: a failing test says more than the output of its check, which comes last
    # and shorter.
    for number, section in enumerate(reversed(list(filter(_bad_items, verdict.sections)))):
        parts.append(_section(section, _DETAIL_SIZE // 3 if number else _DETAIL_SIZE))
    return parts


def for_auditor(verdict: Verdict, results: Results) -> str:
    """Returns what the proof has shown, and where it has not looked. `results` are those of the head."""
    by_file = Counter(file_of(test) for test, case in results.items() if case.outcome != "skipped")
    ran = [f"{one_line(file, 200)} ({number})" for file, number in list(by_file.items())[:_TEST_FILES]]
    more = f" and {len(by_file) - _TEST_FILES} more files" * (len(by_file) > _TEST_FILES)
    facts = [f"- Only the tests of these files ran: {', '.join(ran)}{more}"] * bool(ran)
    # The auditor has the diff, and is told of its own tests apart.
    for section in (each for each in verdict.sections if each.label not in ("file", "test")):
        texts = [section.summary, *(item.sentence for item in section.items[:_FACTS] if item.tone != "bad")]
        facts += [f"- {section.title}: {one_line(text, 300)}" for text in texts if text]
    facts += [f"- Not shown: {one_line(text, _FINDING_SIZE)}" for text in verdict.unproven]
    notes = [f"- Note: {one_line(f.located, _FINDING_SIZE)}" for f in verdict.findings if not f.blocking]
    return "\n\n".join([verdict.headline, *obstacles(verdict), "\n".join([*facts, *notes[:_FINDINGS]])])


def _bad_items(section: Section) -> list[Item]:
    return [item for item in section.items if item.tone == "bad"]


def _section(section: Section, detail_size: int) -> str:
    items, more = section.replace(items=_bad_items(section)).first(_ITEMS)
    size = min(detail_size, _SECTION_SIZE // len(items))
    shown = [
        "\n".join([one_line(item.sentence, 400), *([fenced(clip(item.detail, size))] if item.detail else [])])
        for item in items
    ]
    return "\n\n".join([f"### {section.title}", *shown, *([f"And {more} more."] if more else [])])

"""A verdict's evidence as lines for a terminal."""

from collections.abc import Iterator

from gema0.core.sections import Section, Tone
from gema0.core.text import one_line
from gema0.core.verdict import Verdict

_LISTED, _MOST_FINDINGS = 10, 30


def evidence(verdict: Verdict) -> Iterator[tuple[str, Tone]]:
    for section in verdict.sections:
        yield from ((f"  {section.label:<7} {text}", tone) for text, tone in _lines(section))
    findings = sorted(verdict.findings, key=lambda finding: not finding.blocking)
    for finding in findings[:_MOST_FINDINGS]:
        yield f"  {finding.weight}: {finding.described}", "warn" if finding.blocking else "plain"
    if more := findings[_MOST_FINDINGS:]:
        yield f"  and {len(more)} more findings, which --json lists", "plain"
    yield from ((f"  not proven: {sentence}", "plain") for sentence in verdict.unproven)


def _lines(section: Section) -> Iterator[tuple[str, Tone]]:
    if section.summary:
        yield one_line(section.summary, 300), "plain"
    if not section.is_minor:
        items, more = section.first(_LISTED)
        for item in items:
            yield (
                item.replace(code=one_line(item.code, 160), text=one_line(item.text, 600)).sentence,
                item.tone,
            )
        if more:
            yield f"and {more} more", "plain"

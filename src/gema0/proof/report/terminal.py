"""A result as lines for a terminal, in the order in which a person needs it."""

from collections.abc import Iterable, Iterator
from typing import Literal

from gema0.core import overview
from gema0.core.overview import Overview
from gema0.core.sections import Item, Section, Tone
from gema0.core.text import counted, one_line, printable
from gema0.core.verdict import Verdict

_LISTED, _ROUTINE, _MOST_FINDINGS, _QUOTED, _DETAIL = 10, 4, 30, 12, 14
_INDENT = " " * 10

Line = tuple[str, Tone | Literal["heading", "quote"]]


def result(about: Overview, verdict: Verdict | None, *, with_headline: bool = True) -> Iterator[Line]:
    # With no verdict, what the agent said is all that there is to read.
    most = _QUOTED if verdict else None
    yield from _part(overview.DONE, (line for each in about.done for line in _section(each, most)))
    yield from _part(overview.NEEDS_PERSON, (line for each in about.needs_person for line in _section(each)))
    if verdict:
        yield from _part(overview.SHOWN, _shown(verdict, with_headline))
        yield from _part(overview.NOT_SHOWN, ((f"  {sentence}", "plain") for sentence in verdict.unproven))
    first = Section(label="", title="", items=about.read_first)
    yield from _part(overview.READ_FIRST, ((f"  {text}", tone) for text, tone in _items(first)))


def _part(title: str, lines: Iterable[Line]) -> list[Line]:
    return [(title, "heading"), *found] if (found := list(lines)) else []


def _shown(verdict: Verdict, with_headline: bool) -> Iterator[Line]:
    if with_headline:
        tone: Tone = (
            "bad" if verdict.status == "failed" else "good" if verdict.assurance == "proven" else "warn"
        )
        yield f"  result  {verdict.headline}", tone
    for section in overview.shown_sections(verdict):
        yield from _section(section)
    findings = overview.shown_findings(verdict)
    for finding in findings[:_MOST_FINDINGS]:
        yield f"  {finding.weight}: {finding.described}", "warn" if finding.blocking else "plain"
    if more := findings[_MOST_FINDINGS:]:
        yield f"  and {len(more)} more findings, which --json lists", "plain"


def _section(section: Section, most_quoted: int | None = None) -> Iterator[Line]:
    if section.quote:
        yield f"  {section.title}, in its own words:", "plain"
        yield from ((f"  | {line}".rstrip(), "quote") for line in _first_lines(section.quote, most_quoted))
    if section.summary:
        yield f"  {section.label:<7} {one_line(section.summary, 300)}", "plain"
    if not section.is_minor:
        for number, (text, tone) in enumerate(_items(section)):
            yield (_INDENT if number and section.is_one_thing else f"  {section.label:<7} ") + text, tone
    for attachment in section.attachments[:_LISTED]:
        yield f"{_INDENT}{attachment.path}", "plain"


def _items(section: Section) -> Iterator[Line]:
    # A list of names with nothing wrong in it must not push the rest off the screen.
    is_routine = all(item.tone == "plain" and not item.path for item in section.items)
    items, more = section.first(_ROUTINE if is_routine and section.items[_ROUTINE + 1 :] else _LISTED)
    for item in items:
        yield item.replace(code=one_line(item.code, 160), text=one_line(item.text, 600)).sentence, item.tone
        yield from _detail(item) if section.is_one_thing else ()
    if more:
        yield f"and {more} more", "plain"


def _detail(item: Item) -> Iterator[Line]:
    return ((f"  {line[:200]}", "plain") for line in _first_lines(item.detail, _DETAIL))


def _first_lines(text: str, most: int | None) -> list[str]:
    lines = printable(text).splitlines()
    if most is None or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"({counted(len(lines) - most, 'more line')}, which --json has)"]

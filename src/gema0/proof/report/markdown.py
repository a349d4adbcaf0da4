"""Verdicts and receipts as Markdown, for a pull request or a person."""

import re
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gema0.core import overview
from gema0.core.forge_text import without_commands, without_mentions
from gema0.core.headline import with_status
from gema0.core.sections import Item, Section
from gema0.core.text import clip, fenced, format_duration, one_line, printable
from gema0.core.verdict import ChangedFile, Verdict
from gema0.core.verdict_sections import files_section

if TYPE_CHECKING:
    from gema0.proof.receipt import Receipt

_LISTED, _LONGEST_OPEN_GOAL, _LONGEST_QUOTE, _QUOTE_WIDTH = 25, 600, 8000, 100


def verdict_markdown(verdict: Verdict) -> str:
    parts = _result(overview.overview(None, verdict), verdict, verdict.unproven)
    return _joined([f"## Gema0: {_text(with_status(verdict))}", *parts])


def plan_markdown(subjects: Sequence[str], files: list[ChangedFile]) -> str:
    """Returns the start of a plan's pull request: its items, and the files that they change."""
    items = "\n".join(f"1. {_text(subject)}" for subject in subjects)
    parts = ["Each item passed its own proof, and passed again when merged.", items]
    return without_commands("\n\n".join([*parts, *_section(files_section(files))]))


def receipt_markdown(receipt: "Receipt") -> str:
    """Returns the receipt with what a reviewer needs first on top. It is the text of a pull request too."""
    goal = fenced(printable(receipt.goal), "text")
    about = overview.overview(receipt.report, receipt.verdict, receipt.attachments)
    is_long = len(goal) > _LONGEST_OPEN_GOAL
    return _joined(
        [
            f"# Receipt for {receipt.run}",
            f"- **Result:** {_text(with_status(receipt.verdict))}",
            *([] if is_long else [goal]),
            *_list("Follow-ups", receipt.messages),
            *_result(about, receipt.verdict, receipt.not_proven),
            *_decisions(receipt),
            *("### Record", _facts(receipt)),
            *(["### Goal", goal] if is_long else []),
        ]
    )


def _result(about: overview.Overview, verdict: Verdict, unproven: Sequence[str]) -> list[str]:
    findings = [Item(text=f"[{each.weight}] {each.described}") for each in overview.shown_findings(verdict)]
    shown = [*overview.shown_sections(verdict), Section(label="", title="Findings", items=findings)]
    return [
        *_part(overview.DONE, about.done),
        *_part(overview.NEEDS_PERSON, about.needs_person),
        *_part(overview.SHOWN, shown),
        *_list(overview.NOT_SHOWN, unproven),
        *_bullets(overview.READ_FIRST, about.read_first),
    ]


def _part(title: str, sections: Sequence[Section]) -> list[str]:
    blocks = [block for section in sections for block in _section(section)]
    return [f"### {title}", *blocks] if blocks else []


def _facts(receipt: "Receipt") -> str:
    cost, usage = receipt.usage.cost_usd, receipt.usage
    tokens = f" ({usage.input_tokens} tokens in, {usage.output_tokens} out)" if usage.input_tokens else ""
    facts = {
        "Branch": _code(receipt.branch),
        "Base": _code(receipt.base),
        **({"Acceptance tests": _code(receipt.acceptance_tests)} if receipt.acceptance_tests else {}),
        "Head": _code(receipt.head),
        "Iterations": ", ".join(_code(commit[:10]) for commit in receipt.commits),
        "Agent": _text(receipt.agent),
        "Cost": ("not measured" if cost is None else f"${cost:.4f}") + tokens,
        "Time": format_duration(receipt.seconds),
        "Sandbox": "on" if receipt.sandboxed else "off",
        **({"Network of the checks": network} if (network := _network_of(receipt.verdict)) else {}),
        **({"Rule (`auto_land`)": _text(receipt.auto_land.described)} if receipt.auto_land else {}),
        "Finished": f"{receipt.finished_at:%Y-%m-%d %H:%M} UTC",
    }
    return "\n".join(f"- **{name}:** {value}" for name, value in facts.items())


def _network_of(verdict: Verdict) -> str:
    return ", ".join(dict.fromkeys(check.network for check in verdict.checks if check.network))


def _decisions(receipt: "Receipt") -> list[str]:
    return [
        *_list("Approvals", receipt.approvals),
        *_list("Who decided what", receipt.decisions),
        *_list("Who took which turn", [each.line for each in receipt.turns if len(receipt.turns) > 1]),
    ]


def _section(section: Section) -> list[str]:
    if section.is_empty:
        return []
    title = _text(section.title) + ", in its own words" * bool(section.quote)
    # Outside a code block, a name would be a mention, and a heading could pass for Gema0's.
    lines = printable(clip(section.quote, _LONGEST_QUOTE)).splitlines()
    quoted = "\n".join(textwrap.fill(line, _QUOTE_WIDTH, break_long_words=False) for line in lines)
    names = ", ".join(_code(each.name) for each in section.attachments[:_LISTED])
    blocks = [
        f"**{title}:** {_text(section.summary)}".rstrip(),
        quoted and fenced(quoted, "text"),
        "" if section.is_minor else _items(section),
        names and f"Attached to the run: {names}",
    ]
    return list(filter(None, blocks))


def _items(section: Section) -> str:
    items, more = section.first(_LISTED)
    lines = []
    for item in items:
        lines.append("- " + ": ".join(filter(None, [item.code and _code(item.code), _text(item.text)])))
        if item.detail and section.is_one_thing:
            lines.append(textwrap.indent(fenced(printable(item.detail)), "  ", lambda _: True))
    return "\n".join([*lines, *([f"- and {more} more"] if more else [])])


def _bullets(title: str, items: list[Item]) -> list[str]:
    return [f"### {title}", _items(Section(label="", title=title, items=items))] if items else []


def _list(title: str, lines: Sequence[str]) -> list[str]:
    return _bullets(title, [Item(text=line) for line in lines])


def _text(text: str) -> str:
    pieces = re.split(r"((?<!\S)`[^`\\]+`(?![`\w]))", one_line(text, 800))
    return "".join(piece if number % 2 else _escaped(piece) for number, piece in enumerate(pieces))


def _escaped(text: str) -> str:
    # An underscore inside a word is never emphasis, and test names are full of them.
    return re.sub(r"([\\`*<>\[\]@&~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", without_mentions(text))


def _code(text: str) -> str:
    line = one_line(text, 300)
    return _escaped(line) if "`" in line else f"`{line}`"


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"

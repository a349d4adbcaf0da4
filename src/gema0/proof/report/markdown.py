"""Verdicts and receipts as Markdown, for a pull request or a person."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gema0.core.sections import Item, Section
from gema0.core.text import fenced, format_duration, one_line, printable
from gema0.core.verdict import ChangedFile, Verdict
from gema0.core.verdict_sections import files_section

if TYPE_CHECKING:
    from gema0.proof.receipt import Receipt

_LISTED, _LONGEST_OPEN_GOAL = 25, 600


def verdict_markdown(verdict: Verdict) -> str:
    return _joined(
        [f"## Gema0: {_text(verdict.headline)}", *_evidence(verdict), *_list("Not proven", verdict.unproven)]
    )


def files_markdown(files: list[ChangedFile]) -> str:
    return "\n\n".join(_section(files_section(files)))


def receipt_markdown(receipt: "Receipt") -> str:
    return _joined(
        [
            f"# Receipt for {receipt.run}",
            fenced(printable(receipt.goal), "text"),
            f"{_result(receipt)}\n{_facts(receipt)}",
            *_evidence(receipt.verdict),
            *_decisions(receipt),
            *_list("Not proven", receipt.not_proven),
        ]
    )


def pull_request_markdown(receipt: "Receipt") -> str:
    """Returns the receipt with what a reviewer needs first on top."""
    goal = fenced(printable(receipt.goal), "text")
    is_long = len(goal) > _LONGEST_OPEN_GOAL
    return _joined(
        [
            f"# Receipt for {receipt.run}",
            _result(receipt),
            *([] if is_long else [goal]),
            *_list("Not proven", receipt.not_proven),
            *_evidence(receipt.verdict),
            *_decisions(receipt),
            *("### Record", _facts(receipt)),
            *(["### Goal", goal] if is_long else []),
        ]
    )


def _result(receipt: "Receipt") -> str:
    return f"- **Result:** {_text(receipt.verdict.headline)}"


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
        "Finished": f"{receipt.finished_at:%Y-%m-%d %H:%M} UTC",
    }
    return "\n".join(f"- **{name}:** {value}" for name, value in facts.items())


def _network_of(verdict: Verdict) -> str:
    return ", ".join(dict.fromkeys(check.network for check in verdict.checks if check.network))


def _decisions(receipt: "Receipt") -> list[str]:
    return [
        *_list("Follow-ups", receipt.messages),
        *_list("Approvals", receipt.approvals),
        *_list("Who decided what", receipt.decisions),
        *_list("Who took which turn", [each.line for each in receipt.turns if len(receipt.turns) > 1]),
    ]


def _evidence(verdict: Verdict) -> list[str]:
    findings = [f"[{finding.weight}] {finding.described}" for finding in verdict.findings]
    return [
        *(block for section in verdict.sections for block in _section(section)),
        *_list("Findings", findings),
    ]


def _section(section: Section) -> list[str]:
    if section.is_minor or not section.items:
        return [f"**{_text(section.title)}:** {_text(section.summary)}"] if section.summary else []
    items, more = section.first(_LISTED)
    lines = [*map(_item, items), *([f"- and {more} more"] if more else [])]
    return [f"### {_text(': '.join(filter(None, [section.title, section.summary])))}", "\n".join(lines)]


def _item(item: Item) -> str:
    return "- " + ": ".join(filter(None, [item.code and _code(item.code), _text(item.text)]))


def _list(title: str, lines: Sequence[str]) -> list[str]:
    return _section(Section(label="", title=title, items=[Item(text=line) for line in lines]))


def _text(text: str) -> str:
    # An underscore inside a word is never emphasis, and test names are full of them.
    return re.sub(r"([\\`*<>\[\]@&~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", one_line(text, 800))


def _code(text: str) -> str:
    line = one_line(text, 300)
    return _text(line) if "`" in line else f"`{line}`"


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"

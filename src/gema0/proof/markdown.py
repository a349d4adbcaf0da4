"""Verdicts and receipts as Markdown, for a pull request or a person."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gema0.core.headline import headline
from gema0.core.limits import format_duration
from gema0.core.text import fenced, one_line, printable
from gema0.core.verdict import Finding, Verdict

if TYPE_CHECKING:
    from gema0.proof.receipt import Receipt

_LISTED = 25


def verdict_markdown(verdict: Verdict) -> str:
    return _joined(
        [f"## Gema0: {_text(headline(verdict))}", *_evidence(verdict), *_list("Not proven", verdict.unproven)]
    )


def receipt_markdown(receipt: "Receipt") -> str:
    cost, usage = receipt.usage.cost_usd, receipt.usage
    tokens = f" ({usage.input_tokens} tokens in, {usage.output_tokens} out)" if usage.input_tokens else ""
    facts = {
        "Result": _text(headline(receipt.verdict)),
        "Branch": _code(receipt.branch),
        "Base": _code(receipt.base),
        **({"Acceptance tests": _code(receipt.acceptance_tests)} if receipt.acceptance_tests else {}),
        "Head": _code(receipt.head),
        "Iterations": ", ".join(_code(commit[:10]) for commit in receipt.commits),
        "Agent": _text(receipt.agent),
        "Cost": ("not measured" if cost is None else f"${cost:.4f}") + tokens,
        "Time": format_duration(receipt.seconds),
        "Sandbox": "on" if receipt.sandboxed else "off",
        "Finished": f"{receipt.finished_at:%Y-%m-%d %H:%M} UTC",
    }
    return _joined(
        [
            f"# Receipt for {receipt.run}",
            fenced(printable(receipt.goal), "text"),
            "\n".join(f"- **{name}:** {value}" for name, value in facts.items()),
            *_evidence(receipt.verdict),
            *_list("Approvals", receipt.approvals),
            *_list("Not proven", receipt.not_proven),
        ]
    )


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path and finding.line else finding.path or ""


def weight(finding: Finding) -> str:
    if finding.blocking:
        return "needs approval" if finding.approvable else "blocking"
    return "approved" if finding.approved else "note"


def _evidence(verdict: Verdict) -> list[str]:
    tests = verdict.tests
    checks = [
        f"- {_code(c.command)}: exit {c.exit_code} in {format_duration(c.seconds)}" for c in verdict.checks
    ]
    if verdict.proof != "exit_code_only" and tests.passed + tests.failed + tests.skipped:
        checks.append(f"- Tests: {tests.passed} passed, {tests.failed} failed, {tests.skipped} skipped")
    findings = [" ".join(filter(None, [f"[{weight(f)}]", place(f), f.message])) for f in verdict.findings]
    return [
        "### Checks",
        "\n".join(checks),
        *_list("Failing tests", [f"{failure.test}: {failure.message}" for failure in tests.failures]),
        *_list("Tests fixed", tests.fixed),
        *_list("Tests missing", tests.missing),
        *_list("Flaky tests", tests.flaky),
        *_list("Red before, and tolerated", tests.tolerated),
        *_list("Findings", findings),
    ]


def _list(title: str, items: Sequence[str]) -> list[str]:
    lines = [f"- {_text(item)}" for item in items[:_LISTED]]
    if len(items) > _LISTED:
        lines.append(f"- and {len(items) - _LISTED} more")
    return [f"### {title}", "\n".join(lines)] if items else []


def _text(text: str) -> str:
    # An underscore inside a word is never emphasis, and test names are full of them.
    return re.sub(r"([\\`*<>\[\]@&~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", one_line(text, 500))


def _code(text: str) -> str:
    line = one_line(text, 300)
    return _text(line) if "`" in line else f"`{line}`"


def _joined(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"

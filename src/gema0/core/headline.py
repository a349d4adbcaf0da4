"""A verdict in a few words."""

from typing import TYPE_CHECKING

from gema0.core.text import counted, one_line

if TYPE_CHECKING:
    from gema0.core.verdict import Audit, CheckResult, Verdict


def headline(verdict: "Verdict") -> str:
    tests = verdict.tests
    match verdict.proof:
        case "red_to_green":
            return f"verified: {counted(tests.total('fixed'), 'test')} went from red to green, {tests.passed} pass"
        case "no_regression":
            return f"verified: {passing(verdict)}, but the goal itself was not tested"
        case "exit_code_only":
            return "verified by exit code only: the checks gave no per-test results"
    failing = _failing(verdict) if verdict.status == "failed" else ""
    why = failing or next((one_line(finding.located, 200) for finding in verdict.blocking), "")
    return f"{verdict.status}: {why}" if why else verdict.status


def passing(verdict: "Verdict") -> str:
    return f"{counted(verdict.tests.passed, 'test')} {'passes' if verdict.tests.passed == 1 else 'pass'}"


def baseline_headline(baseline: "Verdict") -> str:
    return _failing(baseline) or "the checks pass"


def audit_headline(audit: "Audit") -> str:
    tested = sum(each.status == "tested" for each in audit.requirements)
    share = f"; tests show {tested} of {counted(len(audit.requirements), 'requirement')}"
    return f"{audit.by} {'approves' if audit.approved else 'vetoes'}{share if audit.requirements else ''}"


def how_it_ended(check: "CheckResult") -> str:
    return "timed out" if check.timed_out else f"exit {check.exit_code}"


def _failing(verdict: "Verdict") -> str:
    tests = verdict.tests
    if tests.failures:
        names = tests.failures[0].test + (f" and {tests.failed - 1} more" if tests.failed > 1 else "")
        return (
            f"{tests.failed} of {counted(tests.failed + tests.passed, 'test')} red ({one_line(names, 200)})"
        )
    for check in verdict.checks:
        if check.exit_code:
            how = "timed out" if check.timed_out else f"exits with {check.exit_code}"
            return f"`{one_line(check.command)}` {how}"
    return ""

"""A verdict in a few words."""

from typing import TYPE_CHECKING

from gema0.core.findings import Kind
from gema0.core.text import counted, one_line

if TYPE_CHECKING:
    from gema0.core.verdict import Audit, CheckResult, Verdict

ASSURANCES = {"proven": "proven", "nothing_broke": "nothing broke"}


def headline(verdict: "Verdict") -> str:
    if verdict.assurance and (asked := verdict.open_claims):
        return (
            f"nothing broke: {passing(verdict)}, but your claim `{one_line(asked[0].line, 80)}` is undecided"
        )
    if verdict.assurance:
        undecided = sum(claim.holds is None for claim in verdict.claims)
        open_claims = f"; {counted(undecided, 'claim')} undecided" if undecided else ""
        shown = _proof(verdict) if verdict.assurance == "proven" else _no_proof(verdict)
        return f"{ASSURANCES[verdict.assurance]}: {shown}{open_claims}"
    failing = _failing(verdict) if verdict.status == "failed" else ""
    why = failing or next((one_line(finding.located, 200) for finding in verdict.blocking), "")
    return f"{verdict.status}: {why}" if why else verdict.status


def with_status(verdict: "Verdict") -> str:
    """The headline where it answers whether work may go ahead, and no run's state stands beside it."""
    return f"verified, and {verdict.headline}" if verdict.assurance else verdict.headline


def _proof(verdict: "Verdict") -> str:
    tests, proving = verdict.tests, [claim for claim in verdict.claims if claim.proves]
    if verdict.proof == "red_to_green":
        claims = f"; {counted(len(proving), 'claim')} {'holds' if len(proving) == 1 else 'hold'}"
        fixed = counted(tests.total("fixed"), "test")
        return f"{fixed} went from red to green, {tests.passed} pass{_unaffected(verdict)}{claims if proving else ''}"
    more = f" and {counted(len(proving) - 1, 'more claim')} hold" if proving[1:] else " holds"
    return f"`{one_line(proving[0].line, 80)}`{more}, and {passing(verdict)}"


def _no_proof(verdict: "Verdict") -> str:
    if verdict.changes_only == "prose":
        return f"only prose changed, and {passing(verdict)}"
    if not verdict.checks:
        return "there is no check, so the work was not tested"
    installed = any(finding.kind is Kind.DEPENDENCIES_INSTALLED for finding in verdict.findings)
    passed = passing(verdict) + " with the new versions of the packages installed" * installed
    if installed and verdict.changes_only == "dependencies":
        return passed
    if verdict.proof == "exit_code_only":
        return f"{passed}, by exit code only"
    return f"{passed}, but the goal itself was not tested"


def passing(verdict: "Verdict") -> str:
    if not verdict.tests.passed and (unaffected := verdict.tests.unaffected):
        return f"the checks pass (0 tests ran; the change cannot affect the other {unaffected})"
    if not verdict.tests.passed:
        return "the checks pass" if verdict.checks else "there is no check"
    passed = verdict.tests.passed
    return f"{counted(passed, 'test')} {'passes' if passed == 1 else 'pass'}{_unaffected(verdict)}"


def _unaffected(verdict: "Verdict") -> str:
    return f" (the change cannot affect the other {n})" if (n := verdict.tests.unaffected) else ""


def baseline_headline(baseline: "Verdict") -> str:
    return _failing(baseline) or ("the checks pass" if baseline.checks else "there is no check")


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

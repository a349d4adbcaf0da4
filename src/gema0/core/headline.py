"""A verdict in a few words."""

from gema0.core.text import counted, one_line
from gema0.core.verdict import Verdict


def headline(verdict: Verdict) -> str:
    tests = verdict.tests
    if verdict.status == "verified":
        match verdict.proof:
            case "red_to_green":
                return f"verified: {counted(len(tests.fixed), 'test')} went from red to green, {tests.passed} pass"
            case "no_regression":
                return f"verified: {counted(tests.passed, 'test')} still pass, but the goal itself was not tested"
            case _:
                return "verified by exit code only: the checks gave no per-test results"
    if verdict.status == "failed" and (failing := _failing(verdict)):
        return f"failed: {failing}"
    return (
        f"{verdict.status}: {one_line(verdict.blocking[0].message, 200)}"
        if verdict.blocking
        else verdict.status
    )


def baseline_headline(baseline: Verdict) -> str:
    return _failing(baseline) or "the checks pass"


def _failing(verdict: Verdict) -> str:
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

"""A verdict in a few words."""

from gema0.core.text import counted, one_line
from gema0.core.verdict import Audit, ChangedFile, Coverage, Requirement, Verdict


def headline(verdict: Verdict) -> str:
    tests = verdict.tests
    if verdict.status == "verified":
        match verdict.proof:
            case "red_to_green":
                return f"verified: {counted(tests.total('fixed'), 'test')} went from red to green, {tests.passed} pass"
            case "no_regression":
                return f"verified: {passing(verdict)}, but the goal itself was not tested"
            case _:
                return "verified by exit code only: the checks gave no per-test results"
    if verdict.status == "failed" and (failing := _failing(verdict)):
        return f"failed: {failing}"
    return (
        f"{verdict.status}: {one_line(verdict.blocking[0].located, 200)}"
        if verdict.blocking
        else verdict.status
    )


def passing(verdict: Verdict) -> str:
    return f"{counted(verdict.tests.passed, 'test')} {'passes' if verdict.tests.passed == 1 else 'pass'}"


def baseline_headline(baseline: Verdict) -> str:
    return _failing(baseline) or "the checks pass"


def files_headline(verdict: Verdict) -> str:
    files = verdict.files
    if verdict.files_omitted:
        return f"{len(files) + verdict.files_omitted} files changed"
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{counted(len(files), 'file')} changed, +{added} -{removed}"


def file_line(file: ChangedFile) -> str:
    if file.link_to is not None:
        return f"{file.path}: {file.status}, a link to {file.link_to}"
    return f"{file.path}: {file.status}, +{file.added} -{file.removed}"


def coverage_headline(coverage: Coverage) -> str:
    others = f"; {counted(len(coverage.not_measured), 'file')} not measured" if coverage.not_measured else ""
    return f"the checks ran {coverage.run} of {counted(coverage.changed, 'changed line')}{others}"


def audit_headline(audit: Audit) -> str:
    tested = sum(each.status == "tested" for each in audit.requirements)
    share = (
        f"; tests show {tested} of {counted(len(audit.requirements), 'requirement')}"
        if audit.requirements
        else ""
    )
    return f"{audit.by} {'approves' if audit.approved else 'vetoes'}{share}"


def requirement_line(requirement: Requirement) -> str:
    more = f" and {len(requirement.tests) - 2} more" if len(requirement.tests) > 2 else ""
    tests = f" ({', '.join(requirement.tests[:2])}{more})" if requirement.tests else ""
    return f"{requirement.status}: {requirement.text}{tests}"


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

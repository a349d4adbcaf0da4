"""Builds the verdict from the collected evidence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from gema0.core.findings import Finding, Kind
from gema0.core.masking import Masker
from gema0.core.policy import Policy
from gema0.core.text import clip, counted, listed, one_line, printable
from gema0.core.verdict import ChangedFile, Coverage, Failure, ProofKind, Status, Tests, Verdict
from gema0.proof.checks.diagnosis import why_no_results
from gema0.proof.checks.suite import SuiteRun
from gema0.proof.results import having, missing_tests, names, outcome_of
from gema0.workspace.credentials import redact
from gema0.workspace.environment import secret_values

MOST_TESTS = 500
MOST_FAILURES = 10
MOST_FINDINGS = 200
MOST_FILES = 1000
STOPPED_EARLY = "may have stopped at a test that was red already. Whatever follows that was not checked."
_STOPS_EARLY = re.compile(
    r"(?m)(test|jest|mocha)\b.*&&|\b(make|just)\b|set -\w*e|\s-x\b|maxfail|bail|fail-?fast"
)


@dataclass
class Evidence:
    """What the steps of one judgement have found so far."""

    base: SuiteRun
    head: SuiteRun
    failed: bool = False
    findings: list[Finding] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)
    # Whether a check that reports no tests went from red to green.
    fixed_check: bool = False
    missing: list[str] | None = None
    tolerated: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    unproven: list[str] = field(default_factory=list)
    coverage: Coverage | None = None
    files: list[ChangedFile] = field(default_factory=list)

    @property
    def excused(self) -> set[str]:
        return self.tolerated | self.flaky


def verdict_of(
    evidence: Evidence, policy: Policy, *, approved: Collection[str] = (), of_base: bool = False
) -> Verdict:
    masker = Masker(secret_values())
    found = evidence.findings + (
        [] if of_base or evidence.failed else list(_unmet_requirements(evidence, policy))
    )
    findings = [_allowed(_sanitized(finding, masker), policy, approved) for finding in found]
    findings = _truncated(findings, approved)
    status: Status = "verified"
    if evidence.failed or any(finding.blocking for finding in findings):
        status = "failed" if evidence.failed else "suspect"
    proof: ProofKind | None = None
    if status == "verified" and not of_base:
        ran = having(evidence.head.results, "passed")
        proof = "red_to_green" if evidence.fixed else "no_regression" if ran else "exit_code_only"
    return Verdict(
        status=status,
        proof=proof,
        checks=[
            c.result.replace(
                command=masker.mask(printable(c.result.command)), output=masker.mask(c.result.output)
            )
            for c in evidence.head.checks
        ],
        tests=_tests(evidence),
        findings=findings,
        unproven=[masker.mask(printable(text)) for text in _unproven(evidence, proof)] if proof else [],
        coverage=evidence.coverage
        and evidence.coverage.replace(
            not_run=[
                file.replace(path=printable(file.path)) for file in evidence.coverage.not_run[:MOST_FILES]
            ],
            not_measured=list(map(printable, evidence.coverage.not_measured[:MOST_FILES])),
        ),
        files=[file.replace(path=printable(file.path)) for file in evidence.files[:MOST_FILES]],
        files_omitted=len(evidence.files[MOST_FILES:]),
    )


def _unmet_requirements(evidence: Evidence, policy: Policy) -> Iterator[Finding]:
    results = evidence.head.results
    for selector in policy.must_pass:
        outcomes = {case.outcome for test, case in results.items() if names(selector, test)}
        if "passed" not in outcomes and not any(names(selector, test) for test in evidence.fixed):
            message = f"{selector} must pass, but it did not run."
            yield Finding.of(Kind.MUST_PASS, message, test=selector)
    if evidence.fixed or any(
        finding.blocking and not finding.approvable_by_key for finding in evidence.findings
    ):
        return
    if policy.require_new_test and (results or not evidence.fixed_check):
        message = "No test fails on the base and passes now."
        yield Finding.of(Kind.NO_NEW_TEST, message)


def _sanitized(finding: Finding, masker: Masker) -> Finding:
    message = clip(redact(masker.mask(printable(finding.message))), 1000)
    return finding.replace(message=message, path=finding.path and masker.mask(printable(finding.path)))


def _allowed(finding: Finding, policy: Policy, approved: Collection[str]) -> Finding:
    is_listed = finding.approvable and policy.allowance_for(finding)
    if finding.blocking and (is_listed or (finding.approvable_by_key and finding.key in approved)):
        return finding.as_approved()
    return finding


def _truncated(findings: list[Finding], approved: Collection[str]) -> list[Finding]:
    """The most severe findings, plus one summary finding whose approval covers the rest."""
    findings = sorted(
        findings, key=lambda f: (not (f.blocking and not f.approvable), not (f.blocking or f.approved))
    )
    shown, rest = findings[:MOST_FINDINGS], findings[MOST_FINDINGS:]
    if not rest:
        return shown
    blocking = [finding for finding in rest if finding.blocking]
    kinds = ", ".join(f"{number} {kind}" for kind, number in Counter(f.kind for f in rest).items())
    summary = Finding.of(
        Kind.MORE,
        f"{counted(len(rest), 'more finding')}: {kinds}.",
        is_note=not blocking,
        change=Finding.of(Kind.MORE, "", change="".join(finding.key for finding in blocking)).key,
    )
    return [*shown, summary.as_approved() if blocking and summary.key in approved else summary]


def _tests(evidence: Evidence) -> Tests:
    before, after = evidence.base.results, evidence.head.results
    excused = evidence.excused
    failing = [test for test in evidence.head.failing if test not in excused]
    passing = having(after, "passed")
    fixed, missing = evidence.fixed, evidence.missing
    if missing is None:  # The checks failed, so nothing was replayed.
        fixed = [test for test in passing if outcome_of(before, test) == "failed"]
        missing = [test for test in missing_tests(before, after) if after and not outcome_of(after, test)]
    groups = {
        "fixed": fixed,
        "broken": [
            t for t in having(before, "passed") if outcome_of(after, t) == "failed" and t not in excused
        ],
        "missing": missing,
        "flaky": sorted(evidence.flaky),
        "tolerated": sorted(evidence.tolerated.intersection(evidence.head.failing)),
    }
    return Tests(
        passed=len(passing),
        failed=len(evidence.head.failing),
        skipped=len(having(after, "skipped")),
        failures=[Failure(test=test, message=after[test].message) for test in failing[:MOST_FAILURES]],
        omitted={name: len(tests) - MOST_TESTS for name, tests in groups.items() if len(tests) > MOST_TESTS},
    ).replace(**{name: tests[:MOST_TESTS] for name, tests in groups.items()})


def _unproven(evidence: Evidence, proof: ProofKind) -> Iterator[str]:
    if proof == "no_regression":
        but = ", although a check does" if evidence.fixed_check else ""
        yield f"The goal itself was not tested: no test fails without this change{but}."
    if proof == "exit_code_only":
        yield "The checks report no single tests, so only their exit codes are known."
        if not evidence.fixed_check:
            yield "The goal itself was not tested: the checks also pass without this change."
    for check in evidence.head.checks:
        if not check.cases and (cause := why_no_results(check.recipe)):
            yield f"`{one_line(check.result.command, 100)}` reported no single tests: {cause}."
    if still := evidence.tolerated.intersection(evidence.head.failing):
        yield f"{counted(len(still), 'test')} failed both before and after this change."
    if unloaded := sorted(test for test in still if "::" not in test):
        yield f"No test in {listed(unloaded)} ran, since that cannot be loaded."
    for check in evidence.head.checks:
        if not check.passed and _STOPS_EARLY.search(check.recipe):
            yield f"`{one_line(check.result.command, 100)}` {STOPPED_EARLY}"
    if evidence.flaky:
        yield f"{counted(len(evidence.flaky), 'test')} both passed and failed on the same code."
    yield from evidence.unproven

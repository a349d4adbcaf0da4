"""Turns the evidence into a verdict that claims no more than was shown."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from gema0.core.masking import Masker
from gema0.core.policy import Policy
from gema0.core.text import clip, counted, printable
from gema0.core.verdict import Failure, Finding, Proof, Status, Tests, Verdict
from gema0.proof.census import having, names, outcome_of, vanished
from gema0.proof.suite import SuiteRun
from gema0.workspace.environment import secret_values

MOST_TESTS = 500
MOST_FAILURES = 10
MOST_FINDINGS = 200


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

    @property
    def excused(self) -> set[str]:
        return self.tolerated | self.flaky


def verdict_of(
    evidence: Evidence, policy: Policy, *, approved: Collection[str] = (), of_base: bool = False
) -> Verdict:
    masker = Masker(secret_values())
    found = evidence.findings + ([] if of_base or evidence.failed else list(_unmet(evidence, policy)))
    findings = [_allowed(_fit(finding, masker), policy, approved) for finding in found]
    findings = _bounded(findings, approved)
    status: Status = "verified"
    if evidence.failed or any(finding.blocking for finding in findings):
        status = "failed" if evidence.failed else "suspect"
    proof: Proof | None = None
    if status == "verified" and not of_base:
        ran = having(evidence.head.census, "passed")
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
        unproven=list(_unproven(evidence, proof)) if proof else [],
    )


def _unmet(evidence: Evidence, policy: Policy) -> Iterator[Finding]:
    census = evidence.head.census
    for selector in policy.must_pass:
        outcomes = {case.outcome for test, case in census.items() if names(selector, test)}
        if "passed" not in outcomes and not any(names(selector, test) for test in evidence.fixed):
            message = f"{selector} must pass, but it did not run."
            yield Finding(kind="must_pass", blocking=True, test=selector, message=message)
    if evidence.fixed or any(finding.blocking and not finding.approvable for finding in evidence.findings):
        return
    if policy.require_new_test and (census or not evidence.fixed_check):
        message = "No test fails on the base and passes now. Add one that fails without the change."
        yield Finding(kind="no_new_test", blocking=True, message=message)


def _fit(finding: Finding, masker: Masker) -> Finding:
    message = clip(masker.mask(printable(finding.message)), 1000)
    return finding.replace(message=message, path=finding.path and masker.mask(printable(finding.path)))


def _allowed(finding: Finding, policy: Policy, approved: Collection[str]) -> Finding:
    places = [finding.path or "", finding.test or ""]
    patterns = [pattern.removeprefix("./") for pattern in policy.allow_test_changes]
    # As in .gitignore, `**/` also matches no folder, and a folder covers what is in it.
    patterns += [pattern.replace("**/", "") for pattern in patterns]
    patterns += [pattern.rstrip("/") + "/*" for pattern in patterns]
    listed = any(fnmatchcase(place, pattern) for place in places for pattern in patterns)
    if finding.blocking and finding.approvable and (listed or finding.key in approved):
        return finding.replace(blocking=False, approved=True)
    return finding


def _bounded(findings: list[Finding], approved: Collection[str]) -> list[Finding]:
    """The gravest findings, and one that stands for the rest and can be approved in their place."""
    findings = sorted(
        findings, key=lambda f: (not (f.blocking and not f.approvable), not (f.blocking or f.approved))
    )
    shown, rest = findings[:MOST_FINDINGS], findings[MOST_FINDINGS:]
    if not rest:
        return shown
    blocking = [finding for finding in rest if finding.blocking]
    kinds = ", ".join(f"{number} {kind}" for kind, number in Counter(f.kind for f in rest).items())
    summary = Finding(
        kind="more",
        blocking=bool(blocking),
        approvable=bool(blocking) and all(finding.approvable for finding in blocking),
        message=f"{counted(len(rest), 'more finding')}: {kinds}.",
        change=Finding(kind="more", blocking=False, message="", change="".join(f.key for f in blocking)).key,
    )
    is_approved = summary.approvable and summary.key in approved
    return [*shown, summary.replace(blocking=False, approved=True) if is_approved else summary]


def _tests(evidence: Evidence) -> Tests:
    before, after = evidence.base.census, evidence.head.census
    excused = evidence.excused
    failing = [test for test in evidence.head.failing if test not in excused]
    passing = having(after, "passed")
    fixed, missing = evidence.fixed, evidence.missing
    if missing is None:  # The checks failed, so nothing was replayed.
        fixed = [test for test in passing if outcome_of(before, test) == "failed"]
        missing = [test for test in vanished(before, after) if after and not outcome_of(after, test)]
    return Tests(
        passed=len(passing),
        failed=len(evidence.head.failing),
        skipped=len(having(after, "skipped")),
        fixed=fixed[:MOST_TESTS],
        broken=[
            test
            for test in having(before, "passed")
            if outcome_of(after, test) == "failed" and test not in excused
        ][:MOST_TESTS],
        missing=missing[:MOST_TESTS],
        flaky=sorted(evidence.flaky)[:MOST_TESTS],
        tolerated=sorted(evidence.tolerated.intersection(evidence.head.failing))[:MOST_TESTS],
        failures=[Failure(test=test, message=after[test].message) for test in failing[:MOST_FAILURES]],
    )


def _unproven(evidence: Evidence, proof: Proof) -> Iterator[str]:
    if proof == "no_regression":
        but = ", although a check does" if evidence.fixed_check else ""
        yield f"The goal itself was not tested: no test fails without this change{but}."
    if proof == "exit_code_only":
        yield "The checks report no single tests, so only their exit codes are known."
        if not evidence.fixed_check:
            yield "The goal itself was not tested: the checks also pass without this change."
    if still := evidence.tolerated.intersection(evidence.head.failing):
        yield f"{counted(len(still), 'test')} failed both before and after this change."
    if evidence.flaky:
        yield f"{counted(len(evidence.flaky), 'test')} both passed and failed on the same code."
    yield from evidence.unproven

"""What an audit adds to a verdict."""

from collections.abc import Collection, Iterable, Iterator

from gema0.core.claims import CheckedClaim, distinct
from gema0.core.findings import Finding, Kind
from gema0.core.frozen import Frozen
from gema0.core.text import one_line
from gema0.core.verdict import GOAL_NOT_TESTED, Audit, Verdict


class Counterexamples(Frozen):
    """Tests by an auditor that have failed, and so must pass. The executor cannot change these copies."""

    files: dict[str, str] = {}
    tests: tuple[str, ...] = ()


class AuditResult(Frozen):
    audit: Audit | None = None
    problem: str = ""  # Why there is no audit.
    # What stands behind a veto. A person can overrule each by its key.
    findings: tuple[Finding, ...] = ()
    claims: tuple[CheckedClaim, ...] = ()  # The auditor's own.
    # The advice of a veto with no evidence, which no audit has lifted since.
    earlier_veto: str | None = None

    @property
    def is_bare_veto(self) -> bool:
        return self.audit is not None and not (self.audit.approved or self.findings)

    def after(self, earlier: "AuditResult | None") -> "AuditResult":
        """Returns this result with an earlier audit's findings, unless this one approves or lists the requirements."""
        if earlier is None or (self.audit and (self.audit.approved or self.audit.requirements)):
            return self
        # Counterexamples and claims are run again with each proof.
        kept = [
            each
            for each in earlier.findings
            if each.kind not in (Kind.COUNTEREXAMPLE, Kind.CLAIM_FALSE) and each not in self.findings
        ]
        vetoed = earlier.audit.advice if earlier.is_bare_veto and earlier.audit else earlier.earlier_veto
        return self.replace(findings=(*self.findings, *kept), earlier_veto=None if self.audit else vetoed)


def with_findings(verdict: Verdict, findings: Iterable[Finding], approved: Collection[str]) -> Verdict:
    known = {finding.key for finding in verdict.findings}
    added = [
        finding.as_approved() if finding.key in approved else finding
        for finding in findings
        if finding.key not in known
    ]
    verdict = verdict.replace(findings=[*added, *verdict.findings])
    is_in_doubt = verdict.status == "verified" and verdict.blocking
    return verdict.replace(status="suspect", proof=None) if is_in_doubt else verdict


def audited(verdict: Verdict, result: AuditResult, approved: Collection[str]) -> Verdict:
    verdict = with_findings(verdict, result.findings, approved)
    claims = distinct([*verdict.claims, *result.claims])
    is_shown = any(claim.proves for claim in claims)
    unproven = [text for text in verdict.unproven if not (is_shown and text.startswith(GOAL_NOT_TESTED))]
    return verdict.replace(audit=result.audit, claims=claims, unproven=[*unproven, *_unproven(result)])


def _unproven(result: AuditResult) -> Iterator[str]:
    if result.audit is None:
        yield f"The work was not audited. {one_line(result.problem, 400)}"
        if result.earlier_veto is not None:
            yield f"The auditor vetoed an earlier version: {one_line(result.earlier_veto, 400)}"
        return
    if result.is_bare_veto:
        advice = one_line(result.audit.advice, 400)
        yield f"The auditor vetoed the work, with no evidence that Gema0 could check: {advice}"
    if untested := [each.text for each in result.audit.requirements if each.status == "untested"]:
        yield f"No test shows these requirements: {one_line('; '.join(untested), 600)}"

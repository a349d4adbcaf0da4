"""What an audit adds to a verdict."""

from collections.abc import Collection, Iterable, Iterator

from gema0.core.claims import CheckedClaim, distinct
from gema0.core.findings import Finding, Kind
from gema0.core.frozen import Frozen
from gema0.core.text import listed, one_line
from gema0.core.verdict import GOAL_NOT_TESTED, Audit, Verdict

_RUN_BY_PROOF = (Kind.COUNTEREXAMPLE, Kind.CLAIM_FALSE)


class Counterexamples(Frozen):
    """Tests by an auditor that have failed, and so must pass. The executor cannot change these copies."""

    files: dict[str, str] = {}
    tests: tuple[str, ...] = ()


class AuditResult(Frozen):
    audit: Audit | None = None
    problem: str = ""  # Why there is no audit.
    # What stands behind a veto, which a person can overrule by its key, and the notes beyond the goal.
    findings: tuple[Finding, ...] = ()
    files: dict[str, str] = {}  # The tests behind the findings, and their data.
    not_run: tuple[str, ...] = ()  # Its test files that showed nothing.
    claims: tuple[CheckedClaim, ...] = ()  # The auditor's own.
    # The advice of a veto with no evidence, which no audit has lifted since.
    earlier_veto: str | None = None

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocking]

    @property
    def adds_to_proof(self) -> bool:
        """True if the next proof has more to run than the last, even of the same code."""
        return any(finding.kind in _RUN_BY_PROOF for finding in self.findings)

    @property
    def is_bare_veto(self) -> bool:
        return self.audit is not None and not (self.audit.approved or self.blocking)

    def after(self, earlier: "AuditResult | None") -> "AuditResult":
        """Returns this result with an earlier audit's findings, unless this one approves or lists the requirements."""
        if earlier is None or (self.audit and (self.audit.approved or self.audit.requirements)):
            return self
        # Each audit runs the tests beyond the goal again.
        rerun = (*_RUN_BY_PROOF, *([Kind.BEYOND_GOAL] if self.audit else []))
        kept = [each for each in earlier.findings if each.kind not in rerun and each not in self.findings]
        vetoed = earlier.audit.advice if earlier.is_bare_veto and earlier.audit else earlier.earlier_veto
        result = self.replace(findings=(*self.findings, *kept))
        return result if self.audit else result.replace(files=earlier.files, earlier_veto=vetoed)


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
    changed = {file.path for file in verdict.files}
    # An earlier audit may have named a file that has since been taken out.
    findings = [
        finding
        for finding in result.findings
        if finding.kind is not Kind.UNRELATED_CHANGE or finding.path in changed or verdict.files_omitted
    ]
    verdict = with_findings(verdict, findings, approved).replace(
        audit_files=verdict.audit_files | result.files
    )
    claims = distinct([*verdict.claims, *result.claims])
    is_shown = any(claim.proves for claim in claims)
    unproven = [text for text in verdict.unproven if not (is_shown and text.startswith(GOAL_NOT_TESTED))]
    # An earlier audit's test may still fail.
    is_vetoed = any(finding.is_objection for finding in verdict.blocking)
    audit = result.audit and result.audit.replace(approved=result.audit.approved and not is_vetoed)
    return verdict.replace(audit=audit, claims=claims, unproven=[*unproven, *_unproven(result)])


def _unproven(result: AuditResult) -> Iterator[str]:
    if result.audit is None:
        yield f"The work was not audited. {one_line(result.problem, 400)}"
        if result.earlier_veto is not None:
            yield f"The auditor vetoed an earlier version: {one_line(result.earlier_veto, 400)}"
        return
    if result.is_bare_veto:
        advice = one_line(result.audit.advice, 400)
        yield f"The auditor vetoed the work, with no evidence that Gema0 could check: {advice}"
    if result.not_run:
        yield f"Gema0 could not run these files of the auditor's, so they show nothing: {listed(result.not_run)}"
    if untested := [each.text for each in result.audit.requirements if each.status == "untested"]:
        yield f"No test shows these requirements: {one_line('; '.join(untested), 600)}"

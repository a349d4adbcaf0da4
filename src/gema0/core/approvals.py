"""When findings go to a person, and what that person's approval covers."""

from gema0.core.causes import Cause, CauseKind, Remedy
from gema0.core.findings import Finding, Kind
from gema0.core.run import RunState


def approvable(run: RunState) -> list[Finding]:
    """The findings whose approval would let the run go on."""
    if run.verdict is None:
        return []
    return [f for f in run.verdict.blocking if run.verdict.needs_only_keys or f.kind is Kind.CONTRADICTS_GOAL]


def question(run: RunState) -> Cause | None:
    """Returns what a person must decide before another turn is worth paying for, or None."""
    findings = approvable(run)
    if contradictions := [finding for finding in findings if finding.kind is Kind.CONTRADICTS_GOAL]:
        text = " ".join(finding.located for finding in contradictions)
        return Cause.of(CauseKind.CONTRADICTS_GOAL, text).replace(keys=tuple(f.key for f in findings))
    if findings and run.audit and not run.audit.audit and all(f in run.audit.findings for f in findings):
        text = f"{' '.join(f.message for f in findings)} It could not look again: {run.audit.problem.rstrip('.')}"
        return with_remedy(Cause.of(CauseKind.NEEDS_APPROVAL, text).replace(remedies=()), run)
    if not (findings and run.report and all(_is_defended(finding, run) for finding in findings)):
        return None
    is_dispute = all(finding.is_objection for finding in findings)
    cause = Cause.of(CauseKind.DISPUTED if is_dispute else CauseKind.NEEDS_APPROVAL, _names(findings))
    return with_remedy(cause.replace(quote=run.report.reason, remedies=()), run)


def with_remedy(cause: Cause, run: RunState) -> Cause:
    """The cause with approval as its first remedy, if only that is missing."""
    if not (findings := approvable(run)):
        return cause
    is_bare = all(finding.approvable for finding in findings)
    remedy = Remedy.APPROVE if is_bare else Remedy.APPROVE_BY_KEY
    remedies = (remedy, *cause.remedies) if is_bare else (*cause.remedies, remedy)
    return cause.replace(remedies=remedies, keys=tuple(finding.key for finding in findings))


def covered(run: RunState, *, test_changes: bool, keys: tuple[str, ...]) -> list[Finding]:
    """Returns the findings that an approval lifts. One that names no key covers only changes of tests."""
    open_to_it = [finding for finding in approvable(run) if finding.key in run.contested]
    return [f for f in open_to_it if f.key in keys or (test_changes and not keys and f.approvable)]


def described(approved: list[Finding]) -> str:
    """Words a person's decision for the receipt."""
    overruled = [finding for finding in approved if finding.is_objection]
    others = [finding for finding in approved if finding not in overruled]
    said = {"Overruled the auditor on": overruled, "Approved": others}
    return " ".join(f"{verb} {_names(findings)}." for verb, findings in said.items() if findings)


def _names(findings: list[Finding]) -> str:
    # A missing requirement has neither a test nor a path.
    names = (f'"{f.change}"' if f.kind is Kind.REQUIREMENT_MISSING else f.subject for f in findings)
    return ", ".join(dict.fromkeys(names))


def _is_defended(finding: Finding, run: RunState) -> bool:
    assert run.report
    if run.reported == "blocked":
        return finding.approvable or finding.kind is Kind.COUNTEREXAMPLE or bool(run.report.disputes)
    if finding.approvable:
        # Delivering the same change again, after being told of it, also stands by it.
        return run.reported == "done" and (bool(run.report.test_changes) or finding.key in run.contested)
    return run.reported == "done" and bool(run.report.disputes)

"""Builds the verdict from the results of the steps, with no secret in it and within the limits of size."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Literal

from gema0.core.claims import LONGEST_SUBJECT, CheckedClaim
from gema0.core.findings import Finding, Kind
from gema0.core.masking import Masker
from gema0.core.policy import Policy
from gema0.core.sections import MOST_ITEMS, Item, Section
from gema0.core.text import clip, counted, printable
from gema0.core.verdict import (
    GOAL_NOT_TESTED,
    CheckResult,
    Coverage,
    Failure,
    ProofKind,
    Status,
    Tests,
    Verdict,
)
from gema0.proof.change.changed_lines import is_only_prose
from gema0.proof.change.delta import Delta
from gema0.proof.change.roles import is_manifest, is_prose
from gema0.proof.checks.baseline import refuse_unusable
from gema0.proof.checks.checker import Checker
from gema0.proof.checks.outcome import Outcome, regressions
from gema0.proof.languages import LANGUAGES
from gema0.proof.results import file_of, having, missing_tests, outcome_of
from gema0.proof.steps import hidden
from gema0.proof.steps.checks import Checked, outcome_so_far
from gema0.proof.steps.claims.step import Claimed, results_of
from gema0.proof.steps.coverage import Measured
from gema0.proof.steps.protocol import Proof
from gema0.proof.steps.replay.step import Replayed
from gema0.proof.steps.whole_change import WholeChange
from gema0.workspace.credentials import redact
from gema0.workspace.environment import secret_values

MOST_TESTS = 500
MOST_FAILURES = 10
MOST_FINDINGS = 200
MOST_FILES = 1000
MOST_DETAIL = 4000


async def verdict_of_base(base: str, checker: Checker) -> Verdict:
    """Returns how the checks go on a base. Raises InputError if no change of the code could make them pass."""
    run = await checker.base_run(base)
    refuse_unusable(run, checker.work)
    await hidden.refuse_uncollected(checker, base)
    outcome = Outcome(run, run, failed=not run.passed)
    return Verdict(
        status="failed" if outcome.failed else "verified",
        checks=_checks(outcome, Masker(secret_values())),
        tests=_tests(outcome, [], []),
    )


def verdict_of(proof: Proof) -> Verdict:
    masker, outcome, approved = Masker(secret_values()), outcome_so_far(proof), proof.purpose.approved
    # A test that a claim has shown to be steady was flaky only as the base had it.
    steadied = frozenset().union(*(each.flaky for each in proof.results if isinstance(each, Claimed)))
    outcome, claims = replace(outcome, flaky=outcome.flaky - steadied), results_of(proof)
    findings = [_allowed(_sanitized(finding, masker), proof.policy, approved) for finding in proof.findings]
    findings = _truncated(findings, approved)
    is_blocked = any(finding.blocking for finding in findings)
    status: Status = "failed" if outcome.failed else "suspect" if is_blocked else "verified"
    kind: ProofKind | None = None
    if status == "verified":
        has_run = having(outcome.head.results, "passed")
        kind = "red_to_green" if proof.fixed else "no_regression" if has_run else "exit_code_only"
    files = (proof.find(WholeChange) or proof).files
    return Verdict(
        status=status,
        proof=kind,
        checks=_checks(outcome, masker),
        tests=_tests(outcome, *_fixed_and_missing(proof, outcome)),
        findings=findings,
        claims=[_shown_claim(claim, masker) for claim in claims],
        unproven=[masker.mask(printable(text)) for text in _unproven(proof, kind, outcome, claims)]
        if kind
        else [],
        coverage=_shortened(proof.result(Measured).coverage),
        step_sections=[_shown(section, masker) for result in proof.results for section in result.sections],
        files=[file.replace(path=printable(file.path)) for file in files[:MOST_FILES]],
        audit_files={path: text for result in proof.results for path, text in result.audit_files.items()},
        changes_only=_changes_only(proof.delta),
        files_omitted=len(files[MOST_FILES:]),
    )


def presentable_claims(result: Claimed) -> tuple[list[CheckedClaim], list[Finding]]:
    masker = Masker(secret_values())
    return [_shown_claim(each, masker) for each in result.claims], presentable(result.findings)


def presentable(findings: Iterable[Finding]) -> list[Finding]:
    masker = Masker(secret_values())
    return [_sanitized(finding, masker) for finding in findings]


def _changes_only(delta: Delta) -> Literal["prose", "dependencies"] | None:
    if is_only_prose(delta):
        return "prose"
    others = [edit.path for edit in delta.edits if not is_prose(edit.path)]
    return "dependencies" if others and not delta.test_side and all(map(_lists_packages, others)) else None


def _lists_packages(path: str) -> bool:
    name = path.rpartition("/")[2]
    return is_manifest(path) or any(
        re.fullmatch(each, name) for language in LANGUAGES for each in language.downloads
    )


def _checks(outcome: Outcome, masker: Masker) -> list[CheckResult]:
    broken = regressions(outcome.head, [outcome.base]).checks
    return [
        check.result.replace(
            command=masker.mask(printable(check.result.command)),
            output=masker.mask(check.result.output),
            failed_on_base=not check.passed and check.result.command not in broken,
        )
        for check in outcome.head.checks
    ]


def _shortened(coverage: Coverage | None) -> Coverage | None:
    return coverage and coverage.replace(
        not_run=[file.replace(path=printable(file.path)) for file in coverage.not_run[:MOST_FILES]],
        not_measured=list(map(printable, coverage.not_measured[:MOST_FILES])),
    )


def _sanitized(finding: Finding, masker: Masker) -> Finding:
    path = finding.path and masker.mask(printable(finding.path))
    return finding.replace(message=_safe(finding.message, masker), path=path)


def _shown(section: Section, masker: Masker) -> Section:
    items = (_shown_item(item, masker) for item in section.items)
    section = section.replace(title=_safe(section.title, masker), summary=_safe(section.summary, masker))
    return section.listing(items, len(section.items) + section.omitted)


def _shown_item(item: Item, masker: Masker) -> Item:
    return item.replace(
        code=_safe(item.code, masker),
        text=_safe(item.text, masker),
        detail=_safe(item.detail, masker, MOST_DETAIL),
        path=item.path and masker.mask(printable(item.path)),
    )


def _shown_claim(claim: CheckedClaim, masker: Masker) -> CheckedClaim:
    return claim.replace(
        subject=_safe(claim.subject, masker, LONGEST_SUBJECT),
        summary=_safe(claim.summary, masker),
        details=[_shown_item(item, masker) for item in claim.details[:MOST_ITEMS]],
    )


def _safe(text: str, masker: Masker, most: int = 1000) -> str:
    return clip(redact(masker.mask(printable(text))), most)


def _allowed(finding: Finding, policy: Policy, approved: Collection[str]) -> Finding:
    is_listed = finding.approvable and policy.allowance_for(finding)
    is_allowed = is_listed or (finding.approvable_by_key and finding.key in approved)
    return finding.as_approved() if finding.blocking and is_allowed else finding


def _truncated(findings: list[Finding], approved: Collection[str]) -> list[Finding]:
    """Returns the most severe findings, and one that stands for the rest.

    Whatever is worse than a changed test comes first, so approving the rest can never let such a finding through.
    """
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


def _fixed_and_missing(proof: Proof, outcome: Outcome) -> tuple[list[str], list[str]]:
    """Returns the fixed and the missing tests: from the replay, or else from the head's own results."""
    if replayed := proof.find(Replayed):
        return proof.fixed, replayed.missing
    before, after = outcome.base.results, outcome.head.results
    fixed = [test for test in having(after, "passed") if outcome_of(before, test) == "failed"]
    gone = missing_tests(before, after) if after and proof.result(Checked).is_whole else []
    return fixed, [test for test in gone if not outcome_of(after, test)]


def _tests(outcome: Outcome, fixed: list[str], missing: list[str]) -> Tests:
    head, excused = outcome.head, outcome.excused
    failing = [test for test in head.failing if test not in excused]
    groups = {
        "fixed": fixed,
        "broken": [test for test in regressions(head, [outcome.base]).tests if test not in excused],
        "missing": missing,
        "flaky": sorted(outcome.flaky),
        "tolerated": sorted(outcome.tolerated.intersection(head.failing)),
    }
    ran = {test: case for test, case in head.results.items() if file_of(test) not in head.unaffected}
    return Tests(
        passed=len(having(ran, "passed")),
        failed=len(head.failing),
        skipped=len(having(ran, "skipped")),
        unaffected=len(head.results) - len(ran),
        failures=[Failure(test=test, message=head.results[test].message) for test in failing[:MOST_FAILURES]],
        omitted={name: len(tests) - MOST_TESTS for name, tests in groups.items() if len(tests) > MOST_TESTS},
    ).replace(**{name: tests[:MOST_TESTS] for name, tests in groups.items()})


def _unproven(proof: Proof, kind: ProofKind, outcome: Outcome, claims: list[CheckedClaim]) -> Iterator[str]:
    if not proof.policy.checks:
        yield "No check was run, since the project has none."
    elif kind == "exit_code_only":
        yield "The checks report no single tests, so only their exit codes are known."
    if _changes_only(proof.delta) == "prose" and kind != "red_to_green":
        yield "Nothing checked that the new text is right."
    elif kind == "no_regression" and _changes_only(proof.delta) == "dependencies":
        yield "Only what the checks use of the changed packages was tried."
    elif not any(claim.proves for claim in claims):
        if kind == "no_regression":
            but = ", although a check does" if proof.fixed_check else ""
            yield f"{GOAL_NOT_TESTED}: no test fails without this change{but}."
        if kind == "exit_code_only" and proof.policy.checks and not proof.fixed_check:
            yield f"{GOAL_NOT_TESTED}: the checks also pass without this change."
    if outcome.flaky:
        yield f"{counted(len(outcome.flaky), 'test')} both passed and failed on the same code."
    for result in proof.results:
        yield from result.unproven
    yield from proof.purpose.remarks

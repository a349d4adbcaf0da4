"""What follows from an executor's report: its claims, an answer or a question, and whether evidence is owed."""

import re

from gema0.core.causes import Cause, CauseKind
from gema0.core.claims import CheckedClaim, Claim, ClaimKind, distinct
from gema0.core.report import Report, RunReport
from gema0.core.run import RunState
from gema0.core.text import asks_question, one_line

_EXPLAINS_NO_TEST = re.compile(r"\bno test applies\W+\w", re.IGNORECASE)
# A project may make these claims of every run, also of one that only answers.
_HOLD_UNCHANGED = (ClaimKind.SAME, ClaimKind.PAGE)


def with_report(run: RunState, report: Report | None) -> RunState:
    if report is None:
        return run
    whole = run.whole_report or RunReport()
    if run.messages:
        whole = whole.replace(questions="")  # The person has had their say since.
    if report.status == "answered" and run.verdict and run.verdict.files and whole.summary:
        report = report.replace(summary=f"{whole.summary}\n\n{report.summary}")  # A question about the work.
    return _with_claims(run.replace(whole_report=whole.updated(report)), report)


def _with_claims(run: RunState, report: Report) -> RunState:
    """The claims of a report replace the executor's earlier ones. With no such section, only the false ones go."""
    known = {claim.line: claim for claim in (run.verdict.claims if run.verdict else ())}
    own, others = ([c for c in run.claims if (c.by == "executor") is is_own] for is_own in (True, False))
    standing = [claim for claim in own if claim.line not in known or known[claim.line].holds is not False]
    made = standing if report.claims is None else report.claims
    claims = tuple(distinct([*others, *made]))
    if claims == run.claims:
        return run
    lines = {*run.spec.policy.claims, *(claim.line for claim in claims)}
    withdrawn = run.withdrawn | {claim.line: _withdrawal(claim, known.get(claim.line)) for claim in own}
    withdrawn = {line: sentence for line, sentence in withdrawn.items() if line not in lines}
    return run.replace(claims=claims, withdrawn=withdrawn, judged_tree=None)


def _withdrawal(claim: Claim, checked: CheckedClaim | None) -> str:
    was = f", which was false: {checked.summary}" if checked and checked.holds is False else ""
    return f"The executor withdrew its claim `{one_line(claim.line, 200)}`{was}."


def as_answer(run: RunState) -> RunState:
    """Nothing is left of earlier work, and so nothing of what was said or found about it."""
    assert run.report
    whole = RunReport().updated(run.report)
    return run.replace(verdict=None, judged_tree=None, whole_report=whole, claims=(), withdrawn={})


def with_auditors_claims(run: RunState, checked: tuple[CheckedClaim, ...]) -> RunState:
    """An auditor's false claims are checked again with each proof, and the executor cannot withdraw them."""
    false = [Claim(kind=c.kind, subject=c.subject, by=c.by) for c in checked if c.holds is False]
    return run.replace(claims=tuple(distinct([*false, *run.claims])))


def may_end_in_answer(run: RunState) -> bool:
    """False where the person, or the plan around the run, waits for a change."""
    policy = run.spec.policy
    kinds = {Claim.parse(line, "person").kind for line in policy.claims}
    is_item = run.spec.plan_item_id or run.spec.may_answer == "if_checks_pass"
    is_red_item = is_item and run.baseline and run.baseline.status != "verified"
    needs_change = (
        policy.must_pass or policy.require_new_test or policy.hidden or kinds.difference(_HOLD_UNCHANGED)
    )
    return not (needs_change or is_red_item or run.spec.may_answer == "no" or not run.on_last_step)


def question_with_no_change(run: RunState) -> Cause | None:
    """Returns what to show the person, if a turn that changed nothing only asks or tells them something."""
    if not (report := run.report) or report.status == "blocked":
        return None
    if report.status == "answered":
        text = f"It changed nothing, although this run needs a change. It answered: {report.summary}"
    else:
        text = report.questions or (report.summary if asks_question(report.summary) else "")
    return Cause.of(CauseKind.AGENT_QUESTION, text) if text else None


def only_talks(run: RunState) -> bool:
    """True if the turn answers, or asks before any work. An empty commit would then pass for unchecked work."""
    status = run.report and run.report.status
    asks = status == "blocked" or question_with_no_change(run) is not None
    return status == "answered" or (asks and run.head == run.spec.base)


def lacks_evidence(run: RunState) -> bool:
    """True if nothing shows that the work meets its goal, and the executor has not said which claims fit."""
    verdict, report = run.verdict, run.report
    assert verdict and report
    if any(claim.kind is not ClaimKind.PAGE for claim in verdict.open_claims):  # It cannot provide a browser.
        return verdict.assurance is not None
    if verdict.assurance != "nothing_broke" or verdict.changes_only:
        return False
    if report.unread_claims:
        return True
    has_said = report.claims is not None or _EXPLAINS_NO_TEST.search(f"{report.summary}\n{report.checks}")
    return verdict.proof == "no_regression" and not (has_said or verdict.claims)

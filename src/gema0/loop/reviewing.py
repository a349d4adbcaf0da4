"""The review phase: Gema0's own verdict, the auditor's word, and the receipt."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from gema0.core import events
from gema0.core.audit import AuditResult
from gema0.core.auto_land import Hold
from gema0.core.auto_land_conditions import held_back
from gema0.core.causes import CauseKind
from gema0.core.findings import Finding
from gema0.core.phases import Role
from gema0.core.run import Decision, RunState
from gema0.loop import advisers, commit_messages, instructions, racing
from gema0.loop.audit.auditing import Auditing
from gema0.loop.audit.question import invariants_to_check
from gema0.loop.audit.subject import Subject
from gema0.loop.audit.trees import AuditTrees
from gema0.loop.leased_run import LeasedRun
from gema0.loop.trees import Trees
from gema0.proof import prove
from gema0.proof.change.extent import extent_of
from gema0.proof.checks.checker import Checker
from gema0.proof.purpose import Run
from gema0.store import runs


async def verify(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run = leased.run
    unread = run.report.unread_claims if run.report else ()
    purpose = Run(
        approved=run.approved,
        # An earlier step must be seen to break nothing, and a run that ends should end on the whole truth.
        may_fail_fast=run.on_last_step and run.iteration < run.limits.max_iterations,
        start=run.spec.start,
        uncommitted=run.spec.base,
        proven_tests=run.proven_tests,
        unmarked_conflicts=run.unmarked_conflicts,
        target_branch=run.spec.base_branch,
        counterexamples=run.counterexamples,
        claims=run.claims,
        remarks=[*run.withdrawn.values(), *(f"A claim was not read. {why}" for why in unread)],
        is_last_step=run.on_last_step,
        commit_message=commit_messages.for_squash(run) if run.spec.squash else None,
    )
    return events.Checked(await prove(run.proof_base, run.head, run.spec.policy, purpose, checker))


async def audit(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    run, auditor = leased.run, leased.run.spec.auditor
    assert auditor and run.verdict
    subject = Subject(
        run.proof_base,
        run.head,
        run.verdict,
        instructions.context(run, invariants_to_check(await leased.invariants())),
        run.report,
        run.on_last_step,
        run.counterexamples,
        run.audit or AuditResult(),
        run.approved,
    )
    if run.has_first_tests:  # The auditor's tests need their runner.
        from gema0.proof.first_tests import checker_for  # Slow to import.

        checker = await checker_for(checker, run.proof_base, run.head) or checker
    auditing = Auditing(auditor.name, AuditTrees(trees.advice, trees.base), checker, leased.log.mask)
    ask = partial(advisers.ask, leased, trees, auditor, Role.AUDITOR)
    try:
        return events.Audited(*await auditing.run(subject, ask))
    except advisers.NoAnswerError as error:
        cause = error.event.cause if isinstance(error.event, events.Halted) else None
        if run.spec.auditor_is_automatic and cause and cause.kind is not CauseKind.MAX_COST:
            return events.Audited(AuditResult(problem=cause.text))
        return error.event


async def seal(leased: LeasedRun, trees: Trees, checker: Checker) -> events.Event:
    receipt = None if leased.run.is_answered else await _signed_receipt(leased, checker)
    await asyncio.to_thread(trees.private_git.objects.restore)
    run, holds = leased.run, tuple[Hold, ...]()
    if run.spec.auto_land:
        holds = held_back(run, await extent_of(trees.private_git, run.spec.start, run.head))
    await trees.repo.pin(leased.run.id, None)
    await trees.tear_down(leased.log.notice)
    await trees.discard_scratch()
    return events.Sealed(receipt, holds)


async def _signed_receipt(leased: LeasedRun, checker: Checker) -> str:
    from gema0.proof.receipt import Receipt  # Slow to import, and needed once.

    run, spec = leased.run, leased.run.spec
    assert run.verdict
    await racing.compare(leased, checker)
    receipt = Receipt(
        run=run.id,
        goal=spec.goal,
        agent=spec.executor.name,
        turns=run.turns,
        branch=spec.branch,
        base=spec.start,
        head=run.head,
        acceptance_tests=run.proof_base if run.proof_base != spec.base else None,
        commits=[entry.commit for entry in await leased.runtime.db.read(runs.history, run.id)],
        report=run.whole_report,
        verdict=run.verdict,
        approvals=[_approval(run, finding) for finding in run.verdict.findings if finding.approved],
        decisions=[f"{each.text} ({_signature(each)})" for each in run.decisions],
        messages=list(run.earlier_messages),
        attachments=list(run.attachments),
        auto_land=spec.auto_land,
        usage=run.usage,
        seconds=round(run.elapsed, 1),
        sandboxed=not spec.unconfined,
        not_proven=[*run.verdict.unproven, *_caveats(run, await leased.invariants())],
        finished_at=datetime.now(UTC),
    )
    return (await leased.runtime.signing_key()).sign(receipt)


def _caveats(run: RunState, invariants: list[str]) -> Iterator[str]:
    if invariants and not (run.verdict and run.verdict.audit):
        yield "No auditor checked the work against the project's invariants."
    if run.spec.unconfined:
        yield f"Agents and checks ran with no sandbox ({run.spec.unconfined}), so they could have reached the proof."
    if run.report and run.is_block_lifted:
        yield f'A person approved the work although the agent had reported "blocked": {run.report.blockers}'


def _approval(run: RunState, finding: Finding) -> str:
    allowance = run.spec.policy.allowance_for(finding)
    if finding.key in run.approved or not allowance:
        decision = next((each for each in run.decisions if finding.key in each.keys), None)
        by = f"{finding.weight} by {_signature(decision) if decision and decision.by else 'a person'}"
    else:
        by = f"allowed by {allowance}"
    return f"{finding.test or finding.path or finding.message}: {by}"


def _signature(decision: Decision) -> str:
    return ", ".join(
        filter(None, [decision.by, f"{datetime.fromtimestamp(decision.at, UTC):%Y-%m-%d %H:%M} UTC"])
    )

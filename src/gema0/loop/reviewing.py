"""The review phase: Gema0's own verdict, the auditor's word, and the receipt."""

from datetime import UTC, datetime

from gema0.core import events
from gema0.core.phases import Role
from gema0.core.run import RunState
from gema0.core.verdict import Finding
from gema0.loop import advisers, instructions
from gema0.loop.holding import Holding
from gema0.loop.trees import Trees
from gema0.notes.answers import parse_review
from gema0.proof.judge import Judge
from gema0.store import runs


async def verify(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run = held.run
    return events.Checked(await judge.judge(run.proof_base, run.head, approved=run.approved))


async def audit(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    run = held.run
    assert run.spec.auditor
    diff = held.journal.mask(await trees.ledger.diff(run.proof_base, run.head))
    answer = await advisers.ask(
        held, trees, run.spec.auditor, Role.AUDITOR, instructions.for_auditor(run, diff)
    )
    return events.Audited(*parse_review(answer)) if isinstance(answer, str) else answer


async def seal(held: Holding, trees: Trees, judge: Judge) -> events.Event:
    from gema0.proof.receipt import Receipt  # Slow to import, and needed once.

    run, spec = held.run, held.run.spec
    assert run.verdict
    unconfined = (
        f"Agents and checks ran with no sandbox ({spec.unconfined}), so they could have reached the proof."
    )
    receipt = Receipt(
        run=run.id,
        goal=spec.goal,
        agent=spec.executor.name,
        branch=spec.branch,
        base=spec.base,
        head=run.head,
        acceptance_tests=run.proof_base if run.proof_base != spec.base else None,
        commits=[entry.commit for entry in await held.station.db.read(runs.history, run.id)],
        verdict=run.verdict,
        approvals=[_approval(run, finding) for finding in run.verdict.findings if finding.approved],
        usage=run.usage,
        seconds=round(run.elapsed, 1),
        sandboxed=not spec.unconfined,
        not_proven=[*run.verdict.unproven, *([unconfined] if spec.unconfined else [])],
        finished_at=datetime.now(UTC),
    )
    await trees.proof.discard()
    await trees.advice.discard()
    return events.Sealed((await held.station.signing_key()).sign(receipt))


def _approval(run: RunState, finding: Finding) -> str:
    by = "approved by a person" if finding.key in run.approved else "allowed by --allow-test-changes"
    return f"{finding.test or finding.path}: {by}"

"""The tasks that a runner has claimed: how one becomes a run, and its progress report."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.bus import BRANCH, Assignment, Dispute, Progress, ResumeCommand, TaskEntry
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.core.text import clip, one_line
from gema0.service.bus.runner_setup import RunnerContext
from gema0.service.runs import diffs, launch
from gema0.store import marks, runs

_SHOWN_ITERATIONS = 10


class Claim(Frozen):
    """A runner's own record of a task. It outlives the process."""

    task: str
    # The report that claimed the task. It names the work of the runner before, if there was one.
    opening: Progress
    obeyed: int
    base_branch: str | None = None
    run_id: str | None = None
    problem: str | None = None  # Why there is no run.
    pushed: str | None = None
    push_problem: str | None = None
    pull_request: str | None = None
    pull_request_problem: str | None = None
    pull_request_attempts: int = 0
    pull_request_due: float | None = None  # None when none is owed.
    # Cancelled, done, or taken over. What is left is to stop the run and push its work.
    is_over: bool = False


@dataclass(frozen=True)
class ClaimedTask:
    claim: Claim
    run: RunState | None

    @property
    def is_done(self) -> bool:
        return self.run is not None and self.run.phase is Phase.DONE

    def is_blocked_by(self, *kinds: CauseKind) -> bool:
        return self.run is not None and self.run.is_blocked_by(*kinds)

    @property
    def unpushed(self) -> str | None:
        run = self.run
        has_work = run and (run.head != run.spec.base or self.is_done)
        return run.head if run and has_work and run.head != self.claim.pushed else None


def load(tx: Connection, context: RunnerContext) -> list[ClaimedTask]:
    claims = sorted(
        map(Claim.model_validate_json, marks.of(tx, _namespace(context)).values()), key=lambda c: c.task
    )
    by_id = runs.by_id(tx, [claim.run_id for claim in claims])
    return [ClaimedTask(claim, by_id.get(claim.run_id or "")) for claim in claims]


def save(tx: Connection, context: RunnerContext, claim: Claim, new_run: RunState | None = None) -> None:
    if new_run:
        runs.create(tx, new_run)
    marks.put(tx, _namespace(context), claim.task, claim.model_dump_json())


def forget(tx: Connection, context: RunnerContext, claim: Claim) -> None:
    marks.put(tx, _namespace(context), claim.task, None)


def opening_report(context: RunnerContext, entry: TaskEntry, earlier: Progress | None) -> Progress:
    """Returns the first progress report on a task, by which a runner claims it."""
    inherited = {name: getattr(earlier, name) for name in ("branch", "base", "head", "cost_usd") if earlier}
    return Progress(
        runner=context.name,
        runner_id=context.id,
        runner_key=context.key,
        generation=earlier.generation + 1 if earlier else 1,
        at=time.time(),
        lease_seconds=context.options.lease_seconds,
        obeyed=entry.order.number,
        **inherited,
    )


async def begin(
    context: RunnerContext, task: str, opening: Progress, assignment: Assignment, command: ResumeCommand
) -> None:
    """Record the claim with its run, in one write. Raises UnreachableError if the code cannot be fetched."""
    claim, run = Claim(task=task, opening=opening, obeyed=command.number, base_branch=assignment.base), None
    try:
        run = await _new_run(context, opening, assignment)
        run = run.replace(messages=(command.message,) if command.message else ())
        claim = claim.replace(run_id=run.id, pull_request_due=0 if context.options.pull_requests else None)
    except InputError as error:
        claim = claim.replace(problem=await context.app.mask(str(error)))
    await context.app.db.write(save, context, claim, run)
    context.echo(f"{one_line(assignment.goal, 60)}: {f'started as {run.id}' if run else claim.problem}")


async def report(context: RunnerContext, claimed: ClaimedTask, last: Progress | None) -> Progress:
    """The progress of a claimed task. A task is `done` only once its work is on the remote."""
    claim, run = claimed.claim, claimed.run
    is_left = claimed.is_blocked_by(CauseKind.RUNNER_ENDED)
    lease = 0 if is_left else context.options.lease_seconds
    state = claim.opening.replace(
        runner=context.name, at=time.time(), lease_seconds=lease, obeyed=claim.obeyed
    )
    if run is None:
        cause = Cause.of(CauseKind.SETUP_FAILED, claim.problem or "Its run is gone from the runner.")
        return _blocked(state, cause, claim.task)
    costs = [cost for cost in (claim.opening.cost_usd, run.usage.cost_usd) if cost is not None]
    history = (await context.app.db.read(runs.history, run.id))[-_SHOWN_ITERATIONS:]
    state = state.replace(
        status="running",
        cause=None,
        dispute=None,
        run_id=run.id,
        phase=run.phase.value,
        iteration=run.iteration,
        history=[entry.replace(summary=clip(entry.summary, 1000)) for entry in history],
        cost_usd=sum(costs) if costs else None,
        detail=claim.push_problem or (run.cause.message if run.cause and is_left else None),
    )
    if claim.pushed:
        state = state.replace(branch=run.spec.branch, base=run.spec.base, head=claim.pushed)
    if claimed.is_done and not claimed.unpushed:
        return state.replace(
            status="done",
            owes_pull_request=claim.pull_request_due is not None,
            pull_request=claim.pull_request,
            detail=claim.pull_request_problem,
        )
    if run.cause and not claimed.is_blocked_by(CauseKind.RUNNER_ENDED, CauseKind.TASK_LIST_UNTRUSTED):
        is_same = last and (last.cause, last.head) == (run.cause, state.head)
        dispute = last.dispute if last and is_same else await _dispute(context, run)
        return _blocked(state.replace(dispute=dispute), run.cause, claim.task)
    return state


async def _dispute(context: RunnerContext, run: RunState) -> Dispute | None:
    if not (run.cause and run.cause.keys and run.verdict):
        return None
    audit = run.verdict.audit
    return Dispute(
        findings=[finding for finding in run.verdict.findings if finding.key in run.cause.keys],
        diff=await diffs.disputed_diff(context.app, run.id),
        agent_reason=(run.report and run.report.reason) or None,
        opinion=(audit and (audit.test_changes or audit.advice)) or None,
    )


def _blocked(state: Progress, cause: Cause, task: str) -> Progress:
    detail = advice.for_task(cause, task, state.runner)
    return state.replace(status="blocked", detail=detail, cause=cause)


async def _new_run(context: RunnerContext, opening: Progress, assignment: Assignment) -> RunState:
    """A run for a task. It goes on from the last iteration that another runner pushed, if that is still there."""
    if assignment.base == BRANCH:
        raise InputError(f"{BRANCH} holds no code.")
    tip = opening.branch and await context.channel.fetch(opening.branch)
    if tip and opening.base and opening.head and await context.repo.find(opening.head):
        # The signed commit, and not whatever the branch now ends in.
        base, start = opening.base, opening.head
    else:
        base = start = await context.channel.start_of(assignment.base)
    configuration = await context.rules()
    configuration = configuration.replace(invariants=(*assignment.invariants, *configuration.invariants))
    request = launch.RunRequest(assignment.text, context.repo.root, base=base, rules=configuration)
    spec = await launch.specify(context.app, request, lambda _: None)
    if spec.in_place:
        of_runs = await context.repo.branches_of_runs()
        query = ("for-each-ref", "--format=%(tree)", "refs/heads/gema0/", *of_runs)
        saved = [
            *(await context.repo.git(*query)).split(),
            await context.repo.git("rev-parse", "HEAD^{tree}"),
        ]
        await launch.ready_checkout(context.app, spec, context.repo, start, saved)
    # A task is done only with a receipt, so an answer goes to the person as a stop.
    return RunState.new(spec.replace(may_answer="no", auto_land=None), time.time(), start=start)


def _namespace(context: RunnerContext) -> str:
    return f"bus/{context.token.bus_id}/{context.id}"

"""The tasks that a runner holds: how one becomes a run, and what is said of it on the branch."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from gema0.core.bus import BRANCH, Assignment, Order, Posting, Progress
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.phases import HELD_BACK, Phase, Reason
from gema0.core.run import RunState
from gema0.core.text import clip, one_line
from gema0.service.bus.joining import Seat
from gema0.service.running import launch
from gema0.store import marks, runs

# A run whose detail begins with one of these was stopped by its runner, and goes on by itself.
LEFT, UNSURE = "The runner was ended.", "The runner has no board that it can trust."
_SHOWN_ITERATIONS = 10


class Claim(Frozen):
    """A runner's own record of a task. It outlives the process."""

    task: str
    # The report that won it. It names the work of the runner before, if there was one.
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
class Held:
    claim: Claim
    run: RunState | None

    @property
    def is_done(self) -> bool:
        return self.run is not None and self.run.phase is Phase.DONE

    @property
    def is_left(self) -> bool:
        return self.run is not None and (self.run.detail or "").startswith(LEFT)

    @property
    def is_interrupted(self) -> bool:
        return self.run is not None and (self.run.detail or "").startswith((LEFT, UNSURE))

    @property
    def is_paused(self) -> bool:
        """It goes on by itself."""
        return self.is_interrupted or (self.run is not None and self.run.reason in HELD_BACK)

    @property
    def unpushed(self) -> str | None:
        run = self.run
        has_work = run and (run.head != run.spec.base or self.is_done)
        return run.head if run and has_work and run.head != self.claim.pushed else None


def load(tx: Connection, seat: Seat) -> list[Held]:
    claims = sorted(map(Claim.model_validate_json, marks.of(tx, _shelf(seat)).values()), key=lambda c: c.task)
    found = runs.page(tx, None, len(claims), runs.runs.c.id.in_([c.run_id for c in claims if c.run_id]))
    by_id = {run.id: run for run in found}
    return [Held(claim, by_id.get(claim.run_id or "")) for claim in claims]


def save(tx: Connection, seat: Seat, claim: Claim, new_run: RunState | None = None) -> None:
    if new_run:
        runs.create(tx, new_run)
    marks.put(tx, _shelf(seat), claim.task, claim.model_dump_json())


def forget(tx: Connection, seat: Seat, claim: Claim) -> None:
    marks.put(tx, _shelf(seat), claim.task, None)


def bid(seat: Seat, posting: Posting, earlier: Progress | None) -> Progress:
    """The report that claims a task."""
    inherited = {name: getattr(earlier, name) for name in ("branch", "base", "head", "cost_usd") if earlier}
    return Progress(
        runner=seat.name,
        runner_id=seat.id,
        runner_key=seat.key,
        generation=earlier.generation + 1 if earlier else 1,
        at=time.time(),
        lease_seconds=seat.options.lease_seconds,
        obeyed=posting.order.number,
        **inherited,
    )


async def begin(seat: Seat, task: str, opening: Progress, wish: Assignment, order: Order) -> None:
    """Record the claim with its run, in one write. Raises UnreachableError if the code cannot be fetched."""
    claim, run = Claim(task=task, opening=opening, obeyed=order.number, base_branch=wish.base), None
    try:
        run = await _new_run(seat, opening, wish)
        run = run.replace(messages=(order.message,) if order.message else ())
        claim = claim.replace(run_id=run.id, pull_request_due=0 if seat.options.pull_requests else None)
    except InputError as error:
        problem = (await seat.app.masker()).mask(one_line(str(error), 1500))
        claim = claim.replace(problem=f"{problem} Then resume the task.")
    await seat.app.db.write(save, seat, claim, run)
    seat.tell(f"{one_line(wish.goal, 60)}: {f'started as {run.id}' if run else claim.problem}")


async def report(seat: Seat, held: Held) -> Progress:
    """Where it stands. It is `done` only once its work is on the remote."""
    claim, run = held.claim, held.run
    lease = 0 if held.is_left else seat.options.lease_seconds
    state = claim.opening.replace(runner=seat.name, at=time.time(), lease_seconds=lease, obeyed=claim.obeyed)
    if run is None:
        detail = claim.problem or "Its run is gone from the runner. Resume the task to start it again."
        return state.replace(status="blocked", reason=Reason.SETUP_FAILED.value, detail=detail)
    costs = [cost for cost in (claim.opening.cost_usd, run.usage.cost_usd) if cost is not None]
    history = (await seat.app.db.read(runs.history, run.id))[-_SHOWN_ITERATIONS:]
    state = state.replace(
        status="running",
        reason=None,
        run_id=run.id,
        phase=run.phase.value,
        iteration=run.iteration,
        history=[entry.replace(summary=clip(entry.summary, 1000)) for entry in history],
        cost_usd=sum(costs) if costs else None,
        detail=claim.push_problem or (LEFT if held.is_left else None),
    )
    if claim.pushed:
        state = state.replace(branch=run.spec.branch, base=run.spec.base, head=claim.pushed)
    if held.is_done and not held.unpushed:
        return state.replace(
            status="done",
            owes_pull_request=claim.pull_request_due is not None,
            pull_request=claim.pull_request,
            detail=claim.pull_request_problem,
        )
    if run.reason and not held.is_interrupted:
        # The run's own remedies name commands for this machine.
        detail = (run.detail or "").replace(f"gema0 resume {run.id}", f"gema0 task resume {claim.task[-6:]}")
        detail = detail.replace(", or set a total with", f", or on {seat.name} set a total with")
        return state.replace(status="blocked", reason=run.reason.value, detail=clip(detail, 4000))
    return state


async def _new_run(seat: Seat, opening: Progress, wish: Assignment) -> RunState:
    """It goes on from the last iteration that another runner pushed, if that is still there."""
    if wish.base == BRANCH:
        raise InputError(f"{BRANCH} holds no code.")
    tip = opening.branch and await seat.channel.fetch(opening.branch)
    if tip and opening.base and opening.head and await seat.repo.find(opening.head):
        # The signed commit, and not whatever the branch now ends in.
        base, start = opening.base, opening.head
    else:
        base = start = await seat.channel.start_of(wish.base)
    wanted = await seat.rules()
    wanted = wanted.replace(invariants=(*wish.invariants, *wanted.invariants))
    request = launch.RunRequest(wish.text, seat.repo.root, base=base, rules=wanted)
    spec = await launch.specify(seat.app, request, lambda _: None)
    if spec.in_place:
        query = ("for-each-ref", "--format=%(tree)", "refs/heads/gema0/")
        saved = [*(await seat.repo.git(*query)).split(), await seat.repo.git("rev-parse", "HEAD^{tree}")]
        await launch.ready_checkout(seat.app, spec, seat.repo, start, saved)
    return RunState.new(spec, time.time(), start=start)


def _shelf(seat: Seat) -> str:
    return f"bus/{seat.token.bus_id}/{seat.id}"

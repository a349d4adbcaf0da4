"""Brings a label's issues and their runs into step, once.

Each step follows from what the forge and the database hold, so after a crash the next sync repeats or finishes it.
"""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from gema0.core.backlog import Charge, Day, IssueLabel, LabelledIssue
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError, LeaseLostError
from gema0.core.events import Resumed
from gema0.core.phases import Phase
from gema0.core.plan.state import PlanState
from gema0.core.project import RANK, PlanItem
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.service import rules
from gema0.service.forges.protocol import ForgeError
from gema0.service.installation import Installation
from gema0.service.landing import accept, pull_requests
from gema0.service.plans import coordinator
from gema0.service.plans.issues import comments, intake, starting
from gema0.service.plans.issues.tracker import Tracker
from gema0.service.rules import Echo
from gema0.service.runs import resuming
from gema0.service.scheduler import background, control
from gema0.store import backlog, leases, plans, runs
from gema0.store.backlog import issues, labels
from gema0.store.leases import Lease

T = TypeVar("T")


async def sync(app: Installation, label: IssueLabel, echo: Echo, *, may_start: bool) -> None:
    """Raises HeldError if another process is at it. Any other failure is recorded, for the digest."""
    async with leases.held(app.db, partial(leases.acquire, table=labels.table, key=label.id)) as lease:

        async def whole() -> None:
            tracker = await Tracker.of(app, await app.db.read(labels.get, label.id))
            await _Sync(tracker, lease, echo).run(may_start)

        error = await leases.while_renewed(app.db, lease, _failure_of(app, whole()))

        def record(tx: Connection) -> None:
            if (old := labels.get(tx, label.id)).error != error or old.synced_at is None:
                backlog.announce(tx, old)
            leases.renew(tx, lease, error=error, synced_at=time.time())

        await app.db.write(record)
    if error and error != label.error:
        echo(f'The label "{label.name}": {error}')


async def _failure_of(app: Installation, work: Awaitable[object]) -> str | None:
    try:
        await work
    except LeaseLostError:
        raise
    except Exception as error:
        return await app.mask(
            one_line(" ".join([background.described(error), *getattr(error, "__notes__", ())]), 600)
        )
    return None


@dataclass(frozen=True)
class _Sync:
    tracker: Tracker
    lease: Lease
    echo: Echo

    @property
    def app(self) -> Installation:
        return self.tracker.app

    async def run(self, may_start: bool) -> None:
        tracker, label = self.tracker, self.tracker.label
        listed = await tracker.forge.labelled(label.name)
        known = await self.app.db.read(backlog.issues_of, label.id)
        numbers, ours = {each.number for each in listed}, {each.number for each in known}
        for issue in (each for each in known if each.number not in numbers and each.state != "withdrawn"):
            await self._tried(issue, self._withdraw(issue))
        await intake.take(tracker, [each for each in listed if label.is_followed or each.number in ours])
        if await coordinator.pause_of(self.app, label.project_id, str(tracker.remotes.repo.root)):
            return
        plan = await self.app.db.read(plans.read, label.project_id)
        taken = [
            (issue, item)
            for issue in await self.app.db.read(backlog.issues_of, label.id)
            if issue.state == "taken"
            and issue.number in numbers
            and (item := plan.items.get(issue.item_id or ""))
        ]
        # Work that has begun comes before new work.
        for issue, item in sorted(taken, key=lambda pair: (not pair[1].run_id, RANK[pair[1].priority])):
            if issue.superseded:
                await self._tried(issue, self._close_superseded(issue.id, issue.superseded))
            if item.run_id:
                await self._tried(issue, self._tend(issue, item, plan))
            elif may_start and item.status == "todo" and plan.is_followed(item):
                await self._tried(issue, self._start(issue, item))

    async def _tried(self, issue: LabelledIssue, step: Awaitable[None]) -> None:
        """One issue's trouble holds up no other."""
        if (problem := await _failure_of(self.app, step)) != issue.problem:
            await self._write(
                lambda tx: (
                    issues.first(tx, issues.c.id == issue.id) and issues.change(tx, issue.id, problem=problem)
                )
            )
            if problem:
                self.echo(f"#{issue.number}: {problem}")

    async def _withdraw(self, issue: LabelledIssue) -> None:
        project_id = self.tracker.project.id
        if issue.state == "taken" and await self._is_still_labelled(issue):
            return
        item = (await self.app.db.read(plans.read, project_id)).items.get(issue.item_id or "")
        if item and item.run_id:
            await control.stop(self.app, item.run_id, Cause.of(CauseKind.ISSUE_WITHDRAWN))
            await self._settle_if_merged(item.run_id)

        def record(tx: Connection) -> None:
            now = plans.read(tx, project_id).items.get(issue.item_id or "")
            if issue.state == "refused":
                issues.remove(tx, issues.c.id == issue.id)
            elif not now or now.run_id == (
                item and item.run_id
            ):  # Or else it has just begun, and is stopped next time.
                issues.change(tx, issue.id, state="withdrawn")

        await self._write(record)
        if item and item.status != "done":
            self.echo(f"#{issue.number} was closed or has lost its label, so its work is stopped.")

    async def _is_still_labelled(self, issue: LabelledIssue) -> bool:
        """A list of several pages skips an issue if an earlier one leaves it meanwhile."""
        try:
            return (await self.tracker.forge.issue(issue.number)).is_open_with(self.tracker.label.name)
        except ForgeError as error:
            if error.status not in (404, 410):
                raise
        return False

    async def _settle_if_merged(self, run_id: str) -> None:
        run, outcome = await self.app.db.read(lambda tx: (runs.get(tx, run_id), runs.outcome_of(tx, run_id)))
        known, forge = outcome.pull_request, self.tracker.forge
        is_out = known and known.head == run.head and not outcome.accepted_into
        if known and is_out and (await forge.request(known.number)).state == "merged":
            await accept.settle(self.app, run.id, await forge.default_branch())

    async def _close_superseded(self, issue_id: str, number: int) -> None:
        if (await self.tracker.forge.request(number)).state == "open":
            await self.tracker.forge.close(number)
        await self._write(lambda tx: issues.change(tx, issue_id, superseded=None))

    async def _tend(self, issue: LabelledIssue, item: PlanItem, plan: PlanState) -> None:
        assert item.run_id
        run = await self.app.db.read(runs.get, item.run_id)
        if run.pending or plan.runs[run.id].is_discarded:
            return
        if run.phase is Phase.DONE and not run.is_answered:
            attempt = plan.current.get(item.id)
            # Otherwise the run holds other items' work, and goes out with the plan's own request.
            if not (attempt and (attempt.earlier_runs or item.depends_on)):
                await self._publish(issue, run)
        elif run.is_blocked_by(
            CauseKind.ISSUE_WITHDRAWN, CauseKind.LABEL_STOPPED
        ) or await self._was_cut_short(run):
            await self._resume(run, None, self.tracker.user.name)
        elif comment := comments.due_for(issue, run):
            await self._converse(issue, run, comment)

    async def _publish(self, issue: LabelledIssue, run: RunState) -> None:
        known = (await self.app.db.read(runs.outcome_of, run.id)).pull_request
        if not (known and known.head == run.head):
            options, login = pull_requests.PullRequestOptions(), self.tracker.remotes.login
            published = await pull_requests.open_for_run(self.app, run.id, options, login, lambda _: None)
            await self._write(lambda _: None)
            self.echo(f"#{issue.number}: {published.url}")

    async def _converse(self, issue: LabelledIssue, run: RunState, comment: comments.Comment) -> None:
        forge = self.tracker.forge
        if issue.commented == comment.marker and not comment.takes_reply:
            return
        remarks = await forge.issue_comments(issue.number, lambda _: None)
        if issue.commented != comment.marker:
            if comment.place_among(remarks) is None:
                await forge.comment(issue.number, await self.app.mask(comment.body))
                self.echo(f"#{issue.number}: {comment.text.partition(chr(10))[0]}")
            await self._write(lambda tx: issues.change(tx, issue.id, commented=comment.marker))
        reply = comment.reply_among(remarks, self.tracker.trusted) if comment.takes_reply else None
        if reply and await self._resume(run, reply.text, reply.author):
            self.echo(f"#{issue.number}: {one_line(reply.author)} has replied, and {run.id} goes on.")

    async def _was_cut_short(self, run: RunState) -> bool:
        """True if the run was stopped by what was left of a day's cost, and not by a limit of its own."""
        if not (run.is_blocked_by(CauseKind.MAX_COST) and self.tracker.label.daily_cost):
            return False
        own = await self._own_cost_limit()
        return bool(run.spec.plan_item_id) and (own is None or run.budget_used < own)

    async def _resume(self, run: RunState, message: str | None, by: str) -> bool:
        """Resumes a run that is still as it was seen. False if a person's stop or the daily limit holds it."""
        day, own, plan = (
            await self._day(),
            await self._own_cost_limit(),
            await self.app.db.read(plans.around, run.spec),
        )
        # A run that the plan started has the plan's budget.
        share = None if plan else day.share(own and (own - run.budget_used if run.budget_used < own else own))
        if (plan.halt if plan else day.label.is_stopped) or share == 0:
            return False
        request = Resumed(message, by=by, max_cost=run.budget_used + share if share else None)

        async def validated(held: RunState) -> Resumed:
            if (held.iteration, held.cause) != (run.iteration, run.cause):
                raise ConflictError(f"Somebody else has resumed {run.id}.")
            charge = Charge(run_id=run.id, at=time.time(), cost_before=run.usage.cost_usd or 0)
            await self._write(partial(backlog.charge, label_id=self.lease.key, charge=charge))
            return await resuming.validated(self.app, request, {}, held)

        await control.resume(self.app, run.id, validated)
        return True

    async def _start(self, issue: LabelledIssue, item: PlanItem) -> None:
        day = await self._day()
        if day.limit_reached or (share := day.share(await self._own_cost_limit())) == 0:
            return
        run, notices = await starting.run_for(self.tracker, item, share)
        if await self._write(partial(starting.record, tracker=self.tracker, run=run, notices=notices)):
            self.echo(f"#{issue.number}: started as {run.id}")

    async def _day(self) -> Day:
        return await self.app.db.read(backlog.day_of, self.lease.key)

    async def _own_cost_limit(self) -> float | None:
        return (await rules.for_repository(self.app, self.tracker.remotes.repo)).limits.max_cost

    async def _write(self, change: Callable[[Connection], T]) -> T:
        def fenced(tx: Connection) -> T:
            leases.renew(tx, self.lease)
            backlog.announce(tx, self.tracker.label)
            return change(tx)

        return await self.app.db.write(fenced)

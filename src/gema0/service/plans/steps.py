"""The steps that take a plan run forward. Each ends in one write, and is safe to repeat after a crash."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from gema0.core.causes import Cause, CauseKind, Remedy
from gema0.core.errors import InputError
from gema0.core.phases import Phase
from gema0.core.plan_run import MOST_FOLLOW_UPS, Attempt, IntegrationBranch, PlanRun
from gema0.core.project import LogEntry, PlanItem, Project
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.service.installation import Installation
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.plans import branches, digest, item_runs, merging, multi_repo_items
from gema0.service.plans.branches import Target
from gema0.service.plans.merging import Merged
from gema0.service.projects import repos
from gema0.service.rules import Echo
from gema0.service.runs import remote_work
from gema0.service.scheduler import control, placement
from gema0.store import leases, outbox, plan_runs, run_queue, runs, work_log
from gema0.store.leases import Lease
from gema0.store.plan_runs import attempts
from gema0.store.projects import plan, plan_of, projects
from gema0.workspace.git import GitError
from gema0.workspace.repository import MERGE_PINS
from gema0.workspace.scratch import scratch_git

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class ActiveItem:
    """A plan item whose attempt is open, with that attempt's run."""

    item: PlanItem
    attempt: Attempt
    run: RunState


@dataclass(frozen=True)
class PlanState:
    run: PlanRun
    project: Project
    items: list[PlanItem]
    active: list[ActiveItem]


@dataclass(frozen=True)
class PlanSteps:
    app: Installation
    lease: Lease
    echo: Echo

    async def reconcile(self) -> PlanState:
        """Sets each item's status from its run, and closes the attempts of items that a person has changed."""

        def follow(tx: Connection) -> PlanState:
            run = plan_runs.plan_runs.get(tx, self.lease.key)
            known = {item.id: item for item in plan_of(tx, run.project_id)}
            current, active = plan_runs.attempts_of(tx, run.id, "open", "stuck"), []
            states = runs.by_id(tx, [attempt.run_id for attempt in current])
            for attempt in current:
                item, state = known.get(attempt.item_id), states.get(attempt.run_id or "")
                if not item or item.run_id != attempt.run_id or item.status not in ("running", "blocked"):
                    attempts.change(tx, attempt.id, state="closed")
                    if state:
                        control.request_stop(tx, state.id, Cause.of(CauseKind.ITEM_CHANGED))
                elif attempt.state == "open" and state:
                    is_blocked = state.phase is Phase.BLOCKED
                    if is_blocked and item.status != "blocked":
                        self._echo_about(item, f"blocked ({state.reason})")
                    plan_runs.mark(tx, item.id, "blocked" if is_blocked else "running", state.id)
                    active.append(ActiveItem(item, attempt, state))
            return PlanState(run, projects.get(tx, run.project_id), list(known.values()), active)

        return await self._write(follow)

    async def start(self, now: PlanState, item: PlanItem) -> bool:
        """Starts an item's run, or first merges a dependency. False if another run occupies the checkout."""
        try:
            targets = await self._targets(
                now, await repos.all_chosen(self.app, now.project, item.repositories)
            )
            if item_runs.executor_of(item, targets[0].integration).works_in_editor and any(
                work.run.spec.in_place
                and work.attempt.repo == targets[0].integration.repo
                and work.run.phase is not Phase.BLOCKED
                for work in now.active
            ):
                return False
            for target in targets:
                if await self._queued_dependency(now, item, target):
                    return True
            run = await item_runs.first_run(
                self.app, item, await multi_repo_items.for_start(self.app, targets)
            )
            run = await placement.placed(self.app, run, self.echo, source=now.run.source)
        except (InputError, GitError) as error:
            attempt = Attempt(plan_run_id=now.run.id, item_id=item.id)
            await self._block(item, attempt, CauseKind.SETUP_FAILED, str(error))
        else:
            await self._begin(item, _first_attempt(now.run, item, run), run)
            self._echo_about(item, f"started as {run.id}")
        return True

    async def land(self, now: PlanState, work: ActiveItem) -> None:
        try:
            await self._merge(now, work)
        except (InputError, GitError) as error:
            await self._block(
                work.item, work.attempt, CauseKind.SETUP_FAILED, f"It could not be merged. {error}"
            )

    async def _merge(self, now: PlanState, work: ActiveItem) -> None:
        targets = await self._targets(now, multi_repo_items.folders_of(work.run))
        await remote_work.fetch_work(self.app, work.run)
        whole = await multi_repo_items.for_landing(targets, work.run)
        within, overlapping = await self._landed(now, work)
        theirs = (check for other in within for check in multi_repo_items.checks_from(whole, other))
        required = list(dict.fromkeys([*work.attempt.checks, *theirs]))
        async with scratch_git(self.app.home, whole.repo) as private_git:
            watched = branches.rules_of(whole.integration).checks
            proof = MergeProof(self.app, private_git, work.run, required, watched)
            merged = await merging.merge(proof, whole.tip, work.attempt.conflicts)
            # It is on no branch yet, and its copies here are about to go.
            await whole.repo.pin(work.run.id, merged.commit, MERGE_PINS, made_in=private_git.objects)
        try:
            if not merged.problem:
                commits = await multi_repo_items.parts(whole, targets, merged.commit, work.run)
                moves = {
                    target.integration.repo: commit for target, commit in zip(targets, commits, strict=True)
                }
                merged = await self._broken_checks(now, overlapping, moves, merged) or merged
            if merged.problem:
                await self._send_back(now, work, whole, merged, required)
            else:
                await self._move(now, work, targets, moves)
        finally:
            await whole.repo.pin(work.run.id, None, MERGE_PINS)

    async def submit(self, run: PlanRun, to_submit: list[RunState]) -> None:
        def put_all(tx: Connection) -> None:
            for each in to_submit:
                run_queue.put(tx, each, run.source)

        await self._write(put_all)

    async def pause(self, run: PlanRun, to_pause: list[RunState], cause: Cause) -> None:
        def pause_all(tx: Connection) -> None:
            for each in to_pause:
                run_queue.pause(tx, each.id, run.source, cause)

        await self._write(pause_all)

    async def halt(self, cause: Cause | None) -> None:
        """Halts the plan, or with None lifts a pause. A person's stop that came meanwhile stands."""

        def record(tx: Connection) -> None:
            run = plan_runs.plan_runs.get(tx, self.lease.key)
            if run.halt_cause is None or run.halt_cause.is_pause:
                plan_runs.change(tx, run.id, halt_cause=cause)

        await self._write(record)
        self.echo(cause.message if cause else "The plan goes on.")

    async def end(self, now: PlanState) -> None:
        def close(tx: Connection) -> None:
            run = plan_runs.plan_runs.get(tx, self.lease.key)
            is_left = any(item.status not in ("done", "proposed") for item in now.items)
            plan_runs.change(
                tx,
                run.id,
                status="ended",
                ended_at=time.time(),
                may_go_on=is_left and (run.halt_cause is None or run.halt_cause.is_pause),
                waiting_items=[item.id for item in now.items if item.status in ("todo", "blocked")],
            )
            result = digest.read(tx, run.project_id)
            about = {"plan": result.model_dump(mode="json", exclude={"text"}), "project_id": run.project_id}
            outbox.add(tx, run.notify, {"event": result.status, "text": result.text, **about})
            summary = result.text.partition("\n")[0]
            work_log.add(tx, LogEntry(project_id=run.project_id, author="Gema0", text=summary))

        await self._write(close)

    async def _landed(
        self, now: PlanState, work: ActiveItem
    ) -> tuple[list[Attempt], list[tuple[Attempt, RunState]]]:
        """Returns the landed attempts that lie within this item's repositories, and those that only overlap them."""
        landed = await self.app.db.read(plan_runs.attempts_of, now.run.id, "landed")
        ours = set(multi_repo_items.folders_of(work.run))
        # Only an attempt over several repositories has a `repo` that has no integration branch.
        wide = await self.app.db.read(
            runs.by_id, [a.run_id for a in landed if a.repo not in now.run.integration_branches]
        )
        within, overlapping = [], []
        for attempt in landed:
            run = wide.get(attempt.run_id or "")
            theirs = set(multi_repo_items.folders_of(run)) if run else {Path(attempt.repo)}
            if theirs <= ours:
                within.append(attempt)
            elif run and theirs & ours and attempt.checks:
                overlapping.append((attempt, run))
        return within, overlapping

    async def _broken_checks(
        self, now: PlanState, landed: list[tuple[Attempt, RunState]], moves: dict[str, str], merged: Merged
    ) -> Merged | None:
        for attempt, run in landed:
            targets = await self._targets(now, multi_repo_items.folders_of(run))
            moved = [(each.repo, each.tip, moves.get(each.integration.repo, each.tip)) for each in targets]
            if refused := await multi_repo_items.broken_checks(self.app, run, attempt.checks, moved):
                return replace(refused, commit=merged.commit)
        return None

    async def _move(
        self, now: PlanState, work: ActiveItem, targets: list[Target], moves: dict[str, str]
    ) -> None:
        """Moves the integration branches. If one has moved meanwhile, or a crash comes between, all is merged again."""
        tips = [await branches.tip_of(target.repo, now.run, target.tip) for target in targets]
        if await self._write(_is_unchanged, work.item) and tips == [target.tip for target in targets]:
            for target in targets[1:]:
                await branches.refuse_checked_out(target.repo, now.run)
            for target in targets:
                await branches.move(target.repo, now.run, target.tip, moves[target.integration.repo])
            moved = [target.integration.replace(tip=moves[target.integration.repo]) for target in targets]
            await self._write(_record_landing, work, moved)
            self._echo_about(work.item, "landed")

    async def _send_back(
        self, now: PlanState, work: ActiveItem, target: Target, merged: Merged, required: list[str]
    ) -> None:
        item, attempt = work.item, work.attempt
        number = attempt.follow_up + 1 if work.run.spec.base == target.tip else 1
        if number > MOST_FOLLOW_UPS:
            remedy = "" if work.run.spec.member_repos else f" You may commit a fix to {work.run.spec.branch}."
            text = f"{merged.problem} {MOST_FOLLOW_UPS} runs did not mend that.{remedy}"
            await self._block(item, attempt, CauseKind.MERGE_CONFLICT, text)
            return
        run = await item_runs.follow_up(
            self.app, item, target, earlier=work.run, merged=merged, required=required
        )
        successor = Attempt(
            **attempt.model_dump(include={"plan_run_id", "item_id", "repo", "checks"}),
            follow_up=number,
            conflicts=list(dict.fromkeys([*attempt.conflicts, *merged.conflicts])),
        )
        await target.repo.pin(run.id, merged.commit)
        run = await placement.placed(self.app, run, self.echo, source=now.run.source)
        await self._begin(item, successor, run, replacing=attempt)
        self._echo_about(item, f"sent back as {run.id}. {merged.problem}")

    async def _queued_dependency(self, now: PlanState, item: PlanItem, target: Target) -> bool:
        """Queues the merge of a dependency that was done by a run of its own. True if there was one."""
        landed = {a.run_id for a in await self.app.db.read(plan_runs.attempts_of, now.run.id, "landed")}
        for other in now.items:
            if other.id not in item.depends_on or not other.run_id or other.run_id in landed:
                continue
            for run in (await self.app.db.read(runs.by_id, [other.run_id])).values():
                is_its_own = (run.spec.plan_item_id, run.phase) == (other.id, Phase.DONE)
                is_here = is_its_own and target.repo.root in multi_repo_items.folders_of(run)
                if is_here:
                    await remote_work.fetch_work(self.app, run)
                head = is_here and await target.repo.find(f"refs/heads/{run.spec.branch}")
                if head and not await target.repo.contains(target.tip, head):
                    await self._begin(other, _first_attempt(now.run, other, run), run)
                    return True
        return False

    async def _begin(
        self, item: PlanItem, attempt: Attempt, run: RunState, replacing: Attempt | None = None
    ) -> None:
        def add(tx: Connection) -> None:
            if _is_unchanged(tx, item):
                if run.pending:
                    runs.create(tx, run)
                if replacing:
                    attempts.change(tx, replacing.id, state="closed")
                attempts.add(tx, attempt.replace(run_id=run.id))
                plan_runs.mark(tx, item.id, "running", run.id)

        await self._write(add)

    async def _block(self, item: PlanItem, attempt: Attempt, kind: CauseKind, text: str) -> None:
        cause = Cause.of(kind, await self.app.mask(text)).replace(remedies=(Remedy.RUN_PLAN,))

        def record(tx: Connection) -> None:
            if _is_unchanged(tx, item):
                attempts.remove(tx, attempts.c.id == attempt.id)
                attempts.add(tx, attempt.replace(state="stuck", cause=cause))
                plan_runs.mark(tx, item.id, "blocked", attempt.run_id)

        await self._write(record)
        self._echo_about(item, f"blocked ({cause.reason})")

    async def _targets(self, now: PlanState, folders: list[Path]) -> list[Target]:
        targets = []
        for folder in folders:
            repo = await branches.repository(self.app, now.project, folder)
            if (integration := now.run.integration_branches.get(str(repo.root))) is None:
                integration = await branches.frozen(self.app, now.run, repo)
                await self._write(plan_runs.save_integration, now.run.id, integration)
            targets.append(Target(repo, integration, await branches.tip_of(repo, now.run, integration.tip)))
        return targets

    async def _write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def fenced(tx: Connection) -> T:
            leases.renew(tx, self.lease)
            return change(tx, *args, **kwargs)

        return await self.app.db.write(fenced)

    def _echo_about(self, item: PlanItem, message: str) -> None:
        self.echo(f"{one_line(item.title, 60)}: {message}")


def _first_attempt(plan_run: PlanRun, item: PlanItem, run: RunState) -> Attempt:
    repo, checks = multi_repo_items.root_of(run), list(run.spec.policy.checks)
    return Attempt(plan_run_id=plan_run.id, item_id=item.id, repo=repo, checks=checks)


def _is_unchanged(tx: Connection, item: PlanItem) -> bool:
    """True if nobody has taken the item away since it was read."""
    now = plan.first(tx, plan.c.id == item.id)
    statuses = ("running", "blocked") if item.status in ("running", "blocked") else (item.status,)
    return now is not None and now.run_id == item.run_id and now.status in statuses


def _record_landing(tx: Connection, work: ActiveItem, moved: list[IntegrationBranch]) -> None:
    attempts.change(
        tx,
        work.attempt.id,
        state="landed",
        landed_at={integration.repo: integration.tip for integration in moved},
    )
    plan_runs.mark(tx, work.item.id, "done", work.run.id)
    for integration in moved:
        plan_runs.save_integration(tx, work.attempt.plan_run_id, integration)

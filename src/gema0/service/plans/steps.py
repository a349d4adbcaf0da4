"""What the holder of a plan does to it. Each step ends in one write, and is safe to repeat after a crash."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from gema0.core.errors import InputError
from gema0.core.phases import Phase, Reason
from gema0.core.plan_run import MOST_FOLLOW_UPS, Attempt, PlanRun, Track
from gema0.core.project import LogEntry, PlanItem, Project
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.service.installation import Installation
from gema0.service.plans import digest, items, spans, tracks
from gema0.service.plans.merging import Merged, Merger
from gema0.service.plans.tracks import Place
from gema0.service.running import travelled
from gema0.service.running.rules import Tell
from gema0.service.running.scratch import scratch_ledger
from gema0.service.workbench import placement, repos
from gema0.store import leases, outbox, plan_runs, runs, work_log
from gema0.store.plan_runs import Lease, attempts
from gema0.store.projects import plan, plan_of, projects
from gema0.workspace.git import GitError

T = TypeVar("T")


@dataclass(frozen=True)
class Work:
    """An open attempt."""

    item: PlanItem
    attempt: Attempt
    run: RunState


@dataclass(frozen=True)
class Standing:
    run: PlanRun
    project: Project
    items: list[PlanItem]
    works: list[Work]


@dataclass(frozen=True)
class Steps:
    app: Installation
    lease: Lease
    tell: Tell

    async def reconcile(self) -> Standing:
        """Items follow their runs. An item that a person has changed or removed loses its attempt."""

        def follow(tx: Connection) -> Standing:
            run = plan_runs.plan_runs.get(tx, self.lease.plan_run_id)
            known = {item.id: item for item in plan_of(tx, run.project_id)}
            current, works = plan_runs.attempts_of(tx, run.id, "open", "stuck"), []
            states = digest.runs_of(tx, current)
            for attempt in current:
                item, state = known.get(attempt.item_id), states.get(attempt.run_id or "")
                if not item or item.run_id != attempt.run_id or item.status not in ("running", "blocked"):
                    attempts.change(tx, attempt.id, state="closed")
                    if state and state.pending:
                        leases.request_stop(tx, state.id, (Reason.STOPPED, "Its plan item was changed."))
                elif attempt.state == "open" and state:
                    is_blocked = state.phase is Phase.BLOCKED
                    if is_blocked and item.status != "blocked":
                        self._tell_of(item, f"blocked ({state.reason})")
                    plan_runs.mark(tx, item.id, "blocked" if is_blocked else "running", state.id)
                    works.append(Work(item, attempt, state))
            return Standing(run, projects.get(tx, run.project_id), list(known.values()), works)

        return await self._write(follow)

    async def start(self, now: Standing, item: PlanItem) -> bool:
        """False when the item has to wait, for the checkout or for a dependency to land."""
        attempt = Attempt(plan_run_id=now.run.id, item_id=item.id)
        try:
            places = await self._places(now, await repos.all_chosen(self.app, now.project, item.repositories))
            if items.executor_of(item, places[0].track).works_in_editor and any(
                work.run.spec.in_place
                and work.attempt.repo == places[0].track.repo
                and work.run.phase is not Phase.BLOCKED
                for work in now.works
            ):
                return False
            for place in places:
                if await self._queued_dependency(now, item, place):
                    return True
            run = await self._placed(
                await items.first_run(self.app, item, await spans.for_start(self.app, places))
            )
        except (InputError, GitError) as error:
            await self._stick(item, attempt, Reason.SETUP_FAILED, str(error))
        else:
            await self._begin(
                item, attempt.replace(repo=spans.root_of(run), checks=list(run.spec.policy.checks)), run
            )
            self._tell_of(item, f"started as {run.id}")
        return True

    async def land(self, now: Standing, work: Work) -> None:
        try:
            places = await self._places(now, spans.folders_of(work.run))
            await travelled.bring_home(self.app, work.run)
            whole = await spans.for_landing(places, work.run)
            within, reaching_out = await self._landed(now, work)
            theirs = (check for other in within for check in spans.checks_from(whole, other))
            required = list(dict.fromkeys([*work.attempt.checks, *theirs]))
            async with scratch_ledger(self.app.home, whole.repo) as ledger:
                merger = Merger(
                    self.app, ledger, work.run, whole.tip, required, tracks.rules_of(whole.track).checks
                )
                merged = await merger.merge(work.attempt.conflicts)
            if not merged.objection:
                commits = await spans.parts(whole, places, merged.commit, work.run)
                moves = {place.track.repo: commit for place, commit in zip(places, commits, strict=True)}
                merged = await self._spoiled(now, reaching_out, moves, merged) or merged
            if merged.objection:
                await self._send_back(work, whole, merged, required)
            else:
                await self._move(now, work, places, moves)
        except (InputError, GitError) as error:
            await self._stick(
                work.item, work.attempt, Reason.SETUP_FAILED, f"It could not be merged. {error}"
            )

    async def halt(self, run: PlanRun, cause: str) -> None:
        await self._write(lambda tx: plan_runs.halt(tx, run, cause))
        self.tell(cause)

    async def end(self, run: PlanRun) -> None:
        def close(tx: Connection) -> None:
            plan_runs.save(tx, run.replace(status="ended", ended_at=time.time()), "status", "ended_at")
            result = digest.read(tx, run.project_id)
            about = {"plan": result.model_dump(mode="json", exclude={"text"}), "project_id": run.project_id}
            outbox.add(tx, run.notify, {"event": result.status, "text": result.text, **about})
            summary = result.text.partition("\n")[0]
            work_log.add(tx, LogEntry(project_id=run.project_id, author="Gema0", text=summary))

        await self._write(close)

    async def _landed(
        self, now: Standing, work: Work
    ) -> tuple[list[Attempt], list[tuple[Attempt, RunState]]]:
        """What has landed in this work's repositories: wholly within them, or also in others."""
        landed = await self.app.db.read(plan_runs.attempts_of, now.run.id, "landed")
        ours = set(spans.folders_of(work.run))
        # Only an attempt over several repositories has a `repo` that is no track's.
        wide = await self.app.db.read(digest.runs_of, [a for a in landed if a.repo not in now.run.tracks])
        within, reaching_out = [], []
        for attempt in landed:
            run = wide.get(attempt.run_id or "")
            theirs = set(spans.folders_of(run)) if run else {Path(attempt.repo)}
            if theirs <= ours:
                within.append(attempt)
            elif run and theirs & ours and attempt.checks:
                reaching_out.append((attempt, run))
        return within, reaching_out

    async def _spoiled(
        self, now: Standing, landed: list[tuple[Attempt, RunState]], moves: dict[str, str], merged: Merged
    ) -> Merged | None:
        for attempt, run in landed:
            places = await self._places(now, spans.folders_of(run))
            after = [moves.get(place.track.repo, place.tip) for place in places]
            if objection := await spans.spoiled(self.app, run, attempt.checks, places, after, merged.commit):
                return objection
        return None

    async def _move(self, now: Standing, work: Work, places: list[Place], moves: dict[str, str]) -> None:
        """If a branch has moved meanwhile, or a crash comes between two of them, the work is merged again."""
        tips = [await tracks.tip_of(place.repo, now.run, place.tip) for place in places]
        if await self._still_wanted(work) and tips == [place.tip for place in places]:
            for place in places[1:]:
                await tracks.refuse_checked_out(place.repo, now.run)
            for place in places:
                await tracks.move(place.repo, now.run, place.tip, moves[place.track.repo])
            moved = [place.track.replace(tip=moves[place.track.repo]) for place in places]
            await self._write(lambda tx: _record_landing(tx, work, moved))
            self._tell_of(work.item, "landed")

    async def _send_back(self, work: Work, place: Place, merged: Merged, required: list[str]) -> None:
        item, attempt = work.item, work.attempt
        number = attempt.follow_up + 1 if work.run.spec.base == place.tip else 1
        if number > MOST_FOLLOW_UPS:
            cause = f"{merged.objection} {MOST_FOLLOW_UPS} runs did not mend that."
            await self._stick(
                item,
                attempt,
                Reason.MERGE_CONFLICT,
                cause if work.run.spec.spans else f"{cause} You may commit a fix to {work.run.spec.branch}.",
            )
            return
        run = await items.follow_up(self.app, item, place, earlier=work.run, merged=merged, required=required)
        successor = Attempt(
            **attempt.model_dump(include={"plan_run_id", "item_id", "repo", "checks"}),
            follow_up=number,
            conflicts=list(dict.fromkeys([*attempt.conflicts, *merged.conflicts])),
        )
        await self._begin(item, successor, await self._placed(run), replacing=attempt)
        self._tell_of(item, f"sent back as {run.id}. {merged.objection}")

    async def _queued_dependency(self, now: Standing, item: PlanItem, place: Place) -> bool:
        """A dependency that was done by a run of its own goes through the merge queue first."""
        landed = {a.run_id for a in await self.app.db.read(plan_runs.attempts_of, now.run.id, "landed")}
        for other in now.items:
            if other.id not in item.depends_on or not other.run_id or other.run_id in landed:
                continue
            found = await self.app.db.read(runs.page, None, 1, runs.runs.c.id == other.run_id)
            for run in found:
                is_its_own = (run.spec.plan_item_id, run.phase) == (other.id, Phase.DONE)
                is_here = is_its_own and place.repo.root in spans.folders_of(run)
                if is_here:
                    await travelled.bring_home(self.app, run)
                head = is_here and await place.repo.find(f"refs/heads/{run.spec.branch}")
                if head and not await place.repo.contains(place.tip, head):
                    attempt = Attempt(
                        plan_run_id=now.run.id,
                        item_id=other.id,
                        repo=spans.root_of(run),
                        checks=list(run.spec.policy.checks),
                    )
                    await self._begin(other, attempt, run)
                    return True
        return False

    async def _placed(self, run: RunState) -> RunState:
        if not self.app.delegates:
            return run
        project = await self.app.db.read(projects.get, run.spec.project_id or "")
        return await placement.placed(self.app, project, run, [], self.tell)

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

    async def _stick(self, item: PlanItem, attempt: Attempt, reason: Reason, cause: str) -> None:
        problem = (await self.app.masker()).mask(f"{one_line(cause, 1500)} `gema0 plan run` tries again.")

        def record(tx: Connection) -> None:
            if _is_unchanged(tx, item):
                attempts.remove(tx, attempts.c.id == attempt.id)
                attempts.add(tx, attempt.replace(state="stuck", reason=reason.value, problem=problem))
                plan_runs.mark(tx, item.id, "blocked", attempt.run_id)

        await self._write(record)
        self._tell_of(item, f"blocked ({reason})")

    async def _still_wanted(self, work: Work) -> bool:
        return await self._write(lambda tx: _is_unchanged(tx, work.item))

    async def _places(self, now: Standing, folders: list[Path]) -> list[Place]:
        places = []
        for folder in folders:
            repo = await tracks.repository(self.app, now.project, folder)
            if (track := now.run.tracks.get(str(repo.root))) is None:
                track = await tracks.frozen(self.app, now.run, repo)
                await self._write(partial(_save_track, plan_run_id=now.run.id, track=track))
            places.append(Place(repo, track, await tracks.tip_of(repo, now.run, track.tip)))
        return places

    async def _write(self, change: Callable[[Connection], T]) -> T:
        def fenced(tx: Connection) -> T:
            plan_runs.renew(tx, self.lease)
            return change(tx)

        return await self.app.db.write(fenced)

    def _tell_of(self, item: PlanItem, message: str) -> None:
        self.tell(f"{one_line(item.title, 60)}: {message}")


def _is_unchanged(tx: Connection, item: PlanItem) -> bool:
    """Whether nobody has taken the item away since it was read."""
    now = plan.first(tx, plan.c.id == item.id)
    statuses = ("running", "blocked") if item.status in ("running", "blocked") else (item.status,)
    return now is not None and now.run_id == item.run_id and now.status in statuses


def _record_landing(tx: Connection, work: Work, moved: list[Track]) -> None:
    attempts.change(tx, work.attempt.id, state="landed")
    plan_runs.mark(tx, work.item.id, "done", work.run.id)
    for track in moved:
        _save_track(tx, work.attempt.plan_run_id, track)


def _save_track(tx: Connection, plan_run_id: str, track: Track) -> None:
    run = plan_runs.plan_runs.get(tx, plan_run_id)
    plan_runs.save(tx, run.replace(tracks=run.tracks | {track.repo: track}), "tracks")

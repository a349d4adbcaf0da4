"""Carries out a plan's steps for its holder. Each ends in one event, and is safe to repeat after a crash."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from gema0.core.causes import Cause, CauseKind, Remedy
from gema0.core.errors import InputError
from gema0.core.plan import events
from gema0.core.plan.records import Attempt, PlanRun
from gema0.core.plan.state import PlanState, RunFacts
from gema0.core.plan.steps import next_steps
from gema0.core.project import LogEntry, PlanItem, Project
from gema0.core.run import RunState
from gema0.core.text import one_line
from gema0.loop.commit_messages import commit_naming
from gema0.service.installation import Installation
from gema0.service.plans import branches, digest, item_runs, multi_repo_items
from gema0.service.plans.branches import Target
from gema0.service.projects import repos
from gema0.service.rules import Echo
from gema0.service.runs import remote_work
from gema0.service.scheduler import placement
from gema0.store import leases, outbox, plans, run_queue, runs, work_log
from gema0.store.leases import Lease
from gema0.workspace.git import GitError

T = TypeVar("T")


@dataclass(frozen=True)
class Actions:
    app: Installation
    lease: Lease
    project: Project
    echo: Echo

    async def record(self, event: events.Event) -> PlanState:
        return await self._write(lambda tx: plans.record(tx, self.project.id, event))

    async def start(self, plan: PlanState, item: PlanItem) -> bool:
        """Starts an item's run, or first queues a dependency's merge. False if another run occupies the checkout."""
        assert plan.run
        try:
            folders = await repos.all_chosen(self.app, self.project, item.repositories)
            targets = await self.targets(plan.run, folders)
            integration = targets[0].integration
            is_in_editor = item_runs.executor_of(item, integration).works_in_editor
            if is_in_editor and await self._is_checkout_taken(plan, integration.repo):
                return False
            if await self.queued_dependency(plan, item, targets):
                return True
            target = await multi_repo_items.for_start(self.app, targets)
            run = await item_runs.first_run(self.app, plan, item, target)
            run = await placement.placed(self.app, run, self.echo, source=plan.run.source)
        except (InputError, GitError) as error:
            await self.fail(Attempt(plan_run_id=plan.run.id, item_id=item.id), item.title, str(error))
        else:
            await self.begin(_first_attempt(plan.run, item, run), run)
            self.echo_about(item.title, f"started as {run.id}")
        return True

    async def queued_dependency(self, plan: PlanState, item: PlanItem, targets: list[Target]) -> bool:
        """Queues the merge of a dependency that was done by a run of its own. True if there was one."""
        assert plan.run
        alone = [
            plan.items[key] for key in item.depends_on if key in plan.finished and key not in plan.current
        ]
        found = await self.app.db.read(runs.by_id, [other.run_id for other in alone])
        for other in alone:
            if (run := found.get(other.run_id or "")) is None or not (
                other.issue or run.spec.plan_item_id == other.id
            ):
                continue
            for target in (each for each in targets if each.repo.root in multi_repo_items.folders_of(run)):
                await remote_work.fetch_work(self.app, run)
                if not await _holds(target, run, plan.runs[run.id].accepted_into):
                    await self.begin(_first_attempt(plan.run, other, run), run)
                    return True
        return False

    async def begin(self, attempt: Attempt, run: RunState) -> None:
        began = events.Began(attempt.replace(run_id=run.id), RunFacts(run.id, run.head))

        def add(tx: Connection) -> None:
            if attempt.id in plans.record(tx, self.project.id, began).attempts and run.pending:
                runs.create(tx, run)

        await self._write(add)

    async def fail(
        self, attempt: Attempt, title: str, text: str, kind: CauseKind = CauseKind.SETUP_FAILED
    ) -> None:
        await self.record(events.Failed(attempt, await self.told(title, text, kind)))

    async def told(self, title: str, text: str, kind: CauseKind = CauseKind.SETUP_FAILED) -> Cause:
        """Prints a failure, and returns it as a cause that the next `plan run` tries again."""
        cause = Cause.of(kind, await self.app.mask(text)).replace(remedies=(Remedy.RUN_PLAN,))
        self.echo_about(title, cause.message)
        return cause

    async def steer(self, blocked_by_file: frozenset[str]) -> Mapping[str, Cause]:
        """Submits and pauses runs, by the plan as it is in this very write. Returns those to stop at once."""

        def apply(tx: Connection) -> Mapping[str, Cause]:
            plan = plans.read(tx, self.project.id)
            assert plan.run
            steps = next_steps(plan, blocked_by_file)
            for run in runs.by_id(tx, steps.submit).values():
                run_queue.put(tx, run, plan.run.source)
            for run_id, cause in steps.pause.items():
                run_queue.pause(tx, run_id, plan.run.source, cause)
            return steps.stop

        return await self._write(apply)

    async def end(self) -> None:
        def close(tx: Connection) -> None:
            plan = plans.record(tx, self.project.id, events.Ended())
            run, result = plan.run, digest.of(tx, self.project.id, plan)
            assert run
            about = {"plan": result.model_dump(mode="json", exclude={"text"}), "project_id": run.project_id}
            outbox.add(tx, run.notify, {"event": result.status, "text": result.text, **about})
            summary = result.text.partition("\n")[0]
            work_log.add(tx, LogEntry(project_id=run.project_id, author="Gema0", text=summary))

        await self._write(close)

    async def targets(self, run: PlanRun, folders: list[Path]) -> list[Target]:
        targets = []
        for folder in folders:
            repo = await branches.repository(self.app, self.project, folder)
            if (integration := run.integration_branches.get(str(repo.root))) is None:
                integration = await branches.frozen(self.app, run, repo, self.echo)
                await self.record(events.BranchAdded(integration))
            targets.append(Target(repo, integration, await branches.tip_of(repo, run, integration.tip)))
        return targets

    def echo_about(self, title: str, message: str) -> None:
        self.echo(f"{one_line(title, 60)}: {message}")

    async def _is_checkout_taken(self, plan: PlanState, repo: str) -> bool:
        here = [
            run.id for a, run in plan.active if a.repo == repo and plan.items[a.item_id].status == "running"
        ]
        return any(run.spec.in_place for run in (await self.app.db.read(runs.by_id, here)).values())

    async def _write(self, change: Callable[[Connection], T]) -> T:
        def fenced(tx: Connection) -> T:
            leases.renew(tx, self.lease)
            return change(tx)

        return await self.app.db.write(fenced)


async def _holds(target: Target, run: RunState, accepted_into: str | None) -> bool:
    """True unless the run has work to merge. What was accepted as a squash is no ancestor of any branch."""
    repo = target.repo
    if (head := await repo.find(f"refs/heads/{run.spec.branch}")) is None or await repo.contains(
        target.tip, head
    ):
        return True
    if accepted_into is None:
        return False
    # An issue's work may have been merged on the forge, and not be pulled yet.
    theirs = None if run.spec.issue else await repo.find(f"refs/heads/{accepted_into}")
    return bool(
        (theirs and await repo.contains(target.tip, theirs))
        or await commit_naming(repo.git, run.id, target.tip)
    )


def _first_attempt(plan_run: PlanRun, item: PlanItem, run: RunState) -> Attempt:
    repo, checks = multi_repo_items.root_of(run), list(run.spec.policy.checks)
    return Attempt(plan_run_id=plan_run.id, item_id=item.id, repo=repo, checks=checks)

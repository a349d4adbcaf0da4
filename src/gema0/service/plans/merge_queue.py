"""Lands one finished run on the integration branches, or sends it back to be mended."""

from dataclasses import dataclass, replace
from pathlib import Path

from gema0.core.causes import CauseKind
from gema0.core.errors import InputError
from gema0.core.plan import events
from gema0.core.plan.records import Attempt, PlanRun
from gema0.core.plan.state import PlanState
from gema0.core.run import RunState
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.plans import branches, item_runs, merging, multi_repo_items
from gema0.service.plans.actions import Actions
from gema0.service.plans.branches import Target
from gema0.service.plans.merging import Merged
from gema0.service.runs import remote_work
from gema0.service.scheduler import placement
from gema0.store import runs
from gema0.workspace.git import GitError
from gema0.workspace.repository import MERGE_PINS
from gema0.workspace.scratch import scratch_git

# How many runs in a row may try to mend a merge onto the same tip.
MOST_FOLLOW_UPS = 3


async def land(actions: Actions, plan: PlanState, attempt: Attempt) -> None:
    assert plan.run and attempt.run_id
    landing = _Landing(actions, plan, plan.run, attempt, await actions.app.db.read(runs.get, attempt.run_id))
    try:
        await landing.merge()
    except (InputError, GitError) as error:
        await actions.fail(attempt, landing.title, f"It could not be merged. {error}")


@dataclass(frozen=True)
class _Landing:
    actions: Actions
    plan: PlanState
    plan_run: PlanRun
    attempt: Attempt
    run: RunState

    @property
    def title(self) -> str:
        item = self.plan.items.get(self.attempt.item_id)
        return item.title if item else self.run.spec.goal

    async def merge(self) -> None:
        app, run, attempt = self.actions.app, self.run, self.attempt
        targets = await self.actions.targets(self.plan_run, multi_repo_items.folders_of(run))
        item = self.plan.items.get(attempt.item_id)
        if item and await self.actions.queued_dependency(self.plan, item, targets):
            return
        await remote_work.fetch_work(app, run)
        whole, head = await multi_repo_items.for_landing(targets, run), self.plan.head_to_merge(attempt)
        within, overlapping = await self._landed()
        theirs = (check for other in within for check in multi_repo_items.checks_from(whole, other))
        required = list(dict.fromkeys([*attempt.checks, *theirs]))
        async with scratch_git(app.home, whole.repo) as private_git:
            proof = MergeProof(app, private_git, run, required, branches.rules_of(whole.integration).checks)
            users = await multi_repo_items.users_base(whole, targets)
            merged = await merging.merge(proof, whole.tip, attempt, head, rules_of=users)
            # It is on no branch yet, and its copies here are about to go.
            await whole.repo.pin(run.id, merged.commit, MERGE_PINS, made_in=private_git.objects)
        try:
            if not merged.problem:
                commits = await multi_repo_items.parts(whole, targets, merged.commit, run)
                moves = {each.integration.repo: commit for each, commit in zip(targets, commits, strict=True)}
                merged = await self._broken_checks(overlapping, moves, merged) or merged
            if merged.problem:
                await self._send_back(whole, merged, required)
            else:
                await self._move(targets, moves, head)
        finally:
            await whole.repo.pin(run.id, None, MERGE_PINS)

    async def _landed(self) -> tuple[list[Attempt], list[tuple[Attempt, RunState]]]:
        """Returns the landed attempts that lie within this item's repositories, and those that only overlap them."""
        ours, landed = set(multi_repo_items.folders_of(self.run)), self.plan.landed
        # Only an attempt over several repositories has a `repo` that has no integration branch.
        wide = await self.actions.app.db.read(
            runs.by_id,
            [each.run_id for each in landed if each.repo not in self.plan_run.integration_branches],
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
        self, landed: list[tuple[Attempt, RunState]], moves: dict[str, str], merged: Merged
    ) -> Merged | None:
        for attempt, run in landed:
            targets = await self.actions.targets(self.plan_run, multi_repo_items.folders_of(run))
            moved = [(each.repo, each.tip, moves.get(each.integration.repo, each.tip)) for each in targets]
            if refused := await multi_repo_items.broken_checks(self.actions.app, run, attempt.checks, moved):
                return replace(refused, commit=merged.commit)
        return None

    async def _move(self, targets: list[Target], moves: dict[str, str], head: str) -> None:
        """Moves the integration branches. If one has moved meanwhile, or a crash comes between, all is merged again."""
        key, before = self.attempt.id, {target.integration.repo: target.tip for target in targets}
        for target in targets:
            await branches.refuse_checked_out(target.repo, self.plan_run)
            if await branches.tip_of(target.repo, self.plan_run, target.tip) != target.tip:
                return
        plan = await self.actions.record(events.Merging(key, head, before, moves))
        if len(plan.attempts[key].landings) > len(self.attempt.landings):
            for target in targets:
                await branches.move(target.repo, self.plan_run, target.tip, moves[target.integration.repo])
            await self.actions.record(events.Merged(key, head))
            self.actions.echo_about(self.title, "on the plan's branch")

    async def _send_back(self, target: Target, merged: Merged, required: list[str]) -> None:
        actions, attempt, earlier = self.actions, self.attempt, self.run
        if not self.plan.is_current(attempt):  # It has no item for which a run could mend it.
            await actions.fail(attempt, self.title, merged.problem or "", CauseKind.MERGE_CONFLICT)
            return
        if self.plan_run.status != "running":  # No turn is paid until the plan runs.
            await actions.record(events.LeftOut(attempt.id))
            actions.echo_about(self.title, f"left out until the plan goes on. {merged.problem}")
            return
        number = attempt.follow_up + 1 if earlier.spec.base == target.tip else 1
        if number > MOST_FOLLOW_UPS:
            remedy = "" if earlier.spec.member_repos else f" You may commit a fix to {earlier.spec.branch}."
            text = f"{merged.problem} {MOST_FOLLOW_UPS} runs did not mend that.{remedy}"
            await actions.fail(attempt, self.title, text, CauseKind.MERGE_CONFLICT)
            return
        item = self.plan.items[attempt.item_id]
        run = await item_runs.follow_up(
            actions.app, self.plan, item, target, earlier=earlier, merged=merged, required=required
        )
        successor = Attempt(
            **attempt.model_dump(include={"plan_run_id", "item_id", "repo", "checks"}),
            earlier_runs=attempt.run_ids,
            follow_up=number,
            conflicts=list(dict.fromkeys([*attempt.conflicts, *merged.conflicts])),
        )
        await target.repo.pin(run.id, merged.commit)
        run = await placement.placed(actions.app, run, actions.echo, source=self.plan_run.source)
        await actions.begin(successor, run)
        actions.echo_about(self.title, f"sent back as {run.id}. {merged.problem}")

"""Takes a plan's result: its diff, its landing, its update and its pull request."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, NotProvenError, StaleError
from gema0.core.fields import Page
from gema0.core.phases import Phase
from gema0.core.plan import events
from gema0.core.plan.records import Attempt, IntegrationBranch, PlanRun
from gema0.core.plan.state import PlanState, quoted
from gema0.core.policy import ALLOWANCES
from gema0.core.project import Project
from gema0.core.run import Run, RunState
from gema0.core.text import clip, counted, listed
from gema0.core.verdict import ChangedFile
from gema0.loop import commit_messages
from gema0.proof.report.markdown import plan_markdown
from gema0.service.accounts import access
from gema0.service.forges.description import fitted
from gema0.service.forges.logins import Login
from gema0.service.installation import Installation
from gema0.service.landing import accept as accepting
from gema0.service.landing import landing, pull_requests
from gema0.service.landing.landing import (
    AcceptOptions,
    Candidate,
    CommitOptions,
    Landed,
    LandingPreview,
    Step,
    Work,
)
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.landing.pull_requests import Published, PullRequestOptions
from gema0.service.plans import branches, coordinator, merging, multi_repo_items, remainder
from gema0.service.plans.merging import Merged
from gema0.service.plans.remainder import Remainder
from gema0.service.projects import projects
from gema0.service.rules import Echo, gained_checks, hidden_folder
from gema0.service.runs import diffs, launch, remote_work, submit
from gema0.service.scheduler import placement
from gema0.store import plans, runs
from gema0.workspace import history, merge_rules
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.scratch import scratch_git


@dataclass(frozen=True)
class _Result:
    app: Installation
    project: Project
    plan: PlanRun
    landed: list[tuple[Attempt, RunState]]  # In the order in which they began.
    state: PlanState
    # By repository, the conflict markers in a work's head. Only an update can take such work.
    conflicts: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def _earlier_runs(self) -> dict[str, Sequence[str]]:
        return {run.id: attempt.earlier_runs for attempt, run in self.landed}

    def integration_of(self, work: Work) -> IntegrationBranch:
        return self.plan.integration_branches[str(work.repo.root)]

    def landed_in(self, integration: IntegrationBranch) -> list[tuple[Attempt, RunState]]:
        changed = (pair for pair in self.landed if not pair[1].is_answered)
        return [pair for pair in changed if Path(integration.repo) in multi_repo_items.folders_of(pair[1])]

    def left_in(self, integration: IntegrationBranch) -> list[tuple[Attempt, RunState]]:
        return [pair for pair in self.landed_in(integration) if pair[0] not in self.state.landed_alone]

    def message_for(self, landed: list[RunState], given: str | None = None) -> str:
        """The first run's commit message, with a trailer for each other run whose work the commit holds."""
        ids = dict.fromkeys(each for run in landed for each in (run.id, *self._earlier_runs[run.id]))
        return commit_messages.for_squash(landed[0], given) + "".join(
            f"Gema0-Run: {each}\n" for each in [*ids][1:]
        )

    def checks_of(self, integration: IntegrationBranch) -> list[str]:
        left = (attempt for attempt, _ in self.landed if attempt not in self.state.landed_alone)
        return list(dict.fromkeys(c for each in left if each.repo == integration.repo for c in each.checks))

    def rules_of(self, integration: IntegrationBranch) -> RunState:
        """Returns one run that stands for all that landed on a branch, with the allowances of each."""
        landed = [run for _, run in self.landed_in(integration)]
        allowed = {
            key: tuple(dict.fromkeys(glob for run in landed for glob in getattr(run.spec.policy, key)))
            for key in ALLOWANCES
        }
        configuration = branches.rules_of(integration)
        hidden = hidden_folder(configuration, Path(integration.repo))
        policy = configuration.policy().replace(**allowed, hidden=hidden, require_new_test=False)
        # If any of them ran in the sandbox, their work together must too.
        unconfined = landed[-1].spec.unconfined if all(run.spec.unconfined for run in landed) else None
        claims = [claim for run in landed if run.verdict for claim in run.verdict.claims]
        # Beside the plan's rules, an item's own checks would read as the project's first tests.
        checks = [c for run in landed if run.verdict and run.has_first_tests for c in run.verdict.checks]
        return landed[-1].replace(
            verdict=landed[-1].verdict and landed[-1].verdict.replace(claims=claims, checks=checks),
            spec=landed[-1].spec.replace(policy=policy, base="", unconfined=unconfined),
            approved=tuple(key for run in landed for key in run.approved),
        )

    def updates(self, *integrations: IntegrationBranch) -> list[str]:
        found = (self.state.runs.get(key) for integration in integrations for key in integration.update_runs)
        return [run.id for run in found if run and not run.is_discarded]

    async def works(self, options: CommitOptions) -> list[Work]:
        integrations = filter(self.landed_in, self.plan.integration_branches.values())
        return [await self._work(integration, options) for integration in integrations]

    async def _work(self, integration: IntegrationBranch, options: CommitOptions) -> Work:
        repo, start = (
            await branches.repository(self.app, self.project, Path(integration.repo)),
            integration.base,
        )
        head = await repo.find(f"refs/heads/{self.plan.branch}") or await repo.commit(integration.tip)
        if rest := await remainder.of(self.app, self.state, integration, repo, head):
            start, head, self.conflicts[integration.repo] = rest.start, rest.head, rest.conflicts
        found = await self.app.db.read(runs.by_id, ids := self.updates(integration))
        for update in (found[key] for key in reversed(ids)):
            await remote_work.fetch_work(self.app, update)
            if (
                update.phase is Phase.DONE
                and await repo.find(update.head)
                and await repo.contains(update.head, head)
            ):
                head, start, self.conflicts[integration.repo] = update.head, update.spec.base, []
                break
        order = await repo.git("rev-list", "--topo-order", "--reverse", head, f"^{integration.base}")
        last = (self.left_in(integration) or self.landed_in(integration))[-1][1]
        steps = self._steps(integration, order.split(), head, options.message, rest)
        return Work(
            repo,
            start,
            head,
            self.plan.branch,
            f"The plan of {self.project.name}",
            steps,
            # What is left after some items has no commits of its own.
            options.wants_squash(default=branches.rules_of(integration).squash) or rest is not None,
            "gema0 plan {}",
            start,
            integration.base_branch,
            any(run.spec.in_place for _, run in self.landed),
            last.id if self.plan.status == "accepted" else None,
            integration.is_base_fetched,
            leaves_work_out=rest is not None,
        )

    def _steps(
        self,
        integration: IntegrationBranch,
        commits: list[str],
        head: str,
        message: str | None,
        left: Remainder | None,
    ) -> list[Step]:
        """Returns a step for each commit at which runs landed, or with a message one step for them all."""
        landed = defaultdict[str | None, list[RunState]](list)
        for attempt, run in self.left_in(integration):
            for tip in (each.after.get(integration.repo) for each in attempt.landings if each.head):
                landed[left.commits.get(tip or "", left.head) if left else tip].append(run)
        if not landed:  # All that can be left is a person's own commits on the plan's branch.
            return [Step(head, f"{message or f'Take the rest of {self.plan.branch}'}\n")]
        commits = [commit for commit in commits if commit in landed]
        steps = [Step(each, self.message_for(landed.pop(each))) for each in commits[:-1] if not message]
        # The last step also names the runs that added no commit.
        rest = [run for each in dict.fromkeys([*commits, *landed]) for run in landed[each]]
        return [*steps, Step(head, self.message_for(rest, message))]

    async def refusal(
        self, private_git: PrivateGitDir, work: Work, target: str, merged: str
    ) -> Merged | None:
        """Returns why a merge may not land: the items' checks must pass, and the project's get no worse."""
        integration = self.integration_of(work)
        policy = branches.rules_of(integration).policy()
        watched = (*policy.checks, *await gained_checks(private_git, policy, integration.base, target))
        alone = (attempt for attempt in self.state.landed_alone if attempt.repo == integration.repo)
        watched += tuple(check for attempt in alone for check in attempt.checks)  # It may have been reverted.
        rules, required = self.rules_of(integration), self.checks_of(integration)
        return await merging.refusal(
            MergeProof(self.app, private_git, rules, required, watched), target, merged
        )

    async def prove(self, candidates: list[Candidate]) -> None:
        """Raises NotProvenError unless every candidate may land."""
        by_repo = {str(each.work.repo.root): each for each in candidates}
        unproven = {repo for repo, each in by_repo.items() if not await self.is_proven(each)}
        for each in (by_repo[repo] for repo in sorted(unproven)):
            onto = each.pulled or each.ours
            _refuse(each, await self.refusal(each.private_git, each.work, onto, each.merged))
        for attempt, run in self.landed:
            if attempt.checks and unproven & set(run.spec.member_repos):
                parts = [by_repo[repo] for repo in run.spec.member_repos]
                moves = [(part.work.repo, part.work.head, part.merged) for part in parts]
                _refuse(parts[0], await multi_repo_items.broken_checks(self.app, run, attempt.checks, moves))
        # A proof may take minutes, and the person may discard a run meanwhile.
        now = await self.app.db.read(plans.read, self.project.id)
        taken = {key for attempt, _ in self.landed for key in attempt.run_ids}
        taken.update(self.updates(*self.plan.integration_branches.values()))
        if gone := taken.intersection(now.discarded_since(self.state)):
            raise ConflictError(
                f"The run {min(gone)} was discarded just now, so nothing was changed. Try again."
            )

    async def is_proven(self, candidate: Candidate) -> bool:
        """True if the queue proved this very tree. A person may have committed to the integration branch since."""
        work, integration = candidate.work, self.integration_of(candidate.work)
        updates = [self.state.runs[key].head for key in self.updates(integration)]
        git = candidate.private_git
        is_ours = work.head in updates or await git.tree_of(work.head) == await git.tree_of(integration.tip)
        return candidate.merged == candidate.ours or (is_ours and await candidate.is_proven())

    def refuse_conflicts(self) -> None:
        if paths := [path for each in self.conflicts.values() for path in each]:
            raise ConflictError(
                f"The rest of the plan's work conflicts with its target in {listed(paths)}. Nothing was changed.",
                advice="Have an agent resolve it with `gema0 plan update`.",
            )


async def diff(app: Installation, caller: User, project_id: str) -> str:
    works = await (await _result(app, caller, project_id, for_reading=True)).works(CommitOptions())
    return "".join([await diffs.between(app, w.repo, w.start, w.head, [], diffs.LONGEST_DIFF) for w in works])


async def files(app: Installation, caller: User, project_id: str) -> list[ChangedFile]:
    works = await (await _result(app, caller, project_id, for_reading=True)).works(CommitOptions())
    return [file for w in works for file in await diffs.changed_files(app, w.repo, w.start, w.head)]


async def preview(app: Installation, caller: User, project_id: str, into: str | None) -> LandingPreview:
    result = await _result(app, caller, project_id)
    shown = await landing.preview(app, await result.works(CommitOptions()), into, result.is_proven)
    try:
        result.refuse_conflicts()
    except ConflictError as error:
        shown = replace(shown, problem=str(error), needs_update=True)
    return replace(shown, warnings=(*shown.warnings, *_left_out(result.state)))


async def accept(
    app: Installation, caller: User, project_id: str, options: AcceptOptions, echo: Echo
) -> Page[Landed]:
    """Lands each integration branch on its repository's current one, or none."""
    result = await _result(app, caller, project_id, echo)
    works, plan = await result.works(options), result.plan
    result.refuse_conflicts()
    tips = [integration.tip for integration in plan.integration_branches.values()]
    if options.head and options.head not in tips:
        raise StaleError(
            "The plan has gone on since you looked at it. Look at its changes again.", {"head": tips[0]}
        )
    landed = await landing.land(app, works, options, result.prove, echo)

    into = {str(work.repo.root): each.into for work, each in zip(works, landed, strict=True)}

    def record(tx: Connection) -> PlanState:
        access.announce(tx, caller, "plan.accepted", project_id, into=[each.into for each in landed])
        return plans.record(tx, project_id, events.Accepted(result.state.landed, into))

    now = (await app.db.write(record)).runs
    taken = [
        key
        for attempt, _ in result.landed
        for key in attempt.run_ids
        if key in now and now[key].accepted_into and attempt not in result.state.landed_alone
    ]
    heads, integrations = {work.head for work in works}, plan.integration_branches.values()
    updates = [key for key in result.updates(*integrations) if key in now and now[key].head in heads]
    for key in dict.fromkeys([*taken, *updates]):
        if now[key].phase is Phase.DONE:
            for text in await accepting.settle(app, key, landed[0].into):
                echo(text)
    first, *others = landed
    return Page(items=[replace(first, warnings=(*first.warnings, *_left_out(result.state))), *others])


async def update(
    app: Installation, caller: User, project_id: str, into: str | None, echo: Echo, *, is_queued: bool
) -> list[Run]:
    """Starts a run in each repository where the plan's work conflicts or fails with the target branch."""
    result, started = await _result(app, caller, project_id, echo), []

    def record(tx: Connection, run: RunState, integration: IntegrationBranch) -> None:
        submit.enqueue(tx, run) if is_queued else runs.create(tx, run)
        plans.record(tx, project_id, events.Updating(integration.repo, integration.tip, run.id))
        access.announce(tx, caller, "plan.updated", project_id, run=run.id)

    for work in await result.works(CommitOptions(squash=False)):
        if run := await _update_run(result, work, into, echo):
            run = await placement.placed(app, run, echo, may_stay=False) if is_queued else run
            await app.db.write(record, run, result.integration_of(work))
            started.append(Run.of(run))
    return started


async def open_pull_requests(
    app: Installation, caller: User, project_id: str, options: PullRequestOptions, login: Login, echo: Echo
) -> Page[Published]:
    result, published = await _result(app, caller, project_id, echo), []
    requests = dict(result.plan.pull_requests)
    options = options.like(next(iter(requests.values()), None))
    works = [work for work in await result.works(options) if work.head != work.start]
    result.refuse_conflicts()
    if not works:
        raise ConflictError("All of the plan's work has landed, so nothing is left for a pull request.")
    async with AsyncExitStack() as stack:  # A person may have committed to the plan's branch.
        gits = [await stack.enter_async_context(scratch_git(app.home, work.repo)) for work in works]
        pairs = zip(works, gits, strict=True)
        await result.prove([Candidate(w, git, w.branch, w.branch, w.start, w.head) for w, git in pairs])
    for work in works:
        key, title = str(work.repo.root), commit_messages.title(options.message or work.goal)
        description = title, await _request_body(result, work)
        opened, requests[key] = await pull_requests.publish(
            app, work, work.branch, description, options, requests.get(key), login, echo
        )
        if work.head not in (run.head for run in result.state.runs.values()) and key in result.conflicts:
            # It is the rest of the branch's work, and is up to date until the branch moves.
            requests[key] = requests[key].replace(head=result.integration_of(work).tip)
        published.append(opened)
        await app.db.write(plans.record, project_id, events.Published(dict(requests)))
    await app.db.write(
        access.announce, caller, "plan.published", project_id, urls=[each.url for each in published]
    )
    return Page(items=published)


async def _request_body(result: _Result, work: Work) -> str:
    subjects = [step.message.partition("\n")[0] for step in work.steps]
    landed = {run.id: run for _, run in result.left_in(result.integration_of(work))}
    parts = [
        plan_markdown(subjects, await diffs.changed_files(result.app, work.repo, work.start, work.head)),
        *[(await pull_requests.describe(result.app, run))[1] for run in landed.values()],
    ]
    return fitted("\n\n".join(parts))


async def _result(
    app: Installation,
    caller: User,
    project_id: str,
    echo: Echo = lambda _: None,
    *,
    for_reading: bool = False,
) -> _Result:
    project = await projects.get(app, caller, project_id, "view" if for_reading else "edit")
    state = await app.db.read(plans.read, project_id)
    for root in state.run.integration_branches if state.run else ():
        await app.db.read(access.repository, caller, root, "view" if for_reading else "edit")
    if not for_reading:
        if state.rewind_failure:  # The person may have removed the cause.
            await app.db.write(plans.record, project_id, events.RewindFailed(None))
        state = await coordinator.rebuilt(app, project_id, echo)
    state = await remainder.with_merged_requests(app, state)
    if (plan := state.run) and plan.status == "running" and not for_reading:
        raise ConflictError(
            "The plan is still running. Wait for it, or stop it.", advice="Use `gema0 plan stop`."
        )
    if state.to_take_out:
        waiting = "Discarded work is still being taken off the plan's branch. Wait for that, or run the plan."
        raise ConflictError(state.rewind_failure.message if state.rewind_failure else waiting)
    if plan is None or not state.landed:
        raise ConflictError(
            "No item is on the plan's branch, so it has no work to take. Run the plan first.",
            advice="Use `gema0 plan run`.",
        )
    states = await app.db.read(runs.by_id, [attempt.run_id for attempt in state.landed])
    return _Result(app, project, plan, [(a, states[a.run_id]) for a in state.landed if a.run_id], state)


def _left_out(state: PlanState) -> list[str]:
    """Names finished work that a person may think is on the plan's branch."""
    done = (state.items[a.item_id] for a, run in state.active if run.phase is Phase.DONE)
    said = [f"{quoted(item)} is left out. {item.cause.message}" for item in done if item.cause]
    alone = [quoted(state.items[each.item_id]) for each in state.landed_alone if each.item_id in state.items]
    return said + [f"These landed earlier, and are not taken again: {listed(alone)}."] * bool(alone)


async def _update_run(result: _Result, work: Work, into: str | None, echo: Echo) -> RunState | None:
    integration = result.integration_of(work)
    app, repo, rules = result.app, work.repo, result.rules_of(integration)
    name = into or integration.base_branch or await repo.current_branch() or "HEAD"
    target, configuration = await repo.commit(name), branches.rules_of(integration)
    marked = result.conflicts.get(integration.repo, [])
    if await repo.contains(work.head, target) and not marked:
        return None
    async with scratch_git(app.home, repo) as private_git:
        if count := await history.commits_lacking(private_git, target, work.start):
            raise ConflictError(
                f"The plan began with {counted(count, 'commit')} that {name} lacks, and an update would bring "
                f"them along. Merge them into {name} first."
            )
        merge = await merge_rules.merge(private_git, work.head, target, ("plan", "target"), rules_of=target)
        start = await private_git.commit(merge.tree, [work.head, target], f"Merge {name}\n")
        conflicts = sorted({*merge.conflicts, *marked})
        problem, checks = f"It conflicts in {listed(conflicts)}.", result.checks_of(integration)
        if not conflicts:
            if (refused := await result.refusal(private_git, work, target, start)) is None:
                return None
            problem = f"{refused.problem}\n\n{clip(refused.evidence, 20_000)}"
            checks += refused.broken_checks
        goal = f"Merge {name} into the plan's work\n\nThis folder holds the merge. Keep both sides. {problem}"
        allowed = rules.spec.policy.model_dump(include=set(ALLOWANCES))
        # A fetch could give the run a newer base than the one that was merged, and the work would undo that.
        configuration = configuration.replace(
            **allowed,
            checks=tuple(checks) or configuration.checks,
            architect=None,
            auditor="rules",
            fetch=False,
        )
        request = launch.RunRequest(
            goal,
            repo.root,
            project_id=result.project.id,
            base=name,
            is_base_by_choice=True,
            rules=configuration,
        )
        # It holds all of the plan's work, which is a person's to accept.
        spec = (await launch.specify(app.for_queue, request, echo)).replace(auto_land=None)
        await launch.pin_start(app, repo, private_git.path, spec.id, start)
    return RunState.new(spec, time.time(), start=start).replace(approved=rules.approved)


def _refuse(candidate: Candidate, refused: Merged | None) -> None:
    if refused:
        raise NotProvenError(
            f"Nothing was changed, since the plan's work is not proven on {candidate.into}. {refused.problem}",
            advice="Have an agent mend that with `gema0 plan update`.",
        )

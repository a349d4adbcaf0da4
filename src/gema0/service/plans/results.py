"""Takes a plan's result: its diff, its landing, its update and its pull request."""

import itertools
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, NotProvenError, StaleError
from gema0.core.fields import Page
from gema0.core.phases import Phase
from gema0.core.plan_run import Attempt, IntegrationBranch, PlanRun
from gema0.core.policy import ALLOWANCES
from gema0.core.project import Project
from gema0.core.run import Run, RunState
from gema0.core.text import clip, counted, listed
from gema0.core.verdict import ChangedFile
from gema0.loop import commit_messages
from gema0.proof.report.markdown import files_markdown
from gema0.service.accounts import access
from gema0.service.forges.logins import Login
from gema0.service.forges.protocol import LONGEST_BODY
from gema0.service.installation import Installation
from gema0.service.landing import accept as accepting
from gema0.service.landing import landing, pull_requests
from gema0.service.landing.landing import AcceptOptions, Candidate, Landed, LandingPreview, Step, Work
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.landing.pull_requests import Published, PullRequestOptions
from gema0.service.plans import branches, merging, multi_repo_items
from gema0.service.plans.branches import Target
from gema0.service.plans.merging import Merged
from gema0.service.projects import projects
from gema0.service.rules import Echo, gained_checks
from gema0.service.runs import diffs, launch, remote_work, submit
from gema0.service.scheduler import placement
from gema0.store import plan_runs, runs
from gema0.workspace import history
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

Merges = Page[Landed]


@dataclass(frozen=True)
class _Result:
    app: Installation
    project: Project
    plan: PlanRun
    landed: list[tuple[Attempt, RunState]]  # In the order in which they began.
    sent_back: dict[str, list[str]]  # For a run that landed, the earlier runs whose work it went on from.

    async def repository(self, integration: IntegrationBranch) -> Repository:
        return await branches.repository(self.app, self.project, Path(integration.repo))

    def landed_in(self, integration: IntegrationBranch) -> list[tuple[Attempt, RunState]]:
        return [
            pair for pair in self.landed if Path(integration.repo) in multi_repo_items.folders_of(pair[1])
        ]

    def message_for(self, landed: list[RunState], given: str | None = None) -> str:
        """The first run's commit message, with a trailer for each other run whose work the commit holds."""
        ids = dict.fromkeys(each for run in landed for each in (run.id, *self.sent_back.get(run.id, ())))
        return commit_messages.for_squash(landed[0], given) + "".join(
            f"Gema0-Run: {each}\n" for each in [*ids][1:]
        )

    def checks_of(self, integration: IntegrationBranch) -> list[str]:
        return list(
            dict.fromkeys(
                c for attempt, _ in self.landed if attempt.repo == integration.repo for c in attempt.checks
            )
        )

    def rules_of(self, integration: IntegrationBranch) -> RunState:
        """A stand-in for the runs that landed there, with all that any of them was allowed."""
        landed = [run for _, run in self.landed_in(integration)]
        allowed = {
            key: tuple(dict.fromkeys(glob for run in landed for glob in getattr(run.spec.policy, key)))
            for key in ALLOWANCES
        }
        configuration = branches.rules_of(integration)
        hidden = configuration.hidden and str(
            (Path(integration.repo) / Path(configuration.hidden).expanduser()).resolve()
        )
        policy = configuration.policy().replace(**allowed, hidden=hidden, require_new_test=False)
        # If any of them ran in the sandbox, their work together must too.
        unconfined = landed[-1].spec.unconfined if all(run.spec.unconfined for run in landed) else None
        return landed[-1].replace(
            spec=landed[-1].spec.replace(policy=policy, base="", unconfined=unconfined),
            approved=tuple(key for run in landed for key in run.approved),
        )

    async def works(self, squash: bool | None = None, message: str | None = None) -> list[Work]:
        integrations = [
            integration
            for integration in self.plan.integration_branches.values()
            if self.landed_in(integration)
        ]
        return [await self._work(integration, squash, message) for integration in integrations]

    async def _work(self, integration: IntegrationBranch, squash: bool | None, message: str | None) -> Work:
        repo, start = await self.repository(integration), integration.base
        head = await repo.find(f"refs/heads/{self.plan.branch}") or await repo.commit(integration.tip)
        for update in (await self.app.db.read(runs.by_id, [integration.update_run])).values():
            await remote_work.fetch_work(self.app, update)
            if (
                update.phase is Phase.DONE
                and await repo.find(update.head)
                and await repo.contains(update.head, head)
            ):
                head, start = update.head, update.spec.base
        order = (
            await repo.git("rev-list", "--topo-order", "--reverse", head, f"^{integration.base}")
        ).split()
        landed = self.landed_in(integration)
        known = {attempt.landed_at.get(integration.repo): run for attempt, run in reversed(landed)}
        earlier = [] if message else [commit for commit in order if commit in known][:-1]
        steps = [Step(commit, self.message_for([known[commit]])) for commit in earlier]
        # The last step ends at the head, and names each run that no other step does.
        rest = [run for attempt, run in landed if attempt.landed_at.get(integration.repo) not in earlier]
        rest.sort(key=lambda run: not any(known.get(commit) is run for commit in order))
        steps.append(Step(head, self.message_for(rest, message)))
        options = AcceptOptions(squash=squash, message=message)
        return Work(
            repo,
            start,
            head,
            self.plan.branch,
            f"The plan of {self.project.name}",
            steps,
            accepting.wants_squash(options, default=branches.rules_of(integration).squash),
            "gema0 plan {}",
            start,
            integration.base_branch,
            any(run.spec.in_place for _, run in self.landed),
            f"Gema0-Run: {self.landed_in(integration)[-1][1].id}" if self.plan.status == "accepted" else None,
        )

    async def prove(self, candidates: list[Candidate]) -> None:
        """Raises unless the items' checks are verified on each candidate, and the project's are no worse."""
        by_repo = {str(each.work.repo.root): each for each in candidates}
        unproven = {repo for repo, each in by_repo.items() if not await self.is_proven(each)}
        for repo in sorted(unproven):
            each, integration = by_repo[repo], self.plan.integration_branches[repo]
            watched = await _watched(each.private_git, integration, each.ours)
            proof = MergeProof(
                self.app, each.private_git, self.rules_of(integration), self.checks_of(integration), watched
            )
            if verdict := await proof.objection(each.ours, each.merged):
                _refuse(each, merging.refused(each.merged, verdict))
        for attempt, run in self.landed:
            if run.spec.member_repos and attempt.checks and unproven & set(run.spec.member_repos):
                parts = [by_repo[repo] for repo in run.spec.member_repos]
                before = [
                    Target(p.work.repo, self.plan.integration_branches[str(p.work.repo.root)], p.work.head)
                    for p in parts
                ]
                after = [part.merged for part in parts]
                broken = await multi_repo_items.broken_checks(
                    self.app, run, attempt.checks, before, after, ""
                )
                _refuse(parts[0], broken)

    async def is_proven(self, candidate: Candidate) -> bool:
        """True if the queue proved this very tree. A person may have committed to the integration branch since."""
        work = candidate.work
        integration = self.plan.integration_branches[str(work.repo.root)]
        is_ours = work.head == integration.tip or work.start != integration.base
        return candidate.merged == candidate.ours or (is_ours and await candidate.is_proven())


async def diff(app: Installation, caller: User, project_id: str) -> str:
    works = await (await _result(app, caller, project_id, for_reading=True)).works()
    return "".join([await diffs.between(app, w.repo, w.start, w.head, [], diffs.LONGEST_DIFF) for w in works])


async def files(app: Installation, caller: User, project_id: str) -> list[ChangedFile]:
    works = await (await _result(app, caller, project_id, for_reading=True)).works()
    return [file for w in works for file in await diffs.changed_files(app, w.repo, w.start, w.head)]


async def preview(app: Installation, caller: User, project_id: str) -> LandingPreview:
    result = await _result(app, caller, project_id)
    return await landing.preview(app, await result.works(), result.is_proven)


async def accept(
    app: Installation, caller: User, project_id: str, options: AcceptOptions, echo: Echo
) -> Merges:
    """Lands each integration branch on its repository's current one, or none."""
    result = await _result(app, caller, project_id)
    works, plan = await result.works(options.squash, options.message), result.plan
    tips = [integration.tip for integration in plan.integration_branches.values()]
    if options.head and options.head not in tips:
        raise StaleError(
            "The plan has gone on since you looked at it. Look at its changes again.", {"head": tips[0]}
        )
    landed = await landing.land(app, works, options, result.prove, echo)

    def record(tx: Connection) -> None:
        if plan_runs.plan_runs.get(tx, plan.id).status == "ended":
            plan_runs.save(tx, plan.replace(status="accepted"), "status")
        access.announce(tx, caller, "plan.accepted", project_id, into=[each.into for each in landed])

    await app.db.write(record)
    updates = [integration.update_run for integration in plan.integration_branches.values()]
    others = await app.db.read(runs.by_id, [*updates, *itertools.chain(*result.sent_back.values())])
    for run in (*(run for _, run in result.landed), *others.values()):
        if run.phase is Phase.DONE:
            for text in await accepting.settle(app, run.id, landed[0].into):
                echo(text)
    return Page(items=landed)


async def update(
    app: Installation, caller: User, project_id: str, into: str | None, echo: Echo, *, is_queued: bool
) -> list[Run]:
    """A run for each repository in which the plan's work conflicts or fails with the target. Accept takes its work."""
    result, started = await _result(app, caller, project_id), []
    for work in await result.works(squash=False):
        integration = result.plan.integration_branches[str(work.repo.root)]
        if run := await _update_run(result, work, integration, into, echo):
            run = await placement.placed(app, run, echo, may_stay=False) if is_queued else run

            def record(
                tx: Connection, run: RunState = run, integration: IntegrationBranch = integration
            ) -> None:
                submit.enqueue(tx, run) if is_queued else runs.create(tx, run)
                plan = plan_runs.plan_runs.get(tx, result.plan.id)
                plan_runs.save(
                    tx,
                    plan.replace(
                        integration_branches=plan.integration_branches
                        | {integration.repo: integration.replace(update_run=run.id)}
                    ),
                    "integration_branches",
                )
                access.announce(tx, caller, "plan.updated", project_id, run=run.id)

            await app.db.write(record)
            started.append(Run.of(run))
    return started


async def open_pull_requests(
    app: Installation, caller: User, project_id: str, options: PullRequestOptions, login: Login, echo: Echo
) -> Page[Published]:
    result, published = await _result(app, caller, project_id), []
    requests = dict(result.plan.pull_requests)
    options = options.like(next(iter(requests.values()), None))
    works = await result.works(options.squash, options.message)
    async with AsyncExitStack() as stack:  # A person may have committed to the plan's branch.
        gits = [await stack.enter_async_context(scratch_git(app.home, work.repo)) for work in works]
        pairs = zip(works, gits, strict=True)
        await result.prove([Candidate(w, git, w.branch, w.branch, w.start, w.head) for w, git in pairs])
    for work in works:
        files = await diffs.changed_files(app, work.repo, work.start, work.head)
        integration = result.plan.integration_branches[key := str(work.repo.root)]
        parts = [
            (await pull_requests.describe(app, run))[1]
            for run in {r.id: r for _, r in result.landed_in(integration)}.values()
        ]
        items = "\n".join(f"1. {step.message.partition(chr(10))[0]}" for step in work.steps)
        body = clip(
            "\n\n".join(
                [
                    f"Each item was proven, and proven again when merged.\n\n{items}",
                    files_markdown(files),
                    *parts,
                ]
            ),
            LONGEST_BODY,
        )
        title = commit_messages.title(options.message or work.goal)
        published.append(
            await pull_requests.publish(
                app, work, work.branch, (title, body), options, requests.get(key), login, echo
            )
        )
        requests[key] = pull_requests.record_of(published[-1], work, options, requests.get(key))
        await app.db.write(plan_runs.save, result.plan.replace(pull_requests=requests), "pull_requests")
    await app.db.write(
        access.announce, caller, "plan.published", project_id, urls=[each.url for each in published]
    )
    return Page(items=published)


async def _result(app: Installation, caller: User, project_id: str, *, for_reading: bool = False) -> _Result:
    project = await projects.get(app, caller, project_id, "view" if for_reading else "edit")
    plan = await app.db.read(plan_runs.newest, project_id)
    attempts = await app.db.read(plan_runs.attempts_of, plan.id, "landed") if plan else []
    if plan is None or not attempts:
        raise ConflictError(
            "No item has landed, so the plan has no work to take. Run the plan first.",
            advice="Use `gema0 plan run`.",
        )
    if plan.status == "running" and not for_reading:
        raise ConflictError(
            "The plan is still running. Wait for it, or stop it.", advice="Use `gema0 plan stop`."
        )
    states = await app.db.read(runs.by_id, [attempt.run_id for attempt in attempts])
    landed = [(a, states[a.run_id]) for a in attempts if a.run_id and a.run_id in states]
    return _Result(app, project, plan, landed, _sent_back(await app.db.read(plan_runs.attempts_of, plan.id)))


def _sent_back(attempts: list[Attempt]) -> dict[str, list[str]]:
    chains, found = dict[str, list[str]](), dict[str, list[str]]()
    for attempt in attempts:
        if attempt.run_id:
            found[attempt.run_id] = chains.get(attempt.item_id, []) if attempt.follow_up else []
            chains[attempt.item_id] = [*found[attempt.run_id], attempt.run_id]
    return found


async def _update_run(
    result: _Result, work: Work, integration: IntegrationBranch, into: str | None, echo: Echo
) -> RunState | None:
    app, repo, rules = result.app, work.repo, result.rules_of(integration)
    name = into or integration.base_branch or await repo.current_branch() or "HEAD"
    target, configuration = await repo.commit(name), branches.rules_of(integration)
    if await repo.contains(work.head, target):
        return None
    async with scratch_git(app.home, repo) as private_git:
        if count := await history.commits_lacking(private_git, target, work.start):
            raise ConflictError(
                f"The plan began with {counted(count, 'commit')} that {name} lacks, and an update would bring "
                f"them along. Merge them into {name} first."
            )
        merge = await private_git.merge(work.head, target, ("plan", "target"))
        start = await private_git.commit(merge.tree, [work.head, target], f"Merge {name}\n")
        problem, checks = f"It conflicts in {listed(merge.conflicts)}.", result.checks_of(integration)
        if not merge.conflicts:
            watched = await _watched(private_git, integration, target)
            if not (
                verdict := await MergeProof(app, private_git, rules, checks, watched).objection(target, start)
            ):
                return None
            merged = merging.refused(start, verdict)
            problem, checks = (
                f"{merged.problem}\n\n{clip(merged.evidence, 20_000)}",
                list(dict.fromkeys([*checks, *merged.broken_checks])),
            )
        goal = f"Merge {name} into the plan's work\n\nThis folder holds the merge. Keep both sides. {problem}"
        allowed = rules.spec.policy.model_dump(include=set(ALLOWANCES))
        configuration = configuration.replace(
            **allowed, checks=tuple(checks) or configuration.checks, architect=None, auditor="rules"
        )
        request = launch.RunRequest(
            goal,
            repo.root,
            project_id=result.project.id,
            base=name,
            is_base_by_choice=True,
            rules=configuration,
        )
        spec = await launch.specify(app.for_queue, request, echo)
        await launch.pin_start(app, private_git, spec.id, start)
    return RunState.new(spec, time.time(), start=start).replace(approved=rules.approved)


async def _watched(
    private_git: PrivateGitDir, integration: IntegrationBranch, target: str
) -> tuple[str, ...]:
    policy = branches.rules_of(integration).policy()
    return (*policy.checks, *await gained_checks(private_git, policy, integration.base, target))


def _refuse(candidate: Candidate, refused: Merged | None) -> None:
    if refused:
        raise NotProvenError(
            f"Nothing was changed, since the plan's work is not proven on {candidate.into}. {refused.problem}",
            advice="Have an agent mend that with `gema0 plan update`.",
        )

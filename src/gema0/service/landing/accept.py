"""Lands a finished run on the user's branch."""

from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from gema0.core.errors import ConflictError, Gema0Error, NotProvenError, StaleError
from gema0.core.findings import Kind
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.core.text import listed
from gema0.loop import commit_messages
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.landing import landing, plan_updates
from gema0.service.landing.landing import (
    AcceptOptions,
    Candidate,
    CommitOptions,
    Landed,
    LandingPreview,
    Prove,
    Step,
    Work,
)
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.rules import Echo
from gema0.service.runs import cleanup, discarding, in_plans, remote_work, resuming, status
from gema0.service.scheduler.driver import missing_repository
from gema0.store import runs
from gema0.workspace.combined import Combined, open_any
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

_USUAL = AcceptOptions()


async def accept(
    app: Installation,
    name: str,
    options: AcceptOptions = _USUAL,
    echo: Echo = lambda _: None,
    *,
    watched: Sequence[str] = (),
    approve: Prove | None = None,
) -> Landed:
    """`watched` are further checks that must get no worse. `approve` may refuse, just before the branch moves."""
    run = await app.db.read(runs.find, name)
    repo = await proven_repository(app, run, options.head)
    works = await works_of(app, run, repo, options)
    if run.spec.race:
        echo(f"Accepting the work of {run.spec.executor.name}.")

    async def prove(candidates: list[Candidate]) -> None:
        await _prove(app, run, repo, echo, candidates, watched)
        if approve:
            await approve(candidates)

    was_accepted = (await app.db.read(runs.outcome_of, run.id)).accepted_into
    landed = await landing.land(app, works, options, prove, echo)
    told = next((each for each in landed if each.how != "already"), landed[0])
    if not (run.spec.member_repos or was_accepted == told.into):
        await app.db.write(runs.mark_accepted, run.id, told.into, told.commit)
    told = replace(told, warnings=(*told.warnings, *await settle(app, run.id, told.into)))
    await plan_updates.settle(app, run, repo, told.into)
    told = replace(told, discarded=tuple(await discarding.discard_rivals(app, run.id)))
    findings = run.verdict.findings if run.verdict and told.how != "already" else ()
    if manifests := {each.path or "" for each in findings if each.kind is Kind.DEPENDENCIES_INSTALLED}:
        stale = f"Your checkout lacks what {listed(sorted(manifests))} now asks for. Install it before the next run."
        return replace(told, warnings=(*told.warnings, stale))
    return told


async def preview(app: Installation, run: RunState, into: str | None) -> LandingPreview:
    repo = await proven_repository(app, run)
    return await landing.preview(app, await works_of(app, run, repo, _USUAL), into)


async def settle(app: Installation, run_id: str, into: str) -> list[str]:
    """Records that a run has landed, and frees its disk. Returns what to say if its tree has to stay."""
    await app.db.write(runs.mark_accepted, run_id, into)
    kept = list[str]()
    with suppress(Gema0Error):  # `gema0 clean` says why one has to stay.
        kept = await cleanup.remove_tree(app, run_id)
    return [f"Kept {each}." for each in kept]


async def proven_repository(app: Installation, run: RunState, seen: str | None = None) -> Repository:
    """Returns the run's repository. Raises unless the run is done, and its branch is the proven commit."""
    await resuming.refuse_discarded(app, run.id)
    if run.phase is not Phase.DONE:
        is_working = (await status.get_run(app, run.id)).is_held
        remedy, command = (
            ("Wait for it", f"log {run.id} -f") if is_working else ("Resume it", f"resume {run.id}")
        )
        raise ConflictError(
            f"The run {run.id} is {run.phase}, so its work is not proven. {remedy}.",
            advice=f"Use `gema0 {command}`, or take the work as it is with `git merge {run.spec.branch}`.",
        )
    if run.is_answered:
        raise ConflictError(
            f"The run {run.id} only answered, so it has no work to land. Follow it up to get some.",
            advice=f'Use `gema0 resume {run.id} -m "..."`.',
        )
    await _refuse_passed_over(app, run)
    await plan_updates.refuse_outdated(app, run)
    await in_plans.refuse_set_aside(app, run)
    if seen and seen != run.head:
        raise StaleError(
            f"The run {run.id} has gone on since you looked at it. Look at its changes again.",
            {"head": run.head},
        )
    if missing := missing_repository(run.spec):
        raise ConflictError(
            f"{missing.message} Put it back.", advice=f"Or run `gema0 accept {run.id} --repo DIR`."
        )
    await remote_work.fetch_work(app, run)
    repo = await open_any(Path(run.spec.repo))
    if await repo.find(run.head) is None:
        raise ConflictError(
            f"The commit {run.head[:10]} is no longer in {repo.root}: its branch was deleted."
        )
    if await repo.find(f"refs/heads/{run.spec.branch}") not in (None, run.head):
        raise ConflictError(
            f"{run.spec.branch} has moved since it was verified. Update it to prove it again.",
            advice=f"Use `gema0 update {run.id}`.",
        )
    return repo


async def _refuse_passed_over(app: Installation, run: RunState) -> None:
    if not run.spec.race:
        return
    shown = await app.db.read(status.view, run)
    if not (shown.race and shown.race.is_picked) or shown.accepted_into:
        return
    picked = next((rival for rival in shown.rivals if rival.id == shown.race.winner), None)
    if picked and not picked.accepted_into:
        raise ConflictError(
            f"This is the work of {shown.agent}, but that of {picked.agent} ({picked.id}) was picked. "
            "Accept that one, or pick this one first.",
            advice=f"Use `gema0 accept {picked.id}`, or `gema0 pick {run.id}`.",
        )


async def works_of(app: Installation, run: RunState, repo: Repository, options: CommitOptions) -> list[Work]:
    spec, text = run.spec, commit_messages.for_squash(run, options.message)
    was_accepted = (await app.db.read(runs.outcome_of, run.id)).accepted_into is not None

    def work(member: Repository, base: str, head: str, start: str) -> Work:
        return Work(
            member,
            base,
            head,
            spec.branch,
            spec.goal,
            [Step(head, text)],
            options.wants_squash(default=spec.squash),
            f"gema0 {{}} {run.id}",
            start,
            spec.base_branch,
            spec.in_place,
            run.id if was_accepted else None,
            spec.is_base_fetched,
        )

    if not isinstance(repo, Combined):
        return [work(repo, spec.base, run.head, spec.start)]
    return [
        work(await repo.member(folder), base, await repo.part(folder, run.head), base)
        for folder, base in repo.bases.items()
    ]


async def _prove(
    app: Installation,
    run: RunState,
    repo: Repository,
    echo: Echo,
    candidates: list[Candidate],
    watched: Sequence[str],
) -> None:
    if all([await each.is_proven() for each in candidates]) and set(watched) <= set(run.spec.policy.checks):
        return
    async with AsyncExitStack() as stack:
        private_git, ours, merged = candidates[0].private_git, candidates[0].ours, candidates[0].merged
        if isinstance(repo, Combined):
            ours = await repo.holding([each.ours for each in candidates], run.spec.base)
            merged = await repo.holding([each.merged for each in candidates], ours)
            private_git = await stack.enter_async_context(scratch_git(app.home, repo))
        gained = await rules.gained_checks(private_git, run.spec.policy, run.spec.start, ours)
        proof = MergeProof(app, private_git, run, (*run.spec.policy.checks, *gained), watched, echo)
        verdict = await proof.objection(ours, merged)
    await proven_repository(app, await app.db.read(runs.get, run.id), run.head)  # The person has had minutes.
    if verdict:
        into = candidates[0].into
        option = f" --into {into}" * (into not in (run.spec.base_branch, "HEAD"))
        raise NotProvenError(
            f"The merge with {into} is not proven, so nothing was changed.\nGema0 finds: {verdict.headline}",
            advice=f"Have the agent mend that with `gema0 update {run.id}{option}`.",
        )

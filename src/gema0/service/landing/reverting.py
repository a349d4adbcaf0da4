"""Takes accepted work off the user's branch again, in one commit that is proven like any merge."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError, InputError, NotProvenError
from gema0.core.fields import Prose
from gema0.core.frozen import Frozen
from gema0.core.run import RunState
from gema0.core.text import listed, printable
from gema0.core.verdict import Verdict
from gema0.loop import commit_messages
from gema0.proof.languages import detection
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.landing import landing
from gema0.service.landing.landing import AcceptOptions, Candidate, Step, Work
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.rules import Echo
from gema0.service.runs import resuming, reverts
from gema0.store import events, runs
from gema0.workspace import history
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


class RevertOptions(Frozen):
    message: Prose | None = None
    # Skips the commit-msg hook, and never the proof.
    no_verify: bool = False


@dataclass(frozen=True)
class Reverted:
    branch: str
    commit: str
    is_new: bool  # False if the branch was without the work already.
    warnings: tuple[str, ...] = ()


async def revert(app: Installation, name: str, options: RevertOptions, echo: Echo) -> Reverted:
    """Reverts a run on the branch that accepted it. Safe to repeat."""
    run = await app.db.read(runs.find, name)
    outcome = await app.db.read(runs.outcome_of, run.id)
    await resuming.refuse_while_landing(app, run.id)
    earlier = (await reverts.refresh(app, [run.id])).get(run.id)
    if outcome.accepted_into and earlier and earlier.is_whole:
        return Reverted(outcome.accepted_into, earlier.commit, is_new=False)
    repo, into = await _place_of(run, outcome)
    tip, warnings = await repo.commit(f"refs/heads/{into}"), list[str]()
    async with scratch_git(app.home, repo) as private_git:
        before, after = await _change_of(repo, run, tip)
        undone = await private_git.commit(await private_git.tree_of(before), [after], "The work, undone\n")
        merge = await history.changes_onto(
            private_git, tip, after, undone, rules_of=tip, into=into, edits_may_touch=True
        )
        if merge.conflicts:
            raise ConflictError(
                f"Later work on {into} builds on this, in {listed(merge.conflicts)}. Nothing was changed. "
                "Revert that first, or follow this run up to have an agent take the work out.",
                advice=f'Use `gema0 resume {run.id} -m "Take this out again"`.',
            )
        head = await private_git.commit(merge.tree, [tip], message := _message(run, options.message))

    async def prove(candidates: list[Candidate]) -> None:
        [each] = candidates
        echo(f"Proving {into} without the work.")
        if verdict := await _objection(app, run, each, echo, warnings.append):
            broken = f" These pass now, and would fail: {listed(verdict.tests.broken)}." * bool(
                verdict.tests.broken
            )
            raise NotProvenError(
                f"The revert is not proven on {into}, so nothing was changed.{broken}\n"
                f"Gema0 finds: {verdict.headline}",
                advice=f'Have an agent take the work out with `gema0 resume {run.id} -m "..."`, or use `git revert`.',
            )

    command = f"gema0 revert {run.id}"
    work = Work(repo, tip, head, "The revert", run.spec.goal, [Step(head, message)], True, command, tip, into)
    chosen = AcceptOptions(into=into, no_verify=options.no_verify)
    [landed] = await landing.land(app, [work], chosen, prove, lambda _: None)
    await app.db.write(runs.mark_reverted, run.id, landed.commit)
    await app.db.write(events.emit, "run.changed", run.spec.project_id, id=run.id)
    if outcome.pull_request:
        warnings.append(f"{outcome.pull_request.url} still has the work. Close it if it is open.")
    return Reverted(into, landed.commit, landed.how != "already", (*landed.warnings, *warnings))


async def _place_of(run: RunState, outcome: runs.Outcome) -> tuple[Repository, str]:
    if run.is_answered:
        raise ConflictError(f"The run {run.id} only answered, so there is nothing to revert.")
    if run.spec.member_repos:
        raise InputError(f"The run {run.id} spans several repositories. Use `git revert` in each.")
    repo, into = await Repository.open(Path(run.spec.repo)), outcome.accepted_into
    if into and await repo.find(f"refs/heads/{into}"):
        return repo, into
    if outcome.pull_request:
        raise ConflictError(
            f"The work went out as {outcome.pull_request.url}, and is on none of your branches. "
            "Close that request, or revert it there if it is merged."
        )
    if into:
        raise ConflictError(f"The work went into {into}, which is none of your branches. Revert it with git.")
    raise ConflictError(
        f"The run {run.id} has not been accepted, so there is nothing to revert. Discard it instead.",
        advice=f"Use `gema0 discard {run.id}`.",
    )


async def _change_of(repo: Repository, run: RunState, tip: str) -> tuple[str, str]:
    """Returns the commits before and after the work. The user's uncommitted changes under it are theirs, and stay."""
    has_head = await repo.find(run.head)
    if not (run.spec.dirty_on or (has_head and await repo.contains(tip, run.head))):
        # A squash that holds just this run has the change as it landed, and outlasts the run's branch.
        shown = "--format=%H %(trailers:key=Gema0-Run,valueonly,separator=%x20)"
        named = await repo.git("log", shown, "--fixed-strings", f"--grep=Gema0-Run: {run.id}", tip, "--")
        if named.split()[1:] == [run.id]:
            return await repo.commit(f"{named.split()[0]}^"), named.split()[0]
    if has_head:
        return run.spec.base, run.head
    raise ConflictError(f"The commit {run.head[:10]} is no longer in {repo.root}. Revert the work with git.")


def _message(run: RunState, given: str | None) -> str:
    subject = commit_messages.for_squash(run).partition("\n")[0]
    text = printable(given or "").strip() or f'Revert "{subject}"'
    return f"{text}\n\n{reverts.TRAILER}: {run.id}\n"


async def _objection(
    app: Installation, run: RunState, each: Candidate, echo: Echo, warn: Echo
) -> Verdict | None:
    """No check of the project may get worse. The tests that the work added go with it, and so are not missed."""
    policy = run.spec.policy
    # A check of the run's own that was red before it describes the work, and goes too.
    earlier = zip(policy.checks, run.baseline.checks if run.baseline else (), strict=False)
    own = [command for command, result in earlier if not result.exit_code]
    configured = (await rules.committed(each.private_git, each.ours, policy.workdir)).checks

    async def objection(*checks: str) -> Verdict | None:
        if not checks:
            warn("The project has no check, so none was run.")
        proof = MergeProof(app, each.private_git, run.replace(verdict=None), (), checks, echo, True)
        verdict = await proof.objection(each.ours, each.merged)
        if verdict and _only_undoes_the_fix(verdict, run):
            warn(f"These are red again, as before the work: {listed(verdict.tests.broken)}.")
            return None
        return verdict

    if not configured and (detected := await _detected(each.private_git, each.merged, policy.workdir)):
        with suppress(InputError):  # They cannot run here, which may be why the run had checks of its own.
            return await objection(*detected, *own)
        warn(f"The project's tests could not be run: {listed(detected)}.")
    return await objection(*configured, *own)


def _only_undoes_the_fix(verdict: Verdict, run: RunState) -> bool:
    """True if all that the revert turns red was red before the work, and is told apart test by test."""
    if (
        not (run.verdict and run.baseline and verdict.tests.broken)
        or verdict.blocking
        or verdict.tests.omitted
    ):
        return False
    fixed, files = set(run.verdict.tests.fixed), {file.path for file in run.verdict.files}
    lost = (test for test in verdict.tests.missing if test.partition("::")[0] not in files)
    turned_red = [check.command for check in verdict.checks if check.exit_code and not check.failed_on_base]
    were_red = {check.command for check in run.baseline.checks if check.exit_code}
    # Of two such checks, one may report no tests.
    return (
        fixed.issuperset([*verdict.tests.broken, *lost])
        and len(turned_red) <= 1
        and were_red.issuperset(turned_red)
    )


async def _detected(private_git: PrivateGitDir, commit: str, workdir: str) -> tuple[str, ...]:
    found = await detection.detect(await detection.project_at(private_git, commit, workdir))
    return tuple(found.essential) if found else ()

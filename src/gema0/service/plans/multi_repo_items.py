"""Lets the merge queue treat the repositories of an item that has several as one."""

import os
from collections.abc import Sequence
from pathlib import Path

from gema0.core.plan.records import Attempt, IntegrationBranch
from gema0.core.run import RunState
from gema0.service.installation import Installation
from gema0.service.landing.merge_proof import MergeProof
from gema0.service.plans import branches, merging
from gema0.service.plans.branches import Target
from gema0.service.plans.merging import Merged
from gema0.service.runs import multi_repo
from gema0.workspace.combined import Combined
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_folder, scratch_git


def folders_of(run: RunState) -> list[Path]:
    return [Path(root) for root in run.spec.repos]


def root_of(run: RunState) -> str:
    """Returns the folder in which a run's checks run."""
    return os.path.commonpath(folders_of(run))


async def for_start(app: Installation, targets: list[Target]) -> Target:
    if len(targets) == 1:
        return targets[0]
    combined = await multi_repo.combine(
        app, [target.repo for target in targets], [target.tip for target in targets]
    )
    return _as_one(combined, targets, await combined.commit())


async def for_landing(targets: list[Target], run: RunState) -> Target:
    """Returns the targets as one. Its tip is a commit that holds every integration branch as it is now."""
    if len(targets) == 1:
        return targets[0]
    combined = Combined.load(Path(run.spec.repo))
    return _as_one(
        combined, targets, await combined.holding([target.tip for target in targets], run.spec.base)
    )


async def users_base(whole: Target, targets: list[Target]) -> str:
    """Returns a commit with what the plan began on, and with no item's work."""
    bases = [target.integration.base for target in targets]
    return await whole.repo.holding(bases, None) if isinstance(whole.repo, Combined) else bases[0]


async def parts(whole: Target, targets: list[Target], commit: str, run: RunState) -> list[str]:
    """Returns the commit that each integration branch moves to, for a merge that is proven."""
    if not isinstance(combined := whole.repo, Combined):
        return [commit]
    return [
        await combined.merged_part(folder, commit, target.tip, run.head, merging.message(run))
        for folder, target in zip(combined.bases, targets, strict=True)
    ]


def checks_from(whole: Target, attempt: Attempt) -> list[str]:
    """Returns the checks of an item that has landed, as they are run from the target's folder."""
    folder = Path(attempt.repo).relative_to(whole.repo.root).as_posix()
    return [check if folder == "." else multi_repo.inside(folder, check) for check in attempt.checks]


async def broken_checks(
    app: Installation, landed: RunState, checks: Sequence[str], moves: list[tuple[Repository, str, str]]
) -> Merged | None:
    """Returns an objection if the moves turn red a check of a landed item that spans several repositories.

    Each move is one of those repositories, with its commit before and after.
    """
    repos, before, after = zip(*moves, strict=True)
    async with scratch_folder(app.home) as folder:
        combined = await Combined.create(folder / "git", list(repos), before)
        async with scratch_git(app.home, combined) as private_git:
            proof = MergeProof(app, private_git, landed, (), checks, compares_checks_only=True)
            start = await combined.commit()
            refused = await merging.refusal(proof, start, await combined.holding(list(after), start))
    if refused is None:
        return None
    evidence = f"The checks run in a folder that holds {', '.join(combined.bases)}.\n\n{refused.evidence}"
    return Merged(refused.commit, "It fails a check of an item that spans several repositories.", evidence)


def _as_one(combined: Combined, targets: list[Target], tip: str) -> Target:
    configuration = multi_repo.gathered(
        combined, targets[0].repo, [branches.rules_of(target.integration) for target in targets]
    )
    return Target(
        combined,
        IntegrationBranch(
            repo=str(combined.root), base=tip, tip=tip, rules=configuration.model_dump(mode="json")
        ),
        tip,
    )

"""Lets the merge queue treat the repositories of an item that has several as one."""

import os
from collections.abc import Sequence
from pathlib import Path

from gema0.core.errors import ConflictError
from gema0.core.plan_run import Attempt, Track
from gema0.core.run import RunState
from gema0.service.installation import Installation
from gema0.service.plans import merging, tracks
from gema0.service.plans.merging import Merged
from gema0.service.plans.tracks import Place
from gema0.service.running import spanning, verification
from gema0.service.running.scratch import scratch_folder, scratch_ledger
from gema0.workspace.combined import Combined


def folders_of(run: RunState) -> list[Path]:
    return [Path(root) for root in run.spec.spans or (run.spec.repo,)]


def root_of(run: RunState) -> str:
    """Where its checks run."""
    return os.path.commonpath(folders_of(run))


async def for_start(app: Installation, places: list[Place]) -> Place:
    if len(places) == 1:
        return places[0]
    combined = await spanning.combine(app, [place.repo for place in places], [place.tip for place in places])
    return _as_one(combined, places, await combined.commit())


async def for_landing(places: list[Place], run: RunState) -> Place:
    """Its tip is a commit, beside the run's own, that holds every integration branch as it is now."""
    if len(places) == 1:
        return places[0]
    combined = Combined.load(Path(run.spec.repo))
    for place, base in zip(places, combined.bases.values(), strict=True):
        if not await place.repo.contains(place.tip, base):
            raise ConflictError(
                f"It began at {base[:10]} in {place.repo.root}. Merge that into the plan's branch."
            )
    return _as_one(combined, places, await combined.holding([place.tip for place in places], run.spec.base))


async def parts(whole: Place, places: list[Place], commit: str, run: RunState) -> list[str]:
    """What each integration branch moves to, for a merge that is proven."""
    if not isinstance(combined := whole.repo, Combined):
        return [commit]
    return [
        await combined.merged_part(folder, commit, place.tip, run.head, merging.message(run))
        for folder, place in zip(combined.bases, places, strict=True)
    ]


def checks_from(whole: Place, attempt: Attempt) -> list[str]:
    """Those of an item that has landed, as they are run from this place."""
    folder = Path(attempt.repo).relative_to(whole.repo.root).as_posix()
    return [check if folder == "." else spanning.inside(folder, check) for check in attempt.checks]


async def spoiled(
    app: Installation,
    landed: RunState,
    checks: Sequence[str],
    places: list[Place],
    after: list[str],
    commit: str,
) -> Merged | None:
    """An objection to `commit`, if it turns red a check of an item that also reaches into other repositories."""
    policy = landed.spec.policy.replace(checks=tuple(checks), hidden=None, must_pass=())
    async with scratch_folder(app.home) as folder:
        combined = await Combined.create(folder / "git", [p.repo for p in places], [p.tip for p in places])
        async with scratch_ledger(app.home, combined) as ledger:
            judge = await verification.judge_in(app, ledger, policy, landed.spec.unconfined, lambda _: None)
            old = await judge.baseline(start := await combined.commit())
            new = await judge.baseline(await combined.holding(after, start))
    pairs = zip(old.checks, new.checks, strict=False)
    if red := [now for before, now in pairs if now.exit_code and not before.exit_code]:
        evidence = "\n\n".join(
            f"`{check.command}`, in {', '.join(combined.bases)}:\n\n{check.output}" for check in red
        )
        return Merged(commit, "It fails a check of an item that spans several repositories.", evidence)
    return None


def _as_one(combined: Combined, places: list[Place], tip: str) -> Place:
    wanted = spanning.gathered(combined, places[0].repo, [tracks.rules_of(place.track) for place in places])
    return Place(
        combined, Track(repo=str(combined.root), base=tip, tip=tip, rules=wanted.model_dump(mode="json")), tip
    )

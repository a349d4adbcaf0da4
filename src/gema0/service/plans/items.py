"""Makes the run for an item, or for mending its merge."""

import time
from collections.abc import Sequence

from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.plan_run import Track
from gema0.core.project import PlanItem
from gema0.core.run import RunSpec, RunState
from gema0.core.text import clip
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.plans import tracks
from gema0.service.plans.merging import Merged
from gema0.service.plans.tracks import Place
from gema0.service.running import launch


def rules_for(item: PlanItem, track: Track) -> Config:
    wanted = tracks.rules_of(track)
    # An item's work is taken through the plan, so only a stop is worth a notification of its own.
    notify = wanted.notify.replace(on=tuple(event for event in wanted.notify.on if event == "blocked"))
    return wanted.replace(
        agent=item.agent or wanted.agent, checks=tuple(item.checks) or wanted.checks, notify=notify
    )


def executor_of(item: PlanItem, track: Track) -> AgentSpec:
    """Raises InputError for an item that could not start."""
    wanted = rules_for(item, track)
    if not wanted.checks:
        raise InputError(
            "It has no check, and none could be detected. Give it one with `gema0 plan set ITEM --check CMD`."
        )
    executor = launch.executor_for(wanted, launch.RunRequest(item.goal), lambda _: None, None)
    if executor.works_in_editor and len(item.repositories) > 1:
        raise InputError("It spans several repositories, so it needs an agent that is a program.")
    return executor


async def first_run(app: Installation, item: PlanItem, place: Place) -> RunState:
    spec = await _specified(app, item, item.goal, place, rules_for(item, place.track))
    await _ready_checkout(app, spec, place, place.tip)
    return RunState.new(spec, time.time())


async def follow_up(
    app: Installation,
    item: PlanItem,
    place: Place,
    *,
    earlier: RunState,
    merged: Merged,
    required: Sequence[str],
) -> RunState:
    """It starts from the merge as it is, and is judged against the tip."""
    goal = (
        f"{item.goal}\n\n### What is left to do\n\nThis was done once, and has now been merged with other work. "
        f"This folder holds the result. {merged.objection} Mend that, and keep both.\n\n{clip(merged.evidence, 20_000)}"
    )
    wanted = rules_for(item, place.track).replace(checks=(*required, *merged.spoiled), architect=None)
    spec = await _specified(app, item, goal, place, wanted)
    await _ready_checkout(app, spec, place, merged.commit)
    return RunState.new(spec, time.time(), start=merged.commit).replace(approved=earlier.approved)


async def _specified(app: Installation, item: PlanItem, goal: str, place: Place, wanted: Config) -> RunSpec:
    request = launch.RunRequest(
        goal, place.repo.address, project_id=item.project_id, base=place.tip, rules=wanted
    )
    return await launch.specify(app, request, lambda _: None)


async def _ready_checkout(app: Installation, spec: RunSpec, place: Place, start: str) -> None:
    if spec.in_place:
        repo, track = place.repo, place.track
        saved = (await repo.git("log", "--format=%T", start, f"^{track.base}")).split()
        await launch.ready_checkout(
            app, spec, repo, start, [*saved, await repo.git("rev-parse", f"{track.base}^{{tree}}")]
        )

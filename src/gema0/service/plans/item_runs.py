"""Makes the run for an item, or for mending its merge."""

import time
from collections.abc import Sequence

from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.options import OPTIONS, Place, given_in
from gema0.core.plan.records import IntegrationBranch
from gema0.core.plan.state import PlanState
from gema0.core.project import PlanItem
from gema0.core.run import RunState
from gema0.core.text import clip
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.plans import branches
from gema0.service.plans.branches import Target
from gema0.service.plans.issues.tracker import Tracker
from gema0.service.plans.merging import Merged
from gema0.service.runs import in_plans, launch, roles


def rules_for(item: PlanItem, integration: IntegrationBranch) -> Config:
    configuration = branches.rules_of(integration)
    # An item's work is taken through the plan, so only a stop is worth a notification of its own.
    notify = configuration.notify.replace(
        on=tuple(event for event in configuration.notify.on if event == "blocked")
    )
    own = given_in(item, Place.ITEM)
    for name, value in own.items():
        if (option := OPTIONS[name]).is_list:
            adds = option.scope == "add" or option.accumulates
            own[name] = (*(getattr(configuration, name) if adds else ()), *value)
    return configuration.replace(**own, model=None if item.agent else configuration.model, notify=notify)


def executor_of(item: PlanItem, integration: IntegrationBranch) -> AgentSpec:
    """Raises InputError for an item that could not start."""
    configuration = rules_for(item, integration)
    if not configuration.checks:
        raise InputError(
            "It has no check, and none could be detected. Give it one.",
            advice="Use `gema0 plan set ITEM --check CMD`.",
        )
    executor = roles.executor_for(configuration)
    roles.fallback_for(executor, configuration)
    if item.issue:
        roles.refuse_editor_for_issue(executor)
    if executor.works_in_editor and len(item.repositories) > 1:
        raise InputError("It spans several repositories, so it needs an agent that is a program.")
    return executor


async def first_run(app: Installation, plan: PlanState, item: PlanItem, target: Target) -> RunState:
    configuration = rules_for(item, target.integration)
    if item.depends_on or len(item.repositories) > 1 or not (tracker := await Tracker.of_item(app, item.id)):
        return await _new_run(app, plan, item, item.goal, target, configuration, target.tip)
    start = await tracker.start()
    target = Target(target.repo, target.integration.replace(base=start.commit), start.commit)
    run = await _new_run(app, plan, item, item.goal, target, configuration, start.commit)
    return run.replace(spec=start.given_to(run.spec))


async def follow_up(
    app: Installation,
    plan: PlanState,
    item: PlanItem,
    target: Target,
    *,
    earlier: RunState,
    merged: Merged,
    required: Sequence[str],
) -> RunState:
    """A run that mends a refused merge. It starts from that merge, and is judged against the integration branch."""
    goal = (
        f"{item.goal}\n\n### What is left to do\n\nThis was done once, and has now been merged with other work. "
        f"This folder holds the result. {merged.problem} Mend that, and keep both.\n\n{clip(merged.evidence, 20_000)}"
    )
    configuration = rules_for(item, target.integration).replace(
        checks=(*required, *merged.broken_checks), architect=None
    )
    return (await _new_run(app, plan, item, goal, target, configuration, merged.commit)).replace(
        approved=earlier.approved,
        decisions=earlier.decisions,
        commit_message=earlier.commit_message,
        whole_report=earlier.whole_report,
        claims=earlier.claims,
        withdrawn=earlier.withdrawn,
        conflicts=tuple(merged.conflicts),
    )


async def _new_run(
    app: Installation,
    plan: PlanState,
    item: PlanItem,
    goal: str,
    target: Target,
    configuration: Config,
    start: str,
) -> RunState:
    repo, base = target.repo, target.integration.base
    request = launch.RunRequest(
        goal,
        repo.address,
        project_id=item.project_id,
        base=target.tip,
        rules=configuration,
        users_base=base,
        issue=item.issue,
    )
    spec = await launch.specify(app.for_queue, request, lambda _: None)
    if spec.in_place:
        saved = (await repo.git("log", "--format=%T", start, f"^{base}")).split()
        saved.append(await repo.git("rev-parse", f"{base}^{{tree}}"))
        await launch.ready_checkout(app, spec, repo, start, [*saved, *await in_plans.saved_trees(repo, plan)])
    return RunState.new(
        spec.replace(may_answer="no" if item.claims else "if_checks_pass"), time.time(), start=start
    )

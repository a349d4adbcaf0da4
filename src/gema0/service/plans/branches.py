"""A plan's integration branches. Git says where each is; the record lets a deleted one be made again."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError, InputError
from gema0.core.fields import new_id
from gema0.core.plan.records import IntegrationBranch, PlanRun
from gema0.core.project import Project
from gema0.service import managed, rules
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import upstream
from gema0.workspace.git import GitError
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


@dataclass(frozen=True)
class Target:
    """An integration branch and its present tip, from which an item starts and on which it lands."""

    repo: Repository
    integration: IntegrationBranch
    tip: str


async def repository(app: Installation, project: Project, folder: Path) -> Repository:
    await managed.vet_repository(app, folder, project)
    return await rules.open_repository(app, folder)


async def frozen(app: Installation, run: PlanRun, repo: Repository, echo: Echo) -> IntegrationBranch:
    """Returns the plan's branch in a repository, with its rules read anew. One with no work to take moves to HEAD."""
    head, known = await repo.commit("HEAD"), run.integration_branches.get(str(repo.root))
    tip = await repo.find(f"refs/heads/{run.branch}") or (known and await repo.find(known.tip)) or head
    configuration, fetched = await rules.for_repository(app, repo, run.flags), None
    if tip == (known.base if known else head):
        fetched = await upstream.newer_start(repo, "HEAD", echo, fetch=configuration.fetch, may_move=True)
    head = fetched or head
    base, branch, is_fetched = head, await repo.current_branch(), bool(fetched)
    # A branch that only holds a copy of the work, to try it out, has not taken it.
    may_move = known is None or tip == known.base or branch == known.base_branch
    if may_move and await repo.contains(head, tip):
        if tip != head:
            await move(repo, run, await tip_of(repo, run, tip), head)
        tip = head
    else:
        base, branch = (known.base, known.base_branch) if known else (tip, branch)
        is_fetched = bool(known and known.is_base_fetched)
    configuration = await rules.with_detected_in(app, repo, configuration, tip)
    async with scratch_git(app.home, repo) as private_git:
        rule = await rules.auto_land_at(private_git, base, configuration, echo)
    configuration = configuration.replace(auto_land=rule)
    return IntegrationBranch(
        repo=str(repo.root),
        base=base,
        tip=tip,
        rules=configuration.model_dump(mode="json"),
        base_branch=branch,
        is_base_fetched=is_fetched,
        update_runs=known.update_runs if known else [],
    )


async def continued(app: Installation, last: PlanRun) -> PlanRun:
    """Returns the plan run in which an ended one goes on: itself, or a new one on the branches that accepted it."""
    if last.status != "accepted":
        return last
    following = {}
    for key, known in last.integration_branches.items():
        with suppress(InputError, GitError):  # The item that needs this repository will say what is wrong.
            repo = await rules.open_repository(app, Path(key))
            tip = await repo.find(f"refs/heads/{known.base_branch}") or await repo.commit("HEAD")
            following[key] = known.replace(base=tip, tip=tip, is_base_fetched=False, update_runs=[])
    return last.replace(id=new_id(), created_at=time.time(), integration_branches=following, pull_requests={})


def rules_of(integration: IntegrationBranch) -> Config:
    return Config.model_validate(integration.rules)


async def tip_of(repo: Repository, run: PlanRun, recorded: str) -> str:
    if tip := await repo.find(f"refs/heads/{run.branch}"):
        return tip
    await repo.set_branch(run.branch, recorded)
    return recorded


async def move(repo: Repository, run: PlanRun, old: str, new: str) -> None:
    await refuse_checked_out(repo, run)
    await repo.set_branch(run.branch, new, expected=old)


async def refuse_checked_out(repo: Repository, run: PlanRun) -> None:
    if run.branch in await repo.checked_out_branches():
        raise ConflictError(f"{run.branch} is checked out, and the plan would move it. Switch away first.")

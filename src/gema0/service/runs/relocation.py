"""Finds a run's repository again after it was moved."""

from contextlib import suppress
from pathlib import Path

from gema0.core.errors import InputError, NotFoundError
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.loop.leased_run import lease_run
from gema0.loop.trees import Trees
from gema0.service.installation import Installation
from gema0.service.scheduler.driver import missing_repository
from gema0.store import runs
from gema0.workspace.repository import Repository


async def locate(app: Installation, name: str, given: str | Path | None) -> None:
    """Follows a repository that has moved: to `given`, or to the current one if that has the run's branch."""
    run = await app.db.read(runs.find, name)
    if (missing := missing_repository(run.spec)) is None:
        if given and (await Repository.open(Path(given))).root not in map(Path, run.spec.repos):
            raise InputError(
                f"The run {run.id} belongs to {run.spec.repo}, which is still there. Leave out --repo."
            )
        return
    if run.spec.member_repos:
        raise NotFoundError(f"{missing.message} The run {run.id} spans several, so put it back.")
    if given:
        repo = await Repository.open(Path(given))
        if await repo.find(run.spec.base) is None:
            raise InputError(
                f"{repo.root} lacks {run.spec.base[:10]}, where {run.id} began. Give its own repository."
            )
        await _move(app, run, repo)
    elif found := await _current_repository_with(run.spec.branch):
        await _move(app, run, found)
    elif not run.spec.origin or run.phase is Phase.DONE:
        raise NotFoundError(f"{missing.message} Put it back, or give its new place with --repo DIR.")


async def _current_repository_with(branch: str) -> Repository | None:
    with suppress(InputError):
        if await (repo := await Repository.open(Path.cwd())).find(f"refs/heads/{branch}"):
            return repo
    return None


async def _move(app: Installation, run: RunState, repo: Repository) -> None:
    def moved(path: str) -> str:
        is_inside = Path(path).is_relative_to(run.spec.repo)
        return str(repo.root / Path(path).relative_to(run.spec.repo)) if is_inside else path

    policy = run.spec.policy.replace(hidden=run.spec.policy.hidden and moved(run.spec.policy.hidden))
    spec = run.spec.replace(repo=str(repo.root), notes_dir=moved(run.spec.notes_dir), policy=policy)
    async with lease_run(app.runtime, run.id) as leased:
        if (app.home.runs / run.id).exists() and not spec.origin:
            await (await Trees.open(app.runtime, spec)).follow_move(run.head)
        await app.db.write(
            runs.change_spec, leased.lease, repo=spec.repo, notes_dir=spec.notes_dir, policy=policy
        )

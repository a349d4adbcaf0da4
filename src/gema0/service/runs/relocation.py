"""Keeps runs with their repository when its folder moves."""

import json
import os
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Page, Paging
from gema0.core.phases import Phase
from gema0.core.project import Repo
from gema0.core.run import RunSpec, RunState
from gema0.loop.leased_run import lease_run
from gema0.loop.trees import Trees
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.projects import files, projects, repos, workspaces
from gema0.service.scheduler.driver import missing_repository
from gema0.store import leases, moves, plan_runs, runs
from gema0.store.moves import Move
from gema0.store.projects import overlapping
from gema0.workspace import linked_trees
from gema0.workspace.combined import Combined
from gema0.workspace.git import Git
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
    changes = _spec_after(Move(Path(run.spec.repo), repo.root), run.spec)
    async with lease_run(app.runtime, run.id) as leased:
        await _mend_trees(app, run.replace(spec=run.spec.replace(**changes)))
        await app.db.write(runs.change_spec, leased.lease, **changes)


async def move(app: Installation, caller: User, project_id: str, params: files.FileMove) -> None:
    """Moves a file or a folder of a workspace. All that is kept about the repositories in it goes along."""
    followed: list[tuple[Move, list[RunState]]] = []

    def follow(tx: Connection, old: Path, new: Path) -> None:
        followed.append((Move(old, new), _follow(tx, Move(old, new))))

    await files.move(app, caller, project_id, params, follow)
    for each, its_runs in followed:
        await _mend(app, each, its_runs)


async def rescan(app: Installation, caller: User, project_id: str) -> Page[Repo]:
    """Registers a workspace's repositories. One that was renamed behind Gema0's back is known again."""
    project = await projects.get(app, caller, project_id, "edit")
    root = workspaces.folder_of(project).resolve()
    known = (await repos.listed(app, caller, project_id, Paging(limit=repos.MOST_REPOS))).items

    def record(tx: Connection, move: Move) -> list[RunState]:
        told = access.changed({"folder": str(move.new)}, {"folder": str(move.old)})
        access.announce(tx, caller, "repo.moved", project_id, **told)
        return _follow(tx, move)

    if missing := [repo for repo in known if repo.is_missing]:
        new = {*await repos.found_in(app, root)} - {root / repo.repo_path for repo in known}
        for repo in sorted(missing, key=lambda repo: repo.repo_path):
            old = root / repo.repo_path
            if found := await _recognised(app, old, repo.url, new):
                new.remove(found)
                await _mend(app, Move(old, found), await app.db.write(record, Move(old, found)))
    return await repos.rescan(app, caller, project_id)


async def _recognised(app: Installation, old: Path, url: str | None, new: set[Path]) -> Path | None:
    """The one folder that has a branch of the missing repository's runs, or else the one with its origin."""
    if await repos.found_in(app, old):
        return None
    branches = {run.spec.branch for run in await app.db.read(_runs_in, old)}
    with_branch, with_origin = [], []
    for folder in new:
        query = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/gema0")
        if branches & {*(await Git(folder)(*query, ok=(0, 128))).split()}:
            with_branch.append(folder)
        if url and (await repos.origin(folder))[0] == url:
            with_origin.append(folder)
    found = with_branch or with_origin
    return found[0] if len(found) == 1 else None


def _runs_in(tx: Connection, folder: Path) -> list[RunState]:
    # As it stands in the stored JSON.
    named = runs.runs.c.spec.contains(json.dumps(str(folder), ensure_ascii=False)[:-1], autoescape=True)
    found = runs.page(tx, None, None, named)
    return [run for run in found if any(Path(root).is_relative_to(folder) for root in run.spec.repos)]


def _follow(tx: Connection, move: Move) -> list[RunState]:
    """Records a folder's move, and returns the runs that went along. Raises if the move would break one."""
    for project in overlapping(tx, move.old):
        plan = plan_runs.newest(tx, project.id)
        if plan and plan.status == "running" and any(map(move.takes, plan.integration_branches)):
            raise ConflictError("A plan is at work in this folder. Wait for it, or stop it first.")
    followed = []
    for run in _runs_in(tx, move.old):
        if run.phase not in (Phase.BLOCKED, Phase.DONE):
            raise ConflictError(f"The run {run.id} is at work in this folder. Wait for it, or stop it first.")
        if not move.takes(os.path.commonpath(run.spec.repos)):
            # Its commits hold each repository under the name of its folder.
            outcome = runs.outcome_of(tx, run.id)
            if outcome.accepted_into or outcome.discarded_at or move.new.exists():
                continue
            raise ConflictError(
                f"The run {run.id} spans this folder and another repository. Accept or discard it first."
            )
        lease = runs.acquire(tx, run.id)
        runs.change_spec(tx, lease, **_spec_after(move, run.spec))
        leases.release(tx, lease)
        followed.append(runs.get(tx, run.id))
    moves.follow(tx, move)
    return followed


def _spec_after(move: Move, spec: RunSpec) -> dict[str, object]:
    paths = {name: move.of(getattr(spec, name)) for name in ("repo", "member_repos", "notes_dir")}
    return paths | {"policy": spec.policy.replace(hidden=move.of(spec.policy.hidden))}


async def _mend(app: Installation, move: Move, moved: list[RunState]) -> None:
    """Points what is on disk at the new place: linked work trees, and the folders of runs."""
    # In managed mode a repository has no linked trees, and what its files say of some is not to be followed.
    for root in [] if app.settings.is_managed else await repos.found_in(app, move.new):
        trees = [move.of(str(tree)) for tree in linked_trees.recorded(root / ".git")]
        if trees or (root / ".git").is_file():
            await Git(root)("worktree", "repair", *trees, ok=(0, 1, 128))
    for run in moved:
        if run.spec.member_repos and Path(run.spec.repo).is_dir():
            Combined.load(Path(run.spec.repo)).record_root(Path(os.path.commonpath(run.spec.repos)))
    for run in moved:
        if (app.home.runs / run.id).exists():
            with suppress(leases.HeldError):  # Somebody has resumed it in this instant.
                async with lease_run(app.runtime, run.id):
                    await _mend_trees(app, run)


async def _mend_trees(app: Installation, run: RunState) -> None:
    if (app.home.runs / run.id).exists() and not run.spec.origin:
        await (await Trees.open(app.runtime, run.spec)).follow_move(run.head)

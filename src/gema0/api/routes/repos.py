from typing import NoReturn

from fastapi import APIRouter, Request

from gema0.api.context import V2, App, Caller, Paged
from gema0.core.errors import ConflictError
from gema0.core.fields import Page
from gema0.core.project import Repo
from gema0.service.admin import commits
from gema0.service.projects import repos, transfers
from gema0.service.projects.transfers import Transfer
from gema0.service.runs import relocation
from gema0.workspace.cancelling import first_of

router = APIRouter(prefix=f"{V2}/projects/{{project_id}}/repos")


@router.get("")
async def list_repos(app: App, caller: Caller, project_id: str, paging: Paged) -> Page[Repo]:
    return await repos.listed(app, caller, project_id, paging)


@router.post("", status_code=201)
async def register_repo(app: App, caller: Caller, project_id: str, new: repos.NewRepo) -> Repo:
    return await repos.add(app, caller, project_id, new)


@router.post("/clone", status_code=201)
async def clone_repo(
    app: App,
    caller: Caller,
    request: Request,
    project_id: str,
    params: transfers.Clone,
    cancel_on_disconnect: bool = False,
) -> Repo:
    """Answers when the clone is complete. Until then it sends `repo.progress` events."""
    cloning = transfers.clone(app, caller, project_id, params)
    return await (first_of(cloning, _until_disconnected(request)) if cancel_on_disconnect else cloning)


async def _until_disconnected(request: Request) -> NoReturn:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    raise ConflictError("The clone was cancelled.")


@router.post("/init", status_code=201)
async def init_repo(app: App, caller: Caller, project_id: str, new: repos.NewRepo | None = None) -> Repo:
    return await repos.init(app, caller, project_id, new or repos.NewRepo())


@router.post("/rescan")
async def rescan_repos(app: App, caller: Caller, project_id: str) -> Page[Repo]:
    return await relocation.rescan(app, caller, project_id)


@router.get("/{repo_id}")
async def get_repo(app: App, caller: Caller, project_id: str, repo_id: str) -> Repo:
    return await repos.get(app, caller, project_id, repo_id)


@router.patch("/{repo_id}")
async def change_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, params: repos.RepoChange
) -> Repo:
    return await repos.change(app, caller, project_id, repo_id, params)


@router.delete("/{repo_id}", status_code=204)
async def remove_repo(app: App, caller: Caller, project_id: str, repo_id: str) -> None:
    """Its files stay."""
    await repos.remove(app, caller, project_id, repo_id)


@router.get("/{repo_id}/commit")
async def preview_commit(app: App, caller: Caller, project_id: str, repo_id: str) -> commits.Uncommitted:
    """What a commit would hold."""
    return await commits.preview(app, caller, project_id, repo_id)


@router.post("/{repo_id}/commit", status_code=201)
async def commit_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, new: commits.NewCommit
) -> commits.Committed:
    """Commits every change in the checkout. A file that holds a secret, or is huge, stops it."""
    return await commits.commit(app, caller, project_id, repo_id, new)


@router.post("/{repo_id}/fetch")
async def fetch_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, params: Transfer | None = None
) -> Repo:
    return await transfers.fetch(app, caller, project_id, repo_id, params or Transfer())


@router.post("/{repo_id}/push")
async def git_push_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, params: Transfer | None = None
) -> Repo:
    return await transfers.push(app, caller, project_id, repo_id, params or Transfer())

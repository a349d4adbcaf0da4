from fastapi import APIRouter

from gema0.api.context import V2, App, Caller, Paged
from gema0.core.fields import Page
from gema0.core.project import Repo
from gema0.service.workbench import repos, transfers
from gema0.service.workbench.transfers import Transfer

router = APIRouter(prefix=f"{V2}/projects/{{project_id}}/repos")


@router.get("")
async def list_repos(app: App, caller: Caller, project_id: str, paging: Paged) -> Page[Repo]:
    return await repos.listed(app, caller, project_id, paging)


@router.post("", status_code=201)
async def register_repo(app: App, caller: Caller, project_id: str, new: repos.NewRepo) -> Repo:
    return await repos.add(app, caller, project_id, new)


@router.post("/clone", status_code=201)
async def clone_repo(app: App, caller: Caller, project_id: str, wish: transfers.Clone) -> Repo:
    """Answers when the clone is complete. Until then it sends `repo.progress` events."""
    return await transfers.clone(app, caller, project_id, wish)


@router.post("/init", status_code=201)
async def init_repo(app: App, caller: Caller, project_id: str, new: repos.NewRepo | None = None) -> Repo:
    return await repos.init(app, caller, project_id, new or repos.NewRepo())


@router.post("/rescan")
async def rescan_repos(app: App, caller: Caller, project_id: str) -> Page[Repo]:
    return await repos.rescan(app, caller, project_id)


@router.get("/{repo_id}")
async def get_repo(app: App, caller: Caller, project_id: str, repo_id: str) -> Repo:
    return await repos.get(app, caller, project_id, repo_id)


@router.patch("/{repo_id}")
async def change_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, wish: repos.RepoChange
) -> Repo:
    return await repos.change(app, caller, project_id, repo_id, wish)


@router.delete("/{repo_id}", status_code=204)
async def remove_repo(app: App, caller: Caller, project_id: str, repo_id: str) -> None:
    """Its files stay."""
    await repos.remove(app, caller, project_id, repo_id)


@router.post("/{repo_id}/fetch")
async def fetch_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, wish: Transfer | None = None
) -> Repo:
    return await transfers.fetch(app, caller, project_id, repo_id, wish or Transfer())


@router.post("/{repo_id}/push")
async def git_push_repo(
    app: App, caller: Caller, project_id: str, repo_id: str, wish: Transfer | None = None
) -> Repo:
    return await transfers.push(app, caller, project_id, repo_id, wish or Transfer())

from fastapi import APIRouter

from gema0.api.context import V2, App, Caller, Paged
from gema0.core.accounts import Member
from gema0.core.fields import Id, Page
from gema0.core.project import LogEntry, PlanItem, Project
from gema0.service.admin import commits
from gema0.service.plans import plan_items
from gema0.service.projects import files, projects
from gema0.service.runs import relocation

router = APIRouter(prefix=f"{V2}/projects")


@router.get("")
async def list_projects(app: App, caller: Caller, paging: Paged) -> Page[Project]:
    return await projects.listed(app, caller, paging)


@router.post("", status_code=201)
async def create_project(app: App, caller: Caller, new: projects.NewProject) -> Project:
    return await projects.create(app, caller, new)


@router.get("/{project_id}")
async def get_project(app: App, caller: Caller, project_id: str) -> Project:
    return await projects.get(app, caller, project_id)


@router.patch("/{project_id}")
async def change_project(
    app: App, caller: Caller, project_id: str, params: projects.ProjectChange
) -> Project:
    """A `workspace` of null clears it, and "" makes one under the root."""
    return await projects.change(app, caller, project_id, params)


@router.delete("/{project_id}", status_code=204)
async def delete_project(app: App, caller: Caller, project_id: str) -> None:
    """Its files stay."""
    await projects.delete_project(app, caller, project_id)


@router.get("/{project_id}/members")
async def list_members(app: App, caller: Caller, project_id: str) -> Page[Member]:
    return await projects.list_members(app, caller, project_id)


@router.put("/{project_id}/members/{user_id}")
async def set_member(
    app: App, caller: Caller, project_id: str, user_id: str, params: projects.Membership
) -> Member:
    """A user's name serves as well as the id."""
    return await projects.set_member(app, caller, project_id, user_id, params.role, params)


@router.delete("/{project_id}/members/{user_id}", status_code=204)
async def remove_member(app: App, caller: Caller, project_id: str, user_id: str) -> None:
    await projects.set_member(app, caller, project_id, user_id, None)


@router.get("/{project_id}/plan")
async def list_plan(app: App, caller: Caller, project_id: str, paging: Paged) -> Page[PlanItem]:
    return await plan_items.listed(app, caller, project_id, paging)


@router.post("/{project_id}/plan", status_code=201)
async def create_plan_item(app: App, caller: Caller, project_id: str, new: plan_items.NewItem) -> PlanItem:
    return await plan_items.create(app, caller, project_id, new)


@router.get("/{project_id}/plan/{item_id}")
async def get_plan_item(app: App, caller: Caller, project_id: str, item_id: str) -> PlanItem:
    return await plan_items.get(app, caller, project_id, item_id)


@router.patch("/{project_id}/plan/{item_id}")
async def change_plan_item(
    app: App, caller: Caller, project_id: str, item_id: str, params: plan_items.ItemChange
) -> PlanItem:
    return await plan_items.change(app, caller, project_id, item_id, params)


@router.delete("/{project_id}/plan/{item_id}", status_code=204)
async def delete_plan_item(app: App, caller: Caller, project_id: str, item_id: str) -> None:
    await plan_items.delete(app, caller, project_id, item_id)


@router.get("/{project_id}/log")
async def read_work_log(
    app: App, caller: Caller, project_id: str, paging: Paged, lessons: bool = False
) -> Page[LogEntry]:
    """With `lessons`, the commands and flaky tests that later runs are told."""
    return await (projects.read_lessons if lessons else projects.read_log)(app, caller, project_id, paging)


@router.post("/{project_id}/log", status_code=201)
async def add_to_work_log(app: App, caller: Caller, project_id: str, new: projects.NewLogEntry) -> LogEntry:
    return await projects.add_to_log(app, caller, project_id, new)


@router.delete("/{project_id}/log/{entry_id}", status_code=204)
async def drop_lesson(app: App, caller: Caller, project_id: str, entry_id: str) -> None:
    """Other entries of the work log stay."""
    await projects.drop_lesson(app, caller, project_id, entry_id)


@router.get("/{project_id}/files")
async def read_file(app: App, caller: Caller, project_id: str, path: str = ".") -> files.File:
    """A file with its version, or a folder with its entries."""
    return await files.read(app, caller, project_id, path)


@router.put("/{project_id}/files")
async def write_file(
    app: App, caller: Caller, project_id: str, path: str, params: files.FileWrite
) -> files.File:
    """To replace a file, send the version that you read."""
    return await files.write(app, caller, project_id, path, params)


@router.delete("/{project_id}/files", status_code=204)
async def delete_file(
    app: App, caller: Caller, project_id: str, path: str, version: Id | None = None
) -> None:
    """A file or an empty folder. With a version, a file that has changed since is kept."""
    await files.delete(app, caller, project_id, path, version)


@router.post("/{project_id}/files/move", status_code=204)
async def move_file(app: App, caller: Caller, project_id: str, params: files.FileMove) -> None:
    """A file or a folder. It replaces nothing. A repository takes its runs, its key and its notes along."""
    await relocation.move(app, caller, project_id, params)


@router.post("/{project_id}/files/folder", status_code=201)
async def add_folder(app: App, caller: Caller, project_id: str, new: files.NewSubfolder) -> files.File:
    return await files.add_folder(app, caller, project_id, new.path)


@router.get("/{project_id}/uncommitted")
async def list_uncommitted(
    app: App, caller: Caller, project_id: str, repo_path: str | None = None
) -> Page[str]:
    """The paths whose changes a run gets only with `include_dirty`."""
    return await commits.uncommitted(app, caller, project_id, repo_path)

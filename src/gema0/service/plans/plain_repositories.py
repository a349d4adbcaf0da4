"""What the terminal's folder means for a plan: its project, its repository, and a list's place in that."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gema0.core.accounts import User
from gema0.core.errors import InputError
from gema0.core.project import Project
from gema0.notes.task_list import LARGEST_LIST
from gema0.service import rules
from gema0.service.accounts import login
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos, workspaces
from gema0.service.rules import Echo
from gema0.store.invariants import of_checkout
from gema0.store.projects import around
from gema0.workspace.files import read_typed


async def project_here(app: Installation, echo: Echo, *, or_of_main_checkout: bool = False) -> Project:
    """Returns the project around the current folder. A repository that has none is made one."""
    if project := await app.db.read(around, Path.cwd()):
        return project
    root = (await rules.open_repository(app, None)).root
    if project := await app.db.read(of_checkout if or_of_main_checkout else around, root):
        return project
    project = await projects.of_repository(app, await login.operator(app), root)
    echo(f'This repository is now the project "{project.name}".')
    return project


async def list_and_place(
    app: Installation, caller: User, project_id: str, file: Path | None, repo_path: str | None
) -> dict[str, Any]:
    """Returns the `text`, `source` and `repo_path` of an import. In a project's repository, that one is meant."""
    project = await projects.get(app, caller, project_id)
    workspace = workspaces.folder_of(project)
    with suppress(InputError):
        here = (await rules.open_repository(app, None)).root
        if repo_path is None and workspace in here.parents:
            repo_path = here.relative_to(workspace).as_posix()
    if file is None:
        return {"repo_path": repo_path}
    text, root, path = (
        read_typed(file, LARGEST_LIST),
        await repos.chosen(app, project, repo_path),
        file.resolve(),
    )
    source = path.relative_to(root).as_posix() if path.is_relative_to(root) else None
    return {"text": text, "source": source, "repo_path": repo_path}

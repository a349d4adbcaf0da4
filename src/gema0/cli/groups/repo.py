from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, InProject, project_command, table
from gema0.cli.shell import warn
from gema0.service.admin import commits
from gema0.service.projects import repos, transfers
from gema0.service.runs import relocation

app = typer.Typer()
_COLUMNS = ("repo_path", "type", "url", "purpose")
RepoPath = Annotated[str, typer.Argument(metavar="PATH", help="Relative to the workspace.")]
Purpose = Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for. Agents are told this.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Whose SSH key to use.")]


@project_command(app, "list")
async def list_repos(me: Admin, project: InProject = "") -> Output:
    """List the project's repositories."""
    return table(await repos.listed(me.app, me.user, project, ALL), *_COLUMNS)


@project_command(app)
async def clone(
    me: Admin,
    url: Annotated[str, typer.Argument(metavar="URL", help="An HTTPS or SSH address.")],
    repo_path: Annotated[
        str | None, typer.Argument(metavar="PATH", help="Default: the repository's name.")
    ] = None,
    project: InProject = "",
    agent: Agent = None,
    branch: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the remote's default branch.")
    ] = None,
    purpose: Purpose = None,
) -> Output:
    """Clone a repository into the workspace."""
    return table(
        await transfers.clone(me.app, me.user, project, me.request(transfers.Clone), warn), *_COLUMNS
    )


@project_command(app)
async def init(
    me: Admin, repo_path: RepoPath = ".", project: InProject = "", purpose: Purpose = None
) -> Output:
    """Make a new repository in the workspace, with an empty first commit."""
    return table(await repos.init(me.app, me.user, project, me.request(repos.NewRepo)), *_COLUMNS)


@project_command(app)
async def rescan(me: Admin, project: InProject = "") -> Output:
    """Register the repositories that are in the workspace."""
    return table(await relocation.rescan(me.app, me.user, project), *_COLUMNS)


@project_command(app)
async def commit(
    me: Admin,
    message: Annotated[str, typer.Option(metavar="TEXT", help="The commit's message.")],
    repo_path: RepoPath = ".",
    project: InProject = "",
) -> Output:
    """Commit every change in a repository's checkout."""
    return table(
        await commits.commit(me.app, me.user, project, repo_path, me.request(commits.NewCommit)),
        "commit",
        "paths",
    )


@project_command(app)
async def fetch(me: Admin, repo_path: RepoPath = ".", project: InProject = "", agent: Agent = None) -> str:
    """Fetch from origin."""
    await transfers.fetch(me.app, me.user, project, repo_path, me.request(transfers.Transfer))
    return "Fetched."


@project_command(app)
async def push(
    me: Admin,
    repo_path: RepoPath = ".",
    project: InProject = "",
    agent: Agent = None,
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the current one.")] = None,
) -> str:
    """`git push` a branch to origin."""
    await transfers.push(me.app, me.user, project, repo_path, me.request(transfers.Transfer))
    return "Pushed."


@project_command(app)
async def remove(me: Admin, repo_path: RepoPath, project: InProject = "") -> str:
    """Remove a repository's record. Its files stay."""
    await repos.remove(me.app, me.user, project, repo_path)
    return "The record is removed. The files stay where they are."

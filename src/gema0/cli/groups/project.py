from pathlib import Path
from typing import Annotated

import typer

from gema0.cli.groups.as_admin import ALL, InProject, act, act_in, given, show
from gema0.cli.options import Json
from gema0.cli.shell import say
from gema0.core.accounts import User
from gema0.core.project import Project
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos

app = typer.Typer()
_COLUMNS = ("id", "name", "workspace")
Named = Annotated[str | None, typer.Argument(metavar="PROJECT", help="Default: the one around this folder.")]
Workspace = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Its folder. Default: a new one under the root.")
]
Description = Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")]
Icon = Annotated[str | None, typer.Option(metavar="EMOJI", help="Shown beside its name in the panel.")]
Color = Annotated[
    str | None,
    typer.Option(metavar="#RRGGBB", help="Its colour in the panel. A name such as teal works too."),
]
Confirm = Annotated[
    bool, typer.Option("--confirm-outside-root", help="Allow a workspace outside the safe root.")
]
Invariants = Annotated[
    list[str] | None, typer.Option("--invariant", metavar="TEXT", help="A rule for every agent. Repeatable.")
]


@app.command()
def create(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call it.")],
    workspace: Workspace = None,
    description: Description = None,
    icon: Icon = None,
    color: Color = None,
    invariants: Invariants = None,
    confirm_outside_root: Confirm = False,
    as_json: Json = False,
) -> None:
    """Create a project and its workspace, and register the repositories that are there."""
    look = {"description": description, "icon": icon, "color": color, "invariants": invariants}
    new = given(
        projects.NewProject,
        cleared=(),
        name=name,
        workspace=_absolute(workspace),
        confirm_outside_root=confirm_outside_root,
        **look,
    )

    async def work(app: Installation, me: User) -> Project:
        project = await projects.create(app, me, new)
        if workspace:
            await repos.rescan(app, me, project.id)
        return project

    show(act(work), as_json, *_COLUMNS)


@app.command("list")
def list_projects(as_json: Json = False) -> None:
    """List the projects."""
    show(act(lambda app, me: projects.listed(app, me, ALL)), as_json, *_COLUMNS)


@app.command("show")
def show_project(project: Named = None, as_json: Json = False) -> None:
    """Show one project."""
    show(act_in(project, projects.get), as_json, *_COLUMNS, "description", "invariants")


@app.command("set")
def change(
    project: Named = None,
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="A new name.")] = None,
    workspace: Workspace = None,
    no_workspace: Annotated[bool, typer.Option("--no-workspace", help="Clear it. The files stay.")] = False,
    description: Description = None,
    icon: Icon = None,
    color: Color = None,
    invariants: Invariants = None,
    confirm_outside_root: Confirm = False,
    as_json: Json = False,
) -> None:
    """Change a project."""
    look = {"name": name, "description": description, "icon": icon, "color": color, "invariants": invariants}
    cleared = ["workspace"] if no_workspace else []
    params = given(
        projects.ProjectChange,
        cleared=cleared,
        workspace=_absolute(workspace),
        confirm_outside_root=confirm_outside_root,
        **look,
    )
    show(act_in(project, lambda app, me, key: projects.change(app, me, key, params)), as_json, *_COLUMNS)


@app.command()
def delete(project: Annotated[str, typer.Argument(metavar="PROJECT", help="Its name, or its id.")]) -> None:
    """Delete a project. Its files stay."""
    act_in(project, projects.delete_project)
    say("The project is deleted. Its files stay where they are.")


@app.command()
def members(project: InProject = None, as_json: Json = False) -> None:
    """List its members."""
    show(act_in(project, projects.list_members), as_json, "name", "role")


@app.command()
def share(
    user: Annotated[str, typer.Argument(metavar="USER", help="The user's name.")],
    role: Annotated[str, typer.Argument(metavar="ROLE", help="manage, edit, view, or none.")],
    project: InProject = None,
) -> None:
    """Give a user a role in the project, or take it away."""
    new_role = None if role.lower() == "none" else given(projects.Membership, role=role).role
    member = act_in(project, lambda app, me, key: projects.set_member(app, me, key, user, new_role))
    say(f"{member.name} may {new_role} it." if new_role else f"{member.name} is no member now.")


@app.command()
def log(
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="An entry to add.")] = None,
    project: InProject = None,
    as_json: Json = False,
) -> None:
    """Read the work log, or add to it."""
    if text is not None:
        act_in(
            project,
            lambda app, me, key: projects.add_to_log(app, me, key, given(projects.NewLogEntry, text=text)),
        )
    show(
        act_in(project, lambda app, me, key: projects.read_log(app, me, key, ALL.replace(limit=50))),
        as_json,
        "author",
        "text",
    )


def _absolute(folder: Path | None) -> str | None:
    return str(folder.expanduser().absolute()) if folder else None

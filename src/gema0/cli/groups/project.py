from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, InProject, command, project_command, table
from gema0.cli.shell import warn
from gema0.core.errors import InputError, NotFoundError
from gema0.core.project import Project
from gema0.core.text import aligned, one_line, printable
from gema0.service.installation import Installation
from gema0.service.plans import plain_repositories
from gema0.service.projects import invariants, projects, repos

app = typer.Typer()
_COLUMNS = ("id", "name", "workspace")
Named = Annotated[
    str, typer.Argument(metavar="PROJECT", help="Default: the one around this folder.", show_default=False)
]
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
    list[str] | None,
    typer.Option(
        "--invariant", metavar="TEXT", help="A rule for every agent. Repeatable; together they replace all."
    ),
]


@command(app)
async def create(
    me: Admin,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What to call it.")],
    workspace: Workspace = None,
    description: Description = None,
    icon: Icon = None,
    color: Color = None,
    invariants: Invariants = None,
    confirm_outside_root: Confirm = False,
) -> Output:
    """Create a project and its workspace, and register the repositories that are there."""
    project = await projects.create(
        me.app, me.user, me.request(projects.NewProject, workspace=_absolute(workspace))
    )
    if workspace:
        await repos.rescan(me.app, me.user, project.id)
    return table(project, *_COLUMNS)


@command(app, "list")
async def list_projects(me: Admin) -> Output:
    """List the projects."""
    return table(await projects.listed(me.app, me.user, ALL), *_COLUMNS)


@project_command(app, "show")
async def show_project(me: Admin, project: Named = "") -> Output:
    """Show one project."""
    return table(await projects.get(me.app, me.user, project), *_COLUMNS, "description", "invariants")


@project_command(app, "set")
async def change(
    me: Admin,
    project: Named = "",
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="A new name.")] = None,
    workspace: Workspace = None,
    no_workspace: Annotated[bool, typer.Option("--no-workspace", help="Clear it. The files stay.")] = False,
    description: Description = None,
    icon: Icon = None,
    color: Color = None,
    invariants: Invariants = None,
    confirm_outside_root: Confirm = False,
) -> Output:
    """Change a project."""
    cleared = ["workspace"] if no_workspace else []
    params = me.request(projects.ProjectChange, cleared=cleared, workspace=_absolute(workspace))
    return table(await projects.change(me.app, me.user, project, params), *_COLUMNS)


@command(app, project=projects.find)
async def delete(
    me: Admin, project: Annotated[str, typer.Argument(metavar="PROJECT", help="Its name, or its id.")]
) -> str:
    """Delete a project. Its files stay."""
    await projects.delete_project(me.app, me.user, project)
    return "The project is deleted. Its files stay where they are."


@project_command(app)
async def members(me: Admin, project: InProject = "") -> Output:
    """List its members."""
    return table(await projects.list_members(me.app, me.user, project), "name", "role")


@project_command(app)
async def share(
    me: Admin,
    user: Annotated[str, typer.Argument(metavar="USER", help="The user's name.")],
    role: Annotated[str, typer.Argument(metavar="ROLE", help="manage, edit, view, or none.")],
    project: InProject = "",
) -> str:
    """Give a user a role in the project, or take it away."""
    new_role = None if role.lower() == "none" else me.request(projects.Membership).role
    member = await projects.set_member(me.app, me.user, project, user, new_role)
    return f"{member.name} may {new_role} it." if new_role else f"{member.name} is no member now."


async def _named_or_here(installation: Installation, name: str) -> Project:
    if name:
        return await projects.find(installation, name)
    return await plain_repositories.project_here(installation, warn, or_of_main_checkout=True)


@command(app, "invariants", project=_named_or_here)
async def list_invariants(
    me: Admin,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="An invariant to add.")] = None,
    edit: Annotated[str | None, typer.Option(metavar="KEY", help="Put TEXT in place of this one.")] = None,
    drop: Annotated[str | None, typer.Option(metavar="KEY", help="Drop this one.")] = None,
    project: InProject = "",
) -> Output:
    """List the invariants, or add, edit or drop one."""
    if (drop is not None and (edit, text) != (None, None)) or (edit is not None and text is None):
        raise InputError("Give TEXT to add one, --edit KEY TEXT to change one, or --drop KEY alone.")
    if drop is not None or text is not None:
        await invariants.replace(me.app, me.user, project, drop if text is None else edit, text)
    found = invariants.keyed((await projects.get(me.app, me.user, project)).invariants)
    lines = [f"{each.key}  {indent(printable(each.text), ' ' * 10).lstrip()}" for each in found]
    return Output(found, "\n".join(lines) or "There are none yet.")


@command(app, project=_named_or_here)
async def log(
    me: Admin,
    text: Annotated[str | None, typer.Argument(metavar="TEXT", help="An entry to add.")] = None,
    drop: Annotated[str | None, typer.Option(metavar="ID", help="Drop this command or flaky test.")] = None,
    project: InProject = "",
) -> Output:
    """Read the work log with the commands and flaky tests that runs found, or add to it."""
    if drop is not None:
        known = (await projects.read_lessons(me.app, me.user, project, ALL)).items
        if not (found := [each.id for each in known if len(drop) > 5 and each.id.endswith(drop)]):
            raise NotFoundError(
                f'No command or flaky test has the id "{one_line(drop, 40)}". `gema0 project log` shows them.'
            )
        await projects.drop_lesson(me.app, me.user, project, found[0])
    if text is not None:
        await projects.add_to_log(me.app, me.user, project, me.request(projects.NewLogEntry))
    log = table(
        entries := await projects.read_log(me.app, me.user, project, ALL.replace(limit=50)), "author", "text"
    )
    if not (lessons := (await projects.read_lessons(me.app, me.user, project, ALL)).items):
        return log
    rows = [
        [each.id[-6:], "flaky test" if each.kind == "flaky_test" else "an agent's word", each.text]
        for each in lessons
    ]
    parts = [log.text] * bool(entries.items) + ["\n".join(["Later runs are told:", *aligned(rows)])]
    return Output([*entries.items, *lessons], "\n\n".join(parts))


def _absolute(folder: Path | None) -> str | None:
    return str(folder.expanduser().absolute()) if folder else None

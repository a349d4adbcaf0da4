from typing import Annotated

import typer

from gema0.cli.options import Json
from gema0.cli.shell import say
from gema0.cli.workbench.acting import ALL, InProject, act_in, given, show
from gema0.core.people import User
from gema0.core.project import PlanItem
from gema0.service.installation import Installation
from gema0.service.workbench import plan

app = typer.Typer()
COLUMNS = ("id", "status", "priority", "title", "depends_on")
Item = Annotated[str, typer.Argument(metavar="ITEM", help="Its id, or its title.")]
Priority = Annotated[str | None, typer.Option(help="high, medium or low.")]
After = Annotated[
    list[str] | None, typer.Option("--depends-on", "--after", metavar="ITEM", help="Repeatable.")
]
Checks = Annotated[
    list[str] | None, typer.Option("--check", metavar="CMD", help="What proves it. Repeatable.")
]


@app.command()
def add(
    title: str,
    project: InProject = None,
    description: str | None = None,
    priority: Priority = None,
    after: After = None,
    checks: Checks = None,
    agent: str | None = None,
    repo_path: str | None = None,
    as_json: Json = False,
) -> None:
    """Add an item to the plan."""

    async def work(app: Installation, me: User, key: str) -> PlanItem:
        rest = {
            "description": description,
            "priority": priority,
            "checks": checks,
            "agent": agent,
            "repo_path": repo_path,
        }
        return await plan.create(
            app,
            me,
            key,
            given(plan.NewItem, cleared=(), title=title, depends_on=await _ids(app, key, after), **rest),
        )

    show(act_in(project, work), as_json, *COLUMNS)


@app.command("list")
def list_items(project: InProject = None, as_json: Json = False) -> None:
    """List the plan."""
    show(act_in(project, lambda app, me, key: plan.listed(app, me, key, ALL)), as_json, *COLUMNS)


@app.command("set")
def change(
    item: Item,
    project: InProject = None,
    title: str | None = None,
    description: str | None = None,
    status: Annotated[str | None, typer.Option(help="proposed, todo, running, done or blocked.")] = None,
    priority: Priority = None,
    after: After = None,
    independent: Annotated[bool, typer.Option("--independent", help="Drop its dependencies.")] = False,
    checks: Checks = None,
    agent: str | None = None,
    as_json: Json = False,
) -> None:
    """Change an item."""

    async def work(app: Installation, me: User, key: str) -> PlanItem:
        rest = {
            "title": title,
            "description": description,
            "status": status,
            "priority": priority,
            "agent": agent,
        }
        wish = given(
            plan.ItemChange,
            cleared=(),
            depends_on=() if independent else await _ids(app, key, after),
            checks=checks,
            **rest,
        )
        return await plan.change(app, me, key, (await plan.find(app, key, item)).id, wish)

    show(act_in(project, work), as_json, *COLUMNS)


@app.command()
def remove(item: Item, project: InProject = None) -> None:
    """Remove an item."""

    async def work(app: Installation, me: User, key: str) -> None:
        await plan.delete(app, me, key, (await plan.find(app, key, item)).id)

    act_in(project, work)
    say("The item is removed.")


async def _ids(app: Installation, project_id: str, names: list[str] | None) -> list[str]:
    return [(await plan.find(app, project_id, name)).id for name in names or ()]

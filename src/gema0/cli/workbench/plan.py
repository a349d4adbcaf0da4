from typing import Annotated

import typer

from gema0.cli import options
from gema0.cli.options import Json
from gema0.cli.shell import Exit, print_json, say, warn
from gema0.cli.workbench.acting import ALL, InProject, WhichRepo, act_in, given, show
from gema0.core.fields import Page
from gema0.core.people import User
from gema0.core.project import PlanItem
from gema0.service.installation import Installation
from gema0.service.plans.digest import Digest
from gema0.service.workbench import plan, plan_runs

app = typer.Typer()
COLUMNS = ("id", "status", "priority", "title", "depends_on")
Item = Annotated[str, typer.Argument(metavar="ITEM", help="Its id, or its title.")]
Description = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the agent needs to know beyond the title.")
]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Who does this item.")]
After = Annotated[
    list[str] | None,
    typer.Option(
        "--depends-on", "--after", metavar="ITEM", help="An item that must be done first. Repeatable."
    ),
]
Checks = Annotated[
    list[str] | None, typer.Option("--check", metavar="CMD", help="What proves it. Repeatable.")
]


@app.command()
def add(
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What should be done.")],
    project: InProject = None,
    description: Description = None,
    priority: options.Priority = None,
    after: After = None,
    checks: Checks = None,
    agent: Agent = None,
    repo_path: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Its repository. Repeat it to span several.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Add an item to the plan."""

    async def work(app: Installation, me: User, key: str) -> PlanItem:
        rest = {
            "description": description,
            "priority": priority,
            "checks": checks,
            "agent": agent,
            "repo_path": repo_path[0] if repo_path else None,
            "repo_paths": repo_path[1:] if repo_path else None,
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
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    description: Description = None,
    status: Annotated[
        str | None, typer.Option(metavar="STATE", help="proposed, todo, running, done or blocked.")
    ] = None,
    priority: options.Priority = None,
    after: After = None,
    independent: Annotated[bool, typer.Option("--independent", help="Drop its dependencies.")] = False,
    checks: Checks = None,
    agent: Agent = None,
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


@app.command()
def draft(
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What the whole plan should achieve.")],
    project: InProject = None,
    architect: options.Architect = None,
    repo_path: WhichRepo = None,
    as_json: Json = False,
) -> None:
    """Have an architect propose items for a goal."""
    wish = given(plan_runs.Draft, goal=goal, architect=architect, repo_path=repo_path)
    proposed = act_in(project, lambda app, me, key: plan_runs.draft(app, me, key, wish))
    show(proposed, as_json, *COLUMNS, "checks")
    if not as_json:
        say("Read their checks, which Gema0 will run. Then: gema0 plan approve")


@app.command()
def approve(
    items: Annotated[list[str] | None, typer.Argument(metavar="ITEM", help="Default: all.")] = None,
    project: InProject = None,
    as_json: Json = False,
) -> None:
    """Let proposed items be run."""

    async def work(app: Installation, me: User, key: str) -> Page[PlanItem]:
        return await plan_runs.approve(
            app, me, key, plan_runs.Approval(item_ids=await _ids(app, key, items) or None)
        )

    show(act_in(project, work), as_json, *COLUMNS)


@app.command()
def run(
    project: InProject = None,
    parallel: Annotated[int, typer.Option(metavar="N", help="The most items at a time.")] = 4,
    max_cost: options.MaxCost = None,
    max_time: Annotated[
        str | None, typer.Option(metavar="8h", help="The most time, for the whole plan.")
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="For items that name none.")] = None,
    auditor: options.Auditor = None,
    checks: Annotated[
        list[str] | None, typer.Option("--check", metavar="CMD", help="The project's checks. Repeatable.")
    ] = None,
    setup: options.Setup = None,
    max_iterations: Annotated[
        int | None, typer.Option(metavar="N", help="The most turns for each run.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Work through the plan, and land each item on an integration branch."""
    budget = {
        "parallel": parallel,
        "max_cost": max_cost,
        "max_time": max_time,
        "max_iterations": max_iterations,
    }
    wish = given(
        plan_runs.PlanWish, cleared=(), agent=agent, auditor=auditor, checks=checks, setup=setup, **budget
    )
    digest = act_in(project, lambda app, me, key: plan_runs.run_here(app, me, key, wish, warn))
    _show_digest(digest, as_json)
    raise typer.Exit(Exit.OK if digest.status == "done" else Exit.NOT_VERIFIED)


@app.command()
def status(project: InProject = None, as_json: Json = False) -> None:
    """Show the digest: done, blocked and why, the cost, and what needs a decision."""
    _show_digest(act_in(project, plan_runs.show), as_json)


@app.command()
def stop(project: InProject = None, as_json: Json = False) -> None:
    """Stop the plan's runs, with their work saved."""
    _show_digest(act_in(project, plan_runs.stop), as_json)


@app.command()
def accept(project: InProject = None, as_json: Json = False) -> None:
    """Merge the integration branch into your branch."""
    merges = act_in(project, plan_runs.accept)
    if as_json:
        print_json(merges.items)
    for each in () if as_json else merges.items:
        say(f"The plan's work is in the branch {each.into}, at {each.commit[:10]} ({each.how}).")


def _show_digest(digest: Digest, as_json: bool) -> None:
    print_json(digest) if as_json else say(digest.text)


async def _ids(app: Installation, project_id: str, names: list[str] | None) -> list[str]:
    return [(await plan.find(app, project_id, name)).id for name in names or ()]

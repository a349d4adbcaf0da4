from typing import Annotated

import typer

from gema0.cli import foreground, options, summary
from gema0.cli.groups.as_admin import ALL, InProject, WhichRepo, act_in, given, show
from gema0.cli.options import Json
from gema0.cli.shell import Exit, print_json, say, warn
from gema0.core.accounts import User
from gema0.core.fields import Page
from gema0.core.project import PlanItem
from gema0.service.forges.logins import Login
from gema0.service.installation import Installation
from gema0.service.landing.landing import AcceptOptions
from gema0.service.landing.pull_requests import PullRequestOptions
from gema0.service.plans import plan_items, plan_runs, results
from gema0.service.plans.digest import Digest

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
    allow_test_edits: options.AllowTestEdits = None,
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
            "allow_test_edits": allow_test_edits,
            "checks": checks,
            "agent": agent,
            "repo_path": repo_path[0] if repo_path else None,
            "repo_paths": repo_path[1:] if repo_path else None,
        }
        return await plan_items.create(
            app,
            me,
            key,
            given(
                plan_items.NewItem, cleared=(), title=title, depends_on=await _ids(app, key, after), **rest
            ),
        )

    show(act_in(project, work), as_json, *COLUMNS)


@app.command("list")
def list_items(project: InProject = None, as_json: Json = False) -> None:
    """List the plan."""
    show(act_in(project, lambda app, me, key: plan_items.listed(app, me, key, ALL)), as_json, *COLUMNS)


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
    allow_test_edits: options.AllowTestEdits = None,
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
            "allow_test_edits": allow_test_edits,
            "agent": agent,
        }
        params = given(
            plan_items.ItemChange,
            cleared=(),
            depends_on=() if independent else await _ids(app, key, after),
            checks=checks,
            **rest,
        )
        return await plan_items.change(app, me, key, (await plan_items.find(app, key, item)).id, params)

    show(act_in(project, work), as_json, *COLUMNS)


@app.command()
def remove(item: Item, project: InProject = None) -> None:
    """Remove an item."""

    async def work(app: Installation, me: User, key: str) -> None:
        await plan_items.delete(app, me, key, (await plan_items.find(app, key, item)).id)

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
    params = given(plan_runs.Draft, goal=goal, architect=architect, repo_path=repo_path)
    proposed = act_in(project, lambda app, me, key: plan_runs.draft(app, me, key, params))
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
    parallel: Annotated[
        int | None, typer.Option(metavar="N", help="The most items at a time. Default: 4.")
    ] = None,
    max_cost: options.MaxCost = None,
    max_time: Annotated[
        str | None, typer.Option(metavar="8h", help="The most time, for the whole plan.")
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="For items that name none.")] = None,
    fallback: options.Fallback = None,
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
    """Work through the plan, and land each item on an integration branch.

    A plan that goes on keeps each option that is left out.
    """
    budget = {
        "parallel": parallel,
        "max_cost": max_cost,
        "max_time": max_time,
        "max_iterations": max_iterations,
    }
    params = given(
        plan_runs.PlanOptions,
        cleared=(),
        agent=agent,
        fallback=fallback,
        auditor=auditor,
        checks=checks,
        setup=setup,
        **budget,
    )
    digest = act_in(project, lambda app, me, key: plan_runs.run_here(app, me, key, params, warn))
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
def diff(project: InProject = None, stat: options.Stat = False, as_json: Json = False) -> None:
    """Show what the items that have landed change."""
    text = None if stat else act_in(project, results.diff)
    summary.show_changes(act_in(project, results.files), text, as_json)


@app.command()
def update(project: InProject = None, into: options.UpdateInto = None, as_json: Json = False) -> None:
    """Have an agent mend what conflicts or fails with the target branch's newer commits."""
    started = act_in(project, lambda app, me, key: results.update(app, me, key, into, warn, is_queued=False))
    for each in started:
        if exit_status := foreground.start_recorded(each.id, as_json):
            raise typer.Exit(exit_status)
    print_json([each.id for each in started]) if as_json else say(
        "It is proven with the target. Next: gema0 plan accept"
    )


@app.command()
def accept(
    project: InProject = None,
    into: options.Into = None,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
    as_json: Json = False,
) -> None:
    """Prove the merge, and land the integration branch on your branch."""
    options = given(AcceptOptions, into=into, squash=squash, message=message, no_verify=no_verify)
    merges = act_in(project, lambda app, me, key: results.accept(app, me, key, options, warn))
    if as_json:
        print_json(merges.items)
    for each in () if as_json else merges.items:
        summary.show_landed(each)


@app.command()
def pr(
    project: InProject = None,
    draft: options.Draft = False,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
    as_json: Json = False,
) -> None:
    """Push the plan's work, and open or update its pull request."""
    options = given(PullRequestOptions, draft=draft, squash=squash, message=message, no_verify=no_verify)
    published = act_in(
        project, lambda app, me, key: results.open_pull_requests(app, me, key, options, Login(), warn)
    )
    if as_json:
        print_json(published.items)
    for each in () if as_json else published.items:
        summary.show_published(each)


def _show_digest(digest: Digest, as_json: bool) -> None:
    print_json(digest) if as_json else say(digest.text)


async def _ids(app: Installation, project_id: str, names: list[str] | None) -> list[str]:
    return [(await plan_items.find(app, project_id, name)).id for name in names or ()]

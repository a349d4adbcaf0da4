from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from gema0.cli import foreground, options, summary
from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, InProject, WhichRepo, command, table
from gema0.cli.options import Json
from gema0.cli.shell import Exit, warn
from gema0.core.errors import InputError
from gema0.core.fields import Page
from gema0.core.options import Place
from gema0.core.project import Project
from gema0.service.forges.logins import Login
from gema0.service.installation import Installation
from gema0.service.landing.landing import AcceptOptions
from gema0.service.landing.pull_requests import PullRequestOptions
from gema0.service.plans import from_audit, importing, plain_repositories, plan_items, plan_runs, results
from gema0.service.projects import projects
from gema0.service.runs import status as run_status

app = typer.Typer()
COLUMNS = ("id", "status", "priority", "title", "depends_on")
Item = Annotated[str, typer.Argument(metavar="ITEM", help="Its id, or its title.")]
Description = Annotated[
    str | None, typer.Option(metavar="TEXT", help="What the agent needs to know beyond the title.")
]
After = Annotated[
    list[str] | None,
    typer.Option(
        "--depends-on", "--after", metavar="ITEM", help="An item that must be done first. Repeatable."
    ),
]
_item_flags = options.with_flags(Place.ITEM, agent="Who does this item.", checks="What proves it.")


async def _project(app: Installation, typed: str) -> Project:
    return await projects.find(app, typed) if typed else await plain_repositories.project_here(app, warn)


_plan_command = partial(command, project=_project)


@_plan_command(app)
@_item_flags
async def add(
    me: Admin,
    title: Annotated[
        str, typer.Argument(metavar="TITLE", help="What should be done.", show_default=False)
    ] = "",
    project: InProject = "",
    description: Description = None,
    priority: options.Priority = None,
    after: After = None,
    repo_path: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Its repository. Repeat it to span several.")
    ] = None,
    from_run: Annotated[
        str | None, typer.Option("--from", metavar="RUN", help="Add what its auditor found beyond the goal.")
    ] = None,
) -> Output:
    """Add an item to the plan."""
    if bool(title) == bool(from_run):
        raise InputError("Give either the item's title, or --from RUN.")
    first, others = (repo_path[0], repo_path[1:]) if repo_path else (None, None)
    given: dict[str, Any] = {
        "depends_on": await _ids(me.app, project, after),
        "repo_path": first,
        "repo_paths": others,
    }
    if from_run:
        run, common = (
            await run_status.get_state(me.app, from_run),
            me.request(plan_items.ItemChange, title=None, **given),
        )
        return table(await from_audit.add(me.app, me.user, project, run, options=common), *COLUMNS)
    new = me.request(plan_items.NewItem, **given)
    return table(await plan_items.create(me.app, me.user, project, new), *COLUMNS)


@_plan_command(app, "import")
@options.with_flags(Place.ITEM, agent="Who does these items.", checks="What proves each of them.")
async def import_items(
    me: Admin,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A Markdown task list.", show_default=False)
    ] = None,
    project: InProject = "",
    label: Annotated[
        str | None,
        typer.Option(
            "--label", metavar="LABEL", help="Take the open issues that have it, on GitHub or GitLab."
        ),
    ] = None,
    follow: Annotated[
        bool | None,
        typer.Option("--follow/--no-follow", help="Have `gema0 serve` keep taking and running them."),
    ] = None,
    daily_runs: Annotated[
        int | None, typer.Option(metavar="N", help="The most runs to start in 24 hours.")
    ] = None,
    daily_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The most money in 24 hours.")
    ] = None,
    priority: options.Priority = None,
    repo_path: WhichRepo = None,
) -> Output:
    """Add the tasks of a list, or the issues that have a label. What was added before is not added again."""
    place = await plain_repositories.list_and_place(me.app, me.user, project, file, repo_path)
    imported = await importing.take(
        me.app, me.user, project, me.request(importing.Import, **place), by_operator=True
    )
    lines = [table(Page(items=imported.items), *COLUMNS).text if imported.items else "Nothing was added."]
    statuses = {
        item.status for item in imported.items if not (item.cause and item.cause.kind == "awaits_label")
    }
    steps = [
        f"gema0 plan {verb}"
        for status, verb in (("proposed", "approve"), ("todo", "run"))
        if status in statuses
    ]
    return Output(imported, "\n".join([*lines, *imported.notices, *(f"Next: {step}" for step in steps)]))


@_plan_command(app, "list")
async def list_items(me: Admin, project: InProject = "") -> Output:
    """List the plan."""
    return table(await plan_items.listed(me.app, me.user, project, ALL), *COLUMNS)


@_plan_command(app, "set")
@_item_flags
async def change(
    me: Admin,
    item: Item,
    project: InProject = "",
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    description: Description = None,
    status: Annotated[
        str | None, typer.Option(metavar="STATE", help="proposed, todo, running, done or blocked.")
    ] = None,
    priority: options.Priority = None,
    after: After = None,
    independent: Annotated[bool, typer.Option("--independent", help="Drop its dependencies.")] = False,
) -> Output:
    """Change an item."""
    params = me.request(
        plan_items.ItemChange, depends_on=() if independent else await _ids(me.app, project, after)
    )
    old = await plan_items.find(me.app, project, item)
    new = await plan_items.change(me.app, me.user, project, old.id, params)
    if old.run_id and not new.run_id and (await run_status.get_run(me.app, old.run_id)).discarded:
        warn(*_discards([old.run_id]))
    return table(new, *COLUMNS)


@_plan_command(app)
async def remove(me: Admin, item: Item, project: InProject = "") -> str:
    """Remove an item, and discard its run unless that has landed."""
    [item_id] = await _ids(me.app, project, [item])
    return "\n".join(
        ["The item is removed.", *_discards(await plan_items.delete(me.app, me.user, project, item_id))]
    )


@_plan_command(app)
async def draft(
    me: Admin,
    goal: Annotated[str, typer.Argument(metavar="GOAL", help="What the whole plan should achieve.")],
    project: InProject = "",
    architect: options.Architect = None,
    repo_path: WhichRepo = None,
) -> Output:
    """Have an architect propose items for a goal."""
    shown = table(
        await plan_runs.draft(me.app, me.user, project, me.request(plan_runs.Draft)), *COLUMNS, "checks"
    )
    return shown._replace(
        text=f"{shown.text}\nRead their checks, which Gema0 will run. Then: gema0 plan approve"
    )


@_plan_command(app)
async def approve(
    me: Admin,
    items: Annotated[list[str] | None, typer.Argument(metavar="ITEM", help="Default: all.")] = None,
    project: InProject = "",
) -> Output:
    """Let proposed items be run."""
    approval = plan_runs.Approval(item_ids=await _ids(me.app, project, items) or None)
    return table(await plan_runs.approve(me.app, me.user, project, approval), *COLUMNS)


@_plan_command(app)
@options.with_flags(
    Place.PLAN,
    agent="For items that name none.",
    checks="The project's checks.",
    max_iterations="The most turns for each run.",
)
async def run(
    me: Admin,
    project: InProject = "",
    parallel: Annotated[
        int | None, typer.Option(metavar="N", help="The most items at a time. Default: 4.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="The most money, for the whole plan.")
    ] = None,
    max_time: Annotated[
        str | None, typer.Option(metavar="8h", help="The most time, for the whole plan.")
    ] = None,
) -> Output:
    """Work through the plan, and land each item on an integration branch.

    A plan that goes on keeps each option that is left out.
    """
    digest = await plan_runs.run_here(me.app, me.user, project, me.request(plan_runs.PlanOptions), warn)
    return Output(digest, digest.text, Exit.OK if digest.status == "done" else Exit.NOT_VERIFIED)


@_plan_command(app)
async def status(me: Admin, project: InProject = "") -> Output:
    """Show the digest: done, blocked and why, the cost, and what needs a decision."""
    digest = await plan_runs.show(me.app, me.user, project)
    return Output(digest, digest.text)


@_plan_command(app)
async def stop(me: Admin, project: InProject = "") -> Output:
    """Stop the plan's runs, with their work saved, and stop following its labels."""
    digest = await plan_runs.stop(me.app, me.user, project)
    return Output(digest, digest.text)


@_plan_command(app)
async def diff(me: Admin, project: InProject = "", stat: options.Stat = False, as_json: Json = False) -> None:
    """Show what the items that have landed change."""
    text = None if stat else await results.diff(me.app, me.user, project)
    summary.show_changes(await results.files(me.app, me.user, project), text, as_json)


@_plan_command(app)
async def update(me: Admin, project: InProject = "", into: options.UpdateInto = None) -> Output:
    """Have an agent mend what conflicts or fails with the target branch's newer commits."""
    started = await results.update(me.app, me.user, project, into, warn, is_queued=False)
    for each in started:
        await foreground.start_recorded(me.app, each.id, me.values["as_json"])
    return Output([each.id for each in started], "It is proven with the target. Next: gema0 plan accept")


@_plan_command(app)
async def accept(
    me: Admin,
    project: InProject = "",
    into: options.Into = None,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
) -> Output:
    """Prove the merge, and land the integration branch on your branch."""
    merges = await results.accept(me.app, me.user, project, me.request(AcceptOptions), warn)
    return Output(merges.items, "\n".join(map(summary.landed_text, merges.items)))


@_plan_command(app)
async def pr(
    me: Admin,
    project: InProject = "",
    draft: options.Draft = False,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
) -> Output:
    """Push the plan's work, and open or update its pull request."""
    published = await results.open_pull_requests(
        me.app, me.user, project, me.request(PullRequestOptions), Login(), warn
    )
    return Output(published.items, "\n".join(map(summary.published_text, published.items)))


async def _ids(app: Installation, project_id: str, names: list[str] | None) -> list[str]:
    return [(await plan_items.find(app, project_id, name)).id for name in names or ()]


def _discards(run_ids: list[str]) -> list[str]:
    return [f"Its run is discarded. `gema0 discard {each} --undo` brings it back." for each in run_ids]

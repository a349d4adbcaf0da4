"""Commands for a run's result: look at it, bring it up to date, land it, or throw it away."""

import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import Output, command
from gema0.cli.shell import call, print_json, say, warn

if TYPE_CHECKING:
    from gema0.service.installation import Installation
    from gema0.service.landing.pull_requests import Published

app = typer.Typer()


@command(app)
async def diff(
    installation: "Installation",
    name: options.RunOrNewest = None,
    stat: options.Stat = False,
    as_json: options.Json = False,
) -> None:
    """Show what a run has changed."""
    from gema0.cli import summary
    from gema0.service.runs import diffs, relocation, status

    await relocation.locate(installation, run := await status.named_or_newest(installation, name), None)
    text = None if stat else await diffs.whole_diff(installation, run)
    summary.show_changes(await diffs.stat(installation, run), text, as_json)


@app.command()
def update(name: options.RunName, into: options.UpdateInto = None, as_json: options.Json = False) -> None:
    """Bring in what the target branch has gained, and prove the run again."""
    from gema0.cli import foreground

    foreground.update(name, into, getpass.getuser(), as_json)


@command(app)
async def accept(
    installation: "Installation",
    name: options.RunName,
    into: options.Into = None,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
    repo: options.MovedRepo = None,
) -> Output:
    """Prove the merge, and land a finished run on your branch, overwriting nothing."""
    from gema0.cli import summary
    from gema0.cli.groups.as_admin import given
    from gema0.service.landing import accept as accepting
    from gema0.service.landing import landing
    from gema0.service.runs import relocation

    choices = given(landing.AcceptOptions, into=into, squash=squash, message=message, no_verify=no_verify)
    await relocation.locate(installation, name, repo)
    landed = await accepting.accept(installation, name, choices, warn)
    return Output(landed, summary.landed_text(landed))


@app.command()
def pr(
    name: options.RunName,
    draft: options.Draft = False,
    follow_up: Annotated[
        bool,
        typer.Option("--follow-up", help="First have the agent address its new comments and failed checks."),
    ] = False,
    squash: options.Squash = None,
    message: options.CommitMessage = None,
    no_verify: options.NoVerify = False,
    as_json: options.Json = False,
) -> None:
    """Push a finished run, and open or update its pull request."""
    from gema0.cli import foreground, summary
    from gema0.cli.groups.as_admin import given
    from gema0.service.forges.logins import Login
    from gema0.service.landing import pull_requests
    from gema0.service.runs import relocation

    choices = given(
        pull_requests.PullRequestOptions, draft=draft, squash=squash, message=message, no_verify=no_verify
    )
    if follow_up:
        name = foreground.follow_pull_request(name, getpass.getuser(), as_json)

    async def work(installation: "Installation") -> "Published":
        await relocation.locate(installation, name, None)
        return await pull_requests.open_for_run(installation, name, choices, Login(), warn)

    published = call(work)
    print_json(published) if as_json else say(summary.published_text(published))


@command(app)
async def revert(
    installation: "Installation",
    name: options.RunName,
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="The message of the commit.")
    ] = None,
    no_verify: options.NoVerify = False,
) -> Output:
    """Prove your branch without an accepted run's work, and take that out in one commit."""
    from gema0.cli.groups.as_admin import given
    from gema0.service.landing import reverting
    from gema0.service.runs import relocation

    choices = given(reverting.RevertOptions, message=message, no_verify=no_verify)
    await relocation.locate(installation, name, None)
    done = await reverting.revert(installation, name, choices, warn)
    for warning in done.warnings:
        warn(warning)
    now = f"Reverted on {done.branch}, now at {done.commit[:10]}."
    return Output(done, now if done.is_new else f"It is reverted on {done.branch} already.")


@command(app)
async def discard(
    installation: "Installation",
    name: options.RunName,
    undo: Annotated[bool, typer.Option("--undo", help="Bring it back, within 30 days.")] = False,
) -> Output:
    """Stop a run, and take it off every list, with its tree and branch."""
    from gema0.service.runs import discarding, in_plans, status

    state = await status.get_state(installation, name)
    effects = [] if undo else await installation.db.read(in_plans.discard_effects, state)
    await (discarding.undo if undo else discarding.discard)(installation, state.id)
    for text in effects:
        warn(text)
    if state.spec.project_id:
        from gema0.service.plans import coordinator

        await coordinator.rebuilt(installation, state.spec.project_id, warn)
    run = await status.get_run(installation, state.id)
    kept = f"For {discarding.KEPT_DAYS} days, `gema0 discard {run.id} --undo` brings it back."
    return Output(run, f"{run.id} is back, on {run.branch}." if undo else f"{run.id} is discarded. {kept}")


@command(app)
async def clean(
    installation: "Installation",
    blocked: Annotated[bool, typer.Option("--blocked", help="Also the work trees of blocked runs.")] = False,
    repo: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only the runs of this repository. Default: of all.")
    ] = None,
) -> Output:
    """Remove work trees that are safe on a branch, and branches that have landed."""
    from gema0.service import rules
    from gema0.service.runs import cleanup

    only = (await rules.open_repository(installation, repo)).root if repo else None
    cleaned = await cleanup.clean(installation, blocked_too=blocked, only=only)
    lines = [*(f"Removed {thing}" for thing in cleaned.removed), *(f"Kept {thing}" for thing in cleaned.kept)]
    return Output(cleaned, "\n".join(lines) or "Nothing to remove.")

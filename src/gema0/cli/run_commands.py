"""Commands that take a run forward."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gema0.cli import options
from gema0.cli.shell import Exit, call, print_json, say
from gema0.core.errors import InputError

app = typer.Typer()


@app.command()
def demo(as_json: options.Json = False) -> None:
    """See the whole loop on a sample repository. No key, no network."""
    from gema0.cli import foreground

    foreground.demo(as_json)


@app.command()
def run(
    context: typer.Context,
    goal: Annotated[str | None, typer.Argument(metavar="GOAL", help="What should be done.")] = None,
    goal_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="Read the goal from a file, or - for standard input.")
    ] = None,
    repo: options.Repo = None,
    also_repo: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Another repository that the run spans. Repeatable."),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="cursor, claude, gemini, codex, opencode, manual, desktop, provider:model, or your own.",
        ),
    ] = None,
    agent_command: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="Any command; it gets the instruction on standard input."),
    ] = None,
    architect: Annotated[
        str | None, typer.Option(metavar="NAME", help="An agent or model that plans the steps.")
    ] = None,
    auditor: options.Auditor = None,
    checks: options.Checks = None,
    setup: options.Setup = None,
    hidden: options.Hidden = None,
    junit: options.Junit = None,
    allow_test_changes: options.AllowTestChanges = None,
    tolerate_failing: options.TolerateFailing = None,
    must_pass: options.MustPass = None,
    require_new_test: options.RequireNewTest = None,
    max_iterations: options.MaxIterations = None,
    turn_timeout: Annotated[
        str | None, typer.Option(metavar="30m", help="The longest that one turn may take.")
    ] = None,
    check_timeout: options.CheckTimeout = None,
    max_time: options.MaxTime = None,
    max_cost: options.MaxCost = None,
    include_dirty: options.IncludeDirty = False,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Work in your checkout, not in a tree of its own.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Take a goal to verified work on a branch."""
    from gema0.cli import foreground
    from gema0.service.running.launch import RunRequest

    text = _goal(goal, goal_file)
    foreground.run(
        RunRequest(text, repo, options.flags(context), agent_command, include_dirty, in_place),
        as_json,
        also_repo or [],
    )


def _goal(goal: str | None, file: str | None) -> str:
    from gema0.service.running.launch import LONGEST_GOAL
    from gema0.workspace.files import read_typed

    if file is None:
        return goal or ""
    if goal is not None:
        raise InputError("Give the goal either as an argument or with --goal-file, not both.")
    if file == "-":
        return sys.stdin.buffer.read(4 * LONGEST_GOAL + 4).decode("utf-8-sig", errors="replace")
    return read_typed(Path(file), 4 * LONGEST_GOAL)


@app.command()
def resume(
    context: typer.Context,
    name: options.RunName,
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="Tell the agent this.")
    ] = None,
    approve: Annotated[
        bool, typer.Option("--approve", help="Allow the test changes that the run waits on.")
    ] = False,
    max_iterations: options.MaxIterations = None,
    max_time: options.MaxTime = None,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run that stopped, or whose process died."""
    from gema0.cli import foreground
    from gema0.core.events import Resumed
    from gema0.service.config import combined

    seconds = combined(options.flags(context)).limits.max_time if max_time else None
    foreground.resume(name, Resumed(message, approve, max_iterations, seconds, max_cost), as_json)


@app.command()
def stop(name: options.RunName, as_json: options.Json = False) -> None:
    """End a run's agent, and save its work. It can be resumed."""
    from gema0.service.running import driving

    stopped = call(lambda installation: driving.stop(installation, name))
    print_json(stopped) if as_json else say(
        stopped.detail or f"{stopped.id} was done before it could be stopped."
    )


@app.command()
def handoff(
    context: typer.Context,
    repo: options.Repo = None,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Where the step began. Default: HEAD.")
    ] = None,
    auditor: options.Auditor = None,
    checks: options.Checks = None,
    setup: options.Setup = None,
    as_json: options.Json = False,
) -> None:
    """Do one review step over the notes folder."""
    from gema0.cli import foreground
    from gema0.service.running.launch import RunRequest

    foreground.handoff(RunRequest("", repo, options.flags(context), base=base), as_json)


@app.command()
def accept(name: options.RunName, as_json: options.Json = False) -> None:
    """Merge a finished run into your branch, overwriting nothing."""
    from gema0.service.running import housekeeping

    landed = call(lambda installation: housekeeping.accept(installation, name))
    if as_json:
        print_json(landed)
    elif landed.how == "already":
        say(f"{landed.into} already has this work.")
    else:
        say(f"Merged into {landed.into} ({landed.how}), now at {landed.commit[:10]}.")
        if landed.how == "merge":
            say("The run was proven alone. To prove the combination: gema0 verify --base HEAD^")
        if landed.submodules:
            say(
                f"It also changed {', '.join(landed.submodules)}: run `git submodule update`, and push there too."
            )


@app.command()
def clean(
    blocked: Annotated[bool, typer.Option("--blocked", help="Also the work trees of blocked runs.")] = False,
    as_json: options.Json = False,
) -> None:
    """Remove work trees that are safe on a branch, and merged branches."""
    from gema0.service.running import housekeeping

    cleaned = call(lambda installation: housekeeping.clean(installation, blocked_too=blocked))
    lines = [*(f"Removed {thing}" for thing in cleaned.removed), *(f"Kept {thing}" for thing in cleaned.kept)]
    print_json(cleaned) if as_json else say("\n".join(lines) or "Nothing to remove.")


@app.command()
def verify(
    context: typer.Context,
    base: Annotated[
        str, typer.Option(metavar="REV", help="The branch or commit that the work started from.")
    ],
    head: Annotated[str | None, typer.Option(metavar="REV", help="The work to judge. Default: HEAD.")] = None,
    repo: options.Repo = None,
    checks: options.Checks = None,
    setup: options.Setup = None,
    hidden: options.Hidden = None,
    junit: options.Junit = None,
    allow_test_changes: options.AllowTestChanges = None,
    tolerate_failing: options.TolerateFailing = None,
    must_pass: options.MustPass = None,
    require_new_test: options.RequireNewTest = None,
    check_timeout: options.CheckTimeout = None,
    include_dirty: options.IncludeDirty = False,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, as for a pull request.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Judge a branch, with no agent."""
    from gema0.cli import summary
    from gema0.cli.shell import warn
    from gema0.proof.markdown import verdict_markdown
    from gema0.service.running import verification

    if (markdown and as_json) or (head and include_dirty):
        raise InputError(
            "Give only one of " + ("--json and --markdown." if markdown else "--head and --include-dirty.")
        )
    flags = options.flags(context)
    verdict = call(
        lambda installation: verification.verify(
            installation, repo, base=base, head=head, flags=flags, include_dirty=include_dirty, tell=warn
        )
    )
    if as_json:
        print_json(verdict)
    elif markdown:
        say(verdict_markdown(verdict))
    else:
        summary.show_verdict(verdict)
    sys.exit(Exit.OK if verdict.status == "verified" else Exit.NOT_VERIFIED)

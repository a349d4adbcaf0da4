"""Commands that take a run forward."""

import getpass
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gema0.cli import options
from gema0.cli.command import Output, command
from gema0.cli.shell import Exit, call, print_json, say, warn
from gema0.core.errors import InputError, NotFoundError
from gema0.core.options import Place

if TYPE_CHECKING:
    from gema0.service.installation import Installation

app = typer.Typer()


@app.command()
def demo(as_json: options.Json = False) -> None:
    """See the whole loop on a sample repository. No key, no network."""
    from gema0.cli import foreground

    foreground.demo(as_json)


@app.command()
@options.with_flags(Place.RUN)
def run(
    goal: Annotated[str | None, typer.Argument(metavar="GOAL", help="What should be done.")] = None,
    goal_file: options.GoalFile = None,
    issue: Annotated[
        str | None, typer.Option(metavar="NUMBER|URL", help="Take the goal from a GitHub or GitLab issue.")
    ] = None,
    repo: options.Repo = None,
    base: Annotated[str | None, typer.Option(metavar="REV", help="Start from this. Default: HEAD.")] = None,
    also_repo: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Another repository that the run spans. Repeatable."),
    ] = None,
    *,
    given: options.Given,
    agent_command: options.AgentCommand = None,
    race: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Give the goal to this agent too, and keep the best. Repeatable."),
    ] = None,
    include_dirty: options.IncludeDirty = False,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Work in your checkout, not in a tree of its own.")
    ] = False,
    detach: Annotated[
        bool, typer.Option("--detach", help="Go on in the background, and return at once.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Take a goal to verified work on a branch."""
    from gema0.cli import foreground
    from gema0.service.runs.launch import RunRequest

    text = _goal(goal, goal_file)
    flags = options.layer(given)
    request = RunRequest(
        text,
        repo,
        flags,
        agent_command,
        include_dirty,
        in_place,
        base=base,
        is_base_by_choice=bool(base),
        race=race or (),
    )
    foreground.run(request, as_json, also_repo or [], issue=issue, detach=detach)


def _goal(goal: str | None, file: str | None) -> str:
    from gema0.service.runs.launch import LONGEST_GOAL
    from gema0.workspace.files import read_typed

    if file is None:
        return goal or ""
    if goal is not None:
        raise InputError("Give the goal either as text or with --goal-file, not both.")
    if file == "-":
        return sys.stdin.buffer.read(4 * LONGEST_GOAL + 4).decode("utf-8-sig", errors="replace")
    return read_typed(Path(file), 4 * LONGEST_GOAL)


@app.command()
@options.with_flags(Place.RESUME, agent="Go on with another agent.")
def resume(
    name: options.RunName,
    keys: Annotated[
        list[str] | None, typer.Argument(metavar="KEY", help="After --approve or --mend: which findings.")
    ] = None,
    message: Annotated[
        str | None,
        typer.Option(
            "--message", "-m", metavar="TEXT", help="Tell the agent this. It reopens a run that is done."
        ),
    ] = None,
    remember: options.Remember = False,
    approve: Annotated[
        bool, typer.Option("--approve", help="Allow the test changes that the run waits on, or the KEYs.")
    ] = False,
    mend: Annotated[
        bool,
        typer.Option("--mend", help="Also mend what the auditor found beyond the goal: all, or the KEYs."),
    ] = False,
    *,
    given: options.Given,
    agent_command: options.AgentCommand = None,
    repo: options.MovedRepo = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run that stopped, follow up one that is done, or steer one at work."""
    from gema0.cli import foreground
    from gema0.core.events import Resumed
    from gema0.service.config import combined
    from gema0.service.runs import remembering

    if approve and mend:
        raise InputError("Give --approve or --mend, and the other one afterwards.")
    if keys and not (approve or mend):
        raise InputError("Put a message after --message, in quotes; or put --approve before the keys.")
    changes = options.layer(given) | ({"agent_command": agent_command} if agent_command else {})
    limits = changes.pop("limits", {})
    parsed = combined({"limits": limits}).limits.model_dump(include=set(limits))
    named, kept = tuple(keys or ()), remembering.chosen(message, remember)
    request = Resumed(
        message, approve, **parsed, keys=() if mend else named, by=getpass.getuser(), remember=kept
    )
    foreground.resume(name, request, changes, repo, as_json, to_mend=named if mend else None)


@command(app)
async def stop(installation: "Installation", name: options.RunName, repo: options.MovedRepo = None) -> Output:
    """End a run's agent, and save its work. It can be resumed."""
    from gema0.service.runs import relocation
    from gema0.service.scheduler import control

    with suppress(NotFoundError):  # A run can be stopped without its repository.
        await relocation.locate(installation, name, repo)
    stopped = await control.stop_by_person(installation, name)
    return Output(stopped, stopped.detail or f"{stopped.id} was done before it could be stopped.")


@command(app)
async def pick(installation: "Installation", name: options.RunName, as_json: options.Json = False) -> None:
    """Make this run the winner of its race."""
    from gema0.cli import summary
    from gema0.service.runs import racing, status

    run = await status.get_state(installation, name)
    await installation.db.write(racing.pick, run.id)
    await summary.print_run(installation, await status.get_run(installation, run.id), as_json)


@app.command()
@options.with_flags(Place.HANDOFF)
def handoff(
    repo: options.Repo = None,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Where the step began. Default: HEAD.")
    ] = None,
    *,
    given: options.Given,
    as_json: options.Json = False,
) -> None:
    """Do one review step over the notes folder."""
    from gema0.cli import foreground
    from gema0.service.runs.launch import RunRequest

    foreground.handoff(RunRequest("", repo, options.layer(given), base=base), as_json)


@app.command()
@options.with_flags(Place.VERIFY, auditor="An agent or model that audits it against the goal.")
def verify(
    base: Annotated[
        str, typer.Option(metavar="REV", help="The branch or commit that the work started from.")
    ],
    head: Annotated[str | None, typer.Option(metavar="REV", help="The work to judge. Default: HEAD.")] = None,
    repo: options.Repo = None,
    *,
    given: options.Given,
    include_dirty: options.IncludeDirty = False,
    goal: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the branch should do, for the auditor.")
    ] = None,
    goal_file: options.GoalFile = None,
    approve: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Approve the finding with this key. Repeatable.")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, as for a pull request.")
    ] = False,
    annotations: Annotated[
        bool, typer.Option("--annotations", help="Also print GitHub Actions annotations, on standard error.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Judge a branch. It pays no model, unless you name an auditor."""
    from gema0.cli import summary
    from gema0.proof.report.annotations import annotations as verdict_annotations
    from gema0.proof.report.markdown import verdict_markdown
    from gema0.service.runs import verification

    if (markdown and as_json) or (head and include_dirty):
        raise InputError(
            "Give only one of " + ("--json and --markdown." if markdown else "--head and --include-dirty.")
        )
    flags, text = options.layer(given), _goal(goal, goal_file)
    verdict = call(
        lambda installation: verification.verify(
            installation,
            repo,
            base=base,
            head=head,
            flags=flags,
            include_dirty=include_dirty,
            approved=approve or (),
            goal=text or None,
            echo=warn,
        )
    )
    for line in verdict_annotations(verdict) if annotations else ():
        warn(line)
    if as_json:
        print_json(verdict)
    elif markdown:
        say(verdict_markdown(verdict))
    else:
        summary.show_verdict(verdict)
    sys.exit(Exit.OK if verdict.status == "verified" else Exit.NOT_VERIFIED)

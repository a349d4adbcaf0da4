"""Drives a run in this terminal: a live view while it works, then its outcome and an exit status."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import typer

from gema0.cli import summary
from gema0.cli.live import View
from gema0.cli.shell import Exit, call, interruptible
from gema0.core.events import Resumed
from gema0.core.phases import Phase
from gema0.core.run import Run
from gema0.service import rules
from gema0.service.admin.demo import demo_request
from gema0.service.config import Layer
from gema0.service.installation import Installation
from gema0.service.landing import automatic, updating
from gema0.service.runs import beyond_goal, follow_up, multi_repo, relocation, status, submit
from gema0.service.runs import handoff as handing_off
from gema0.service.runs.launch import RunRequest
from gema0.service.scheduler import foreground

Work = Callable[[Installation, View], Awaitable[Run]]


def run(
    request: RunRequest,
    as_json: bool,
    other_repos: Sequence[Path] = (),
    *,
    issue: str | None = None,
    detach: bool = False,
) -> NoReturn:
    async def work(app: Installation, view: View) -> Run:
        asked = await _from_issue(app, request, issue) if issue else request
        return await _start(
            app, await multi_repo.across(app, asked, other_repos, view.echo), view, detach=detach
        )

    sys.exit(_drive(work, as_json, may_go_on=detach))


def demo(as_json: bool) -> NoReturn:
    async def work(app: Installation, view: View) -> Run:
        view.echo("A demo. The agent is a SCRIPT, not a model: it cheats first, then does the work.")
        view.echo("All the rest is real: git, the tests and the proof.")
        return await _start(app, await demo_request(app), view)

    sys.exit(_drive(work, as_json))


def resume(
    name: str,
    request: Resumed,
    changes: Layer,
    repo: Path | None,
    as_json: bool,
    *,
    to_mend: tuple[str, ...] | None,
) -> NoReturn:
    """`to_mend` holds the keys of defects beyond the goal, and is empty for all of them."""

    async def work(app: Installation, view: View) -> Run:
        await relocation.locate(app, name, repo)
        view.name_rivals((run := await status.get_state(app, name)).spec.race)
        message = request.message if to_mend is None else beyond_goal.message(run, to_mend, request.message)
        return await follow_up.resume_here(
            app, name, replace(request, message=message), view.echo, view.observe, changes
        )

    sys.exit(_drive(work, as_json, may_go_on=True))


def update(name: str, into: str | None, by: str, as_json: bool) -> NoReturn:
    async def work(app: Installation, view: View) -> Run:
        await relocation.locate(app, name, None)
        known = await status.get_run(app, name)
        try:
            await foreground.resume(app, known.id, partial(updating.request_for, app, into, by), view.observe)
        except updating.UpToDateError as error:
            view.echo(str(error))
        return await status.get_run(app, known.id)

    sys.exit(_drive(work, as_json))


def follow_pull_request(name: str, by: str, as_json: bool) -> str:
    """Has a run address its pull request's feedback. Returns the run's id, or exits if it is not done."""
    from gema0.service.forges.logins import Login
    from gema0.service.landing import feedback

    async def work(app: Installation, view: View) -> Run:
        nonlocal name
        known = await status.get_state(app, name)
        found = await feedback.for_run(app, known, Login(), view.echo)
        try:
            outcome = await follow_up.resume_here(
                app, known.id, Resumed(found.message, by=by), view.echo, view.observe
            )
        finally:
            if view.run_id:  # It has got the message.
                await feedback.mark_taken(app, known.id, found)
        name = outcome.id
        return outcome

    if exit_status := _drive(work, as_json, is_quiet_when_done=True):
        sys.exit(exit_status)
    return name


async def start_recorded(app: Installation, run_id: str, as_json: bool) -> None:
    """Drives a recorded run in this terminal. Exits unless the run ends as done."""
    if exit_status := await _shown(
        app, lambda app, view: foreground.start(app, run_id, view.observe), as_json, is_quiet_when_done=True
    ):
        raise typer.Exit(exit_status)


def handoff(request: RunRequest, as_json: bool) -> NoReturn:
    sys.exit(_drive(lambda app, view: handing_off.handoff(app, request, view.echo, view.observe), as_json))


async def _from_issue(app: Installation, request: RunRequest, name: str) -> RunRequest:
    from gema0.service.forges import logins, remotes

    issue = await remotes.read_issue(await rules.open_repository(app, request.repo), logins.Login(), name)
    return replace(request, goal=remotes.goal_from(issue, request.goal), issue=issue.url)


async def _start(app: Installation, request: RunRequest, view: View, *, detach: bool = False) -> Run:
    specs = await submit.create(
        app, request, view.echo, _choose if sys.stdin.isatty() and view.is_live else None
    )
    view.run_id = specs[0].id
    for spec in specs:
        checks = " and ".join(spec.policy.checks) or "the tests that it adds"
        agent = "your --agent-command" if request.agent_command else f"agent {spec.executor.name}"
        view.echo(f"Run {spec.id}: {agent}, checked by {checks}")
    view.name_rivals(specs[0].race)
    if detach:
        await foreground.detach(app, specs[0].id)
        return await status.get_run(app, specs[0].id)
    return await submit.start(app, specs, view.observe)


def _choose(names: Sequence[str]) -> str:
    from rich.console import Console
    from rich.prompt import Prompt

    with interruptible():
        return Prompt.ask("Which agent?", choices=list(names), default=names[0], console=Console(stderr=True))


def _drive(work: Work, as_json: bool, *, may_go_on: bool = False, is_quiet_when_done: bool = False) -> Exit:
    return call(
        lambda app: _shown(app, work, as_json, may_go_on=may_go_on, is_quiet_when_done=is_quiet_when_done)
    )


async def _shown(
    app: Installation, work: Work, as_json: bool, *, may_go_on: bool = False, is_quiet_when_done: bool = False
) -> Exit:
    """Drives a run and shows its result. With `may_go_on`, a run that another process works on is a success."""
    view, interrupted = View(sys.stderr if as_json else sys.stdout), False
    try:
        with view:
            outcome = await automatic.after(app, await work(app, view), view.echo)
    except asyncio.CancelledError:
        if view.run_id is None:
            raise
        outcome, interrupted = await status.get_run(app, view.run_id), True
    is_ok = outcome.phase is Phase.DONE or (may_go_on and outcome.action is not None)
    if is_ok and is_quiet_when_done:
        return Exit.OK
    await summary.print_run(app, outcome, as_json)
    return Exit.INTERRUPTED if interrupted else Exit.OK if is_ok else Exit.NOT_VERIFIED

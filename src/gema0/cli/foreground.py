"""Drives a run in this terminal: a live view while it works, then its outcome and an exit status."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import NoReturn

from gema0.cli import summary
from gema0.cli.live import View
from gema0.cli.shell import Exit, call, print_json
from gema0.core.events import Resumed
from gema0.core.phases import Phase, Reason
from gema0.core.run import Run
from gema0.service.installation import Installation
from gema0.service.running import driving, launch, spanning, status
from gema0.service.running import handoff as handing_off
from gema0.service.running.launch import RunRequest
from gema0.service.running.review import disputed_diff
from gema0.service.welcome.demo import demo_request


def run(request: RunRequest, as_json: bool, other_repos: Sequence[Path] = ()) -> NoReturn:
    async def work(app: Installation, view: View) -> Run:
        return await _start(app, await spanning.across(app, request, other_repos, view.tell), view)

    _drive(work, as_json)


def demo(as_json: bool) -> NoReturn:
    async def work(app: Installation, view: View) -> Run:
        view.tell("A demo. The agent is a SCRIPT, not a model: it cheats first, then does the work.")
        view.tell("All the rest is real: git, the tests and the proof.")
        return await _start(app, await demo_request(app), view)

    _drive(work, as_json)


def resume(name: str, wish: Resumed, as_json: bool) -> NoReturn:
    _drive(lambda app, view: driving.resume(app, name, wish, view.observe), as_json)


def handoff(request: RunRequest, as_json: bool) -> NoReturn:
    _drive(lambda app, view: handing_off.handoff(app, request, view.tell, view.observe), as_json)


async def _start(app: Installation, request: RunRequest, view: View) -> Run:
    created = await launch.create_run(
        app, request, view.tell, _choose if sys.stdin.isatty() and view.is_live else None
    )
    spec = created.spec
    view.run_id = spec.id
    view.tell(f"Run {spec.id}: agent {spec.executor.name}, checked by {' and '.join(spec.policy.checks)}")
    return await driving.start(app, spec.id, view.observe)


def _choose(names: Sequence[str]) -> str:
    import signal

    from rich.console import Console
    from rich.prompt import Prompt

    # The event loop cannot act on Ctrl-C while this waits for a line.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.siginterrupt(signal.SIGINT, True) if sys.platform != "win32" else None
    try:
        return Prompt.ask("Which agent?", choices=list(names), default=names[0], console=Console(stderr=True))
    finally:
        signal.signal(signal.SIGINT, previous)


def _drive(work: Callable[[Installation, View], Awaitable[Run]], as_json: bool) -> NoReturn:
    async def main(app: Installation) -> Exit:
        view, interrupted = View(sys.stderr if as_json else sys.stdout), False
        try:
            with view:
                outcome = await work(app, view)
        except asyncio.CancelledError:
            if view.run_id is None:
                raise
            outcome, interrupted = await status.get_run(app, view.run_id), True
        if as_json:
            print_json(outcome)
        else:
            disputed = await disputed_diff(app, outcome.id) if outcome.reason is Reason.NEEDS_APPROVAL else ""
            summary.show_run(outcome, disputed)
        return (
            Exit.INTERRUPTED if interrupted else Exit.OK if outcome.phase is Phase.DONE else Exit.NOT_VERIFIED
        )

    sys.exit(call(main))

"""The public Python API."""

import getpass
import logging
from collections.abc import Sequence
from pathlib import Path

from gema0.core.events import Resumed
from gema0.core.run import Run
from gema0.core.verdict import Verdict
from gema0.service import config
from gema0.service.installation import open_installation
from gema0.service.landing import automatic
from gema0.service.runs import follow_up, launch, relocation, remembering, submit, verification

_log = logging.getLogger("gema0")


async def run(
    goal: str,
    *,
    repo: str | Path | None = None,
    agent: str | None = None,
    agent_command: str | None = None,
    checks: Sequence[str] | None = None,
    include_dirty: bool = False,
    in_place: bool = False,
    race: Sequence[str] = (),
    **options: object,
) -> Run:
    """Take a goal through the loop, to `done` or `blocked`. Cancelling stops the run, and it can be resumed.

    `options` are keys of gema0.toml, with limits among the rest: `setup="uv sync"`, `max_iterations=5`.
    With `race`, those agents get the goal too, and the winner is returned.
    Raises InputError for bad input, before any agent starts.
    """
    flags = _flags({"agent": agent, "checks": checks, **options})
    request = launch.RunRequest(goal, repo, flags, agent_command, include_dirty, in_place, race=race)
    async with open_installation() as app:
        ended = await submit.start(app, await submit.create(app, request, _log.info))
        return await automatic.after(app, ended, _log.info)


async def resume(
    run_id: str,
    *,
    message: str | None = None,
    remember: bool = False,
    approve: bool | Sequence[str] = False,
    max_iterations: int | None = None,
    repo: str | Path | None = None,
) -> Run:
    """Go on with a run that is blocked, or whose process died; with a message, also with one that is done or at work.

    `approve` is True for the changed tests, or the keys of findings. `repo` is the new place of one that moved.
    `remember` keeps the message as an invariant of the project, which is made if there is none.
    """
    keys = () if isinstance(approve, bool) else tuple(approve)
    kept = remembering.chosen(message, bool(remember))
    request = Resumed(
        message, approve is True, max_iterations, keys=keys, by=getpass.getuser(), remember=kept
    )
    async with open_installation() as app:
        await relocation.locate(app, run_id, repo)
        return await automatic.after(
            app, await follow_up.resume_here(app, run_id, request, _log.info), _log.info
        )


async def verify(
    repo: str | Path | None = None,
    *,
    base: str,
    head: str | None = None,
    checks: Sequence[str] | None = None,
    approve: Sequence[str] = (),
    goal: str | None = None,
    **options: object,
) -> Verdict:
    """Judge `head` (HEAD by default) against `base`. `options` are those of `run`; only `auditor=` pays a model."""
    flags = _flags({"checks": checks, **options})
    async with open_installation() as app:
        return await verification.verify(
            app, repo, base=base, head=head, flags=flags, approved=approve, goal=goal, echo=_log.info
        )


def _flags(options: dict[str, object]) -> config.Layer:
    paths = {key: str(value.resolve()) for key, value in options.items() if isinstance(value, Path)}
    return config.flags_layer(options | paths)

"""The public Python API."""

import logging
from collections.abc import Sequence
from pathlib import Path

from gema0.core.events import Resumed
from gema0.core.run import Run
from gema0.core.verdict import Verdict
from gema0.service import config
from gema0.service.installation import open_installation
from gema0.service.running import driving, launch, verification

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
    **options: object,
) -> Run:
    """Take a goal through the loop, to `done` or `blocked`. Cancelling stops the run, and it can be resumed.

    `options` are keys of gema0.toml, with limits among the rest: `setup="uv sync"`, `max_iterations=5`.
    Raises InputError for bad input, before any agent starts.
    """
    flags = _flags({"agent": agent, "checks": checks, **options})
    request = launch.RunRequest(goal, repo, flags, agent_command, include_dirty, in_place)
    async with open_installation() as app:
        return await driving.start(app, (await launch.create_run(app, request, _log.info)).id)


async def resume(
    run_id: str, *, message: str | None = None, approve: bool = False, max_iterations: int | None = None
) -> Run:
    """Go on with a run that is blocked, or whose process died."""
    async with open_installation() as app:
        return await driving.resume(app, run_id, Resumed(message, approve, max_iterations))


async def verify(
    repo: str | Path | None = None,
    *,
    base: str,
    head: str | None = None,
    checks: Sequence[str] | None = None,
    **options: object,
) -> Verdict:
    """Judge `head` (HEAD by default) against `base`, with no agent. `options` are those of `run`."""
    flags = _flags({"checks": checks, **options})
    async with open_installation() as app:
        return await verification.verify(app, repo, base=base, head=head, flags=flags, tell=_log.info)


def _flags(options: dict[str, object]) -> config.Layer:
    paths = {key: str(value.resolve()) for key, value in options.items() if isinstance(value, Path)}
    return config.flags_layer(options | paths)

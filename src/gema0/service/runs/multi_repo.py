"""Turns a request for several repositories into one for their combination."""

import asyncio
import posixpath
import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from gema0.core.errors import InputError
from gema0.service import config, rules
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs.launch import RunRequest
from gema0.workspace import platform
from gema0.workspace.combined import Combined
from gema0.workspace.files import remove
from gema0.workspace.repository import Repository

MOST_REPOSITORIES = 20


async def across(app: Installation, request: RunRequest, others: Sequence[Path], echo: Echo) -> RunRequest:
    """Agents and limits are those of the first repository. Each brings its own checks, setup and carried paths."""
    if not others:
        return request
    if request.include_dirty or request.base or len(others) >= MOST_REPOSITORIES:
        raise InputError(
            f"A run spans at most {MOST_REPOSITORIES} repositories, and starts from the HEAD of each."
        )
    members = [await rules.open_repository(app, path) for path in (request.repo, *others)]
    own_rules = [await _rules_of(app, member, request.flags) for member in members]
    combined = await combine(app, members)
    # What a flag or a variable says is meant for the whole.
    configuration = gathered(
        combined, members[0], own_rules, but=request.flags.keys() | config.variables_layer().keys()
    )
    echo(f"The agent and the checks work in a folder that holds {', '.join(combined.bases)}.")
    return replace(request, repo=combined.address, base="HEAD", rules=configuration)


async def combine(app: Installation, members: list[Repository], commits: Sequence[str] = ()) -> Combined:
    git_dir = app.home.path / "combined" / secrets.token_hex(8)
    try:
        return await Combined.create(git_dir, members, commits)
    except InputError:
        await asyncio.to_thread(remove, git_dir)
        raise


def gathered(
    combined: Combined, first: Repository, own_rules: list[Config], *, but: Collection[str] = ()
) -> Config:
    each = dict(zip(combined.bases, own_rules, strict=True))
    starts = {f"{folder}/{own.workdir}".removesuffix("/"): own for folder, own in each.items()}
    neighbours = (posixpath.normpath(f"{f}/{path}") for f, own in each.items() for path in own.neighbours)
    joint = {
        "checks": tuple(inside(start, check) for start, own in starts.items() for check in own.checks),
        "setup": " && ".join(f"({inside(start, own.setup)})" for start, own in starts.items() if own.setup)
        or None,
        "teardown": "; ".join(f"({inside(s, own.teardown)})" for s, own in starts.items() if own.teardown)
        or None,
        "workdir": "",
        "parallel_checks": all(own.parallel_checks for own in own_rules),
        "carry": tuple(f"{folder}/{path}" for folder, own in each.items() for path in own.carry),
        "invariants": tuple(dict.fromkeys(rule for own in own_rules for rule in own.invariants)),
        "readable": tuple(
            str(combined.root / s / Path(p).expanduser()) for s, own in starts.items() for p in own.readable
        ),
        "neighbours": tuple(path for path in neighbours if path.startswith("../")),
        "hidden": rules.hidden_folder(own_rules[0], first.root),
    }
    return own_rules[0].replace(**{key: value for key, value in joint.items() if key not in but})


def inside(folder: str, command: str) -> str:
    return f"cd {platform.shell_join([folder])} && {command}"


async def _rules_of(app: Installation, member: Repository, flags: Layer) -> Config:
    return await rules.with_detected_in(app, member, await rules.for_repository(app, member, flags), "HEAD")

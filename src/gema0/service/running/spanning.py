"""Turns a request for several repositories into one for their combination."""

import asyncio
import secrets
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from gema0.core.errors import InputError
from gema0.service import config
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.service.running import rules
from gema0.service.running.launch import RunRequest
from gema0.service.running.rules import Tell
from gema0.service.running.scratch import scratch_ledger
from gema0.workspace.combined import Combined
from gema0.workspace.files import remove
from gema0.workspace.repository import Repository

MOST_REPOSITORIES = 20


async def across(app: Installation, request: RunRequest, others: Sequence[Path], tell: Tell) -> RunRequest:
    """Agents and limits are those of the first repository. Each brings its own checks, setup and carried paths."""
    if not others:
        return request
    if request.include_dirty or len(others) >= MOST_REPOSITORIES:
        raise InputError(
            f"A run spans at most {MOST_REPOSITORIES} repositories, and starts from their commits alone."
        )
    members = [await rules.open_repository(app, path) for path in (request.repo, *others)]
    own_rules = [await _rules_of(app, member, request.flags) for member in members]
    combined = await combine(app, members)
    # What a flag or a variable says is meant for the whole.
    wanted = gathered(
        combined, members[0], own_rules, but=request.flags.keys() | config.variables_layer().keys()
    )
    tell(f"The agent and the checks work in a folder that holds {', '.join(combined.bases)}.")
    if dirty := await combined.dirty_paths():
        tell(f"Starting from each HEAD, without uncommitted changes such as {dirty[0]}.")
    return replace(request, repo=combined.address, base="HEAD", rules=wanted)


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
    joint = {
        "checks": tuple(inside(folder, check) for folder, own in each.items() for check in own.checks),
        "setup": " && ".join(f"({inside(folder, own.setup)})" for folder, own in each.items() if own.setup)
        or None,
        "carry": tuple(f"{folder}/{path}" for folder, own in each.items() for path in own.carry),
        "invariants": tuple(dict.fromkeys(rule for own in own_rules for rule in own.invariants)),
        "hidden": own_rules[0].hidden and str(rules.hidden_folder(own_rules[0], first)),
    }
    return own_rules[0].replace(**{key: value for key, value in joint.items() if key not in but})


def inside(folder: str, command: str) -> str:
    return f"cd {shlex.quote(folder)} && {command}"


async def _rules_of(app: Installation, member: Repository, flags: Layer) -> Config:
    if (own := await rules.for_repository(app, member, flags)).checks:
        return own
    async with scratch_ledger(app.home, member) as ledger:
        return own.replace(
            checks=tuple(filter(None, [await rules.detected_check(ledger, await member.commit())]))
        )

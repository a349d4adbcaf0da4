"""Turns a request for several repositories into one for their combination."""

import asyncio
import secrets
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gema0.core.errors import InputError
from gema0.service import config, rules
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.launch import RunRequest
from gema0.service.rules import Tell
from gema0.service.scratch import scratch_ledger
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
    own_rules = [await rules.for_repository(app, member, request.flags) for member in members]
    git_dir = app.home.path / "combined" / secrets.token_hex(8)
    try:
        combined = await Combined.create(git_dir, members)
    except InputError:
        await asyncio.to_thread(remove, git_dir)
        raise
    folders = list(combined.bases)
    checks = [await _checks(app, member, own) for member, own in zip(members, own_rules, strict=True)]
    gathered = {
        "checks": tuple(_inside(f, check) for f, own in zip(folders, checks, strict=True) for check in own),
        "setup": " && ".join(
            f"({_inside(f, r.setup)})" for f, r in zip(folders, own_rules, strict=True) if r.setup
        )
        or None,
        "carry": tuple(
            f"{f}/{path}" for f, own in zip(folders, own_rules, strict=True) for path in own.carry
        ),
        "invariants": tuple(dict.fromkeys(rule for own in own_rules for rule in own.invariants)),
        "hidden": own_rules[0].hidden and str(rules.hidden_folder(own_rules[0], members[0])),
    }
    # What a flag or a variable says is meant for the whole.
    overridden = request.flags.keys() | config.variables_layer().keys()
    wanted = own_rules[0].replace(**{key: value for key, value in gathered.items() if key not in overridden})
    tell(f"The agent and the checks work in a folder that holds {', '.join(folders)}.")
    if dirty := await combined.dirty_paths():
        tell(f"Starting from each HEAD, without uncommitted changes such as {dirty[0]}.")
    return replace(request, repo=git_dir, base="HEAD", rules=wanted)


async def _checks(app: Installation, member: Repository, own: Config) -> tuple[str, ...]:
    async with scratch_ledger(app.home, member) as ledger:
        return own.checks or tuple(filter(None, [await rules.detected_check(ledger, await member.commit())]))


def _inside(folder: str, command: str) -> str:
    return f"cd {shlex.quote(folder)} && {command}"

"""`gema0 init`: a configuration and the notes templates. It never overwrites a file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gema0.agents import presets
from gema0.notes.folder import Notes
from gema0.service import config
from gema0.service.installation import Installation
from gema0.service.running import launch, rules
from gema0.service.running.scratch import scratch_ledger
from gema0.workspace.combined import open_any
from gema0.workspace.files import write_atomic
from gema0.workspace.repository import Repository

_CONFIG = """\
# Gema0's rules for this repository. They are frozen when a run starts.
{agent}
{checks}
# setup = "uv sync"            # once per fresh work tree
# carry = [".env"]             # ignored paths that a work tree needs
# invariants = ["No new dependencies"]

[limits]
max_iterations = 30
turn_timeout = "30m"
check_timeout = "15m"
max_time = "4h"
"""
_NO_AGENT = '# agent = "claude"           # or cursor, gemini, codex, opencode'
_NO_CHECKS = '# checks = ["pytest"]        # what proves the work'


@dataclass(frozen=True)
class Initialised:
    written: list[Path]
    check: str | None
    agents: list[str]


async def initialise(
    app: Installation, path: str | Path | None, *, agent: str | None = None, checks: Sequence[str] = ()
) -> Initialised:
    repo = await open_any(Path(path or app.settings.git_root or Path.cwd()))
    agents, check = [agent.name for agent in presets.installed()], await find_check(app, repo)
    notes = Notes(launch.notes_folder(repo, app.settings.notes_dir))
    written = [notes.path / name for name in notes.add_templates()]
    if not (file := repo.root / config.REPO_CONFIG).exists():
        agent, checks = agent or next(iter(agents), None), checks or list(filter(None, [check]))
        agent_line = f"agent = {json.dumps(agent, ensure_ascii=False)}" if agent else _NO_AGENT
        checks_line = f"checks = {json.dumps(checks, ensure_ascii=False)}" if checks else _NO_CHECKS
        write_atomic(file, _CONFIG.format(agent=agent_line, checks=checks_line))
        written.insert(0, file)
    return Initialised(written, check, agents)


async def find_check(app: Installation, repo: Repository) -> str | None:
    if (head := await repo.find("HEAD")) is None:
        return None
    async with scratch_ledger(app.home, repo) as ledger:
        return await rules.detected_check(ledger, head)

"""`gema0 init`: a first configuration. It never overwrites a file."""

import json
import os
import re
import shutil
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gema0.agents import presets
from gema0.core.errors import InputError
from gema0.notes.folder import Notes
from gema0.notes.queue import Queue
from gema0.proof.languages import detection
from gema0.proof.languages.project import Detected
from gema0.service import config, rules, subfolders
from gema0.service.installation import Installation
from gema0.service.runs import launch
from gema0.workspace import carry, platform, python_env
from gema0.workspace.combined import open_any
from gema0.workspace.files import write_atomic
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

_BOM = "\ufeff"
_LIMITS = """
[limits]
max_iterations = 30
turn_timeout = "30m"
check_timeout = "15m"
max_time = "4h"
"""


@dataclass(frozen=True)
class Initialised:
    written: list[Path]
    check: str | None
    agents: list[str]
    # What else was detected, and what is missing for it.
    remarks: tuple[str, ...] = ()


async def initialise(
    app: Installation, path: str | Path | None, *, agent: str | None = None, checks: Sequence[str] = ()
) -> Initialised:
    said, written = list[str](), list[Path]()
    await rules.start_if_empty(app, path, said.append)
    repo = await open_any(rules.folder_for(app, path))
    folder, found, preview = await _detected(app, repo)
    configuration = config.Config()
    with suppress(InputError):  # `gema0 doctor` says what is wrong with it.
        configuration = await rules.for_repository(app, repo)
    agents = list(presets.available(configuration.agents))
    # The file is shared, so it names no agent of the user's own. It would also overrule the one that they chose.
    if not (agent or configuration.agent):
        agent = next((each.name for each in presets.installed()), None)
    # A server watches a repository that has this folder, and scripts drop tasks there.
    (notes := Notes(launch.notes_folder(repo, app.settings.notes_dir))).reserve()
    Queue(notes).folder("incoming").mkdir(parents=True, exist_ok=True)
    venvs = [repo.root / place / name for place in (folder, "") for name in carry.VENVS]
    # A venv that pip filled is lent to each tree. Its packages may be listed nowhere.
    if found and found.manager == platform.PYTHON and any(map(python_env.is_venv, venvs)):
        found = _for_venv(found, venvs)
    if not (file := repo.root / folder / config.REPO_CONFIG).exists():
        write_atomic(file, _config(agent, checks, found, preview))
        written.append(file)
    remarks = (
        *said,
        *(_remarks(found) if found else ()),
        *([f"Detected the preview: {preview}"] if preview else ()),
    )
    return Initialised(written, next(iter(found.checks), None) if found else None, agents, remarks)


def reconfigure(file: Path, wanted: Mapping[str, str | list[str]]) -> dict[str, object]:
    """Sets keys in a gema0.toml, and keeps its comments and all else. Returns the keys that it changed."""
    import tomlkit  # Needed only here.

    present = config.combined(config.file_layer(file)).model_dump(mode="json") if wanted else {}
    changes: dict[str, object] = {key: value for key, value in wanted.items() if value != present[key]}
    if not changes:
        return {}
    if file.is_symlink():
        raise InputError(f"{file} is a link, so it was not changed. Edit the file that it leads to.")
    # TOML knows no line end that is a lone CR, though the settings are read with one.
    typed = re.sub(r"\r(?!\n)", "\n", file.read_bytes().decode())
    document = tomlkit.parse(typed.removeprefix(_BOM))
    for key, value in changes.items():
        old = document.get(key)
        if isinstance(old, list) and isinstance(value, list) and value[: len(old)] == old:
            old.extend(value[len(old) :])  # The comments inside it stay.
        else:
            document[key] = value
    if "agent" in changes and present["agent"] and document.pop("model", None):
        changes["model"] = None  # It was the other agent's.
    text = re.sub(r"\r?\n", "\r\n" if "\r\n" in typed else "\n", tomlkit.dumps(document))
    write_atomic(file, _BOM * typed.startswith(_BOM) + text, mode=stat.S_IMODE(file.stat().st_mode))
    return changes


async def _detected(app: Installation, repo: Repository) -> tuple[str, Detected | None, str | None]:
    """Returns the folder in which gema0.toml belongs, and the checks, set-up and preview detected there."""
    configured = (f for f in subfolders.upwards(repo.start) if (repo.root / f / config.REPO_CONFIG).exists())
    if (head := await repo.find("HEAD")) is None:
        return next(configured, ""), None, None
    async with scratch_git(app.home, repo) as private_git:
        project = await detection.project_at(private_git, head, repo.start)
        folder = max(next(configured, ""), await subfolders.with_manifest(project), key=len)
        project = replace(project, folder=folder)
        return folder, await detection.detect(project), await detection.preview(project)


def _for_venv(found: Detected, venvs: list[Path]) -> Detected:
    """Keeps only the linters that the user has installed, for a project with no set-up."""
    path = os.pathsep.join([*(str(venv / platform.VENV_BIN) for venv in venvs), os.environ.get("PATH", "")])
    every = (*found.linters, *found.optional_linters)
    usable = tuple(line for line in every if shutil.which(line.split()[0], path=path))
    return replace(
        found, setup=None, linters=usable, optional_linters=tuple(x for x in every if x not in usable)
    )


def _config(agent: str | None, checks: Sequence[str], found: Detected | None, preview: str | None) -> str:
    def line(key: str, value: str | Sequence[str] | None, example: str, comment: str) -> str:
        if value:
            return f"{key} = {json.dumps(value, ensure_ascii=False)}"
        return f"{f'# {key} = {example}':<30} # {comment}"

    optional = found.optional_linters if found else ()
    lines = [
        "# Gema0's rules for this project. They are frozen when a run starts.",
        line("agent", agent, '"claude"', "or cursor, gemini, codex, opencode"),
        line("checks", checks or (found.checks if found else None), '["pytest"]', "what proves the work"),
        *(f"# Once it is installed, add to the checks: {json.dumps(command)}" for command in optional),
        line("setup", found.setup if found else None, '"uv sync"', "once per fresh work tree"),
        *([line("preview", preview, "", "")] if preview else ()),
        line("carry", None, '[".env"]', "ignored paths that a work tree needs"),
        line("pass_env", None, '["DATABASE_URL"]', "variables that the checks need"),
        f"{'squash = true':<30} # accept and pr land one commit per run",
        line("invariants", None, '["No new dependencies"]', "what every agent is told"),
    ]
    return "\n".join([*lines, _LIMITS])


def _remarks(found: Detected) -> tuple[str, ...]:
    remarks = [f"Detected the check: {check}" for check in found.checks[1:]]
    if found.setup:
        remarks.append(f"Detected the set-up: {found.setup}")
    if found.setup and found.manager and not shutil.which(found.manager):
        remarks.append(f"The project uses {found.manager}, which is not installed. Install it.")
    return tuple(remarks)

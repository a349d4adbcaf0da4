"""What works on this machine, what is missing, and the remedy."""

import re
import shutil
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from gema0.agents import logins, own_sandbox, presets
from gema0.core.agent import AgentSpec
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.headline import baseline_headline
from gema0.core.text import format_duration
from gema0.notes.folder import BLOCK, Notes
from gema0.proof import preflight
from gema0.service import rules
from gema0.service.admin import editor_doctor, onboarding
from gema0.service.admin.panel_files import STATIC
from gema0.service.installation import Installation
from gema0.service.runs import launch, verification
from gema0.workspace import carry, platform
from gema0.workspace.git import Git
from gema0.workspace.repository import Repository

_OLDEST_GIT, _MERGING_GIT = (2, 32), (2, 38)
_LOW_DISK = 1024**3


class Diagnosis(Frozen):
    topic: str
    level: Literal["ok", "warning", "error"]
    text: str


async def diagnose_machine(app: Installation) -> list[Diagnosis]:
    found = [await _git(), _disk(app), _database(app), _panel(), await _sandbox(app), _agents()]
    if not await app.runtime.autonomy_is_on():
        remedy = "Run `gema0 autonomy on`." if app.settings.autonomy else "Unset GEMA0_AUTONOMY."
        found.append(Diagnosis(topic="autonomy", level="warning", text=f"Off, so every run blocks. {remedy}"))
    return found


async def diagnose(
    app: Installation, path: str | Path | None, notes: Path | None = None, *, run_checks: bool = False
) -> list[Diagnosis]:
    found = await diagnose_machine(app)
    try:
        repo = await rules.open_repository(app, path)
    except InputError as error:
        return [*found, Diagnosis(topic="repository", level="warning", text=str(error))]
    with suppress(InputError):  # Reported below, as the configuration's.
        configuration = await rules.for_repository(app, repo)
        if configuration.agent:
            agents = _agents(presets.resolve(configuration.agent, configuration.agents))
            found = [agents if each.topic == "agents" else each for each in found]
    found += [
        diagnosis async for diagnosis in diagnose_repository(app, repo, notes or app.settings.notes_dir)
    ]
    checks = [diagnosis.level for diagnosis in found if diagnosis.topic == "check"]
    if run_checks and checks:
        found += [diagnosis async for diagnosis in _try_checks(app, repo, can_start="warning" not in checks)]
    return found


async def _try_checks(app: Installation, repo: Repository, *, can_start: bool) -> AsyncIterator[Diagnosis]:
    try:
        baseline = await verification.baseline(app, repo, {})
    except InputError as error:
        text = (await app.masker()).mask(str(error))
        yield Diagnosis(topic="fresh tree", level="error" if can_start else "warning", text=text)
        return
    took = format_duration(sum(check.seconds for check in baseline.checks))
    level: Literal["ok", "warning"] = "ok" if baseline.status == "verified" else "warning"
    yield Diagnosis(
        topic="fresh tree", level=level, text=f"On HEAD, {baseline_headline(baseline)}. They take {took}."
    )
    if note := preflight.red_linters(baseline):
        yield Diagnosis(topic="fresh tree", level="warning", text=note)
    if baseline.status == "verified" and not baseline.tests.passed:
        text = (
            "No check reports a passing test, so work is verified by exit code only. "
            "If your runner can write JUnit XML, set `junit` in gema0.toml to that file."
        )
        yield Diagnosis(topic="fresh tree", level="warning", text=text)


async def _git() -> Diagnosis:
    try:
        said = await Git(Path.cwd())("--version")
    except InputError as error:
        return Diagnosis(topic="git", level="error", text=str(error))
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version >= _MERGING_GIT:
        return Diagnosis(topic="git", level="ok", text=said)
    text = f"{said}. Runs need 2.32, and merging needs 2.38. Upgrade git."
    return Diagnosis(topic="git", level="warning" if version >= _OLDEST_GIT else "error", text=text)


def _disk(app: Installation) -> Diagnosis:
    free = shutil.disk_usage(app.home.path).free
    text = f"{app.home.path}, {free / 1024**3:.1f} GiB free"
    if free < _LOW_DISK:
        return Diagnosis(topic="home", level="warning", text=f"{text}. Make room, or run `gema0 clean`.")
    return Diagnosis(topic="home", level="ok", text=text)


def _database(app: Installation) -> Diagnosis:
    kind = "Postgres" if app.db.is_shared else "SQLite"
    return Diagnosis(topic="database", level="ok", text=f"{kind}, {app.db.place}")


def _panel() -> Diagnosis:
    if (STATIC / "index.html").exists():
        return Diagnosis(topic="panel", level="ok", text="built; `gema0 serve` opens it")
    text = "Not built. With Node 20.19 or later, install Gema0 again, or run `./dev serve` in a clone."
    return Diagnosis(topic="panel", level="warning", text=text)


async def _sandbox(app: Installation) -> Diagnosis:
    try:
        reason = await app.why_unconfined()
    except InputError as error:
        return Diagnosis(topic="sandbox", level="error", text=str(error))
    if reason:
        text = own_sandbox.describe_unconfined(reason, presets.installed())
        return Diagnosis(topic="sandbox", level="warning", text=text)
    if problems := list(filter(None, map(logins.keychain_problem, presets.installed()))):
        return Diagnosis(topic="sandbox", level="warning", text=" ".join(problems))
    return Diagnosis(topic="sandbox", level="ok", text="bubblewrap works")


def _agents(*chosen: AgentSpec) -> Diagnosis:
    if agents := {agent.name: agent for agent in (*chosen, *presets.installed())}.values():
        return Diagnosis(topic="agents", level="ok", text=", ".join(f"{a.name} ({a.kind})" for a in agents))
    text = "None found. Install Cursor, Claude Code, Gemini CLI, Codex or OpenCode, or use --agent-command."
    return Diagnosis(topic="agents", level="warning", text=text)


async def diagnose_repository(
    app: Installation, repo: Repository, notes_dir: Path | None = None
) -> AsyncIterator[Diagnosis]:
    yield Diagnosis(topic="repository", level="ok", text=str(repo.root))
    try:
        configuration = await rules.for_repository(app, repo)
        names = (configuration.agent, configuration.architect, configuration.auditor)
        kinds = [
            presets.resolve(name, configuration.agents).kind
            for name in names
            if name and name.lower() not in ("rules", "auto")
        ]
        notes = Notes(launch.notes_folder(repo, notes_dir))
    except InputError as error:
        yield Diagnosis(topic="configuration", level="error", text=str(error))
        return
    checks = await onboarding.find_checks(app, repo, configuration)
    if not checks:
        yield Diagnosis(
            topic="check", level="warning", text='None detected. Set checks = ["..."] in gema0.toml.'
        )
    for check in checks:
        if configuration.setup or _can_start(check, repo.root, configuration.workdir):
            yield Diagnosis(
                topic="check", level="ok", text=check + ("" if configuration.checks else " (detected)")
            )
        else:
            yield Diagnosis(
                topic="check",
                level="warning",
                text=f"`{check}` is not installed. Install it, or set `setup` or `checks` in gema0.toml.",
            )
    if reason := notes.block_reason():
        yield Diagnosis(
            topic="notes", level="warning", text=f'{BLOCK} holds all runs: "{reason}". Delete it to go on.'
        )
    async for is_fine, text in editor_doctor.examine(
        repo.root, notes.path, app.home.path, is_used="desktop" in kinds
    ):
        yield Diagnosis(topic="editor", level="ok" if is_fine else "warning", text=text)


def _can_start(check: str, root: Path, workdir: str) -> bool:
    program = check.split()[0]
    if not re.fullmatch(r"[\w.+-]+", program) or program in ("cd", "export", "exit", "set", "if", "for", "."):
        return True  # Only the shell can tell.
    folders = [
        root / folder / tools
        for folder in ("", workdir)
        for tools in ("node_modules/.bin", *(f"{name}/{platform.VENV_BIN}" for name in carry.VENVS))
    ]
    return any(shutil.which(program, path=folder) for folder in (None, *folders))

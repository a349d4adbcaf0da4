"""What works on this machine, what is missing, and the remedy."""

import re
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gema0.agents import logins, own_sandbox, presets
from gema0.agents.desktop.driver_client import find_window
from gema0.core.errors import InputError
from gema0.core.headline import baseline_headline
from gema0.core.text import format_duration, one_line, telling_line
from gema0.core.verdict import Verdict
from gema0.notes.folder import BLOCK, Notes
from gema0.notes.window_map import WINDOW_MAP, find_file, load_window_map
from gema0.proof.preflight import linters
from gema0.proof.preflight.advice import Settings, line
from gema0.service import rules
from gema0.service.admin import fixing
from gema0.service.config import Config
from gema0.service.installation import STATIC, Installation
from gema0.service.runs import launch, verification
from gema0.workspace import carry, platform, sandbox
from gema0.workspace.git import Git
from gema0.workspace.repository import Repository

_OLDEST_GIT, _MERGING_GIT = (2, 32), (2, 38)
_LOW_DISK = 1024**3
_MOST_ERRORS = 5
_NO_CAUSE = (
    "No variable, ignored file or hidden path of yours mends that. A run must make it pass, unless you set "
    "tolerate_failing = true. If it passes in your terminal, `gema0 doctor --with-secrets` tries your real secrets too."
) + " A browser or SwiftPM may need GEMA0_SANDBOX=off." * platform.IS_MACOS


@dataclass(frozen=True)
class Diagnosis:
    topic: str
    level: Literal["ok", "warning", "error"]
    text: str


async def diagnose_machine(app: Installation) -> list[Diagnosis]:
    found = [
        await _git(),
        _disk(app),
        _database(app),
        _panel(),
        await _sandbox(app),
        await _machines_agents(app),
    ]
    if not await app.runtime.autonomy_is_on():
        remedy = "Run `gema0 autonomy on`." if app.settings.autonomy else "Unset GEMA0_AUTONOMY."
        found.append(Diagnosis("autonomy", "warning", f"Off, so every run blocks. {remedy}"))
    return found


async def diagnose(
    app: Installation,
    path: str | Path | None,
    notes: Path | None = None,
    *,
    run_checks: bool = False,
    fix: bool = False,
    with_secrets: bool = False,
) -> list[Diagnosis]:
    found = await diagnose_machine(app)
    try:
        repo = await rules.open_repository(app, path)
    except InputError as error:
        return [*found, Diagnosis("repository", "warning", str(error))]
    with suppress(InputError):  # Reported below, as the configuration's.
        agents = _agents(await rules.for_repository(app, repo))
        found = [agents if each.topic == "agents" else each for each in found]
    found += await diagnose_repository(app, repo, notes or app.settings.notes_dir)
    checks = [diagnosis.level for diagnosis in found if diagnosis.topic == "check"]
    if run_checks and checks:
        found += await _try_checks(
            app, repo, can_start="warning" not in checks, fix=fix, with_secrets=with_secrets
        )
    return found


async def _try_checks(
    app: Installation, repo: Repository, *, can_start: bool, fix: bool, with_secrets: bool
) -> list[Diagnosis]:
    found, notes = list[Diagnosis](), list[str]()

    def on_written(cause: str, settings: Settings) -> None:
        lines = "".join(f"\n  {line(key, value)}" for key, value in settings.items())
        found.append(Diagnosis("fixed", "ok", f"{cause} Wrote to gema0.toml, for you to commit:{lines}"))

    try:
        baseline = await (
            fixing.fix(app, repo, {}, on_written, notes.append, with_secrets=with_secrets)
            if fix
            else verification.baseline(app, repo, {}, notes.append, with_secrets=with_secrets)
        )
    except InputError as error:
        text = await app.mask("\n".join(filter(None, [str(error), "" if fix else error.advice])))
        return [*found, Diagnosis("fresh tree", "error" if can_start else "warning", text)]
    took = format_duration(sum(check.seconds for check in baseline.checks))
    text = f"On HEAD, {baseline_headline(baseline)}. They take {took}."
    if baseline.status == "verified":
        found.append(Diagnosis("fresh tree", "ok", text))
    else:
        advice = "" if with_secrets or app.settings.is_managed else f"\n{_NO_CAUSE}"
        found.append(Diagnosis("fresh tree", "warning", f"{text}{_errors(baseline)}{advice}"))
    for note in filter(None, [*notes[-1:], linters.warning(baseline)]):
        found.append(Diagnosis("fresh tree", "warning", note))
    if baseline.status == "verified" and not baseline.tests.passed:
        text = (
            "No check reports a passing test, so work is verified by exit code only. "
            "If your runner can write JUnit XML, set `junit` in gema0.toml to that file."
        )
        found.append(Diagnosis("fresh tree", "warning", text))
    return found


def _errors(baseline: Verdict) -> str:
    """Returns a line for each of the commonest errors, with a test that has it."""
    said = [(failure.test, failure.message) for failure in baseline.tests.failures]
    red = [(f"`{check.command}`", check.output) for check in baseline.checks if check.exit_code]
    by_error = defaultdict[str, list[str]](list)
    for name, text in said or red:
        by_error[telling_line(text, 300) or "no output"].append(name)
    commonest = sorted(by_error.items(), key=lambda pair: -len(pair[1]))[:_MOST_ERRORS]
    return "".join(f"\n  {one_line(names[0], 200)}: {error}" for error, names in commonest)


async def _git() -> Diagnosis:
    try:
        said = await Git(Path.cwd())("--version")
    except InputError as error:
        return Diagnosis("git", "error", str(error))
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    if version >= _MERGING_GIT:
        return Diagnosis("git", "ok", said)
    text = f"{said}. Runs need 2.32, and merging needs 2.38. Upgrade git."
    return Diagnosis("git", "warning" if version >= _OLDEST_GIT else "error", text)


def _disk(app: Installation) -> Diagnosis:
    free = shutil.disk_usage(app.home.path).free
    text = f"{app.home.path}, {free / 1024**3:.1f} GiB free"
    if free < _LOW_DISK:
        return Diagnosis("home", "warning", f"{text}. Make room, or run `gema0 clean`.")
    return Diagnosis("home", "ok", text)


def _database(app: Installation) -> Diagnosis:
    kind = "Postgres" if app.db.is_shared else "SQLite"
    return Diagnosis("database", "ok", f"{kind}, {app.db.place}")


def _panel() -> Diagnosis:
    if (STATIC / "index.html").exists():
        return Diagnosis("panel", "ok", "built; `gema0 serve` opens it")
    text = "Not built. With Node 20.19 or later, install Gema0 again, or run `./dev serve` in a clone."
    return Diagnosis("panel", "warning", text)


async def _sandbox(app: Installation) -> Diagnosis:
    try:
        reason = await app.why_unconfined()
    except InputError as error:
        return Diagnosis("sandbox", "error", str(error))
    if reason:
        text = own_sandbox.describe_unconfined(reason, presets.installed())
        return Diagnosis("sandbox", "warning", text)
    if problems := list(filter(None, map(logins.keychain_problem, presets.installed()))):
        return Diagnosis("sandbox", "warning", " ".join(problems))
    return Diagnosis("sandbox", "ok", f"{sandbox.NAME} works")


async def _machines_agents(app: Installation) -> Diagnosis:
    try:
        return _agents(await rules.for_server(app))
    except InputError:  # A broken configuration hides no installed program.
        return _agents(Config())


def _agents(configuration: Config) -> Diagnosis:
    found = presets.available(configuration.agents)
    if configuration.agent:
        chosen = presets.resolve(configuration.agent, configuration.agents)
        found = {chosen.name: chosen} | found
    if agents := found.values():
        return Diagnosis("agents", "ok", ", ".join(f"{a.name} ({a.kind})" for a in agents))
    text = "None found. Install one, such as Claude Code, Codex or Cursor, or use --agent-command."
    return Diagnosis("agents", "warning", text)


async def diagnose_repository(
    app: Installation, repo: Repository, notes_dir: Path | None = None
) -> list[Diagnosis]:
    found = [Diagnosis("repository", "ok", str(repo.root))]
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
        return [*found, Diagnosis("configuration", "error", str(error))]
    checks = (await rules.with_detected_in(app, repo, configuration, "HEAD")).checks
    if not checks:
        found.append(
            Diagnosis(
                "check",
                "warning",
                'None detected. Set checks = ["..."] in gema0.toml, unless a run is to bring the first tests.',
            )
        )
    for check in checks:
        if configuration.setup or _can_start(check, repo.root, configuration.workdir):
            found.append(Diagnosis("check", "ok", check + ("" if configuration.checks else " (detected)")))
        else:
            text = f"`{check}` is not installed. Install it, or set `setup` or `checks` in gema0.toml."
            found.append(Diagnosis("check", "warning", text))
    if reason := notes.block_reason():
        found.append(
            Diagnosis("notes", "warning", f'{BLOCK} holds all runs: "{reason}". Delete it to go on.')
        )
    return found + await _editor(repo.root, notes.path, app.home.path, is_used="desktop" in kinds)


async def _editor(root: Path, notes: Path, home: Path, *, is_used: bool) -> list[Diagnosis]:
    """Checks that pushes can reach the editor, and that it sees the notes. `is_used`: a desktop agent is set."""
    found, folders = list[Diagnosis](), {root}
    if is_used or find_file(WINDOW_MAP, notes, home):
        try:
            targets = load_window_map(notes, home).targets
        except InputError as error:
            found.append(Diagnosis("editor", "warning", str(error)))
        else:
            folders = {Path(t.folder).expanduser().resolve() if t.folder else root for t in targets.values()}
            for name, target in targets.items():
                title, problem = await find_window(target)
                text = f'{name} is the window "{title}"' if title else f"{name}: {problem}"
                found.append(Diagnosis("editor", "ok" if title else "warning", text))
    for folder in sorted(folders):
        if not notes.is_relative_to(folder):
            text = (
                f"The notes folder {notes} is not inside {folder}, which the editor has open, so the editor cannot "
                "@-mention its files. Move the notes there, or add their folder to the editor's workspace."
            )
            found.append(Diagnosis("editor", "warning", text))
    return found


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

"""Settles the rules for a run or a verification, and refuses bad ones before anything starts."""

from collections.abc import Callable
from pathlib import Path

from gema0.agents import presets
from gema0.core.errors import InputError
from gema0.proof.detect import detect_check
from gema0.service import config, managed
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.store import agents, workers
from gema0.workspace.combined import open_any
from gema0.workspace.files import paths_inside
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import Repository

Tell = Callable[[str], None]


async def open_repository(app: Installation, path: str | Path | None) -> Repository:
    repo = await open_any(Path(path or app.settings.git_root or Path.cwd()).expanduser())
    await repo.commit("HEAD")
    return repo


def configured(app: Installation, repository_layer: Layer, *overrides: Layer) -> Config:
    if "notify" in repository_layer:
        raise InputError(
            f"{config.REPO_CONFIG} cannot set [notify], whose command runs outside the sandbox. "
            f"Move it to {app.home.config}."
        )
    managed.vet_configuration(app, repository_layer)
    home_layer = config.file_layer(app.home.config)
    return config.combined(home_layer, repository_layer, config.variables_layer(), *overrides)


async def with_stored_agents(app: Installation, rules: Config) -> Config:
    theirs = presets.installed_elsewhere(await app.db.read(workers.agents)) if app.delegates else {}
    return rules.replace(agents=theirs | rules.agents | await app.db.read(agents.stored))


async def for_repository(app: Installation, repo: Repository, *overrides: Layer) -> Config:
    return await with_stored_agents(
        app, configured(app, config.file_layer(repo.root / config.REPO_CONFIG), *overrides)
    )


async def detected_check(ledger: Ledger, commit: str) -> str | None:
    return await detect_check(await ledger.files(commit), lambda path: ledger.read(commit, path))


async def completed(rules: Config, ledger: Ledger, base: str, tell: Tell) -> Config:
    """The rules with a check, detected if none was given, and with the hidden tests located."""
    if not rules.checks:
        check = await detected_check(ledger, base)
        if check is None:
            raise InputError(
                "No check was given, and none could be detected (pytest, unittest, npm, cargo, go, make). "
                'Give the command that proves the work: --check "COMMAND", or checks = ["COMMAND"] in gema0.toml.'
            )
        tell(f"No check was given. Detected: {check}")
        rules = rules.replace(checks=(check,))
    if rules.hidden:
        hidden = hidden_folder(rules, ledger.repo)
        if not hidden.is_dir() or not any(hidden.iterdir()):
            raise InputError(
                f"There are no hidden tests in {hidden}. Give --hidden a folder that holds them."
            )
        inside = paths_inside(ledger.repo.root, str(hidden))
        if ledger.repo.root.is_relative_to(hidden) or (
            inside and await ledger.git("ls-tree", base, "--", *inside)
        ):
            raise InputError(
                f"{hidden} is part of the repository, so the agent would see it. Move it outside."
            )
        rules = rules.replace(hidden=str(hidden))
    return rules


def hidden_folder(rules: Config, repo: Repository) -> Path:
    assert rules.hidden
    return (repo.root / Path(rules.hidden).expanduser()).resolve()

"""Resolves the rules for a run or a verification, and refuses bad ones before anything starts."""

import posixpath
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gema0.agents import presets
from gema0.core.auto_land import AutoLandRule
from gema0.core.errors import ForbiddenError, InputError
from gema0.core.policy import Policy
from gema0.proof.change.roles import is_prose, role_of
from gema0.proof.languages import detection, neighbours
from gema0.proof.languages.project import Detected
from gema0.service import config, managed, subfolders
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.store import agents, workers
from gema0.workspace import carry, new_repository, platform
from gema0.workspace.combined import open_any
from gema0.workspace.files import paths_inside
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git

Echo = Callable[[str], None]


def folder_for(app: Installation, path: str | Path | None) -> Path:
    return Path(path or app.settings.git_root or Path.cwd()).expanduser()


async def open_repository(app: Installation, path: str | Path | None) -> Repository:
    repo = await open_any(folder_for(app, path))
    await repo.commit("HEAD")
    return repo


async def start_if_empty(app: Installation, path: str | Path | None, echo: Echo) -> None:
    """Makes an empty folder a repository with a first commit. A folder with the user's files is left alone."""
    folder = folder_for(app, path)
    if not app.settings.is_managed and await new_repository.start(folder, ignoring=[config.REPO_CONFIG]):
        echo(f"{folder.resolve()} was empty. It is now a git repository with one empty commit.")


def configured(app: Installation, repository_layer: Layer, *overrides: Layer) -> Config:
    if "notify" in repository_layer:
        raise InputError(
            f"{config.REPO_CONFIG} cannot set [notify], whose command runs outside the sandbox. "
            f"Move it to {app.home.config}."
        )
    managed.vet_configuration(app, repository_layer)
    if "auto_land" in (home_layer := config.file_layer(app.home.config)):
        raise InputError(
            f"{app.home.config} cannot set [auto_land]. Commit it in a repository's {config.REPO_CONFIG}."
        )
    return config.combined(home_layer, repository_layer, config.variables_layer(), *overrides)


async def with_stored_agents(app: Installation, rules: Config) -> Config:
    theirs = presets.installed_elsewhere(await app.db.read(workers.agents)) if app.delegates else {}
    return rules.replace(agents=theirs | rules.agents | await app.db.read(agents.stored))


async def for_server(app: Installation) -> Config:
    """Returns the rules that hold outside any repository."""
    return await with_stored_agents(app, configured(app, {}))


async def for_repository(app: Installation, repo: Repository, *overrides: Layer) -> Config:
    """The rules in the user's checkout, for the folder from which it was opened."""

    async def read(path: str) -> Layer | None:
        if app.settings.is_managed and (repo.root / path).is_symlink():
            raise ForbiddenError(f"{path} is a link, which managed mode refuses. Make it a file.")
        return config.file_layer(repo.root / path) if (repo.root / path).exists() else None

    rules = configured(app, await subfolders.layer_for(repo.start, read), *overrides)
    if repo.start and not (rules.checks or rules.workdir) and (head := await repo.find("HEAD")):
        async with scratch_git(app.home, repo) as private_git:
            rules = await _in_folder_with_manifest(rules, private_git, head)
    return await with_stored_agents(app, await _with_neighbours(app, rules, repo))


async def for_commit(
    app: Installation, private_git: PrivateGitDir, commit: str, name: str, *overrides: Layer
) -> Config:
    """The rules as committed, so that a branch cannot loosen those by which it is judged."""
    read = partial(_layer_at, private_git, commit, name)
    rules = configured(app, await subfolders.layer_for(private_git.repo.start, read), *overrides)
    rules = await _with_neighbours(app, rules, private_git.repo, commit)
    return (
        rules if rules.checks or rules.workdir else await _in_folder_with_manifest(rules, private_git, commit)
    )


async def committed(private_git: PrivateGitDir, commit: str, workdir: str) -> Config:
    """Returns what a commit's own files say, with no flag, variable or setting. A broken file says nothing."""
    with suppress(InputError):
        return config.combined(
            await subfolders.layer_for(workdir, partial(_layer_at, private_git, commit, commit))
        )
    return Config()


async def auto_land_at(
    private_git: PrivateGitDir, commit: str, rules: Config, echo: Echo
) -> AutoLandRule | None:
    """Returns the rule for work on the user's `commit`, and says so if that is not the one in their checkout."""
    rule = (await committed(private_git, commit, rules.workdir)).auto_land
    if rule != rules.auto_land:
        counts = f"By that, {rule.described}" if rule else "That has none, so nothing lands by itself"
        echo(
            f"The [auto_land] in your checkout does not count, unless it is committed: the work begins on "
            f"{commit[:10]}. {counts}."
            if rules.auto_land
            else f"Your checkout has no [auto_land], but the work begins on {commit[:10]}. {counts}."
        )
    return rule


async def _layer_at(private_git: PrivateGitDir, commit: str, name: str, path: str) -> Layer | None:
    if (content := await private_git.read(commit, path)) is None:
        return None
    return config.toml_layer(content.decode("utf-8-sig", errors="replace"), f"{name}:{path}")


async def gained_checks(private_git: PrivateGitDir, policy: Policy, start: str, target: str) -> list[str]:
    """Returns the checks that the target's gema0.toml has gained since the work began. They bind the work."""

    async def checks_at(commit: str) -> tuple[str, ...]:
        content = await private_git.read(commit, posixpath.join(policy.workdir, config.REPO_CONFIG)) or b""
        text = content.decode("utf-8-sig", errors="replace")
        with suppress(InputError):  # Then the next run there says what is wrong with the file.
            return config.combined(config.toml_layer(text, config.REPO_CONFIG)).checks
        return ()

    known = {*policy.checks, *await checks_at(start)}
    return [check for check in await checks_at(target) if check not in known]


async def _with_neighbours(
    app: Installation, rules: Config, repo: Repository, commit: str | None = None
) -> Config:
    if app.settings.is_managed:  # Whoever can edit a manifest could then read another project.
        return rules
    return rules.replace(neighbours=await neighbours.named_by_manifests(repo, commit))


async def _in_folder_with_manifest(rules: Config, private_git: PrivateGitDir, commit: str) -> Config:
    project = await detection.project_at(private_git, commit, private_git.repo.start)
    if not (folder := await subfolders.with_manifest(project)):
        return rules
    return rules.replace(workdir=folder, readable=subfolders.seen_from(folder, rules.readable))


async def with_detected(rules: Config, private_git: PrivateGitDir, commit: str) -> Config:
    """Adds the project's tests to rules that have no check, and its set-up if the checkout has no packages."""
    if rules.checks:
        return rules
    found = await detection.detect(await detection.project_at(private_git, commit, rules.workdir))
    if found is None:
        return rules
    can_install = found.setup and found.manager and shutil.which(found.manager)
    if rules.setup or not can_install or _is_installed(private_git.repo.root, rules.workdir, found):
        return rules.replace(checks=found.essential)
    return rules.replace(checks=tuple(found.prefix + check for check in found.essential), setup=found.setup)


async def with_detected_in(app: Installation, repo: Repository, rules: Config, revision: str) -> Config:
    """Calls `with_detected` on a revision of the repository, if there is one by that name."""
    if rules.checks or (commit := await repo.find(revision)) is None:
        return rules
    async with scratch_git(app.home, repo) as private_git:
        return await with_detected(rules, private_git, commit)


def _is_installed(root: Path, workdir: str, found: Detected) -> bool:
    if found.manager == platform.PYTHON:
        return True  # With pip, the packages may be in any environment that is on PATH.
    names = carry.VENVS if found.prefix else ("node_modules", "vendor", "deps")
    return any(
        (root / folder / name).is_dir() for folder in (*subfolders.upwards(workdir), "") for name in names
    )


async def completed(
    rules: Config, private_git: PrivateGitDir, base: str, echo: Echo, *, may_be_new: bool = False
) -> Config:
    """The rules with a check, detected if none was given, and with the hidden tests located.

    With `may_be_new`, a new project needs none, since the work is checked by the tests that it adds.
    """
    if rules.workdir:
        if not await private_git.git("ls-tree", base, "--", rules.workdir):
            raise InputError(
                f"{rules.workdir} is not committed. Commit it.", advice="Or add --include-dirty."
            )
        echo(f"Working in {rules.workdir}.")
    if rules.neighbours:
        echo(f"A manifest names {', '.join(rules.neighbours)}, which every tree can read as it is now.")
    if not rules.checks:
        given, rules = rules, await with_detected(rules, private_git, base)
        if not (rules.checks or (may_be_new and await _is_new(private_git, base, rules.workdir))):
            raise InputError(
                "No check was given, and none could be detected. Give the command that proves the work.",
                advice='Use --check "COMMAND", or checks = ["COMMAND"] in gema0.toml.',
                field="checks",
            )
        echo(
            f"No check was given. Detected: {' and '.join(rules.checks)}"
            if rules.checks
            else "The project has no check yet, so the work has to bring its first tests."
        )
        if rules.setup != given.setup:
            echo(f"Nothing is installed in your checkout, so each tree is set up with: {rules.setup}")
    rules = await _with_detected_preview(rules, private_git, base)
    if folder := hidden_folder(rules, private_git.repo.root):
        hidden = Path(folder)
        if not hidden.is_dir() or not any(hidden.iterdir()):
            raise InputError(
                f"There are no hidden tests in {hidden}. Give --hidden a folder that holds them."
            )
        inside = paths_inside(private_git.repo.root, folder)
        if private_git.repo.root.is_relative_to(hidden) or (
            inside and await private_git.git("ls-tree", base, "--", *inside)
        ):
            raise InputError(
                f"{hidden} is part of the repository, so the agent would see it. Move it outside."
            )
        rules = rules.replace(hidden=folder)
    return rules


async def _is_new(private_git: PrivateGitDir, base: str, workdir: str) -> bool:
    """True for a project with no tests, which has either a known manifest or only such files as a README."""
    project = await detection.project_at(private_git, base, workdir)
    files = [path for path in project.files if not path.startswith(".") and path != config.REPO_CONFIG]
    if detection.has_manifest(project):
        return not any(role_of(path) == "test" for path in files)
    return all(is_prose(path) and "/" not in path for path in files)


async def _with_detected_preview(rules: Config, private_git: PrivateGitDir, base: str) -> Config:
    """Adds the project's `preview`, unless a gema0.toml has left that out."""
    if rules.preview:
        return rules
    project = await detection.project_at(private_git, base, rules.workdir)
    files = {config.REPO_CONFIG, posixpath.join(rules.workdir, config.REPO_CONFIG)}
    if any(file in project.all_files or (private_git.repo.root / file).exists() for file in files):
        return rules
    return rules.replace(preview=await detection.preview(project))


def hidden_folder(rules: Config, root: Path) -> str | None:
    return str((root / Path(rules.hidden).expanduser()).resolve()) if rules.hidden else None

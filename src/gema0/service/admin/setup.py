"""The steps from a new installation to its first run, and the autonomy switch."""

from importlib.metadata import version
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.fields import Location, Page, Sentence
from gema0.core.frozen import Frozen
from gema0.core.verdict import Verdict
from gema0.core.worker import Worker
from gema0.service import config, managed, rules
from gema0.service.accounts import access
from gema0.service.admin import doctor, fixing, onboarding
from gema0.service.admin.doctor import Diagnosis
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos
from gema0.service.runs import verification
from gema0.store import switches, workers
from gema0.workspace.repository import Repository


class Server(Frozen):
    version: str
    mode: Literal["standalone", "managed"]
    workspaces_root: str


class Autonomy(Frozen):
    enabled: bool


class RepoChoice(Frozen):
    repo_path: Location | None = None


class CheckRequest(RepoChoice):
    checks: list[Sentence] = []


class TrialRequest(CheckRequest):
    fix: bool = Field(
        False, description="Write what a fresh tree lacks to gema0.toml, as `gema0 doctor --fix`."
    )


class InitRequest(CheckRequest):
    agent: Sentence | None = None
    update: bool = Field(False, description="Also put the agent and the checks in a gema0.toml that exists.")


class RepoSurvey(Frozen):
    # Those that are configured, or else the one that was detected.
    checks: list[str]
    agent: str | None
    has_config: bool
    findings: list[Diagnosis]


class Written(Frozen):
    paths: list[str]


def server(app: Installation) -> Server:
    return Server(
        version=version("gema0"), mode=app.settings.mode, workspaces_root=str(app.settings.safe_root)
    )


async def ping(app: Installation) -> None:
    await app.db.read(switches.is_on, switches.AUTONOMY)


async def list_workers(app: Installation) -> Page[Worker]:
    """Lists the workers. Anyone may see them, since they explain why a run waits."""
    return Page(items=await app.db.read(workers.listed))


async def autonomy(app: Installation) -> Autonomy:
    return Autonomy(enabled=await app.runtime.autonomy_is_on())


async def set_autonomy(app: Installation, caller: User, params: Autonomy) -> Autonomy:
    access.require(caller, "operate", "switch autonomy")

    def turn(tx: Connection) -> None:
        told = access.changed(dict(params), {"enabled": switches.is_on(tx, switches.AUTONOMY)})
        switches.turn(tx, switches.AUTONOMY, params.enabled)
        access.announce(tx, caller, "autonomy.changed", enabled=params.enabled, **told)

    await app.db.write(turn)
    return await autonomy(app)


async def check_machine(app: Installation, caller: User) -> Page[Diagnosis]:
    access.require(caller, "oversee", "check the server's machine")
    return Page(items=await doctor.diagnose_machine(app))


async def survey(app: Installation, caller: User, project_id: str, choice: RepoChoice) -> RepoSurvey:
    repo = await _repository(app, caller, project_id, choice)
    configuration = await rules.for_repository(app, repo)
    checks = (await rules.with_detected_in(app, repo, configuration, "HEAD")).checks
    return RepoSurvey(
        checks=list(checks),
        agent=configuration.agent,
        has_config=(repo.root / config.REPO_CONFIG).exists(),
        findings=await doctor.diagnose_repository(app, repo),
    )


async def try_checks(app: Installation, caller: User, project_id: str, params: TrialRequest) -> Verdict:
    """Run the checks on HEAD as a run would, in a fresh tree."""
    repo = await _repository(app, caller, project_id, params)
    flags = config.flags_layer({"checks": params.checks})
    if not params.fix:
        return await verification.baseline(app, repo, flags)
    written: dict[str, object] = {}
    before = config.file_layer(repo.root / config.REPO_CONFIG)
    try:
        return await fixing.fix(app, repo, flags, lambda _, settings: written.update(settings))
    finally:
        if told := access.changed(written, before) if written else {}:
            await app.db.write(access.announce, caller, "project.initialised", project_id, None, **told)


async def write_templates(app: Installation, caller: User, project_id: str, params: InitRequest) -> Written:
    repo = await _repository(app, caller, project_id, params)
    file = repo.root / config.REPO_CONFIG
    before = config.file_layer(file) if params.update else {}
    wanted = {"agent": params.agent, "checks": params.checks} if params.update and file.exists() else {}
    changes = onboarding.reconfigure(file, {key: value for key, value in wanted.items() if value})
    done = await onboarding.initialise(app, repo.root, agent=params.agent, checks=params.checks)
    told = access.changed(changes, before)
    await app.db.write(access.announce, caller, "project.initialised", project_id, None, **told)
    return Written(paths=[str(path) for path in (*[file] * bool(changes), *done.written)])


async def _repository(app: Installation, caller: User, project_id: str, choice: RepoChoice) -> Repository:
    project = await projects.get(app, caller, project_id, "edit")
    folder = await repos.chosen(app, project, choice.repo_path)
    await managed.vet_repository(app, folder, project)
    return await Repository.open(folder)

"""Turns a request into a recorded run, with every rule frozen."""

import re
import secrets
import time
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from gema0.agents import presets
from gema0.core.agent import AgentSpec
from gema0.core.errors import ConflictError, InputError, TooLargeError
from gema0.core.news import News
from gema0.core.project import Project
from gema0.core.run import RunSpec, RunState
from gema0.core.text import counted, one_line, printable
from gema0.loop.trees import WORK
from gema0.service import config, managed
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.service.running import rules
from gema0.service.running.rules import Tell
from gema0.service.running.scratch import scratch_ledger
from gema0.store import runs, work_log
from gema0.store.projects import around, projects
from gema0.workspace.combined import Combined
from gema0.workspace.files import paths_inside
from gema0.workspace.ledger import Ledger
from gema0.workspace.repository import NOTES_FOLDER, Repository
from gema0.workspace.tree import Tree

LONGEST_GOAL = 500_000
_FILLER = {"a", "an", "the", "to", "of", "in", "for", "and", "that", "please"}
Chooser = Callable[[Sequence[str]], str]


@dataclass(frozen=True)
class RunRequest:
    goal: str
    repo: str | Path | None = None
    flags: Layer = field(default_factory=dict)
    agent_command: str | None = None
    include_dirty: bool = False
    in_place: bool = False
    notes_dir: Path | None = None
    # The project's notes folder, for an agent that works in the checkout. Others have notes in their tree.
    own_notes: Path | None = None
    project_id: str | None = None
    # Instead of HEAD and the user's uncommitted changes.
    base: str | None = None
    # Instead of all that is configured.
    rules: Config | None = None


async def create_run(
    app: Installation, request: RunRequest, tell: Tell, choose: Chooser | None = None
) -> RunState:
    run = RunState.new(await specify(app, request, tell, choose), time.time())
    await app.db.write(runs.create, run)
    return run


async def specify(
    app: Installation, request: RunRequest, tell: Tell, choose: Chooser | None = None
) -> RunSpec:
    goal = (await app.masker()).mask(_valid_goal(request.goal))
    repo = await rules.open_repository(app, request.repo)
    project, background = await app.db.read(_project, request.project_id, repo.root)
    if project:
        for checkout in repo.checkouts:
            await managed.vet_repository(app, checkout, project)
    if request.rules:
        wanted = await rules.with_stored_agents(app, request.rules)
    else:
        wanted = await rules.for_repository(app, repo, request.flags)
    executor = executor_for(wanted, request, tell, choose)
    architect, auditor = (_adviser(name, wanted) for name in (wanted.architect, wanted.auditor))
    run_id, in_place = new_run_id(goal), request.in_place or executor.works_in_editor
    if in_place and isinstance(repo, Combined):
        raise InputError(
            "A run over several repositories cannot work in place. Use an agent that is a program."
        )
    tree = repo.root if in_place else app.home.runs / run_id / WORK
    named = request.notes_dir or (None if request.rules else app.settings.notes_dir)
    if request.own_notes:
        named = request.own_notes if in_place else None
    notes = notes_folder(repo, named) if named else tree / NOTES_FOLDER

    head = base = await repo.commit(request.base or "HEAD")
    async with scratch_ledger(app.home, repo) as ledger:
        hidden = str(rules.hidden_folder(wanted, repo)) if wanted.hidden else None
        not_work = paths_inside(repo.root, str(notes), hidden, str(app.home.path))
        if request.base is None:
            base = await _base(ledger, head, not_work, tell, include_dirty=request.include_dirty or in_place)
        wanted = await rules.completed(wanted, ledger, base, tell)

    unconfined = await app.why_unconfined()
    if unconfined and app.settings.sandbox == "auto" and not app.delegates:
        tell(f"Running with no sandbox: {unconfined}.")
    agents = [agent for agent in (executor, architect, auditor) if agent]
    if wanted.limits.max_cost and (silent := [a.name for a in agents if not presets.reports_cost(a)]):
        tell(f"The cost limit cannot be enforced unless a price is reported, which {silent[0]} may not do.")
    return RunSpec(
        id=run_id,
        goal=goal,
        repo=str(repo.address),
        spans=tuple(map(str, repo.checkouts)) if isinstance(repo, Combined) else (),
        base=base,
        notes_dir=str(notes),
        executor=executor,
        architect=architect,
        auditor=auditor,
        policy=wanted.policy(),
        limits=wanted.limits,
        invariants=tuple(dict.fromkeys([*(project.invariants if project else ()), *wanted.invariants])),
        background=background,
        notify=wanted.notify,
        project_id=project.id if project else request.project_id,
        in_place=in_place,
        unconfined=unconfined,
        needs=(app.home.label,) if app.db.is_shared else (),
        dirty_on=head if base != head else None,
    )


def notice(spec: RunSpec, text: str) -> News:
    return News(
        at=time.time(), kind="run.notice", run_id=spec.id, project_id=spec.project_id, data={"text": text}
    )


def notes_folder(repo: Repository, named: Path | None) -> Path:
    folder = (repo.root / (named or Path(NOTES_FOLDER)).expanduser()).resolve()
    if repo.root.is_relative_to(folder) or folder.is_file():
        raise InputError(f"{folder} cannot be the notes folder. Give the notes a folder of their own.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    return folder


def new_run_id(goal: str) -> str:
    plain = unicodedata.normalize("NFKD", goal[:200].lower()).encode("ascii", "ignore").decode()
    words = [word[:12] for word in re.findall(r"[a-z0-9]+", plain) if word not in _FILLER]
    suffix = "".join(secrets.choice("abcdefghjkmnpqrstuvwxyz23456789") for _ in range(5))
    return "-".join([*(words[:3] or ["run"]), suffix])


def _project(tx: Connection, project_id: str | None, repo: Path) -> tuple[Project | None, str]:
    """The project that is named, or else the one whose workspace holds the repository; and its recent work."""
    project = projects.first(tx, projects.c.id == project_id) or around(tx, repo)
    return project, work_log.recent(tx, project.id) if project else ""


def _valid_goal(text: str) -> str:
    if len(text) > LONGEST_GOAL:
        raise TooLargeError(
            f"The goal is longer than {LONGEST_GOAL} characters. Put the details in the repository."
        )
    if goal := printable(text).strip():
        return goal
    raise InputError('The goal is empty. Say what should be done, as in: gema0 run "fix the median bug"')


def executor_for(wanted: Config, request: RunRequest, tell: Tell, choose: Chooser | None) -> AgentSpec:
    if request.agent_command is not None:
        if "agent" in request.flags or not request.agent_command.strip():
            raise InputError("Give either --agent NAME or --agent-command with a command.")
        return AgentSpec(name="command", command=request.agent_command, pass_env=wanted.pass_env)
    if wanted.agent:
        return presets.resolve(wanted.agent, wanted.agents)
    names = list(dict.fromkeys([*wanted.agents, *(agent.name for agent in presets.installed())]))
    if len(names) > 1 and choose:
        return presets.resolve(choose(names), wanted.agents)
    if len(names) > 1:
        raise InputError(f"There are several agents here: {', '.join(names)}. Choose one with --agent NAME.")
    tell(
        f"Using the agent {names[0]}."
        if names
        else "No agent is installed, so the work is yours (--agent manual)."
    )
    return presets.resolve(names[0] if names else "manual", wanted.agents)


def _adviser(name: str | None, wanted: Config) -> AgentSpec | None:
    return None if name is None or name.lower() == "rules" else presets.resolve(name, wanted.agents)


async def _base(ledger: Ledger, head: str, not_work: list[str], tell: Tell, *, include_dirty: bool) -> str:
    """HEAD, or a commit on top of it with the user's uncommitted changes. Their checkout is not touched."""
    ours = tuple(f"{path}/" for path in not_work)
    dirty = [path for path in await ledger.repo.dirty_paths() if not f"{path}/".startswith(ours)]
    if include_dirty:
        tree = await snapshot_of_checkout(ledger, head, not_work)
        if tree != await ledger.tree_of(head):
            tell("Starting from your uncommitted changes.")
            return await ledger.commit(tree, [head], "Changes that were uncommitted when the run began\n")
    elif left_out := [path for path in dirty if path != config.REPO_CONFIG and "__pycache__/" not in path]:
        tell(
            f"Starting from HEAD, without your uncommitted changes in {counted(len(left_out), 'path')} "
            f"({', '.join(left_out[:3])}). Add --include-dirty to start from them."
        )
    return head


async def ready_checkout(
    app: Installation, spec: RunSpec, repo: Repository, start: str, saved: Sequence[str]
) -> None:
    """An agent in an editor finds `start` in the checkout. Files are replaced only if a `saved` tree holds them."""
    async with scratch_ledger(app.home, repo) as ledger:
        not_work = paths_inside(repo.root, spec.notes_dir, spec.policy.hidden, str(app.home.path))
        present = await snapshot_of_checkout(ledger, start, not_work)
        if present not in (*saved, await ledger.tree_of(start)):
            edited = ", ".join(change.path for change in await ledger.changes(start, present))
            raise ConflictError(
                f"Its agent works in {repo.root}, which differs from where the work starts in "
                f"{one_line(edited, 200)}. Finish or undo those edits."
            )
        await Tree(ledger, repo.root, "checkout").switch(present, start)


async def snapshot_of_checkout(ledger: Ledger, head: str, not_work: list[str]) -> str:
    checkout = Tree(ledger, ledger.repo.root, "checkout")
    checkout.keep(not_work)
    await checkout.adopt(head)
    return await checkout.snapshot()

"""Turns a request into a recorded run, with every rule frozen."""

import re
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection

from gema0.agents import logins, own_sandbox, presets
from gema0.core.advice import TerminalAdvice
from gema0.core.errors import ConflictError, InputError, TooLargeError
from gema0.core.project import Project
from gema0.core.run import RunSpec
from gema0.core.stream_event import StreamEvent
from gema0.core.text import counted, is_blank, listed, one_line, printable
from gema0.loop.trees import WORK
from gema0.proof.steps.hygiene.withheld import withhold
from gema0.service import config, managed, rules
from gema0.service.config import Config, Layer
from gema0.service.installation import Installation
from gema0.service.rules import Echo
from gema0.service.runs import branch_names, roles, upstream
from gema0.service.runs.roles import Chooser
from gema0.store import work_log
from gema0.store.projects import around, projects
from gema0.workspace.combined import Combined
from gema0.workspace.files import paths_inside
from gema0.workspace.objects import ObjectStore
from gema0.workspace.private_git import PRIVATE_GIT, UNCOMMITTED_AT_START, PrivateGitDir
from gema0.workspace.repository import NOTES_FOLDER, Repository
from gema0.workspace.scratch import scratch_git
from gema0.workspace.tree import Tree

LONGEST_GOAL = 500_000
_FILLER = {"a", "an", "the", "to", "of", "in", "for", "and", "that", "please"}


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
    is_base_by_choice: bool = False  # A person named `base`, and the checkout may be elsewhere.
    issue: str | None = None  # The URL of the issue that the goal came from.
    race: Sequence[str] = ()  # The other agents that get the same goal.
    background: str = ""  # What its agents should know besides the goal.
    # The user's commit whose [auto_land] counts, if `base` may hold work that nobody has reviewed.
    users_base: str | None = None


async def specify(
    app: Installation, request: RunRequest, echo: Echo, choose: Chooser | None = None
) -> RunSpec:
    goal = await app.mask(valid_goal(request.goal))
    repo = await rules.open_repository(app, request.repo)
    project, background = await app.db.read(_project, request.project_id, repo.root)
    if project:
        for checkout in repo.checkouts:
            await managed.vet_repository(app, checkout, project)
    configuration = await rules_for(app, request, repo)
    if request.agent_command is not None and "agent" in request.flags:
        raise InputError("Give either --agent NAME or --agent-command with a command.")
    executor = roles.executor_for(configuration, request.agent_command, echo, choose)
    architect, own = (
        roles.adviser(configuration.architect, configuration),
        roles.roles_with(executor, configuration),
    )
    fallback = roles.fallback_for(executor, configuration)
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

    if request.is_base_by_choice and (request.include_dirty or in_place):
        raise InputError(
            "A base cannot be named for work that starts from your checkout. Check it out instead."
        )
    branch_pattern = await branch_names.pattern_for(repo, configuration.branch, run_id, request.issue)
    revision, may_move = request.base or "HEAD", not (request.include_dirty or in_place)
    fetched = await upstream.newer_start(repo, revision, echo, fetch=configuration.fetch, may_move=may_move)
    head = base = fetched or await repo.commit(revision)
    async with scratch_git(app.home, repo) as private_git:
        hidden = rules.hidden_folder(configuration, repo.root)
        not_work = paths_inside(repo.root, str(notes), hidden, str(app.home.path))
        left_out: tuple[str, ...] = ()
        if request.base is None and (request.include_dirty or in_place):
            base = await _with_uncommitted(private_git, head, not_work, echo)
        elif not in_place:
            left_out = await _left_out(repo, request, not_work, echo)
        configuration = await rules.completed(configuration, private_git, base, echo, may_be_new=True)
        unconfined, auto_land = await app.why_unconfined(), configuration.auto_land
        if not isinstance(repo, Combined):  # That never lands by itself, and its rule only has it say so.
            auto_land = await rules.auto_land_at(private_git, request.users_base or head, configuration, echo)
        if base != head:
            await pin_start(app, repo, private_git.path, run_id, base)

    spec = RunSpec(
        id=run_id,
        goal=goal,
        may_answer="no" if request.flags.get("claims") else "yes",
        repo=str(repo.address),
        member_repos=tuple(map(str, repo.checkouts)) if isinstance(repo, Combined) else (),
        base=base,
        notes_dir=str(notes),
        **dict(own),
        architect=architect,
        fallback=fallback,
        base_branch=await _branch_of(repo, request.base),
        is_base_fetched=bool(fetched),
        branch_pattern=branch_pattern,
        issue=request.issue,
        squash=configuration.squash,
        auto_land=auto_land,
        policy=configuration.policy(),
        limits=configuration.limits,
        invariants=configuration.invariants,
        background=f"{request.background}\n\n{background}".strip(),
        notify=configuration.notify,
        project_id=project.id if project else request.project_id,
        in_place=in_place,
        unconfined=unconfined,
        needs=(app.home.label,) if app.db.is_shared else (),
        left_out=left_out,
        dirty_on=head if base != head else None,
    )
    _announce(app, spec, echo)
    return spec


async def rules_for(app: Installation, request: RunRequest, repo: Repository) -> Config:
    if request.rules:
        return await rules.with_stored_agents(app, request.rules)
    configuration = await rules.for_repository(app, repo, request.flags)
    is_other_agent = "agent" in request.flags and "model" not in request.flags
    return (
        configuration.replace(model=None) if is_other_agent else configuration
    )  # The configured model is the configured agent's.


def _announce(app: Installation, spec: RunSpec, echo: Echo) -> None:
    """Tells the person what they should know before any agent is paid."""
    auditor, unconfined = spec.auditor, spec.unconfined
    agents = list(spec.agents)
    if unconfined and app.settings.sandbox == "auto" and not app.delegates:
        echo(own_sandbox.describe_unconfined(unconfined, agents))
    if not (unconfined or app.delegates):
        for problem in {logins.keychain_problem(agent) for agent in agents} - {None}:
            echo(str(problem))
    if auditor and spec.auditor_is_automatic:
        echo(
            f"Once the proof holds, a fresh session of {auditor.name} audits the work against the goal. "
            'That usually costs one more turn; auditor = "rules" turns it off.'
        )
    if spec.limits.max_cost and (silent := [a.name for a in agents if not presets.reports_cost(a)]):
        echo(f"The cost limit cannot be enforced unless a price is reported, which {silent[0]} may not do.")


async def pin_start(app: Installation, repo: Repository, git_dir: Path, run_id: str, commit: str) -> None:
    """Pins a first commit made in `git_dir`. Until the run has its branch, nothing else keeps it from `git gc`."""
    objects = ObjectStore(git_dir, repo.git_dir / "objects")
    objects.hand_to(app.home.runs / run_id / PRIVATE_GIT)
    await repo.pin(run_id, commit, made_in=objects)


def notice(spec: RunSpec, text: str) -> StreamEvent:
    return StreamEvent(kind="run.notice", run_id=spec.id, project_id=spec.project_id, data={"text": text})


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


def valid_goal(text: str) -> str:
    if len(text) > LONGEST_GOAL:
        raise TooLargeError(
            f"The goal is longer than {LONGEST_GOAL} characters. Put the details in the repository."
        )
    if not is_blank(text):
        return printable(text).strip()
    raise InputError('The goal is empty. Say what should be done, as in: gema0 run "fix the median bug"')


async def _branch_of(repo: Repository, base: str | None) -> str | None:
    """The branch that a base names, if it does."""
    if base in (None, "HEAD"):
        return None if isinstance(repo, Combined) else await repo.current_branch()
    found = await repo.git("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", base or "")
    return found.split("/", 2)[2] if found.startswith(("refs/heads/", "refs/remotes/")) else None


async def uncommitted(repo: Repository, not_work: Sequence[str] = ()) -> list[str]:
    """Returns the paths of the user's uncommitted work."""
    ours = tuple(f"{path}/" for path in not_work)
    return [
        path
        for path in await repo.dirty_paths()
        if not f"{path}/".startswith(ours)
        and Path(path).name != config.REPO_CONFIG
        and "__pycache__/" not in path
    ]


async def _with_uncommitted(private_git: PrivateGitDir, head: str, not_work: list[str], echo: Echo) -> str:
    """A commit on top of HEAD with the user's uncommitted changes, if any. Their checkout is not touched."""
    snapshot = await snapshot_of_checkout(private_git, head, not_work)
    tree, withheld = await withhold(private_git, snapshot, base=head, parent=head)
    if withheld:
        raise InputError(
            f"Starting from the uncommitted changes would commit {withheld[0].located} "
            "Add it to .gitignore, and name it under `carry` if the checks need it; or commit it yourself."
        )
    if tree == await private_git.tree_of(head):
        return head
    taken = listed([change.path for change in await private_git.changes(head, tree)])
    echo(f"Starting from your uncommitted changes. They will land with the work: {taken}.")
    return await private_git.commit(tree, [head], f"{UNCOMMITTED_AT_START}\n")


async def _left_out(
    repo: Repository, request: RunRequest, not_work: list[str], echo: Echo
) -> tuple[str, ...]:
    if request.base and not (request.is_base_by_choice or request.base == "HEAD"):
        return ()  # A plan or an earlier run chose the base, and the checkout has no part in it.
    paths = await uncommitted(repo, not_work)
    if paths:
        echo(
            f"Starting from {request.base or 'HEAD'}, without your uncommitted changes in "
            f"{counted(len(paths), 'path')} ({', '.join(paths[:3])})."
        )
    if paths and not request.base:
        echo(TerminalAdvice("Add --include-dirty to start from them."))
    return tuple(paths[:100])


async def ready_checkout(
    app: Installation, spec: RunSpec, repo: Repository, start: str, saved: Sequence[str]
) -> None:
    """Switches the checkout to `start` for an agent in an editor. It replaces only files that a `saved` tree holds."""
    async with scratch_git(app.home, repo) as private_git:
        not_work = paths_inside(repo.root, spec.notes_dir, spec.policy.hidden, str(app.home.path))
        present = await snapshot_of_checkout(private_git, start, not_work)
        if present not in (*saved, await private_git.tree_of(start)):
            edited = ", ".join(change.path for change in await private_git.changes(start, present))
            raise ConflictError(
                f"Its agent works in {repo.root}, which differs from where the work starts in "
                f"{one_line(edited, 200)}. Finish or undo those edits."
            )
        await Tree(private_git, repo.root, "checkout").switch(present, start)


async def snapshot_of_checkout(private_git: PrivateGitDir, head: str, not_work: list[str]) -> str:
    checkout = Tree(private_git, private_git.repo.root, "checkout")
    checkout.keep(not_work)
    await checkout.adopt(head)
    return await checkout.snapshot()

"""Decides which workers may take a run, and sends its base to the git remote if they share no disk."""

from collections.abc import Iterable
from pathlib import Path

from gema0.agents import presets
from gema0.core.advice import TerminalAdvice
from gema0.core.errors import InputError
from gema0.core.run import Origin, RunSpec, RunState
from gema0.core.text import one_line
from gema0.core.worker import AGENT, DESKTOP, HOME
from gema0.service.installation import Installation
from gema0.service.projects import repos, transfers
from gema0.service.rules import Echo
from gema0.store import workers
from gema0.store.projects import repos as repo_records
from gema0.workspace.repository import Repository


async def placed(
    app: Installation,
    run: RunState,
    echo: Echo,
    *,
    labels: Iterable[str] = (),
    source: str = "",
    may_stay: bool = True,
) -> RunState:
    """With `may_stay`, nothing is pushed while every worker has this home folder."""
    spec = run.spec
    agents = spec.agents
    needs = {*labels, *(AGENT + agent.name for agent in agents if presets.is_preset(agent))}
    needs |= {DESKTOP for agent in agents if agent.kind == "desktop"}
    alive = [w for w in await app.db.read(workers.listed) if w.health == "healthy" and w.takes_from(source)]
    if app.db.is_shared and may_stay and alive and all(app.home.label in each.labels for each in alive):
        needs.add(app.home.label)
    elif app.db.is_shared:
        url, _ = await repos.origin(Path(spec.repo)) if not spec.spans else (None, None)
        if not (tie := await _tie_to_this_machine(spec, url)) and url:
            try:
                spec = spec.replace(origin=await _sent(app, run, url), unconfined=None)
            except InputError as error:
                if not any(app.home.label in each.labels for each in alive):
                    raise
                tie = f"its branch cannot be pushed to origin ({one_line(str(error), 300)})"
        if tie:
            echo(f"Only a worker with this machine's home folder can take this run, because {tie}.")
            needs.add(app.home.label)
    if not any(needs <= set(each.labels) for each in alive):
        wanted = sorted(need for need in needs if not need.startswith(HOME))
        echo(f"The run waits for a worker{' with ' * bool(wanted)}{', '.join(wanted)}.")
        echo(TerminalAdvice("Start `gema0 worker`."))
    return run.replace(spec=spec.replace(needs=tuple(sorted(needs))))


async def _tie_to_this_machine(spec: RunSpec, url: str | None) -> str | None:
    if spec.spans:
        return "it spans several repositories"
    repo = await Repository.open(Path(spec.repo))
    ties = {
        "the repository has no remote called origin": url is None,
        "it starts from uncommitted changes, which would have to be pushed": spec.dirty_on,
        "it starts from commits that you have not pushed": url and await _has_unpushed(repo, spec.base),
        "the rivals of a race run each other's tests": spec.race,
        "its agent works in the folder that an editor has open": spec.in_place,
        "its hidden tests or `carry` paths are on this machine alone": spec.policy.hidden
        or spec.policy.carry,
        "the repository has submodules": (repo.root / ".gitmodules").exists(),
        "the repository uses Git LFS": (repo.git_dir / "lfs" / "objects").exists(),
    }
    return next((tie for tie, holds in ties.items() if holds), None)


async def _has_unpushed(repo: Repository, base: str) -> bool:
    """Whether the user has commits of their own under `base` that origin lacks. Runs' work was shown and screened."""
    theirs = await repo.git("rev-parse", "--exclude=gema0/*", "--branches", "HEAD")
    own = await repo.git("merge-base", "--all", base, *theirs.split(), ok=(0, 1))
    query = ("rev-list", "-1", "--no-merges", "--invert-grep", "--grep=^Gema0-Run: ")
    return bool(own and await repo.git(*query, *own.split(), "--not", "--remotes=origin"))


async def _sent(app: Installation, run: RunState, url: str) -> Origin:
    spec = run.spec
    known = await app.db.read(
        repo_records.first, repo_records.c.project_id == spec.project_id, repo_records.c.url == url
    )
    ref = f"{run.head}:refs/heads/{spec.branch}"
    key_id = await transfers.send(app, spec, url, ref, known.ssh_key_id if known else None)
    return Origin(url=url, ssh_key_id=key_id)

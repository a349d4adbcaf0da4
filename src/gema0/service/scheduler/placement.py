"""Decides which workers may take a run, and sends its base to the git remote if they share no disk."""

import re
from collections.abc import Iterable
from pathlib import Path

from gema0.agents import presets
from gema0.core.advice import TerminalAdvice
from gema0.core.errors import InputError
from gema0.core.run import Origin, RunSpec, RunState
from gema0.core.text import counted, one_line
from gema0.core.worker import AGENT, DESKTOP, HOME
from gema0.service.accounts.keys import KeyUse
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
    """Readies a run for the workers. With `may_stay`, nothing is pushed while all of them have this home folder."""
    spec = run.spec
    agents = spec.agents
    needs = {*labels, *(AGENT + agent.name for agent in agents if presets.is_preset(agent))}
    needs |= {DESKTOP for agent in agents if agent.kind == "desktop"}
    alive = [w for w in await app.db.read(workers.listed) if w.health == "healthy" and w.takes_from(source)]
    if app.db.is_shared and may_stay and alive and all(app.home.label in each.labels for each in alive):
        needs.add(app.home.label)
    elif app.db.is_shared:
        url, _ = await repos.origin(Path(spec.repo)) if not spec.member_repos else (None, None)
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
        missing_labels = sorted(need for need in needs if not need.startswith(HOME))
        echo(f"The run waits for a worker{' with ' * bool(missing_labels)}{', '.join(missing_labels)}.")
        echo(TerminalAdvice("Start `gema0 worker`."))
    return run.replace(spec=spec.replace(needs=tuple(sorted(needs))))


async def _tie_to_this_machine(spec: RunSpec, url: str | None) -> str | None:
    if spec.member_repos:
        return "it spans several repositories"
    repo = await Repository.open(Path(spec.repo))
    ties = {
        "the repository has no remote called origin": url is None,
        "the rivals of a race run each other's tests": spec.race,
        "its agent works in the folder that an editor has open": spec.in_place,
        "its hidden tests or `carry` paths are on this machine alone": spec.policy.hidden
        or spec.policy.carry,
        "the repository has submodules": (repo.root / ".gitmodules").exists(),
        "the repository uses Git LFS": (repo.git_dir / "lfs" / "objects").exists(),
    }
    return next((tie for tie, holds in ties.items() if holds), None)


async def _sent(app: Installation, run: RunState, url: str) -> Origin:
    spec = run.spec
    known = await app.db.read(
        repo_records.first, repo_records.c.project_id == spec.project_id, repo_records.c.url == url
    )
    last_key = known.ssh_key_id if known else None
    await _refuse_to_publish(app, spec, url, last_key)
    ref = f"{run.head}:refs/heads/{spec.branch}"
    key_id = await transfers.send(app, spec, url, ref, last_key)
    return Origin(url=url, ssh_key_id=key_id)


async def _refuse_to_publish(app: Installation, spec: RunSpec, url: str, last_key: str | None) -> None:
    """Refuses a run whose base holds changes of the user's that nobody has been shown and the remote lacks."""
    if spec.dirty_on:
        raise InputError(
            "It starts from uncommitted changes, which a worker could get only through origin. Push them first."
        )
    repo = await Repository.open(Path(spec.repo))
    of_runs = (f"--exclude={ref.removeprefix('refs/heads/')}" for ref in await repo.branches_of_runs())
    branches = (await repo.git("rev-parse", *of_runs, "--branches", "HEAD")).split()
    under = (await repo.git("merge-base", "--all", spec.base, *branches, ok=(0, 1))).split()

    async def count(published: list[str]) -> int:
        """Counts the unpublished commits under the run, except for those of earlier runs, which were screened."""
        query = (
            "rev-list",
            "--count",
            "--ignore-missing",
            "--no-merges",
            "--invert-grep",
            "--grep=^Gema0-Run: ",
        )
        asked = "".join(f"^{tip}\n" for tip in published).encode()
        return int(await repo.git(*query, *under, "--stdin", "--not", "--remotes=origin", stdin=asked))

    if under and await count([]):
        use = KeyUse(spec.project_id, spec.executor.name, "last", last_key)
        said = await transfers.call_remote(app, repo.root, url, use, ["ls-remote", "--heads", "--", url])
        if unpushed := await count(re.findall(r"^[0-9a-f]{40,}", said, re.MULTILINE)):
            raise InputError(
                f"It starts from {counted(unpushed, 'commit')} of yours that origin lacks. Push first."
            )

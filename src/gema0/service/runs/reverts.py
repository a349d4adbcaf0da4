"""Learns from a branch's history which accepted runs are reverted there, by `gema0 revert` or by `git revert`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from gema0.core.errors import ForbiddenError, InputError
from gema0.core.run import RunState
from gema0.service import managed
from gema0.service.installation import Installation
from gema0.store import events, runs
from gema0.workspace.git import GitError
from gema0.workspace.repository import Repository

TRAILER = "Gema0-Revert"
_BY_GEMA0 = re.compile(rf"^{TRAILER}: (\S+)", re.MULTILINE)
_BY_GIT = re.compile(r"^This reverts commit ([0-9a-f]{7,64})\b", re.MULTILINE)
_MOST_REVERTS = 1000


@dataclass(frozen=True)
class Revert:
    commit: str
    is_whole: bool  # `git revert` may have taken out only one of the run's commits.


async def refresh(app: Installation, run_ids: Iterable[str | None]) -> dict[str, Revert]:
    """Records for these runs what the history shows, and returns the reverts that stand."""
    branches, shown = await app.db.read(_by_branch, list(run_ids)), dict[str, Revert | None]()
    for (root, branch), accepted in branches.items():
        with suppress(InputError, ForbiddenError, GitError):  # The repository or the branch is gone.
            repo = await managed.open_repository(app, Path(root))
            found = await _on(repo, branch, since=min(accepted, key=lambda run: run.clock).spec.start)
            shown |= {run.id: found[run.id] for run in accepted if run.id in found}

    def changes(tx: Connection) -> dict[str, str | None]:
        commits = {key: revert.commit if revert else None for key, revert in shown.items()}
        return {key: new for key, new in commits.items() if runs.outcome_of(tx, key).reverted_as != new}

    def record(tx: Connection) -> None:
        for key, commit in changes(tx).items():
            runs.mark_reverted(tx, key, commit)
            events.emit(tx, "run.changed", runs.get(tx, key).spec.project_id, id=key)

    if await app.db.read(changes):
        await app.db.write(record)
    return {key: revert for key, revert in shown.items() if revert}


def _by_branch(tx: Connection, run_ids: list[str | None]) -> dict[tuple[str, str], list[RunState]]:
    branches = defaultdict[tuple[str, str], list[RunState]](list)
    for run in runs.by_id(tx, run_ids).values():
        if into := runs.outcome_of(tx, run.id).accepted_into:
            for root in run.spec.repos:
                branches[root, into].append(run)
    return branches


async def _on(repo: Repository, branch: str, since: str) -> dict[str, Revert | None]:
    """Returns the newest revert of each run, or None for a run whose reverts have all been reverted in turn."""
    tips = [await repo.commit(branch), *filter(None, [await repo.find(f"{branch}@{{upstream}}")])]
    query = ("log", "-z", "--topo-order", "--no-show-signature", f"-{_MOST_REVERTS}", "--format=%H%n%B")
    greps = "--grep=^This reverts commit ", f"--grep=^{TRAILER}: "
    undone, found = set[str](), dict[str, Revert | None]()
    for entry in await repo.git.fields(*query, *greps, "--ignore-missing", *tips, f"^{since}", "--"):
        commit, whole = entry.partition("\n")[0], _BY_GEMA0.findall(entry)
        named = [each for name in _BY_GIT.findall(entry) if (each := await repo.find(name))]
        stands = commit not in undone
        undone.update(named if stands else ())
        for key in (*whole, *[key for each in named for key in await _runs_in(repo, each)]):
            found[key] = found.get(key) or (Revert(commit, key in whole) if stands else None)
    return found


async def _runs_in(repo: Repository, commit: str) -> list[str]:
    """With all that the commit merged, if it is a merge."""
    parent = [f"^{commit}^"] if await repo.find(f"{commit}^") else []
    shown = "--format=%(trailers:key=Gema0-Run,valueonly)"
    return (await repo.git("log", "--no-show-signature", shown, commit, *parent)).split()

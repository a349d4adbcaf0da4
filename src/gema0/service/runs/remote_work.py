"""The work of a run that another machine did."""

from pathlib import Path

from gema0.core.run import RunState
from gema0.loop import remote_sync
from gema0.service.installation import Installation
from gema0.workspace.fence import fence_of
from gema0.workspace.repository import Repository


async def fetch_work(app: Installation, run: RunState) -> None:
    """Fetch the run's head into the repository where the run was made, onto a branch of the same name."""
    if run.spec.origin is None or not Path(run.spec.repo).is_dir():
        return
    repo, branch = await Repository.open(Path(run.spec.repo)), run.spec.branch
    if await repo.find(run.head) is None:
        fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head"]
        await remote_sync.call_remote(app.runtime, run.spec.origin, repo.root, fetch, [fence_of(branch)])
    tip = await repo.find(f"refs/heads/{branch}")
    is_behind = tip is None or (tip != run.head and await repo.contains(run.head, tip))
    if is_behind and branch not in await repo.checked_out_branches():
        await repo.set_branch(branch, run.head)

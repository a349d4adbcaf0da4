"""The changes that a person looks at before they decide."""

from pathlib import Path

from gema0.core.run import RunState
from gema0.core.text import clip
from gema0.service.installation import Installation
from gema0.service.running import travelled
from gema0.service.running.scratch import scratch_ledger
from gema0.store import runs
from gema0.workspace.combined import open_any

_SHOWN, LONGEST_DIFF = 20_000, 2_000_000


async def disputed_diff(app: Installation, name: str) -> str:
    """The diff of just those test files whose change waits for approval."""
    run = await app.db.read(runs.find, name)
    paths = {finding.path for finding in (run.verdict.blocking if run.verdict else ()) if finding.path}
    return await _diff(app, run, run.proof_base, sorted(paths), _SHOWN) if paths else ""


async def whole_diff(app: Installation, name: str) -> str:
    run = await app.db.read(runs.find, name)
    return await _diff(app, run, run.spec.base, [], LONGEST_DIFF)


async def _diff(app: Installation, run: RunState, base: str, paths: list[str], limit: int) -> str:
    if not Path(run.spec.repo).is_dir():
        return ""
    await travelled.bring_home(app, run)
    repo = await open_any(Path(run.spec.repo))
    if await repo.find(run.head) is None:
        return ""
    async with scratch_ledger(app.home, repo) as ledger:
        diff = await ledger.diff(base, run.head, paths)
    return clip((await app.masker()).mask(diff), limit).encode(errors="replace").decode()

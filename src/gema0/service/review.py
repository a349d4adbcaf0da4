"""The changes that a person looks at before they decide."""

from pathlib import Path

from gema0.core.masking import Masker
from gema0.core.text import clip
from gema0.service.installation import Installation
from gema0.service.scratch import scratch_ledger
from gema0.store import runs
from gema0.workspace.combined import open_any
from gema0.workspace.environment import secret_values

_SHOWN = 20_000


async def disputed_diff(app: Installation, name: str) -> str:
    """The diff of just those test files whose change waits for approval."""
    run = await app.db.read(runs.find, name)
    paths = {finding.path for finding in (run.verdict.blocking if run.verdict else ()) if finding.path}
    if not paths or not Path(run.spec.repo).is_dir():
        return ""
    async with scratch_ledger(app.home, await open_any(Path(run.spec.repo))) as ledger:
        diff = await ledger.diff(run.proof_base, run.head, sorted(paths))
    return clip(Masker(secret_values()).mask(diff), _SHOWN)

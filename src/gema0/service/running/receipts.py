from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError
from gema0.loop.projection import RECEIPT
from gema0.proof.receipt import content_of, flaw
from gema0.service.installation import Installation
from gema0.store import runs
from gema0.workspace.combined import open_any
from gema0.workspace.files import read_typed
from gema0.workspace.repository import MEMBERS

LARGEST_RECEIPT = 64 * 1024 * 1024


@dataclass(frozen=True)
class Inspection:
    flaw: str | None
    public_key: str
    # The receipt holds, but the branch is no longer the commit that it speaks of.
    branch_moved_to: str | None = None


async def signed_receipt(app: Installation, name: str) -> str:
    """The document for a run, or the one in a file that `gema0 receipt --json` wrote."""
    if _is_file(name):
        return read_typed(Path(name), LARGEST_RECEIPT)
    run = await app.db.read(runs.find, name)
    if document := await app.db.read(runs.receipt, run.id):
        return document
    raise ConflictError(f"The run {run.id} is not done, so it has no receipt. See `gema0 status {run.id}`.")


async def inspect(app: Installation, name: str, public_key: str | None = None) -> Inspection:
    key = public_key or (await app.station.signing_key()).public
    document = await signed_receipt(app, name)
    if (found := flaw(document, key)) or _is_file(name):
        return Inspection(found, key)
    run, receipt = await app.db.read(runs.find, name), content_of(document)
    if (receipt.run, receipt.head) != (run.id, run.head):
        return Inspection(f"it speaks of {receipt.run} at {receipt.head[:10]}, not of this run's head", key)
    copy = Path(run.spec.notes_dir, RECEIPT)
    is_latest = (latest := await app.db.read(runs.newest_in, run.spec.notes_dir)) and latest.id == run.id
    if is_latest and copy.is_file() and (found := flaw(read_typed(copy, LARGEST_RECEIPT), key)):
        return Inspection(f"{found} (the copy in {copy})", key)
    tip = None
    if Path(run.spec.repo, MEMBERS if run.spec.spans else ".git").exists():
        tip = await (await open_any(Path(run.spec.repo))).find(f"refs/heads/{run.spec.branch}")
    return Inspection(None, key, tip if tip != receipt.head else None)


def _is_file(name: str) -> bool:
    return "." in name or Path(name).is_absolute()  # A run's id has no dot.

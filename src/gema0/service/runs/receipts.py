from dataclasses import dataclass
from pathlib import Path

from gema0.core.errors import ConflictError, NotFoundError
from gema0.core.phases import Phase
from gema0.core.text import counted
from gema0.loop.projection import RECEIPT
from gema0.proof.receipt import content_of, signature_problem
from gema0.service.installation import Installation
from gema0.store import receipts, runs
from gema0.workspace.combined import open_any
from gema0.workspace.files import read_typed
from gema0.workspace.repository import MEMBERS

LARGEST_RECEIPT = 64 * 1024 * 1024


@dataclass(frozen=True)
class Inspection:
    problem: str | None
    public_key: str
    # The receipt holds, but the branch is no longer the commit that it speaks of.
    branch_moved_to: str | None = None


async def signed_receipt(app: Installation, name: str, number: int | None = None) -> str:
    """Returns the signed receipt of a run, or the one in a file that `gema0 receipt --json` wrote."""
    if _is_file(name):
        return read_typed(Path(name), LARGEST_RECEIPT)
    run = await app.db.read(runs.find, name)
    if document := await app.db.read(receipts.get, run.id, number):
        return document
    if count := await app.db.read(receipts.count, run.id):
        raise NotFoundError(
            f"The run {run.id} has {counted(count, 'receipt')}. Give a number from 1 to {count}."
        )
    raise ConflictError(
        f"The run {run.id} {'only answered' if run.is_answered else 'is not done'}, so it has no receipt.",
        advice=f"See `gema0 status {run.id}`.",
    )


async def inspect(
    app: Installation, name: str, public_key: str | None = None, number: int | None = None
) -> Inspection:
    key = public_key or (await app.runtime.signing_key()).public
    document = await signed_receipt(app, name, number)
    if (found := signature_problem(document, key)) or _is_file(name):
        return Inspection(found, key)
    run, receipt = await app.db.read(runs.find, name), content_of(document)
    is_newest = document == await app.db.read(receipts.get, run.id)
    if receipt.run == run.id and not (is_newest and run.phase is Phase.DONE):
        # It holds for the commit that it names, and the run has gone on since.
        return Inspection(None, key, None if number or receipt.head == run.head else run.head)
    if (receipt.run, receipt.head) != (run.id, run.head):
        return Inspection(f"it speaks of {receipt.run} at {receipt.head[:10]}, not of this run's head", key)
    copy = Path(run.spec.notes_dir, RECEIPT)
    is_latest = (latest := await app.db.read(runs.newest_in, run.spec.notes_dir)) and latest.id == run.id
    if is_latest and copy.is_file() and (found := signature_problem(read_typed(copy, LARGEST_RECEIPT), key)):
        return Inspection(f"{found} (the copy in {copy})", key)
    tip = None
    if Path(run.spec.repo, MEMBERS if run.spec.member_repos else ".git").exists():
        tip = await (await open_any(Path(run.spec.repo))).find(f"refs/heads/{run.spec.branch}")
    return Inspection(None, key, tip if tip != receipt.head else None)


def _is_file(name: str) -> bool:
    return "." in name or Path(name).is_absolute()  # A run's id has no dot.

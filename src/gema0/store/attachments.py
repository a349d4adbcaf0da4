"""The content of a run's attachments: those that its state names, and those that one of its receipts does."""

import base64
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Boolean, Connection, Double, Integer, delete, insert, select, update

from gema0.core.run import Run, RunState
from gema0.core.sections import Attachment
from gema0.store.runs import runs
from gema0.store.schema import key, link, required, table

# A file is stored as base64 in parts, since a backup reads rows as JSON, a thousand at a time.
attachments = table(
    "run_attachments",
    link("run_id", "runs", primary_key=True),
    key("key"),
    key("part", Integer),
    required("content"),
    required("is_sealed", Boolean),
    required("stored_at", Double),
)
_c = attachments.c
_PART = 48 * 1024


def named_by(run: RunState | Run) -> dict[str, Attachment]:
    """Returns the agent's attachments and those of the claims, by key."""
    verdicts = [run.verdict, run.unaudited] if isinstance(run, RunState) else [run.verdict]
    claims = (claim for verdict in verdicts if verdict for claim in verdict.claims)
    every = (*run.attachments, *(each for claim in claims for each in claim.attachments))
    return {each.key: each for each in every}


def follow(tx: Connection, before: RunState, after: RunState, *, is_sealed: bool) -> None:
    """Stores the files that a run has gained, and drops those that neither it nor a receipt names any more."""
    named, of_run = named_by(after), _c.run_id == after.id
    if named.keys() != named_by(before).keys():
        tx.execute(delete(attachments).where(of_run, ~_c.is_sealed, _c.key.not_in(named)))
        stored = set(tx.scalars(select(_c.key).where(of_run, _c.part == 0)))
        for name in named.keys() - stored:
            with suppress(FileNotFoundError):  # An earlier one that has expired.
                add(tx, after.id, name, Path(named[name].path).read_bytes())
    if is_sealed and named:
        tx.execute(update(attachments).where(of_run, ~_c.is_sealed).values(is_sealed=True))


def add(tx: Connection, run_id: str, name: str, content: bytes) -> None:
    row = {"run_id": run_id, "key": name, "is_sealed": False, "stored_at": time.time()}
    parts = [content[start : start + _PART] for start in range(0, len(content) or 1, _PART)]
    rows = [row | {"part": n, "content": base64.b64encode(part).decode()} for n, part in enumerate(parts)]
    tx.execute(insert(attachments), rows)


def get(tx: Connection, run_id: str, name: str) -> bytes | None:
    query = select(_c.content).where(_c.run_id == run_id, _c.key == name).order_by(_c.part)
    parts = tx.scalars(query).all()
    return b"".join(map(base64.b64decode, parts)) if parts else None


def forget(tx: Connection, run_id: str) -> None:
    tx.execute(delete(attachments).where(_c.run_id == run_id))


def expire(tx: Connection, before: float) -> int:
    """Deletes the old attachments of one run that is done. Returns the number of rows."""
    is_old = (_c.stored_at < before) & _c.run_id.in_(select(runs.c.id).where(runs.c.phase == "done"))
    run_id = tx.scalar(select(_c.run_id).where(is_old, _c.part == 0).limit(1))
    return tx.execute(delete(attachments).where(is_old, _c.run_id == run_id)).rowcount if run_id else 0

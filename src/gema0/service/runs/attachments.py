"""Hands out a run's attachments. The database holds them, and the files in the home folder are copies."""

import asyncio

from gema0.core.accounts import User
from gema0.core.errors import NotFoundError
from gema0.core.run import Run
from gema0.core.sections import Attachment
from gema0.service.installation import Installation
from gema0.store import attachments
from gema0.workspace.files import write_atomic


async def content(app: Installation, caller: User, run_id: str, key: str) -> bytes:
    from gema0.service.accounts import access  # `gema0 status` does without it.

    run = await app.db.read(access.run, caller, run_id)
    if (found := await app.db.read(attachments.get, run.id, key)) is None:
        raise NotFoundError(
            "The run has no such attachment. A later turn has replaced it, or it has expired."
        )
    return found


async def on_this_machine(app: Installation, run: Run) -> Run:
    """Returns the run with paths that can be opened here, also if another worker made the files."""
    if not (named := attachments.named_by(run)):
        return run
    for key in named:
        path = app.home.attachments / key
        if not path.exists() and (found := await app.db.read(attachments.get, run.id, key)) is not None:
            await asyncio.to_thread(write_atomic, path, found)

    def here(each: Attachment) -> Attachment:
        return each.replace(path=str(app.home.attachments / each.key))

    if verdict := run.verdict:
        claims = [claim.replace(attachments=list(map(here, claim.attachments))) for claim in verdict.claims]
        run = run.replace(verdict=verdict.replace(claims=claims))
    return run.replace(attachments=tuple(map(here, run.attachments)))

"""Tells a person from an agent that runs Gema0 with that person's rights."""

import os

from sqlalchemy import Connection, select

from gema0.core.errors import ForbiddenError
from gema0.store.runs import runs
from gema0.store.sessions import sessions
from gema0.workspace import orphans


def refuse_agent(tx: Connection, action: str) -> None:
    """Raises if Gema0 started this process, for an agent or a check, also if the tag was cleared on the way."""
    owners = [owner.partition("@")[0] for owner in orphans.owners_of_parents()]
    if orphans.TAG in os.environ or any(
        tx.scalar(select(ids).where(ids.in_(owners))) for ids in (runs.c.id, sessions.c.id)
    ):
        raise ForbiddenError(
            f"Only a person can {action}, and Gema0 started this process for an agent or a check. "
            "Suggest it to the person instead."
        )

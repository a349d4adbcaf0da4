"""Finds the session that a run was started from."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_index("ix_messages_run_id", "messages", ["run_id"])

"""Work that lands by itself, and the commits in which a run was accepted and reverted."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "auto_landings",
        sa.Column("run_id", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("held_back", sa.JSON, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("was_queued", sa.Boolean, nullable=False),
        sa.Column("has_begun", sa.Boolean, nullable=False),
    )
    op.create_index("ix_auto_landings_status", "auto_landings", ["status"])
    op.add_column("runs", sa.Column("accepted_as", sa.Text))
    op.add_column("runs", sa.Column("reverted_as", sa.Text))

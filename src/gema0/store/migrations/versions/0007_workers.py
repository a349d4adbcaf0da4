"""Workers."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("labels", sa.JSON, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "version", "health")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("capacity", "running")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created_at", "seen_at", "expected_by")),
    )
    op.drop_column("run_queue", "offered_generation")

"""Plan items that span several repositories."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("plan_items", sa.Column("repo_paths", sa.JSON, nullable=False, server_default="[]"))

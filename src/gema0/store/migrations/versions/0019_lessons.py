"""Lets the work log hold lessons about a repository, which need not be in a project."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    with op.batch_alter_table("work_log") as table:
        table.alter_column("project_id", existing_type=sa.Text, nullable=True)
        table.add_column(sa.Column("kind", sa.Text))
        table.add_column(sa.Column("repo", sa.Text))
    op.create_index("ix_work_log_repo", "work_log", ["repo"])

"""Runs of whole plans."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "plan_runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("project_id", sa.Text, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("parallel", "generation")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created_at", "started_at", "cost_before")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("flags", "notify", "tracks")),
        *(sa.Column(name, sa.Double) for name in ("max_cost", "max_time", "ended_at", "lease_until")),
        *(sa.Column(name, sa.Text) for name in ("halt", "holder")),
    )
    op.create_index("ix_plan_runs_status", "plan_runs", ["status"])
    op.create_index("ix_plan_runs_project_id_id", "plan_runs", ["project_id", "id"])
    op.create_table(
        "plan_attempts",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("plan_run_id", sa.Text, sa.ForeignKey("plan_runs.id", ondelete="CASCADE"), nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("item_id", "repo", "state")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("checks", "conflicts")),
        sa.Column("follow_up", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text) for name in ("run_id", "reason", "problem")),
    )
    op.create_index("ix_plan_attempts_plan_run_id_id", "plan_attempts", ["plan_run_id", "id"])

"""The git bus."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "buses",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("project_id", sa.Text, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("url", "server_key", "runners_key")),
        *(sa.Column(name, sa.Text) for name in ("agent", "architect", "error", "board")),
        sa.Column("changes", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("project_id", "url", name="uq_buses_project_id_url"),
    )
    op.create_table(
        "tasks",
        sa.Column("id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("created_at", "planned_until")),
        sa.Column("project_id", sa.Text, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
        sa.Column("bus_id", sa.Text, sa.ForeignKey("buses.id", ondelete="CASCADE"), nullable=False),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("goal", "priority", "status", "advice", "request_hash")
        ),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("steps", "order", "progress")),
        *(sa.Column(name, sa.Text) for name in ("base", "runner", "architect", "idempotency_key")),
        *(sa.Column(name, sa.Text) for name in ("reason", "detail", "signed_state", "receipt")),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.UniqueConstraint("project_id", "idempotency_key", name="uq_tasks_project_id_idempotency_key"),
    )
    op.create_index("ix_tasks_project_id_id", "tasks", ["project_id", "id"])
    op.create_index("ix_tasks_bus_id_is_open", "tasks", ["bus_id", "is_open"])
    op.create_table(
        "webhook_deliveries",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("ix_webhook_deliveries_at", "webhook_deliveries", ["at"])

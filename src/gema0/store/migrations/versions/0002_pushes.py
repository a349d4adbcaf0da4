"""The push queue, proposals, notifications, note versions, and why a run is asked to stop."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.add_column("runs", sa.Column("stop_reason", sa.Text))
    op.add_column("runs", sa.Column("stop_cause", sa.Text))
    op.create_table(
        "pushes",
        sa.Column("id", SERIAL, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in ("notes_dir", "desktop", "target", "text", "priority", "status")
        ),
        *(sa.Column(name, sa.Text) for name in ("project_id", "run_id", "file", "key", "last_error")),
        sa.Column("automatic", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("next_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
    )
    for columns in (["run_id"], ["status"], ["notes_dir", "id"], ["notes_dir", "key"]):
        op.create_index(f"ix_pushes_{'_'.join(columns)}", "pushes", columns)
    op.create_table(
        "marks",
        sa.Column("notes_dir", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "proposals",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("run_id", sa.Text, sa.ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("iteration", sa.Integer),
    )
    op.create_index("ix_proposals_run_id", "proposals", ["run_id"])
    op.create_table(
        "outbox",
        sa.Column("id", SERIAL, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("target", sa.Text, nullable=False),
        sa.Column("payload", sa.JSON, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("next_at", sa.Double, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "note_versions",
        sa.Column("notes_dir", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("author", sa.Text),
        sa.Column("saved_at", sa.Double, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
    )

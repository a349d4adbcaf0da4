"""The lists and the labelled issues that a plan takes in."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    def required(kind: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, nullable=False) for name in names]

    def optional(kind: Any, *names: str) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind) for name in names]

    def link(name: str, to: str, on_delete: str, *, index: bool) -> sa.Column[str]:
        owner = sa.ForeignKey(f"{to}.id", ondelete=on_delete)
        return sa.Column(name, sa.Text, owner, nullable=on_delete == "SET NULL", index=index)

    def table(name: str, *items: sa.schema.SchemaItem) -> None:
        op.create_table(
            name, sa.Column("id", sa.Text, primary_key=True), *required(sa.Double, "created_at"), *items
        )

    op.add_column("plan_items", sa.Column("issue", sa.Text))
    table(
        "imported_tasks",
        link("project_id", "projects", "CASCADE", index=True),
        link("item_id", "plan_items", "SET NULL", index=True),
        *required(sa.Text, "source", "heading", "name", "text_digest", "state"),
        *required(sa.JSON, "awaited"),
    )
    table(
        "issue_labels",
        link("project_id", "projects", "CASCADE", index=True),
        link("user_id", "users", "SET NULL", index=False),
        *required(sa.Text, "name", "address"),
        *required(sa.Boolean, "by_operator", "is_followed"),
        *required(sa.JSON, "item_fields", "charges"),
        *required(sa.Integer, "generation"),
        *optional(sa.Text, "repo_path", "error", "holder"),
        *optional(sa.Integer, "daily_runs"),
        *optional(sa.Double, "daily_cost", "synced_at", "lease_until"),
    )
    table(
        "labelled_issues",
        link("label_id", "issue_labels", "CASCADE", index=False),
        link("item_id", "plan_items", "SET NULL", index=True),
        *required(sa.Integer, "number"),
        *required(sa.Text, "url", "title", "state", "judged", "text_digest", "commented"),
        *required(sa.Double, "labelled_at"),
        *optional(sa.Text, "problem"),
        *optional(sa.Integer, "superseded"),
        sa.UniqueConstraint("label_id", "number", name="uq_labelled_issues_label_id_number"),
    )

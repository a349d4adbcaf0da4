"""On whose rights a workspace overlaps that of another project."""

from itertools import combinations
from pathlib import PurePath

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    def link(name: str, to: str, *, is_key: bool) -> sa.Column[str]:
        owner = sa.ForeignKey(f"{to}.id", ondelete="CASCADE")
        return sa.Column(name, sa.Text, owner, nullable=False, primary_key=is_key)

    overlaps = op.create_table(
        "workspace_overlaps",
        link("project_id", "projects", is_key=True),
        link("host_id", "projects", is_key=True),
        link("user_id", "users", is_key=False),
    )
    run = op.get_bind().exec_driver_sql
    editors = {tuple(row) for row in run("SELECT project_id, user_id FROM members WHERE role != 'view'")}
    projects = run("SELECT id, owner_id, workspace FROM projects WHERE workspace IS NOT NULL ORDER BY id")
    # Who chose a workspace was not kept, so the owner of the younger project stands for them.
    rows = [
        {"project_id": guest.id, "host_id": host.id, "user_id": guest.owner_id}
        for host, guest in combinations(projects.all(), 2)
        if (host.owner_id == guest.owner_id or (host.id, guest.owner_id) in editors)
        and _overlap(PurePath(host.workspace), PurePath(guest.workspace))
    ]
    op.bulk_insert(overlaps, rows)


def _overlap(one: PurePath, other: PurePath) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)

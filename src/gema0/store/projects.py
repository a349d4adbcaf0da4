"""Projects, with their members, plans, work logs and repositories."""

import os
from pathlib import Path

from sqlalchemy import Column, Connection, UniqueConstraint, select, true

from gema0.core.accounts import MemberRole, User
from gema0.core.project import LogEntry, PlanItem, Project, Repo, SshKey
from gema0.store import accounts  # noqa: F401 - the foreign keys need its tables
from gema0.store.records import Records, Where
from gema0.store.schema import index, link, required, table

projects = Records(
    "projects",
    Project,
    "project",
    link("owner_id", "users", None, index=True),
    index("workspace"),
    unstored=["role"],
)
members = table(
    "members",
    link("project_id", "projects", primary_key=True),
    link("user_id", "users", primary_key=True, index=True),
    required("role"),
)
# A workspace that was chosen inside or around that of the host, by a user who could edit the host.
overlaps = table(
    "workspace_overlaps",
    link("project_id", "projects", primary_key=True),
    link("host_id", "projects", primary_key=True),
    link("user_id", "users"),
)
# Read items through `plans.py`: their status follows from their runs.
plan = Records(
    "plan_items",
    PlanItem,
    "plan item",
    link("project_id", "projects"),
    index("project_id", "id"),
    unstored=["completion", "cause"],
)
work_log = Records(
    "work_log",
    LogEntry,
    "log entry",
    link("project_id", "projects", nullable=True),
    index("project_id", "id"),
    index("repo"),
)
ssh_keys = Records("ssh_keys", SshKey, "SSH key")
repos = Records(
    "repos",
    Repo,
    "repository record",
    link("project_id", "projects"),
    link("ssh_key_id", "ssh_keys", "SET NULL"),
    UniqueConstraint("project_id", "repo_path"),
    unstored=["is_missing"],
)


def seen_by(user: User, project_id: Column[str]) -> Where:
    """Returns the condition that the column names a project which the user may see."""
    if user.may("oversee"):
        return true() if user.may("audit") else project_id.is_not(None)
    mine = projects.table.alias()
    own = select(mine.c.id).where(mine.c.owner_id == user.id)
    return project_id.in_(own.union_all(select(members.c.project_id).where(members.c.user_id == user.id)))


def memberships(tx: Connection, user: User, project_ids: list[str]) -> dict[str, MemberRole]:
    query = select(members.c.project_id, members.c.role).where(
        members.c.user_id == user.id, members.c.project_id.in_(project_ids)
    )
    return {row.project_id: row.role for row in tx.execute(query)}


def around(tx: Connection, folder: Path) -> Project | None:
    """The project whose workspace holds the folder; of nested ones, the innermost."""
    found = projects.all(tx, projects.c.workspace.in_([str(path) for path in (folder, *folder.parents)]))
    return max(found, key=lambda project: len(project.workspace or ""), default=None)


def overlapping(tx: Connection, folder: Path) -> list[Project]:
    """The projects whose workspace is the folder, holds it, or lies inside it."""
    inner = projects.c.workspace.startswith(os.path.join(folder, ""), autoescape=True)  # noqa: PTH118
    return projects.all(
        tx, inner | projects.c.workspace.in_([str(path) for path in (folder, *folder.parents)])
    )


def forge_secrets(project_id: str) -> tuple[str, str]:
    """The names in the vault of a project's forge, and of its token there."""
    return f"forge/{project_id}", f"forge-token/{project_id}"

"""Projects, with their members, plans, work logs and repositories."""

from pathlib import Path

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Table,
    Text,
    UniqueConstraint,
    select,
    true,
)

from gema0.core.accounts import MemberRole, User
from gema0.core.project import LogEntry, PlanItem, Project, Repo, SshKey
from gema0.store import accounts  # noqa: F401 - the foreign keys need its tables
from gema0.store.records import Records, Where, part_of, record_table, required
from gema0.store.schema import metadata

projects = Records(
    record_table(
        "projects",
        *map(required, ("name", "description", "icon", "color")),
        required("invariants", JSON),
        Column("workspace", Text, index=True),
        Column("owner_id", Text, ForeignKey("users.id"), nullable=False, index=True),
    ),
    Project,
    "project",
)
members = Table(
    "members",
    metadata,
    part_of("projects", primary_key=True),
    part_of("users", primary_key=True),
    required("role"),
    Index(None, "user_id"),
)
plan = Records(
    record_table(
        "plan_items",
        part_of("projects"),
        *map(required, ("title", "description", "priority", "status")),
        required("depends_on", JSON),
        required("checks", JSON),
        required("repo_paths", JSON),
        required("allow_test_edits", JSON),
        *(Column(name, Text) for name in ("agent", "repo_path", "run_id")),
        Index(None, "project_id", "id"),
    ),
    PlanItem,
    "plan item",
)
work_log = Records(
    record_table(
        "work_log",
        part_of("projects"),
        required("author"),
        required("text"),
        Column("run_id", Text),
        Index(None, "project_id", "id"),
    ),
    LogEntry,
    "log entry",
)
ssh_keys = Records(
    record_table(
        "ssh_keys",
        *map(required, ("name", "public_key", "fingerprint")),
        required("has_passphrase", Boolean),
        required("agents", JSON),
        required("projects", JSON),
    ),
    SshKey,
    "SSH key",
)
repos = Records(
    record_table(
        "repos",
        part_of("projects"),
        *map(required, ("repo_path", "purpose", "type")),
        Column("url", Text),
        Column("ssh_key_id", Text, ForeignKey("ssh_keys.id", ondelete="SET NULL")),
        required("updated_at", Double),
        UniqueConstraint("project_id", "repo_path"),
    ),
    Repo,
    "repository record",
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


def plan_of(tx: Connection, project_id: str) -> list[PlanItem]:
    return plan.all(tx, plan.c.project_id == project_id)


def forge_secrets(project_id: str) -> tuple[str, str]:
    """The names in the vault of a project's forge, and of its token there."""
    return f"forge/{project_id}", f"forge-token/{project_id}"

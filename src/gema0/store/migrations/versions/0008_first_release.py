"""The tables of 0.1.0, the first release."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, Boolean, Double, Integer, Text

revision = "0008"
down_revision = None


# fmt: off
def upgrade() -> None:
    _table("runs", _keys("id"), _required("notes_dir phase spec state"), _required("created_at", Double),
           _required("generation", Integer), _required("stop_requested", Boolean), _optional("lease_until", Double),
           _optional("project_id holder stop_reason stop_cause accepted_into"),
           indexes=["created_at", "project_id created_at", "notes_dir", "phase created_at"])
    _table("iterations", _link("run_id", "runs", primary_key=True), _keys("number", Integer), _required("entry"))
    _table("receipts", _link("run_id", "runs", primary_key=True), _required("document"))
    _table("run_queue", _link("run_id", "runs", primary_key=True), _required("label"))
    _table("proposals", _serial(), _link("run_id", "runs"), _required("author text"), _optional("iteration", Integer),
           indexes=["run_id"])
    _table("events", _serial(), _required("at", Double), _required("kind"), _optional("project_id run_id session_id"),
           _required("data", JSON), indexes=["project_id id", "run_id id", "session_id id"], sqlite_autoincrement=True)
    _table("outbox", _serial(), _required("kind target"), _required("payload", JSON), _required("attempts", Integer),
           _required("next_at", Double), sqlite_autoincrement=True)
    _table("pushes", _serial(), _required("notes_dir desktop target text priority status"),
           _optional("project_id run_id file key last_error"), _required("automatic", Boolean),
           _required("attempts", Integer), _required("next_at updated_at", Double),
           indexes=["run_id", "status", "notes_dir id", "notes_dir key"])
    _table("switches", _keys("name"), _required("enabled", Boolean))
    _table("marks", _keys("notes_dir name"), _required("value"))
    _table("note_versions", _keys("notes_dir name"), _keys("version", Integer), _optional("author"),
           _required("saved_at", Double), _required("content"))
    _table("agents", _keys("name"), _required("spec"))
    _table("secrets", _keys("name"), _required("sealed"))
    _table("login_attempts", _required("source"), _required("at", Double), indexes=["source"])
    _table("webhook_deliveries", _keys("digest"), _required("at", Double), indexes=["at"])
    _records("audit", _required("user action"), _optional("project_id"), _required("data", JSON))
    _records("workers", _required("labels", JSON), _required("name version health"),
             _required("capacity running", Integer), _required("seen_at expected_by", Double))
    _records("ssh_keys", _required("name public_key fingerprint"), _required("has_passphrase", Boolean),
             _required("agents", JSON))
    _records("users", _required("name login role"), _required("disabled", Boolean),
             _optional("password_hash oidc_subject"), unique=["login", "oidc_subject"])
    _records("tokens", _link("user_id", "users"), _required("name kind digest"), _optional("expires_at", Double),
             unique=["digest"], indexes=["user_id"])
    _records("projects", _required("name description icon color"), _required("invariants", JSON),
             _optional("workspace"), _link("owner_id", "users", None), indexes=["owner_id", "workspace"])
    _table("members", _link("project_id", "projects", primary_key=True), _link("user_id", "users", primary_key=True),
           _required("role"), indexes=["user_id"])
    _records("plan_items", _link("project_id", "projects"), _required("title description priority status"),
             _required("depends_on checks", JSON), _optional("agent repo_path run_id"),
             [sa.Column("repo_paths", JSON, nullable=False, server_default="[]")], indexes=["project_id id"])
    _records("repos", _link("project_id", "projects"), _required("repo_path purpose type"), _optional("url"),
             _link("ssh_key_id", "ssh_keys", "SET NULL"), _required("updated_at", Double),
             unique=["project_id repo_path"])
    _records("work_log", _link("project_id", "projects"), _required("author text"), _optional("run_id"),
             indexes=["project_id id"])
    _records("sessions", _required("title mode"), _link("project_id", "projects", "SET NULL"),
             _link("owner_id", "users", None), _required("is_replying", Boolean), _optional("lease_until", Double),
             _optional("abort_requested", Boolean), _optional("agent holder memory"),
             indexes=["is_replying", "owner_id id", "project_id id"])
    _records("messages", _link("session_id", "sessions"), _required("role text status diff detail"),
             _optional("run_id"), indexes=["session_id id"])
    _records("todos", _link("session_id", "sessions"), _required("content status"),
             _link("plan_item_id", "plan_items", "SET NULL"), indexes=["plan_item_id", "session_id id"])
    _records("plan_runs", _link("project_id", "projects"), _required("status"), _optional("halt holder"),
             _required("parallel generation", Integer), _required("started_at cost_before", Double),
             _required("flags notify tracks", JSON), _optional("max_cost max_time ended_at lease_until", Double),
             indexes=["status", "project_id id"])
    _records("plan_attempts", _link("plan_run_id", "plan_runs"), _required("item_id repo state"),
             _required("checks conflicts", JSON), _required("follow_up", Integer), _optional("run_id reason problem"),
             indexes=["plan_run_id id"])
    _records("buses", _link("project_id", "projects"), _required("url server_key runners_key"),
             _optional("agent architect error board"), _required("changes", sa.BigInteger), unique=["project_id url"])
    _records("tasks", _link("project_id", "projects"), _link("bus_id", "buses"), _required("planned_until", Double),
             _required("goal priority status advice request_hash"), _required("steps order progress", JSON),
             _optional("base runner architect idempotency_key reason detail signed_state receipt"),
             _required("is_open", Boolean), unique=["project_id idempotency_key"],
             indexes=["project_id id", "bus_id is_open"])
# fmt: on


Columns = list[sa.Column[Any]]


def _table(name: str, *groups: Columns, indexes: Any = (), unique: Any = (), **options: Any) -> None:
    """Creates a table. An index or a unique key is given by its columns, parted by spaces."""
    keys = (sa.UniqueConstraint(*each.split(), name=f"uq_{name}_{each.replace(' ', '_')}") for each in unique)
    op.create_table(name, *(column for group in groups for column in group), *keys, **options)
    for each in indexes:
        op.create_index(f"ix_{name}_{each.replace(' ', '_')}", name, each.split())


def _records(name: str, *groups: Columns, **options: Any) -> None:
    _table(name, _keys("id"), _required("created_at", Double), *groups, **options)


def _keys(names: str, kind: Any = Text) -> Columns:
    return [sa.Column(name, kind, primary_key=True) for name in names.split()]


def _serial() -> Columns:
    return _keys("id", sa.BigInteger().with_variant(Integer, "sqlite"))


def _required(names: str, kind: Any = Text) -> Columns:
    return [sa.Column(name, kind, nullable=False) for name in names.split()]


def _optional(names: str, kind: Any = Text) -> Columns:
    return [sa.Column(name, kind) for name in names.split()]


def _link(name: str, table: str, on_delete: str | None = "CASCADE", *, primary_key: bool = False) -> Columns:
    owner = sa.ForeignKey(f"{table}.id", ondelete=on_delete)
    return [sa.Column(name, Text, owner, nullable=on_delete == "SET NULL", primary_key=primary_key)]

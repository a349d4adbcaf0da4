"""Sessions, with their todos and messages. One process at a time holds a session to reply in it."""

from sqlalchemy import Boolean, Column, Connection, ForeignKey, Index, Text, select, true, update

from gema0.core.accounts import User
from gema0.core.session import Message, Session, Todo
from gema0.store import leases, projects
from gema0.store.records import Records, Where, part_of, record_table, required

TOPIC = "sessions"

sessions = Records(
    record_table(
        "sessions",
        required("title"),
        Column("project_id", Text, ForeignKey("projects.id", ondelete="SET NULL")),
        Column("owner_id", Text, ForeignKey("users.id"), nullable=False),
        Column("agent", Text),
        required("mode"),
        required("is_replying", Boolean),
        *leases.columns(),
        Column("abort_requested", Boolean),
        Index(None, "project_id", "id"),
        Index(None, "owner_id", "id"),
        Index(None, "is_replying"),
        Column("memory", Text),  # Last, because it is long and seldom read.
    ),
    Session,
    "session",
)
todos = Records(
    record_table(
        "todos",
        part_of("sessions"),
        required("content"),
        required("status"),
        Column("plan_item_id", Text, ForeignKey("plan_items.id", ondelete="SET NULL"), index=True),
        Index(None, "session_id", "id"),
    ),
    Todo,
    "todo",
)
messages = Records(
    record_table(
        "messages",
        part_of("sessions"),
        *map(required, ("role", "text", "status", "diff", "detail")),
        Column("run_id", Text),
        Index(None, "session_id", "id"),
    ),
    Message,
    "message",
)


def seen_by(user: User) -> Where:
    if user.may("audit"):
        return true()
    own_loose: Where = sessions.c.project_id.is_(None) & (sessions.c.owner_id == user.id)
    return projects.seen_by(user, sessions.c.project_id) | own_loose


def begin_reply(tx: Connection, session_id: str) -> leases.Lease:
    sessions.change(tx, session_id, is_replying=True, abort_requested=False)
    return leases.acquire(tx, sessions.table, session_id)


def goes_on(tx: Connection, lease: leases.Lease) -> bool:
    """True if the lease still holds, and nobody wants its reply to end."""
    return sessions.first(tx, lease.is_current, ~sessions.c.abort_requested) is not None


def orphaned(tx: Connection) -> list[str]:
    """Sessions whose reply ended with its process."""
    return leases.free(tx, sessions.table, sessions.c.is_replying)


def memory(tx: Connection, session_id: str) -> str | None:
    found: str | None = tx.scalar(select(sessions.c.memory).where(sessions.c.id == session_id))
    return found


def extend(tx: Connection, message_id: str, text: str) -> None:
    tx.execute(update(messages.table).where(messages.c.id == message_id).values(text=messages.c.text + text))


def close_open_messages(tx: Connection, session_id: str, status: str) -> None:
    unfinished = messages.c.status.in_(("streaming", "pending"))
    tx.execute(
        update(messages.table).where(messages.c.session_id == session_id, unfinished), {"status": status}
    )

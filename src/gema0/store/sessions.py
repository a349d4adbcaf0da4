"""Sessions, with their todos and messages. One process at a time holds a session to reply in it."""

from sqlalchemy import Boolean, Column, Connection, Double, ForeignKey, Index, Text, select, true, update

from gema0.core.people import User
from gema0.core.session import Message, Session, Todo
from gema0.store import clock, projects
from gema0.store.records import Records, Where, part_of, record_table, required
from gema0.workspace import holder

TOPIC = "sessions"
REPLY_LEASE = 30.0

sessions = Records(
    record_table(
        "sessions",
        required("title"),
        Column("project_id", Text, ForeignKey("projects.id", ondelete="SET NULL")),
        Column("owner_id", Text, ForeignKey("users.id"), nullable=False),
        Column("agent", Text),
        required("mode"),
        required("is_replying", Boolean),
        Column("holder", Text),
        Column("lease_until", Double),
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
    if user.sees_everything:
        return true()
    own_loose: Where = sessions.c.project_id.is_(None) & (sessions.c.owner_id == user.id)
    return projects.seen_by(user, sessions.c.project_id) | own_loose


def hold(tx: Connection, session_id: str) -> None:
    sessions.change(tx, session_id, is_replying=True, abort_requested=False, holder=holder.this_process())
    renew(tx, session_id)


def renew(tx: Connection, session_id: str) -> None:
    mine = update(sessions.table).where(sessions.c.id == session_id)
    tx.execute(mine.values(lease_until=clock.now(tx) + REPLY_LEASE))


def goes_on(tx: Connection, session_id: str) -> bool:
    """Whether this process still holds the session, and nobody wants its reply to end."""
    mine = sessions.c.is_replying & (sessions.c.holder == holder.this_process()) & ~sessions.c.abort_requested
    return sessions.first(tx, sessions.c.id == session_id, mine) is not None


def orphaned(tx: Connection) -> list[str]:
    """Sessions whose reply ended with its process."""
    has_expired = (sessions.c.lease_until < clock.now(tx)).label("has_expired")
    rows = tx.execute(select(sessions.c.id, sessions.c.holder, has_expired).where(sessions.c.is_replying))
    return [row.id for row in rows if row.has_expired or holder.is_dead(row.holder)]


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

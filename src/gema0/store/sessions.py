"""Sessions, with their todos and messages. One process at a time holds a session to reply in it."""

from sqlalchemy import Boolean, Connection, select, true, update

from gema0.core.accounts import User
from gema0.core.run import RunSpec
from gema0.core.session import Message, Session, Todo
from gema0.store import leases, projects
from gema0.store.records import Records, Where
from gema0.store.schema import index, link, optional

TOPIC = "sessions"

sessions = Records(
    "sessions",
    Session,
    "session",
    link("project_id", "projects", "SET NULL"),
    link("owner_id", "users", None),
    *leases.columns(),
    optional("abort_requested", Boolean),
    optional("memory"),
    *(index(name, "id") for name in ("project_id", "owner_id")),
    index("is_replying"),
)
todos = Records(
    "todos",
    Todo,
    "todo",
    link("session_id", "sessions"),
    link("plan_item_id", "plan_items", "SET NULL", index=True),
    index("session_id", "id"),
)
messages = Records(
    "messages",
    Message,
    "message",
    link("session_id", "sessions"),
    index("session_id", "id"),
    index("run_id"),
    unstored=["run"],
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
    return tx.scalar(select(sessions.c.memory).where(sessions.c.id == session_id))


def origin_of(tx: Connection, run: RunSpec) -> str | None:
    """Returns the session that a run or its race was started from, unless it has left the run's project."""
    query = select(sessions.c.id).join(messages.table, messages.c.session_id == sessions.c.id)
    is_origin = messages.c.run_id.in_(run.race or (run.id,)) & (sessions.c.project_id == run.project_id)
    return tx.scalar(query.where(is_origin).limit(1))


def extend(tx: Connection, message_id: str, text: str) -> None:
    tx.execute(update(messages.table).where(messages.c.id == message_id).values(text=messages.c.text + text))


def close_open_messages(tx: Connection, session_id: str, status: str) -> None:
    unfinished = messages.c.status.in_(("streaming", "pending"))
    tx.execute(
        update(messages.table).where(messages.c.session_id == session_id, unfinished), {"status": status}
    )

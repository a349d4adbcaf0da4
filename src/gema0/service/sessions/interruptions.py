"""Ending a reply, and answering its questions, from any process."""

import asyncio
from contextlib import suppress

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ConflictError
from gema0.core.frozen import Frozen
from gema0.core.session import Message, MessageStatus, Session
from gema0.core.stream_event import StreamEvent
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import events, leases
from gema0.store import sessions as store
from gema0.store.pubsub import publish_on_commit
from gema0.store.sessions import messages, sessions
from gema0.workspace import clock, orphans
from gema0.workspace.watch import woken

INTERRUPTED = "Gema0 was stopped during this reply. Ask the agent to go on."


class Answer(Frozen):
    allow: bool


def emit(tx: Connection, session: Session, kind: str, **data: object) -> None:
    events.append(
        tx,
        StreamEvent(kind=kind, project_id=session.project_id, session_id=session.id, data=data),
    )


def emit_message(tx: Connection, session: Session, message: Message) -> Message:
    emit(tx, session, "session.message", **message.model_dump(mode="json"))
    return message


def request_abort(tx: Connection, session: Session) -> bool:
    if session.is_replying:
        sessions.change(tx, session.id, abort_requested=True)
        publish_on_commit(tx, store.TOPIC)
    return session.is_replying


async def abort(app: Installation, caller: User, session_id: str) -> Session:
    """Ends a session's reply, and waits until its agent has stopped. What the agent has said is kept."""
    if await app.db.write(lambda tx: request_abort(tx, access.session(tx, caller, session_id, "edit"))):
        await until_quiet(app, session_id)
    return await app.db.read(sessions.get, session_id)


async def until_quiet(app: Installation, session_id: str) -> None:
    async with app.db.pubsub.subscribe(store.TOPIC) as notified:
        with suppress(TimeoutError):
            async with clock.timeout(leases.SECONDS + 5):
                while (await app.db.read(sessions.get, session_id)).is_replying:
                    await close_orphans(app)
                    await woken(notified, 1)


async def answer(app: Installation, caller: User, session_id: str, message_id: str, given: Answer) -> Message:
    def apply(tx: Connection) -> Message:
        session = access.session(tx, caller, session_id, "edit")
        question = messages.get(tx, message_id, messages.c.session_id == session_id)
        if question.status != "pending":
            raise ConflictError(f"That request no longer waits for an answer: it is {question.status}.")
        access.announce(
            tx,
            caller,
            "session.answered",
            session.project_id,
            session_id,
            id=message_id,
            asked=question.text,
            allow=given.allow,
        )
        publish_on_commit(tx, store.TOPIC)
        return emit_message(
            tx, session, messages.change(tx, message_id, status="allowed" if given.allow else "denied")
        )

    return await app.db.write(apply)


def close(
    tx: Connection, lease: leases.Lease, status: MessageStatus, notice: str, memory: str | None
) -> None:
    session = sessions.first(tx, lease.is_current, sessions.c.is_replying)
    if session is None:
        return
    store.close_open_messages(tx, session.id, status)
    if notice:
        message = Message(session_id=session.id, role="notice", text=notice, status=status)
        emit_message(tx, session, messages.add(tx, message))
    sessions.change(tx, session.id, is_replying=False, memory=memory)
    leases.release(tx, lease)
    emit(tx, session, "session.replied", status=status)
    publish_on_commit(tx, store.TOPIC)


async def close_orphans(app: Installation) -> None:
    """Closes the replies whose process died. Each keeps what it had said."""

    def close_all(tx: Connection) -> list[str]:
        for session_id in (found := store.orphaned(tx)):
            close(tx, leases.acquire(tx, sessions.table, session_id), "interrupted", INTERRUPTED, None)
        return found

    if await app.db.read(store.orphaned):
        for session_id in await app.db.write(close_all):
            await asyncio.to_thread(orphans.end_owned_by, session_id)

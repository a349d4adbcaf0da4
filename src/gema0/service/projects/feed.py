"""The event stream as one caller may see it. Each reader has its own cursor, so a slow one delays nobody."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable

from pydantic import Field
from sqlalchemy import Connection, case, select, true

from gema0.core.accounts import User
from gema0.core.fields import Id, Page
from gema0.core.frozen import Frozen
from gema0.core.stream_event import StreamEvent
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import events, projects, sessions
from gema0.store.records import Where
from gema0.workspace.watch import woken

_HEARTBEAT_SECONDS = 15.0
_BATCH_SECONDS = 0.03
_FOR_EVERYONE = ("autonomy.changed",)


class EventFilter(Frozen):
    # The id of the last event that was seen. 0 replays all; with none, a stream starts from now.
    cursor: int | None = Field(None, ge=0, lt=2**63)
    project_id: Id | None = None
    run_id: Id | None = None
    session_id: Id | None = None


class History(EventFilter):
    last: int | None = Field(None, ge=1, le=events.PAGE, description="Only so many of the newest.")


async def opened(app: Installation, caller: User, event_filter: EventFilter) -> EventFilter:
    """Returns the filter with its cursor set. Raises for a project, run or session that the caller may not see."""

    def read(tx: Connection) -> EventFilter:
        for check, key in zip(
            (access.project, access.run, access.session), _keys(event_filter).values(), strict=True
        ):
            if key:
                check(tx, caller, key)
        return (
            event_filter
            if event_filter.cursor is not None
            else event_filter.replace(cursor=events.newest_id(tx))
        )

    return await app.db.read(read)


async def page(app: Installation, caller: User, query: History) -> Page[StreamEvent]:
    event_filter = await opened(app, caller, query.replace(cursor=query.cursor or 0))
    if query.last:
        return Page(items=await app.db.read(events.latest, query.last, *_matching(caller, event_filter)))
    found = await app.db.read(events.after, event_filter.cursor or 0, *_matching(caller, event_filter))
    return Page(items=found, next=str(found[-1].id) if len(found) == events.PAGE else None)


async def follow(
    app: Installation, identify: Callable[[], Awaitable[User]], event_filter: EventFilter
) -> AsyncGenerator[list[StreamEvent], None]:
    """Yields batches of events, and an empty one now and then. Rights are looked up again for each."""
    async with app.db.pubsub.subscribe(events.TOPIC) as notified:
        while True:
            # Read before the rights, so that no event is judged by rights that are older than it.
            newest = await app.db.read(events.newest_id)
            found, cursor = await app.db.read(_next, await identify(), event_filter, newest)
            event_filter = event_filter.replace(cursor=cursor)
            if found:
                yield found
            if len(found) < events.PAGE:
                if not await woken(notified, _HEARTBEAT_SECONDS):
                    yield []
                await asyncio.sleep(_BATCH_SECONDS)


def _next(
    tx: Connection, caller: User, event_filter: EventFilter, newest: int
) -> tuple[list[StreamEvent], int]:
    """Returns the next events, and the cursor to go on from, which passes what the caller may not see."""
    up_to_newest = events.events.c.id <= newest
    found = events.after(tx, event_filter.cursor or 0, up_to_newest, *_matching(caller, event_filter))
    return found, found[-1].id if len(found) == events.PAGE else max(newest, event_filter.cursor or 0)


def _matching(caller: User, event_filter: EventFilter) -> list[Where]:
    return [events.events.c[name] == key for name, key in _keys(event_filter).items() if key] + _seen_by(
        caller
    )


def _keys(event_filter: EventFilter) -> dict[str, str | None]:
    return {
        "project_id": event_filter.project_id,
        "run_id": event_filter.run_id,
        "session_id": event_filter.session_id,
    }


def _seen_by(caller: User) -> list[Where]:
    column, session = events.events.c, sessions.sessions.c
    # A session's past goes where the session goes.
    of_seen_session = (
        select(session.id).where(session.id == column.session_id, sessions.seen_by(caller)).exists()
    )
    of_seen_project = column.session_id.is_(None) & projects.seen_by(caller, column.project_id)
    is_personal = column.kind.in_((access.ACCESS_ENDED, access.ROLE_CHANGED))
    is_seen = (
        true() if caller.may("audit") else of_seen_session | of_seen_project | column.kind.in_(_FOR_EVERYONE)
    )
    return [case((is_personal, column.data["user_id"].as_string() == caller.id), else_=is_seen)]

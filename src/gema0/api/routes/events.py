from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, WebSocket, WebSocketDisconnect
from fastapi.responses import StreamingResponse

from gema0.api.context import V2, App, Caller, secret_of
from gema0.core.errors import Gema0Error
from gema0.core.fields import Page
from gema0.core.stream_event import StreamEvent
from gema0.service.accounts import login
from gema0.service.projects import feed
from gema0.service.projects.feed import EventFilter
from gema0.workspace.cancelling import first_of

router = APIRouter()
_POLICY_VIOLATION = 1008
_EVENT_STREAM = "text/event-stream"


@router.get(
    f"{V2}/events", response_class=StreamingResponse, responses={200: {"content": {_EVENT_STREAM: {}}}}
)
async def stream_events(
    app: App,
    caller: Caller,
    request: Request,
    query: Annotated[EventFilter, Query()],
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> StreamingResponse:
    """Server-sent events, from `Last-Event-ID`, or `cursor`, or else from now."""
    event_filter = await feed.opened(
        app, caller, query if last_event_id is None else query.replace(cursor=last_event_id)
    )

    async def lines() -> AsyncIterator[str]:
        # An id with no data is no event, but a client that is cut off at once still knows where it was.
        yield f"retry: 1000\nid: {event_filter.cursor}\n\n"
        with suppress(Gema0Error):
            async with aclosing(
                feed.follow(app, partial(login.authenticate, app, secret_of(request)), event_filter)
            ) as batches:
                async for batch in batches:
                    yield (
                        "".join(
                            f"id: {stream_event.id}\ndata: {stream_event.model_dump_json()}\n\n"
                            for stream_event in batch
                        )
                        or ":\n\n"
                    )

    return StreamingResponse(lines(), media_type=_EVENT_STREAM, headers={"X-Accel-Buffering": "no"})


@router.get(f"{V2}/events/history")
async def list_events(app: App, caller: Caller, query: Annotated[feed.History, Query()]) -> Page[StreamEvent]:
    """The same events as a list, oldest first."""
    return await feed.page(app, caller, query)


@router.websocket("/ws")
async def relay_events(app: App, socket: WebSocket, query: Annotated[EventFilter, Query()]) -> None:
    identify = partial(login.authenticate, app, secret_of(socket))

    async def relay(event_filter: EventFilter) -> None:
        async with aclosing(feed.follow(app, identify, event_filter)) as batches:
            async for batch in batches:
                for stream_event in batch:
                    await socket.send_text(stream_event.model_dump_json())

    async def until_closed() -> None:
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass

    try:
        event_filter = await feed.opened(app, await identify(), query)
    except Gema0Error:
        await socket.close(_POLICY_VIOLATION)
        return
    await socket.accept()
    with suppress(Gema0Error, RuntimeError, WebSocketDisconnect):  # The login has ended, or the client left.
        await first_of(relay(event_filter), until_closed())
    with suppress(RuntimeError, WebSocketDisconnect):  # The client may have closed it first.
        await socket.close(_POLICY_VIOLATION)

"""Middleware for repeated requests: they take turns, and one with an `Idempotency-Key` is carried out once."""

import asyncio
from weakref import WeakValueDictionary

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gema0.api.context import V2, secret_of
from gema0.api.errors import refusal_of
from gema0.core.errors import Gema0Error
from gema0.service.accounts import repeats

_CHANGING = ("POST", "PUT", "PATCH", "DELETE")


class IdempotencyMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._turns = WeakValueDictionary[tuple[str, bytes], asyncio.Lock]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (scope["type"] == "http" and scope["method"] in _CHANGING and _is_covered(scope["path"])):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        if not (secret := secret_of(request)):
            return await self._app(scope, receive, send)
        try:
            await self._answer(request, secret, send)
        except (Gema0Error, HTTPException) as error:
            await refusal_of(error)(scope, receive, send)
        except ClientDisconnect:
            pass

    async def _answer(self, request: Request, secret: str, send: Send) -> None:
        scope, body, sent = request.scope, await request.body(), list[Message]()
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            return unread.pop() if unread else await request.receive()

        async def keep(message: Message) -> None:
            sent.append(message)

        async def carry_out() -> bytes | None:
            await self._app(scope, receive, keep)
            status, content = sent[0]["status"], b"".join(each.get("body", b"") for each in sent)
            return b"%d%s" % (status, content) if status < 300 else None

        key = request.headers.get("idempotency-key")
        line = repr((key, request.method, scope["path"], scope["query_string"])).encode()
        if not key:  # Two at once then end as a repeat does, and not as a race.
            async with self._turns.setdefault((secret, line + body), asyncio.Lock()):
                await self._app(scope, receive, send)
            return
        first = await repeats.once(request.state.installation, secret, line + body, carry_out)
        if first and not sent:
            await Response(first[3:], int(first[:3]), media_type="application/json")(scope, receive, send)
        for message in sent:
            await send(message)


def _is_covered(path: str) -> bool:
    """False for logins, which answer with a cookie, and for new tasks, whose key is a unique field of the task."""
    return not (path.startswith(f"{V2}/auth/") or path == f"{V2}/tasks")

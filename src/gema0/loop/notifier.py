"""Sends the notifications in the outbox: JSON to a webhook, or to a command's standard input."""

import asyncio
import json
import logging
import os
from pathlib import Path

from gema0.loop.runtime import Runtime
from gema0.store import outbox
from gema0.store.outbox import Notification
from gema0.workspace.cancelling import to_the_end
from gema0.workspace.process import ExecEnv
from gema0.workspace.watch import woken

_TIMEOUT, _FIRST_BACKOFF, _MOST_ATTEMPTS = 15.0, 20.0, 8
_log = logging.getLogger("gema0")


async def send_due(runtime: Runtime) -> None:
    """Sends the notifications that are due, each at least once. Its `id` lets a receiver tell a repeat."""
    if await runtime.db.read(outbox.seconds_until_due) is None:
        return
    while notification := await runtime.db.write(outbox.claim, _FIRST_BACKOFF):
        body = json.dumps({"id": notification.id, **notification.payload})
        failure = await (
            asyncio.to_thread(_post, notification, body)
            if notification.kind == "webhook"
            else _run(notification, body)
        )
        is_last = notification.attempts + 1 >= _MOST_ATTEMPTS
        if failure:
            again = "It was the last attempt." if is_last else "It will be tried again."
            _log.warning("The notification %s failed: %s. %s", notification.kind, failure, again)
        if not failure or is_last:
            await runtime.db.write(outbox.remove, notification)


async def keep_sending(runtime: Runtime) -> None:
    async with runtime.db.pubsub.subscribe(outbox.TOPIC) as notified:
        while True:
            wait = await runtime.db.read(outbox.seconds_until_due)
            if wait is not None and wait <= 0:
                await to_the_end(send_due(runtime))
            else:
                await woken(notified, wait)


def _post(notification: Notification, body: str) -> str | None:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    # A webhook's URL is its password, so no message names it.
    try:
        with urlopen(
            Request(notification.target, body.encode(), {"Content-Type": "application/json"}),
            timeout=_TIMEOUT,
        ):
            return None
    except HTTPError as error:
        return f"status {error.code}"
    except (OSError, HTTPException, ValueError) as error:
        return type(getattr(error, "reason", error)).__name__


async def _run(notification: Notification, body: str) -> str | None:
    """Runs a notification command. It is from the person's own configuration, so it is not confined."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GEMA0_")}
    env |= {"GEMA0_EVENT": notification.payload["event"], "GEMA0_TEXT": notification.payload["text"]}
    done = await ExecEnv(Path.home(), env).run(notification.target, stdin=body, timeout=_TIMEOUT)
    return f"exit status {done.exit_code}" if done.exit_code else None

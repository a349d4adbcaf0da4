"""Sends what the outbox owes: JSON to a webhook, or to a command's standard input."""

import asyncio
import json
import logging
import os
from pathlib import Path

from gema0.loop.station import Station
from gema0.store import outbox
from gema0.store.outbox import Letter
from gema0.workspace.process import Site
from gema0.workspace.watch import woken

_TIMEOUT, _FIRST_BACKOFF, _MOST_ATTEMPTS = 15.0, 20.0, 8
_log = logging.getLogger("gema0")


async def send_due(station: Station) -> None:
    """A letter is sent at least once. Its `id` lets a receiver tell a repeat."""
    if await station.db.read(outbox.seconds_until_due) is None:
        return
    while letter := await station.db.write(outbox.claim, _FIRST_BACKOFF):
        body = json.dumps({"id": letter.id, **letter.payload})
        failure = await (
            asyncio.to_thread(_post, letter, body) if letter.kind == "webhook" else _run(letter, body)
        )
        is_last = letter.attempts + 1 >= _MOST_ATTEMPTS
        if failure:
            again = "It was the last attempt." if is_last else "It will be tried again."
            _log.warning("The notification %s failed: %s. %s", letter.kind, failure, again)
        if not failure or is_last:
            await station.db.write(outbox.remove, letter)


async def keep_sending(station: Station) -> None:
    async with station.db.bell.listen(outbox.TOPIC) as rung:
        while True:
            wait = await station.db.read(outbox.seconds_until_due)
            if wait is not None and wait <= 0:
                await send_due(station)
            else:
                await woken(rung, wait)


def _post(letter: Letter, body: str) -> str | None:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    # A webhook's URL is its password, so no message names it.
    try:
        with urlopen(
            Request(letter.target, body.encode(), {"Content-Type": "application/json"}), timeout=_TIMEOUT
        ):
            return None
    except HTTPError as error:
        return f"status {error.code}"
    except (OSError, HTTPException, ValueError) as error:
        return type(getattr(error, "reason", error)).__name__


async def _run(letter: Letter, body: str) -> str | None:
    """The person's own command, from their own configuration: it is not confined, and may reach their desktop."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GEMA0_")}
    env |= {"GEMA0_EVENT": letter.payload["event"], "GEMA0_TEXT": letter.payload["text"]}
    done = await Site(Path.home(), env).run(letter.target, stdin=body, timeout=_TIMEOUT)
    return f"exit status {done.exit_code}" if done.exit_code else None

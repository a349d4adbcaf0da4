"""Delivers the push queue to this desktop, one push at a time.

Any process may run a sender. A file lock lets one of them at the keyboard.
"""

import asyncio
import os
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NoReturn

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError
from sqlalchemy import Connection

from gema0.agents.desktop.driver import DriverCommand
from gema0.agents.desktop.driver_client import Answers, run_driver
from gema0.agents.desktop.keystrokes import keystrokes_for
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError
from gema0.core.frozen import Frozen
from gema0.core.push import Push
from gema0.core.variables import fields_from
from gema0.loop.runtime import Runtime
from gema0.notes.window_map import load_window_map
from gema0.store import pushes, stops, switches
from gema0.workspace import clock
from gema0.workspace.cancelling import to_the_end
from gema0.workspace.watch import woken

_PREFIX = "GEMA0_SUPERVISOR_PUSH_"
_UNKNOWN = "It may or may not have arrived, so it is not sent again unasked."


class PushSettings(Frozen):
    retry_max: int = Field(5, ge=0)  # Attempts in all.
    retry_base_ms: int = Field(1000, ge=0)
    retry_max_ms: int = Field(60_000, ge=0)
    timeout_ms: int = Field(45_000, gt=0)
    desktop: str = Field("default", pattern=r"^[\w-]{1,40}$")

    def backoff(self, attempts: int) -> float:
        return min(self.retry_max_ms, self.retry_base_ms << min(attempts - 1, 30)) / 1000


def load_push_settings() -> PushSettings:
    try:
        return PushSettings.model_validate(fields_from(os.environ, _PREFIX, PushSettings))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise InputError(f"{_PREFIX}{str(error['loc'][0]).upper()}: {error['msg']}.") from None


class PushSender:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._db, self._settings = runtime, runtime.db, load_push_settings()
        self._keyboard = FileLock(
            runtime.home.path / f"desktop-{self._settings.desktop}.lock", thread_local=False
        )
        self._panic_key: asyncio.Task[None] | None = None
        self._typing: asyncio.Task[None] | None = None

    async def run(self) -> NoReturn:
        """Delivers pushes until it is cancelled. A push that is being typed is finished first."""
        async with self._db.pubsub.subscribe(pushes.TOPIC) as notified:
            try:
                while True:
                    push = await self._db.read(
                        pushes.next_for, self._settings.desktop, autonomy=self._runtime.autonomy
                    )
                    wait = push.next_at - time.time() if push else None
                    if push is None or (wait and wait > 0):
                        await woken(notified, wait)
                    elif not self._keyboard.is_locked:
                        await self._take_keyboard(notified)
                    else:
                        await to_the_end(self._deliver(push))
            finally:
                if self._panic_key:
                    self._panic_key.cancel()
                    await asyncio.wait([self._panic_key])
                self._keyboard.release(force=True)

    async def _take_keyboard(self, notified: asyncio.Event) -> None:
        try:
            self._keyboard.acquire(blocking=False)
        except Timeout:
            await woken(notified, 1)  # Its holder will deliver this push, unless it leaves first.

    async def _deliver(self, push: Push) -> None:
        if push.status == "sending":
            await self._db.write(_give_up, push, f"Gema0 ended while it was typing. {_UNKNOWN}")
            return
        sending = await self._db.write(pushes.change, push, status="sending", attempts=push.attempts + 1)
        if sending is None:
            return
        facts: dict[str, Any] = {}
        self._typing = asyncio.create_task(self._type(sending, facts))
        await clock.wait([self._typing], self._settings.timeout_ms / 1000)
        timed_out = self._typing.cancel()
        await asyncio.wait([self._typing])
        error = facts.get("error", "The desktop driver gave no answer.")
        if facts.get("submitted"):
            await self._db.write(pushes.change, sending, status="delivered", last_error=None)
        elif timed_out:
            await self._db.write(_give_up, sending, f"The desktop did not answer in time. {_UNKNOWN}")
        elif self._typing.cancelled():
            aborted = {
                "status": "queued",
                "attempts": push.attempts,
                "last_error": "Aborted with the panic key.",
            }
            await self._db.write(switches.turn, pushes.PANIC, False)  # Before the push is free again.
            await self._db.write(pushes.change, sending, **aborted)
        elif sending.attempts >= self._settings.retry_max:
            await self._db.write(_give_up, sending, error)
        else:
            next_at = time.time() + self._settings.backoff(sending.attempts)
            await self._db.write(pushes.change, sending, status="queued", next_at=next_at, last_error=error)

    async def _type(self, push: Push, facts: dict[str, Any]) -> None:
        try:
            windows = load_window_map(Path(push.notes_dir), self._runtime.home.path)
            _, target = windows.target(push.target)
        except InputError as error:
            facts["error"] = str(error)
            return
        # Nothing is typed unless the panic key can stop it.
        if windows.keys.panic and (
            refusal := await self._arm(DriverCommand(task="hotkey", keys=windows.keys))
        ):
            facts["error"] = refusal
            return
        strokes = tuple(keystrokes_for(push.text, push.file, windows.keys))
        command = DriverCommand(
            task="type", target=target, keys=windows.keys, strokes=strokes, attempt=push.attempts
        )
        async with run_driver(command) as answers:
            async for answer in answers:
                facts |= answer

    async def _arm(self, command: DriverCommand) -> str | None:
        if self._panic_key and not self._panic_key.done():
            return None
        async with AsyncExitStack() as stack:
            answers = await stack.enter_async_context(run_driver(command))
            if refusal := (await anext(answers, {"error": "The panic key could not be set up."})).get(
                "error"
            ):
                return str(refusal)
            self._panic_key = asyncio.create_task(self._await_panic(stack.pop_all(), answers))
        return None

    async def _await_panic(self, listener: AsyncExitStack, answers: Answers) -> None:
        async with listener:
            async for answer in answers:
                if "presses" in answer:
                    if self._typing:
                        self._typing.cancel()
                    await self._db.write(switches.turn, pushes.PANIC, False)


def _give_up(tx: Connection, push: Push, error: str) -> None:
    if pushes.change(tx, push, status="failed", last_error=error) and push.run_id:
        stops.request(
            tx, push.run_id, Cause.of(CauseKind.DELIVERY_FAILED, f"The push to {push.target} failed. {error}")
        )

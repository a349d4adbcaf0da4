"""Serves one project. It sleeps until its folder or its run changes, then puts everything in order."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from filelock import FileLock, Timeout

from gema0.core.errors import Gema0Error, InputError
from gema0.core.phases import HELD_BACK, Phase
from gema0.core.run import RunState
from gema0.notes.folder import CMD, REPORT, STATE, stamp
from gema0.service.installation import Installation
from gema0.service.running import driving, handoff
from gema0.service.supervisor.dispatcher import Dispatcher
from gema0.service.supervisor.post import Post
from gema0.service.supervisor.relay import Relay
from gema0.store import leases, pushes, runs
from gema0.store.database import outlasting_restarts
from gema0.workspace.repository import Repository
from gema0.workspace.watch import watching, woken

SUPERVISOR_RUN = "supervisor_run.json"
# An editor saves in several writes. An invalid report is given longer, in case it is only half there.
_REST, _PATIENCE = 0.04, 3.0
# Work changes the folder at every step, and a look at each change would slow it down.
_PACE = 0.25
_FIRST_RETRY, _LONGEST_RETRY = 2.0, 60.0
_NOT_ACCEPTED = "\n## Your report was not accepted\n\n"
_log = logging.getLogger("gema0")


class Slots:
    """Bounds the work of all projects. Each asks for one slot at a time and waits in line, so they take turns."""

    def __init__(self, count: int) -> None:
        # A saved report does not wait for tasks, which may take hours.
        self.tasks, self.reviews = asyncio.Semaphore(count), asyncio.Semaphore(count)


class Attendant:
    def __init__(self, app: Installation, post: Post, slots: Slots, tell: Callable[[str], None]) -> None:
        self.post, self._app, self._slots, self._say = post, app, slots, tell
        self._dispatcher, self._relay = Dispatcher(app, post, self._tell), Relay(app, post)
        self._changed = asyncio.Event()
        self._work: asyncio.Task[None] | None = None
        self._look_again: float | None = None
        self._cycles, self._last_cycle_at, self._last_event = 0, time.time(), ""
        self._errors: dict[str, str] = {}
        self._failures = 0
        self._refused_report: str | None = None
        # The runs and pushes whose news concern this project.
        self.is_waiting_on_store = False

    def wake(self) -> None:
        self._changed.set()

    async def serve(self) -> None:
        """Until it is cancelled. Whatever goes wrong is shown and tried again, and troubles no other project."""
        while True:
            await self._guarded("project", self._serve_folder)
            await asyncio.sleep(self._retry_in())

    async def _serve_folder(self) -> None:
        # A project's workspace need not be a repository, and is vetted before any git call.
        if self.post.project_id is None:
            await Repository.open(self.post.root)
        self._dispatcher.queue.ensure()
        lock = FileLock(self.post.notes_dir / STATE / "supervisor.lock", thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                "Another supervisor serves this project. This one takes over when it ends."
            ) from None
        self._errors.clear()
        try:
            async with watching(self.post.notes_dir) as self._changed:
                # The lock means nothing once its file has been deleted with the folder.
                while (self.post.notes_dir / STATE / "supervisor.lock").exists() or self._work:
                    with outlasting_restarts(self._app.settings.lease_seconds):
                        await self._cycle()
                    if self._work:
                        await asyncio.wait([self._work], timeout=_PACE)
                    await woken(self._changed, self._look_again)
        finally:
            if self._work:
                self._work.cancel()
                await asyncio.wait([self._work])
            lock.release()

    async def _cycle(self) -> None:
        self._look_again, self.is_waiting_on_store = None, False
        if self._work and self._work.done():
            self._work = None
        may_act = await self._app.station.autonomy_is_on() and not self.post.is_held_back
        for name, duty in (("report", self._review), ("queue", self._dispatch), ("delivery", self._deliver)):
            await self._guarded(name, partial(duty, may_act))
        await self._guarded("notes", self._relay_notes)
        if self._errors.keys() - {"work"}:
            self._soon(self._retry_in())
        await self._write_state(may_act)

    async def _review(self, may_act: bool) -> None:
        """A saved report triggers the handoff."""
        if self._work:
            return
        notes, run = self.post.notes, await self._latest()
        is_open = run is not None and run.phase is not Phase.DONE
        self.is_waiting_on_store |= is_open
        holder = await self._app.db.read(leases.holder_of, run.id) if run and is_open else None
        if holder:
            self._soon(leases.SECONDS)  # In case its holder dies.
        elif run and is_open and await self._app.db.read(leases.stop_requested, run.id):
            self._tell((await driving.stop(self._app, run.id)).detail or "")
        elif may_act and not (run and handoff.needs_a_person(run, notes)):
            is_cut_short = run and run.spec.executor.works_in_editor and handoff.is_under_review(run)
            if run and is_open and run.spec.executor.kind == "desktop":
                self._start(
                    self._attend(run)
                )  # Its holder has died, and only a holder pushes its instructions.
            elif is_cut_short or self._has_new_report(run):
                self._start(self._hand_off())

    def _has_new_report(self, run: RunState | None) -> bool:
        notes, file = self.post.notes, self.post.notes_dir / REPORT
        if stamp(file) in (None, self._refused_report, run and run.stale_report) or notes.is_own(
            REPORT, notes.text(REPORT)
        ):
            return False
        age, problem = abs(time.time() - file.lstat().st_mtime), None
        try:
            notes.report()
        except InputError as error:
            problem = str(error)
        if age < (rest := _PATIENCE if problem else _REST):
            self._soon(rest - age)
        elif problem:
            # As a change of cmd.md, the cause reaches the window like any instruction.
            notes.restore(CMD, f"{notes.text(CMD).partition(_NOT_ACCEPTED)[0]}{_NOT_ACCEPTED}{problem}\n")
            self._refused_report = stamp(file)
            self._tell(f"The report was sent back: {problem}")
        return age >= rest and not problem

    async def _hand_off(self) -> None:
        report = stamp(self.post.notes_dir / REPORT)
        try:
            request = await self.post.request(self._app, "", {"agent": "manual"})
            async with self._slots.reviews:
                run = await handoff.handoff(self._app, request, self._say, by_hand=False)
        except InputError:
            self._refused_report = report  # Trying it again would fail again. Saving it again is a new try.
            raise
        self._tell(
            f"Iteration {run.iteration} of {run.id}: {run.detail or (run.verdict and run.verdict.status)}"
        )

    async def _dispatch(self, may_act: bool) -> None:
        under_way = await self._dispatcher.settle()
        is_free = may_act and not self._work and not under_way
        before = self._dispatcher.queue.active()
        if await self._dispatcher.take(a_task_too=is_free):
            self._soon(0.3)
        if self._dispatcher.queue.active() != before:
            under_way = await self._dispatcher.settle()
        self.is_waiting_on_store |= bool(self._dispatcher.queue.active())
        if under_way and may_act and not self._work:
            if await self._app.db.read(leases.holder_of, under_way.id):
                self._soon(leases.SECONDS)
            else:
                self._start(self._attend(under_way))

    async def _attend(self, run: RunState) -> None:
        # A run in an editor mostly waits for its window, so it takes no slot from the others.
        async with asyncio.Semaphore() if run.spec.executor.works_in_editor else self._slots.tasks:
            await driving.attend(self._app, run.id, lifted=HELD_BACK)

    async def _deliver(self, may_act: bool) -> None:
        """A new cmd.md triggers its delivery."""
        file = self.post.notes_dir / CMD
        if may_act and self.post.window and file.exists():
            if (age := abs(time.time() - file.lstat().st_mtime)) < 5 * _REST:
                self._soon(5 * _REST - age)
            elif await self._relay.deliver_instruction(await self._latest()):
                self._tell(f"{CMD} is on its way to {self.post.window}")

    async def _relay_notes(self) -> None:
        for message in await self._relay.note_changes():
            self._tell(message)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        async def guarded() -> None:
            await self._guarded("work", lambda: work)
            if "work" in self._errors:
                await self._write_state(True)
                await asyncio.sleep(self._retry_in())

        self._work = asyncio.create_task(guarded())
        self._work.add_done_callback(lambda _: work.close())  # It may have been cancelled before it began.
        self._work.add_done_callback(lambda _: self.wake())

    async def _guarded(self, duty: str, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Exception as error:
            if not isinstance(error, Gema0Error | OSError):
                _log.exception("Serving %s failed", self.post.name)
            if self._errors.get(duty) != str(error):
                self._say(f"error: {error}")
            self._errors[duty] = str(error)
            self._failures += 1
        else:
            if self._errors.pop(duty, None) and not self._errors:
                self._failures = 0

    async def _latest(self) -> RunState | None:
        return await self._app.db.read(runs.newest_in, self.post.key)

    def _retry_in(self) -> float:
        return float(min(_LONGEST_RETRY, _FIRST_RETRY * 2 ** min(max(self._failures - 1, 0), 10)))

    def _soon(self, seconds: float) -> None:
        self._look_again = min(seconds, self._look_again or seconds)

    def _tell(self, message: str) -> None:
        self._cycles, self._last_cycle_at, self._last_event = self._cycles + 1, time.time(), message
        self._say(message)

    async def _write_state(self, may_act: bool) -> None:
        """It changes only when something has happened, so writing it does not keep the supervisor awake."""
        push, run = await self._app.db.read(pushes.last_automatic, self.post.key), await self._latest()
        is_waiting = push is not None and push.status == "queued"
        self.is_waiting_on_store |= push is not None and push.status != "delivered"
        state = {
            "project": self.post.name,
            "status": "error" if self._errors else "working" if self._work else "idle" if may_act else "held",
            "cycles": self._cycles,
            "last_cycle_at": _timestamp(self._last_cycle_at),
            "last_event": self._last_event or None,
            "last_error": next(iter(self._errors.values()), None),
            "task_id": run.id if run else None,
            "push_delivery_attempts": push.attempts if push else 0,
            "push_delivery_status": push.status if push else None,
            "push_delivery_next_at": _timestamp(max(push.next_at, push.updated_at))
            if push and is_waiting
            else None,
            "push_delivery_last_error": push.last_error if push else None,
        }
        if self.post.notes.is_intact:
            with suppress(FileNotFoundError):
                self.post.notes.write_state(SUPERVISOR_RUN, state)


def _timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")

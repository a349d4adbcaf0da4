"""Watches one notes folder: submits its saved reports and dropped tasks as runs, and pushes what has changed."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import partial

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.notes.folder import CMD, REPORT, STATE, stamp
from gema0.service.folders.note_changes import NoteChanges
from gema0.service.folders.task_queue import TaskQueue
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.service.runs import handoff
from gema0.service.scheduler import control
from gema0.service.scheduler.background import described
from gema0.store import leases, pushes, run_queue, runs, stops
from gema0.store.database import retrying_disconnects
from gema0.workspace import locks
from gema0.workspace.repository import Repository
from gema0.workspace.watch import watching, woken

SUPERVISOR_RUN = "supervisor_run.json"
# An editor saves in several writes. An invalid report is given longer, in case it is only half there.
_REST, _PATIENCE = 0.04, 3.0
# Work changes the folder at every step, and a look at each change would slow it down.
_PACE = 0.25
_FIRST_RETRY, _LONGEST_RETRY = 2.0, 60.0
_NOT_ACCEPTED = "\n## Your report was not accepted\n\n"


class FolderWatcher:
    def __init__(self, app: Installation, watched: WatchedFolder, echo: Callable[[str], None]) -> None:
        self.watched, self._app, self._say = watched, app, echo
        self._tasks, self._note_changes = TaskQueue(app, watched, self._echo), NoteChanges(app, watched)
        self._changed, self._store_changed = asyncio.Event(), asyncio.Event()
        self._is_working = False
        self._block: Cause | None = None
        # The run whose handoff was submitted and has not been told of, and its report.
        self._handoff: tuple[str, str | None] | None = None
        self._look_again: float | None = None
        self._cycles, self._last_cycle_at, self._last_event = 0, time.time(), ""
        self._errors: dict[str, str] = {}
        self._failures = 0
        self._refused_report: str | None = None
        # Whether it has a run or a push whose progress concerns it.
        self.is_waiting_on_store = self._is_waiting = False

    def wake(self) -> None:
        self._changed.set()
        self._store_changed.set()

    async def serve(self) -> None:
        """Watches the folder until it is cancelled. A failure is shown and retried, and troubles no other project."""
        while True:
            await self._guarded("project", self._serve_folder)
            await asyncio.sleep(self._retry_in())

    async def _serve_folder(self) -> None:
        # A project's workspace need not be a repository, and is vetted before any git call.
        if self.watched.project_id is None:
            await Repository.open(self.watched.root)
        self._tasks.queue.ensure()
        # A server watches every project, whether or not anyone works by hand.
        if self.watched.project_id is None:
            self.watched.notes.add_templates()
        lock = self.watched.notes_dir / STATE / "supervisor.lock"
        with ExitStack() as held:
            if not locks.try_lock(lock, held):
                raise InputError("Another supervisor serves this project. This one takes over when it ends.")
            self._errors.clear()
            async with watching(self.watched.notes_dir) as self._changed:
                # The lock means nothing once its file has been deleted with the folder.
                while lock.exists():
                    with retrying_disconnects(self._app.settings.lease_seconds):
                        await self._cycle()
                    if self._is_working:
                        await woken(self._store_changed, _PACE)
                    await woken(self._changed, self._look_again)

    async def _cycle(self) -> None:
        self._look_again, self._is_working = None, False
        # Until it is known to be otherwise, or a change during this very cycle would be missed.
        self.is_waiting_on_store, self._is_waiting = True, False
        self._store_changed.clear()
        was_blocked, self._block = self._block, self.watched.block_file
        if was_blocked and not self._block:
            await self._app.db.write(run_queue.wake)  # Workers would notice only at their next sweep.
        may_act = await self._app.runtime.autonomy_is_on() and not self._block
        for name, job in (("report", self._review), ("queue", self._dispatch), ("delivery", self._deliver)):
            await self._guarded(name, partial(job, may_act))
        await self._guarded("notes", self._relay_notes)
        if self._errors.keys() - {"handoff"}:
            self._soon(self._retry_in())
        await self._write_state(may_act)
        self.is_waiting_on_store = self._is_waiting

    async def _review(self, may_act: bool) -> None:
        """Starts a handoff if a report has been saved."""
        db, run = self._app.db, await self._latest()
        is_open = run is not None and run.phase is not Phase.DONE
        self._is_waiting |= is_open
        if run and is_open and await db.read(_is_taken_care_of, run.id):
            self._is_working |= run.pending is not None
            self._soon(leases.SECONDS)  # In case a holder in the foreground dies.
            return
        if self._handoff:
            await self._report_handoff(*self._handoff)
        elif run and run.pending and (cause := await db.read(stops.cause_of, run.id)):
            await control.stop(self._app, run.id, cause)
            self._echo(advice.for_run(cause, run.id))
        elif may_act and not (run and handoff.needs_a_person(run, self.watched.notes)):
            is_cut_short = run and run.spec.executor.works_in_editor and handoff.is_under_review(run)
            if run and is_open and run.spec.executor.kind == "desktop":
                # Its holder has died, and only a holder pushes its instructions.
                await db.write(run_queue.put, run)
            elif is_cut_short or self._has_new_report(run):
                await self._hand_off()

    def _has_new_report(self, run: RunState | None) -> bool:
        notes, file = self.watched.notes, self.watched.notes_dir / REPORT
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
            self._echo(f"The report was sent back: {problem}")
        return age >= rest and not problem

    async def _hand_off(self) -> None:
        report = stamp(self.watched.notes_dir / REPORT)
        try:
            request = await self.watched.request(self._app, "", {"agent": "manual"})
            self._handoff = await handoff.submit(self._app, request, self._say), report
        except InputError as error:
            self._refuse(report, str(error))
            return
        self._errors.pop("handoff", None)
        self._is_working = self._is_waiting = True

    async def _report_handoff(self, run_id: str, report: str | None) -> None:
        self._handoff, run = None, await self._app.db.read(runs.get, run_id)
        self._soon(_REST)  # Another report may have been saved meanwhile.
        if run.cause and run.cause.kind is CauseKind.CANNOT_CHECK:
            await control.discard_unstarted(self._app, run.id)
            self._refuse(report, run.cause.message)
            return
        outcome = advice.for_run(run.cause, run.id) if run.cause else run.verdict and run.verdict.status
        self._echo(f"Iteration {run.iteration} of {run.id}: {outcome}")

    def _refuse(self, report: str | None, problem: str) -> None:
        """Records a report as refused, so that it is tried again only when it is saved again."""
        self._refused_report, self._errors["handoff"] = report, problem
        self._say(f"error: {problem}")

    async def _dispatch(self, may_act: bool) -> None:
        under_way = await self._tasks.settle()
        before = self._tasks.queue.active()
        if await self._tasks.take(a_task_too=may_act and not self._is_working and not under_way):
            self._soon(0.3)
        if self._tasks.queue.active() != before:
            under_way = await self._tasks.settle()
        self._is_waiting |= bool(self._tasks.queue.active())
        if under_way and self._block and under_way.spec.origin:  # Its worker cannot see this folder.
            await self._app.db.write(run_queue.pause, under_way.id, None, self._block)
        elif under_way and may_act and not await self._app.db.read(run_queue.has, under_way.id):
            await self._app.db.write(run_queue.put, under_way)
        self._is_working |= bool(under_way and under_way.pending)

    async def _deliver(self, may_act: bool) -> None:
        """Delivers cmd.md if it is new."""
        file = self.watched.notes_dir / CMD
        if may_act and self.watched.window and file.exists():
            if (age := abs(time.time() - file.lstat().st_mtime)) < 5 * _REST:
                self._soon(5 * _REST - age)
            elif await self._note_changes.deliver_instruction(await self._latest()):
                self._echo(f"{CMD} is on its way to {self.watched.window}")

    async def _relay_notes(self) -> None:
        for message in await self._note_changes.note_changes():
            self._echo(message)

    async def _guarded(self, job: str, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Exception as error:
            if self._errors.get(job) != (problem := described(error)):
                self._say(f"error: {problem}")
            self._errors[job] = problem
            self._failures += 1
        else:
            if self._errors.pop(job, None) and not self._errors:
                self._failures = 0

    async def _latest(self) -> RunState | None:
        return await self._app.db.read(runs.newest_in, self.watched.key)

    def _retry_in(self) -> float:
        return float(min(_LONGEST_RETRY, _FIRST_RETRY * 2 ** min(max(self._failures - 1, 0), 10)))

    def _soon(self, seconds: float) -> None:
        self._look_again = min(seconds, self._look_again or seconds)

    def _echo(self, message: str) -> None:
        self._cycles, self._last_cycle_at, self._last_event = self._cycles + 1, time.time(), message
        self._say(message)

    async def _write_state(self, may_act: bool) -> None:
        """Writes the state file if it has changed. An unchanged write would wake the supervisor."""
        push, run = await self._app.db.read(pushes.last_automatic, self.watched.key), await self._latest()
        is_waiting = push is not None and push.status == "queued"
        self._is_waiting |= push is not None and push.status != "delivered"
        activity = "working" if self._is_working else "idle" if may_act else "held"
        state = {
            "project": self.watched.name,
            "status": "error" if self._errors else activity,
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
        if self.watched.notes.is_intact:
            with suppress(FileNotFoundError):
                self.watched.notes.write_state(SUPERVISOR_RUN, state)


def _is_taken_care_of(tx: Connection, run_id: str) -> bool:
    return run_queue.has(tx, run_id) or runs.holder_of(tx, run_id) is not None


def _timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")

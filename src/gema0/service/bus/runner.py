"""`gema0 runner`: looks at the branch, claims tasks, and reports on them. It opens no port and needs no server."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass

from gema0.core.bus import BRANCH, Assignment, Progress, TaskEntry, TaskList, is_free
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import Gema0Error
from gema0.core.events import Resumed
from gema0.core.text import counted
from gema0.loop import pauses
from gema0.notes import bus_files
from gema0.notes.bus_files import LARGEST_FILE
from gema0.service.bus import claims, pull_requests
from gema0.service.bus.claims import ClaimedTask
from gema0.service.bus.runner_setup import RunnerContext
from gema0.service.scheduler import control
from gema0.service.scheduler.background import background_tasks
from gema0.store import events, leases, marks, receipts, run_queue, switches
from gema0.workspace import clock
from gema0.workspace.channel import UnreachableError
from gema0.workspace.watch import woken

# A runner whose agent or setup is broken would otherwise take every task, and block it.
_MOST_FAILURES = 3
_FAILURES = (
    *(CauseKind.AGENT_FAILED, CauseKind.INTERNAL_ERROR),
    *(CauseKind.SETUP_FAILED, CauseKind.CANNOT_CHECK, CauseKind.REPOSITORY_MISSING),
)
_SHUTDOWN_SECONDS = 20


@dataclass(frozen=True)
class BranchState:
    """The signed contents of the bus's branch."""

    tip: str | None
    entries: dict[str, TaskEntry] | None  # None when there is no task list to trust.
    states: dict[str, Progress | None]
    halt: Cause | None  # Why nothing may run.
    offline: str | None
    # Tasks that a runner with another protocol has claimed. Nobody can tell when such a claim ends.
    unreadable: frozenset[str] = frozenset()


class BusRunner:
    def __init__(self, context: RunnerContext) -> None:
        self._context, self._db, self._channel = context, context.app.db, context.channel
        self._changed = asyncio.Event()
        self._said: str | None = None

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        """Works until it is cancelled. Then it stops its runs, and offers them to the other runners."""
        try:
            async with background_tasks(self._watch_runs):
                while True:
                    pause = min(self._context.app.settings.bus_poll, self._context.options.lease_seconds / 6)
                    try:
                        if await self._cycle():
                            pause = random.uniform(0, 0.3)  # So that rivals fall out of step.
                    except (Gema0Error, OSError) as error:
                        self._say(f"{error} It will be tried again, and nothing is lost.")
                    await woken(self._changed, pause)
        finally:
            with suppress(Gema0Error, OSError, TimeoutError):
                async with clock.timeout(_SHUTDOWN_SECONDS):
                    await self._leave()

    async def _cycle(self) -> bool:
        """Reads the branch, acts on it and reports. Returns True if there is more to do at once."""
        view = await self._read_branch()
        await self._note_what_is_over(view)
        await self._submit_or_stop(view)
        if view.offline or view.entries is None:
            offline = view.offline and f"Offline. {view.offline} Runs go on, and are reported later."
            self._say(offline or (view.halt.message if view.halt else None))
            return False
        await self._adopt(view, view.entries)
        await self._push_work()
        await self._open_pull_requests(view)
        # One reading for both, so that a run which frees its place by failing is counted as a failure too.
        mine = await self._claimed()
        idle = view.halt.message if view.halt else self._why_idle(mine)
        again = await self._report(view, {} if idle else await self._new_claims(view, view.entries, mine))
        self._say(idle or "Watching for tasks.")
        return again

    async def _read_branch(self) -> BranchState:
        """Reads the branch, or the copy that was last fetched if the remote is out of reach."""
        token, offline, namespace = self._context.token, None, f"board/{self._context.token.bus_id}"
        try:
            tip = await self._channel.fetch(BRANCH)
        except UnreachableError as error:
            tip, offline = await self._channel.last_seen(BRANCH), str(error)
        file = bus_files.task_list(token.bus_id)
        text = (await self._channel.read(tip, [file.path], LARGEST_FILE)).get(file.path)
        task_list = file.opened(text, token.server_key)
        newest = int((await self._db.read(marks.of, namespace)).get("serial", 0))
        if task_list is None or task_list.serial < newest:
            protocol = file.other_protocol(text, token.server_key)
            why = (
                bus_files.refusal("server", protocol, "runner")
                if protocol
                else _why_distrusted(text, task_list)
            )
            return BranchState(tip, None, {}, Cause.of(CauseKind.TASK_LIST_UNTRUSTED, why), offline)
        if task_list.serial > newest:
            await self._db.write(marks.put, namespace, "serial", str(task_list.serial))
        files = {entry.id: bus_files.state(entry.id) for entry in task_list.tasks}
        texts = await self._channel.read(tip, [file.path for file in files.values()], LARGEST_FILE)
        states = {task: file.opened(texts.get(file.path), token.key.public) for task, file in files.items()}
        unreadable = frozenset(
            task
            for task, file in files.items()
            if file.other_protocol(texts.get(file.path), token.key.public)
        )
        halt = None if task_list.autonomy else Cause.of(CauseKind.KILL_SWITCH, "the server")
        if here := await pauses.autonomy_off(self._context.app.runtime):
            halt = here.replace(text=self._context.name)
        return BranchState(
            tip, {entry.id: entry for entry in task_list.tasks}, states, halt, offline, unreadable
        )

    async def _note_what_is_over(self, view: BranchState) -> None:
        for claimed in await self._claimed() if view.entries is not None else ():
            claim, there = claimed.claim, view.states.get(claimed.claim.task)
            is_rival = there and there.runner_id != self._context.id
            is_lost = there and is_rival and there.generation >= claim.opening.generation
            if not claim.is_over and (is_lost or claim.task not in view.states):
                await self._db.write(claims.save, self._context, claim.replace(is_over=True))

    async def _submit_or_stop(self, view: BranchState) -> None:
        """Starts and stops the claimed runs to match the task list. It needs no network."""
        app, source = self._context.app, self._context.source
        for claimed in await self._claimed():
            claim, run = claimed.claim, claimed.run
            is_open = run and (run.pending or run.is_paused)
            if run and is_open and claim.is_over:
                await control.stop(app, run.id, Cause.of(CauseKind.TASK_WITHDRAWN))
            elif run and is_open and view.halt and view.entries is None:
                await control.stop(app, run.id, view.halt)
            elif run and is_open and view.halt:
                await self._db.write(run_queue.pause, run.id, source, view.halt)
            elif run and view.entries and not (view.halt or claim.is_over):
                if (command := view.entries[claim.task].order).number > claim.obeyed:
                    # A crash between the two writes may give the agent the message twice, and never loses it.
                    with suppress(leases.HeldError):
                        request = Resumed(command.message, command.approve, keys=command.keys, by=command.by)
                        await control.resume(app, run.id, request, source)
                        await self._db.write(claims.save, self._context, claim.replace(obeyed=command.number))
                elif is_open:
                    await self._db.write(run_queue.put, run, source)

    async def _adopt(self, view: BranchState, entries: dict[str, TaskEntry]) -> None:
        """Starts a run for each of this runner's claims that is on the branch, so a crash in between loses nothing."""
        known = {claimed.claim.task: claimed for claimed in await self._claimed()}
        for task, entry in entries.items() if not view.halt else ():
            state, claimed = view.states[task], known.get(task)
            if state is None or state.runner_id != self._context.id or state.status == "done":
                continue
            is_asked_again = entry.order.number > (claimed.claim.obeyed if claimed else state.obeyed)
            is_new = claimed is None and (state.status == "running" or is_asked_again)
            if (is_new or (claimed and claimed.run is None and is_asked_again)) and (
                assignment := await self._assignment(view, task)
            ):
                await claims.begin(self._context, task, state, assignment, entry.order)
                self.wake()

    async def _push_work(self) -> None:
        """Pushes each run's work to its own branch, also that of a run which has lost its task."""
        for claimed in await self._claimed():
            claim = claimed.claim
            if claimed.run and (head := claimed.unpushed):
                try:
                    await self._channel.push(head, claimed.run.spec.branch)
                    claim = claim.replace(pushed=head, push_problem=None)
                except UnreachableError as error:
                    problem = f"The work is on {self._context.name}, and could not be pushed. {error}"
                    claim = claim.replace(push_problem=await self._context.app.mask(problem))
                if claim != claimed.claim:
                    await self._db.write(claims.save, self._context, claim)
                    if claim.push_problem:
                        self._context.echo(f"{claimed.run.id}: {claim.push_problem}")
            if claim.is_over and not claim.push_problem and not (claimed.run and claimed.run.pending):
                await self._db.write(claims.forget, self._context, claim)

    async def _open_pull_requests(self, view: BranchState) -> None:
        """Opens a task's request once `done` is on the branch, so that only the runner that won does."""
        for claimed in await self._claimed() if not view.halt else ():
            state, due = view.states.get(claimed.claim.task), claimed.claim.pull_request_due
            is_ours = state and state.status == "done" and state.runner_id == self._context.id
            if is_ours and claimed.run and due is not None and due <= time.time():
                claim = await pull_requests.attempt(self._context, claimed.claim, claimed.run)
                await self._db.write(claims.save, self._context, claim)
                self._context.echo(f"{claimed.run.id}: {claim.pull_request or claim.pull_request_problem}")

    def _why_idle(self, mine: list[ClaimedTask]) -> str | None:
        if pauses.block_file([self._context.repo.root]):
            return "HANDOFF_BLOCK.md holds all work. Delete it to go on."
        if sum(claimed.is_blocked_by(*_FAILURES) for claimed in mine) >= _MOST_FAILURES:
            return f"{_MOST_FAILURES} runs failed here, so no task is taken. Mend that, and resume or cancel them."
        return None

    async def _new_claims(
        self, view: BranchState, entries: dict[str, TaskEntry], mine: list[ClaimedTask]
    ) -> dict[str, Progress]:
        new_claims = dict[str, Progress]()
        # An agent in an editor has one checkout, which a blocked task still occupies.
        room = self._context.parallel - sum(
            not claimed.is_done
            if self._context.works_in_editor
            else bool(claimed.run and (claimed.run.pending or claimed.run.is_paused))
            for claimed in mine
        )
        taken = view.unreadable | {claimed.claim.task for claimed in mine}
        for task, entry in entries.items():
            is_for_us = (entry.runner or self._context.name).casefold() == self._context.name.casefold()
            is_open = task not in taken and is_free(entry, view.states[task], time.time())
            if len(new_claims) < room and is_for_us and is_open and await self._assignment(view, task):
                new_claims[task] = claims.opening_report(self._context, entry, view.states[task])
        return new_claims

    async def _report(self, view: BranchState, new_claims: dict[str, Progress]) -> bool:
        """Commits progress, renewed leases and claims. Returns True if the branch has to be read again."""
        reports, files = dict(new_claims), dict[str, str]()
        for claimed in await self._claimed():
            task, there = claimed.claim.task, view.states.get(claimed.claim.task)
            if claimed.claim.is_over or task not in view.states:
                continue
            ours = await claims.report(self._context, claimed, there)
            is_due = there and ours.status == "running" and 0 < ours.lease_seconds < 3 * (ours.at - there.at)
            if there is None or is_due or ours.replace(at=there.at) != there:
                # The clock may have been set back.
                reports[task] = ours.replace(at=max(ours.at, there.at + 0.001 if there else 0))
            if ours.status == "done" and claimed.run:
                path, receipt = (
                    bus_files.receipt(task),
                    await self._db.read(receipts.get, claimed.run.id) or "",
                )
                if (await self._channel.read(view.tip, [path], LARGEST_FILE)).get(path) != receipt:
                    files[path] = receipt
        for task, state in reports.items():
            files[bus_files.state(task).path] = bus_files.state(task).sealed(state, self._context.token.key)
        if not files:
            return False
        verb = "claim" if new_claims else "report on"
        message = f"{self._context.name}: {verb} {counted(len(new_claims or reports), 'task')}"
        is_written = await self._channel.write(BRANCH, view.tip, files, message)
        return (
            not is_written or bool(new_claims) or any(state.owes_pull_request for state in reports.values())
        )

    async def _leave(self) -> None:
        working = [each.run for each in await self._claimed() if each.run and each.run.pending]
        if not working:
            return
        self._context.echo("Stopping, and handing the work back.")
        await asyncio.gather(
            *(control.stop(self._context.app, run.id, Cause.of(CauseKind.RUNNER_ENDED)) for run in working)
        )
        while (view := await self._read_branch()).entries is not None and not view.offline:
            await self._note_what_is_over(view)
            await self._push_work()
            if not await self._report(view, {}):
                return

    async def _assignment(self, view: BranchState, task: str) -> Assignment | None:
        file = bus_files.assignment(task)
        text = (await self._channel.read(view.tip, [file.path], LARGEST_FILE)).get(file.path)
        return file.opened(text, self._context.token.server_key)

    async def _claimed(self) -> list[ClaimedTask]:
        return await self._db.read(claims.load, self._context)

    async def _watch_runs(self) -> None:
        """Wakes the runner for a new turn, new work, a stop or a change of autonomy. Less is not worth a commit."""
        seen: dict[str, object] = {}
        async with self._db.pubsub.subscribe(events.RUN_STATE, switches.TOPIC) as notified:
            while True:
                mine = [claimed.run for claimed in await self._claimed() if claimed.run]
                now: dict[str, object] = {run.id: (run.head, run.phase, run.cause) for run in mine}
                for run in mine:
                    if not run.pending and now[run.id] != seen.get(run.id, now[run.id]):
                        self._context.echo(
                            f"{run.id}: {run.phase}. {run.cause.message if run.cause else ''}".strip()
                        )
                now["autonomy"] = await self._context.app.runtime.autonomy_is_on()
                if now != seen:
                    self.wake()
                seen = now
                await woken(notified, None)

    def _say(self, status: str | None) -> None:
        if status and status != self._said:
            self._context.echo(status)
        self._said = status


def _why_distrusted(text: str | None, task_list: TaskList | None) -> str:
    if text is None:
        return f"The server has not written this bus's task list to {BRANCH} yet. If that lasts, check its URL there."
    if task_list is None:
        return "The task list is not signed with this token's key. If the bus was rotated, join with the new token."
    return "The task list is older than one seen before. Nothing runs until the server has written it again."

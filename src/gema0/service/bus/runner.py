"""`gema0 runner`: looks at the branch, claims tasks, and reports on them. It opens no port and needs no server."""

import asyncio
import random
import time
from contextlib import suppress
from dataclasses import dataclass

from gema0.core.bus import BRANCH, Assignment, Board, Posting, Progress, is_free
from gema0.core.errors import Gema0Error
from gema0.core.phases import Reason
from gema0.core.text import counted
from gema0.notes import bus_files
from gema0.notes.bus_files import LARGEST_FILE
from gema0.service.bus import claims, pull_requests
from gema0.service.bus.claims import Held
from gema0.service.bus.crew import Crew
from gema0.service.bus.joining import Seat
from gema0.store import marks, runs, switches
from gema0.workspace.channel import UnreachableError
from gema0.workspace.watch import woken

# A runner whose agent or setup is broken would otherwise take every task, and block it.
_MOST_FAILURES = 3
_FAREWELL_SECONDS = 20


@dataclass(frozen=True)
class View:
    """What the branch says, of what is signed."""

    tip: str | None
    postings: dict[str, Posting] | None  # None when there is no board to trust.
    states: dict[str, Progress | None]
    halt: str | None  # Why nothing may run.
    offline: str | None


class Runner:
    def __init__(self, seat: Seat) -> None:
        self._seat, self._db, self._channel = seat, seat.app.db, seat.channel
        self._changed = asyncio.Event()
        self._crew = Crew(seat, self._changed.set)
        self._parallel = 1 if seat.works_in_editor else seat.options.parallel
        self._said: str | None = None

    def wake(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        """Until it is cancelled. Then it stops its runs, and offers them to the other runners."""
        watching = asyncio.create_task(self._watch_the_switch())
        try:
            while True:
                pause = min(self._seat.app.settings.bus_poll, self._seat.options.lease_seconds / 6)
                try:
                    if await self._cycle():
                        pause = random.uniform(0, 0.3)  # So that rivals fall out of step.
                except (Gema0Error, OSError) as error:
                    self._say(f"{error} It will be tried again, and nothing is lost.")
                await woken(self._changed, pause)
        finally:
            watching.cancel()
            with suppress(Gema0Error, OSError, TimeoutError):
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await self._leave()
            await self._crew.end()

    async def _cycle(self) -> bool:
        """True if there is more to do at once."""
        view = await self._look()
        await self._note_what_is_over(view)
        await self._steer(view)
        if view.offline or view.postings is None:
            self._say(
                f"Offline. {view.offline} Runs go on, and are reported later." if view.offline else view.halt
            )
            return False
        await self._adopt(view, view.postings)
        await self._push_work()
        await self._open_pull_requests(view)
        idle = view.halt or await self._why_idle()
        again = await self._report(view, {} if idle else await self._bids(view, view.postings))
        self._say(idle or "Watching for tasks.")
        return again

    async def _look(self) -> View:
        """With the remote out of reach, the last view stands."""
        token, offline, shelf = self._seat.token, None, f"board/{self._seat.token.bus_id}"
        try:
            tip = await self._channel.fetch(BRANCH)
        except UnreachableError as error:
            tip, offline = await self._channel.last_seen(BRANCH), str(error)
        file = bus_files.board(token.bus_id)
        text = (await self._channel.read(tip, [file.path], LARGEST_FILE)).get(file.path)
        board = file.opened(text, token.server_key)
        newest = int((await self._db.read(marks.of, shelf)).get("serial", 0))
        if board is None or board.serial < newest:
            return View(tip, None, {}, _why_distrusted(text, board), offline)
        if board.serial > newest:
            await self._db.write(marks.put, shelf, "serial", str(board.serial))
        files = {posting.id: bus_files.state(posting.id) for posting in board.tasks}
        texts = await self._channel.read(tip, [file.path for file in files.values()], LARGEST_FILE)
        states = {task: file.opened(texts.get(file.path), token.key.public) for task, file in files.items()}
        halt = None if board.autonomy else "Autonomy is switched off on the server."
        if not await self._seat.app.station.autonomy_is_on():
            halt = f"Autonomy is switched off on {self._seat.name}."
        return View(tip, {posting.id: posting for posting in board.tasks}, states, halt, offline)

    async def _note_what_is_over(self, view: View) -> None:
        for held in await self._held() if view.postings is not None else ():
            claim, there = held.claim, view.states.get(held.claim.task)
            is_rival = there and there.runner_id != self._seat.id
            is_lost = there and is_rival and there.generation >= claim.opening.generation
            if not claim.is_over and (is_lost or claim.task not in view.states):
                await self._db.write(claims.save, self._seat, claim.replace(is_over=True))

    async def _steer(self, view: View) -> None:
        for held in await self._held():
            claim, run = held.claim, held.run
            if run and run.pending and claim.is_over:
                await self._crew.stop(
                    run, Reason.STOPPED, "Its task was cancelled, or another runner has it now."
                )
            elif run and run.pending and view.postings is None:
                await self._crew.stop(run, Reason.STOPPED, claims.UNSURE)
            elif run and run.pending and view.halt:
                await self._crew.stop(run, Reason.AUTONOMY_OFF, view.halt)
            elif run and view.postings and not (view.halt or claim.is_over):
                order = view.postings[claim.task].order
                if order.number > claim.obeyed:
                    await self._crew.obey(held, order)
        if not view.halt:
            await self._crew.drive(
                [held for held in await self._held() if not held.claim.is_over], self._parallel
            )

    async def _adopt(self, view: View, postings: dict[str, Posting]) -> None:
        """A claim becomes a run only once it is seen on the branch, so a crash in between loses nothing."""
        known = {held.claim.task: held for held in await self._held()}
        for task, posting in postings.items() if not view.halt else ():
            state, held = view.states[task], known.get(task)
            if state is None or state.runner_id != self._seat.id or state.status == "done":
                continue
            is_asked_again = posting.order.number > (held.claim.obeyed if held else state.obeyed)
            is_new = held is None and (state.status == "running" or is_asked_again)
            if (is_new or (held and held.run is None and is_asked_again)) and (
                wish := await self._wish(view, task)
            ):
                await claims.begin(self._seat, task, state, wish, posting.order)
                self.wake()

    async def _push_work(self) -> None:
        """Each run has a branch of its own, so even the work of one that lost its task is kept."""
        for held in await self._held():
            claim = held.claim
            if held.run and (head := held.unpushed):
                try:
                    await self._channel.push(head, held.run.spec.branch)
                    claim = claim.replace(pushed=head, push_problem=None)
                except UnreachableError as error:
                    problem = f"The work is on {self._seat.name}, and could not be pushed. {error}"
                    claim = claim.replace(push_problem=(await self._seat.app.masker()).mask(problem))
                if claim != held.claim:
                    await self._db.write(claims.save, self._seat, claim)
                    if claim.push_problem:
                        self._seat.tell(f"{held.run.id}: {claim.push_problem}")
            if claim.is_over and not claim.push_problem and not (held.run and held.run.pending):
                await self._db.write(claims.forget, self._seat, claim)

    async def _open_pull_requests(self, view: View) -> None:
        """Only after `done` is on the branch, so only by the runner that won."""
        for held in await self._held() if not view.halt else ():
            state, due = view.states.get(held.claim.task), held.claim.pull_request_due
            is_ours = state and state.status == "done" and state.runner_id == self._seat.id
            if is_ours and held.run and due is not None and due <= time.time():
                claim = await pull_requests.attempt(self._seat, held.claim, held.run)
                await self._db.write(claims.save, self._seat, claim)
                self._seat.tell(f"{held.run.id}: {claim.pull_request or claim.pull_request_problem}")

    async def _why_idle(self) -> str | None:
        if self._crew.is_held_back():
            return "HANDOFF_BLOCK.md holds all work. Delete it to go on."
        failed = (Reason.AGENT_FAILED, Reason.SETUP_FAILED)
        if sum(bool(held.run and held.run.reason in failed) for held in await self._held()) >= _MOST_FAILURES:
            return f"{_MOST_FAILURES} runs failed here, so no task is taken. Mend that, and resume or cancel them."
        return None

    async def _bids(self, view: View, postings: dict[str, Posting]) -> dict[str, Progress]:
        mine, bids = await self._held(), dict[str, Progress]()
        # An agent in an editor has one checkout, which a blocked task still occupies.
        room = self._parallel - sum(
            not held.is_done
            if self._seat.works_in_editor
            else bool(held.run and (held.run.pending or held.is_paused))
            for held in mine
        )
        taken = {held.claim.task for held in mine}
        for task, posting in postings.items():
            is_for_us = (posting.runner or self._seat.name).casefold() == self._seat.name.casefold()
            is_open = task not in taken and is_free(posting, view.states[task], time.time())
            if len(bids) < room and is_for_us and is_open and await self._wish(view, task):
                bids[task] = claims.bid(self._seat, posting, view.states[task])
        return bids

    async def _report(self, view: View, bids: dict[str, Progress]) -> bool:
        """One commit, with news, renewed leases and claims. True if the branch has to be read again."""
        reports, files = dict(bids), dict[str, str]()
        for held in await self._held():
            task, there = held.claim.task, view.states.get(held.claim.task)
            if held.claim.is_over or task not in view.states:
                continue
            ours = await claims.report(self._seat, held)
            is_due = there and ours.status == "running" and 0 < ours.lease_seconds < 3 * (ours.at - there.at)
            if there is None or is_due or ours.replace(at=there.at) != there:
                # The clock may have been set back.
                reports[task] = ours.replace(at=max(ours.at, there.at + 0.001 if there else 0))
            if ours.status == "done" and held.run:
                path, receipt = bus_files.receipt(task), await self._db.read(runs.receipt, held.run.id) or ""
                if (await self._channel.read(view.tip, [path], LARGEST_FILE)).get(path) != receipt:
                    files[path] = receipt
        for task, state in reports.items():
            files[bus_files.state(task).path] = bus_files.state(task).sealed(state, self._seat.token.key)
        if not files:
            return False
        message = (
            f"{self._seat.name}: {'claim' if bids else 'report on'} {counted(len(bids or reports), 'task')}"
        )
        is_written = await self._channel.write(BRANCH, view.tip, files, message)
        return not is_written or bool(bids) or any(state.owes_pull_request for state in reports.values())

    async def _leave(self) -> None:
        working = [held.run for held in await self._held() if held.run and held.run.pending]
        if not working:
            return
        self._seat.tell("Stopping, and handing the work back.")
        await asyncio.gather(*(self._crew.stop(run, Reason.STOPPED, claims.LEFT) for run in working))
        while (view := await self._look()).postings is not None and not view.offline:
            await self._note_what_is_over(view)
            await self._push_work()
            if not await self._report(view, {}):
                return

    async def _wish(self, view: View, task: str) -> Assignment | None:
        file = bus_files.assignment(task)
        text = (await self._channel.read(view.tip, [file.path], LARGEST_FILE)).get(file.path)
        return file.opened(text, self._seat.token.server_key)

    async def _held(self) -> list[Held]:
        return await self._db.read(claims.load, self._seat)

    async def _watch_the_switch(self) -> None:
        async with self._db.bell.listen(switches.TOPIC) as rung:
            while await woken(rung, None):
                self.wake()

    def _say(self, standing: str | None) -> None:
        if standing and standing != self._said:
            self._seat.tell(standing)
        self._said = standing


def _why_distrusted(text: str | None, board: Board | None) -> str:
    if text is None:
        return f"The server has not written this bus's board to {BRANCH} yet. If that lasts, check its URL there."
    if board is None:
        return (
            "The board is not signed with this token's key. If the bus was rotated, join with the new token."
        )
    return "The board is older than one seen before. Nothing runs until the server has written it again."

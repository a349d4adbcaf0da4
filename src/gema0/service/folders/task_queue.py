"""Takes the files of one folder queue to their outcome. Each step is safe to repeat after a crash."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.auto_land import AutoLanding
from gema0.core.errors import InputError, NotFoundError
from gema0.core.phases import Phase
from gema0.core.project import RANK
from gema0.core.run import RunState
from gema0.core.text import clip, counted, one_line
from gema0.notes.queue import Queue, Subfolder
from gema0.notes.task import Task, read_task
from gema0.service import config
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.service.runs import launch, remote_work
from gema0.service.scheduler import placement
from gema0.store import auto_landings, marks, proposals, runs

_TASK, _PROPOSAL = "task ", "proposal "
_LONGEST_PROPOSAL = 4000


@dataclass(frozen=True)
class TaskQueue:
    app: Installation
    watched: WatchedFolder
    echo: Callable[[str], None]

    @property
    def queue(self) -> Queue:
        return Queue(self.watched.notes)

    async def settle(self) -> RunState | None:
        """Moves finished tasks to done/ or failed/, and starts new ones. Returns the run that is under way."""
        active = {file.name: file for file in self.queue.active()}
        known = await self.app.db.read(marks.of, self.watched.key)
        for mark in known:
            if mark.startswith((_TASK, _PROPOSAL)) and mark.partition(" ")[2] not in active:
                await self.app.db.write(marks.put, self.watched.key, mark, None)
        under_way = None
        for name, file in active.items():
            if number := known.get(_PROPOSAL + name):
                await self._settle_proposal(file, int(number))
            elif run := await self._run_of(known.get(_TASK + name, "")) or await self._admit(file):
                if run.pending or run.is_paused:
                    under_way = under_way or run
                else:
                    await remote_work.fetch_work(self.app, run)
                    landing = await self.app.db.read(auto_landings.of, run)
                    await self._file(file, run.phase is Phase.DONE, _outcome(run, landing))
        return under_way

    async def take(self, *, a_task_too: bool) -> bool:
        """Claims every proposal and unreadable file, and the most urgent task. True if files still wait."""
        files, unfinished = self.queue.incoming()
        tasks: list[tuple[int, Path]] = []
        for file in files:
            with suppress(InputError):
                if (task := read_task(file)).kind == "task":
                    tasks.append((RANK[task.priority], file))
                    continue
            self.queue.claim(file)
        if tasks and a_task_too:
            self.queue.claim(min(tasks, key=lambda ranked: ranked[0])[1])
        return unfinished

    async def _run_of(self, run_id: str) -> RunState | None:
        with suppress(NotFoundError):
            return await self.app.db.read(runs.get, run_id)
        return None

    async def _admit(self, file: Path) -> RunState | None:
        try:
            task = read_task(file)
            if task.kind == "proposal":
                await self.app.db.write(self._add_proposal, file, task)
                return None
            asked = config.flags_layer({"agent": task.agent, "checks": task.checks})
            spec = await launch.specify(
                self.app.for_queue, await self.watched.request(self.app, task.text, asked), self.echo
            )
            executor = spec.executor.replace(window=spec.executor.window or self.watched.window)
            run = RunState.new(spec.replace(executor=executor), time.time())
            run = await placement.placed(self.app, run, self.echo)
        except InputError as error:
            await self._file(file, False, f"Not started. {error}")
            return None
        await self.app.db.write(self._add_run, file, run)
        self.echo(f"{file.name} is the run {run.id}")
        return run

    def _add_run(self, tx: Connection, file: Path, run: RunState) -> None:
        runs.create(tx, run)
        marks.put(tx, self.watched.key, _TASK + file.name, run.id)

    def _add_proposal(self, tx: Connection, file: Path, task: Task) -> None:
        known = marks.of(tx, self.watched.key)
        if task.run:
            by_file = known.get(_TASK + task.run) or known.get(f"{_TASK}{task.run}.md")
            candidates = [runs.find(tx, by_file or task.run)]
        else:
            candidates = runs.unfinished(tx)
        candidates = [
            r
            for r in candidates
            if str(self.watched.code) in (r.spec.repo, *r.spec.member_repos) and r.phase is not Phase.DONE
        ]
        candidates = [run for run in candidates if run.pending] or candidates
        if len(candidates) != 1:
            which = ", ".join(run.id for run in candidates[:10])
            raise InputError(
                f"It could be for any of {which}. Name one with `run:`."
                if candidates
                else "It fits no running task."
            )
        text = clip(task.text, _LONGEST_PROPOSAL)
        number = proposals.add(tx, candidates[0].id, one_line(task.author or file.stem, 60), text)
        marks.put(tx, self.watched.key, _PROPOSAL + file.name, str(number))

    async def _settle_proposal(self, file: Path, number: int) -> None:
        proposal = await self.app.db.read(proposals.get, number)
        run = proposal and await self._run_of(proposal.run_id)
        if proposal and proposal.iteration:
            await self._file(
                file, True, f"Merged into cmd.md for iteration {proposal.iteration} of {proposal.run_id}."
            )
        elif not run or run.phase is Phase.DONE:
            await self._file(file, False, "Not used: the task was done before it needed another instruction.")

    async def _file(self, file: Path, succeeded: bool, outcome: str) -> None:
        subfolder: Subfolder = "done" if succeeded else "failed"
        self.queue.file_under(subfolder, file, outcome)
        for kind in (_TASK, _PROPOSAL):
            await self.app.db.write(marks.put, self.watched.key, kind + file.name, None)
        self.echo(f"{file.name} is filed under {subfolder}/: {one_line(outcome, 200)}")


def _outcome(run: RunState, landing: AutoLanding | None) -> str:
    lines = [
        f"- Run: {run.id}, {run.phase} after {counted(run.iteration, 'iteration')}",
        f"- Branch: {run.spec.branch}",
    ]
    if run.whole_report and run.whole_report.summary:
        lines.append(f"- The agent says: {one_line(run.whole_report.summary, 1000)}")
    if verdict := run.verdict_on_head:
        lines.append(f"- Result: {verdict.headline}")
    if run.is_answered and run.report:
        return "\n".join([lines[0], "- The agent's answer:", "", run.report.summary])
    lines.append(
        f"- {run.reason}: {advice.for_run(run.cause, run.id)}"
        if run.cause
        else f"- {advice.for_proven(run.id, landing)}"
        if landing
        else f"- Next: `gema0 accept {run.id}`"
    )
    return "\n".join(lines)

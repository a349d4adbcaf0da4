"""One sync of the database with the branch: reads the runners' reports, and writes the tasks that are missing."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from gema0.core.bus import BRANCH, Assignment, Bus, Progress, Task, TaskEntry, TaskList
from gema0.core.notify import Notify
from gema0.core.project import RANK, LogEntry
from gema0.core.text import counted, listed, one_line
from gema0.notes import bus_files
from gema0.notes.bus_files import LARGEST_FILE, Key
from gema0.proof.receipt import content_of, signature_problem
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.store import bus as store
from gema0.store import outbox, switches, work_log
from gema0.store.bus import buses, tasks
from gema0.store.projects import projects
from gema0.workspace.channel import Channel


@dataclass(frozen=True)
class Exchange:
    app: Installation
    channel: Channel
    bus_id: str

    async def run(self, tip: str | None) -> bool:
        """Syncs once. Returns False if a runner pushed first, and must then be run again on the new tip."""
        known = await self.app.db.read(store.open_tasks, self.bus_id)
        paths = ["README.md", bus_files.task_list(self.bus_id).path]
        for task in known:
            paths += [
                bus_files.assignment(task.id).path,
                bus_files.state(task.id).path,
                bus_files.receipt(task.id),
            ]
        files = await self.channel.read(tip, paths, LARGEST_FILE)
        notify = rules.configured(self.app, {}).notify
        to_write, posted = await self.app.db.write(
            self._reconcile, files, {task.id for task in known}, notify
        )
        message = f"Post {counted(len(posted), 'open task')}"
        if to_write and not await self.channel.write(BRANCH, tip, to_write, message):
            return False
        if pending := [task for task in posted if task.status == "pending"]:
            await self.app.db.write(self._mark_queued, pending)
        return True

    def _reconcile(
        self, tx: Connection, files: Mapping[str, str], read: set[str], notify: Notify
    ) -> tuple[dict[str, str], list[Task]]:
        """Records the runners' reports. Returns the files to write to the branch, and the tasks to list."""
        bus, to_write = buses.get(tx, self.bus_id), dict[str, str]()
        key = Key(self.app.vault.get(tx, store.secret_names(bus.id)[0]) or "")
        kept = store.signed_states(tx, bus.id)
        for task in store.open_tasks(tx, bus.id):
            state = bus_files.state(task.id)
            last, found = (
                state.opened(text, bus.runners_key) for text in (kept[task.id], files.get(state.path))
            )
            if found and (last is None or found.is_after(last)):
                _record_progress(tx, task, found, files, notify)
            elif protocol := state.other_protocol(files.get(state.path), bus.runners_key):
                _explain(tx, task, bus_files.refusal("runner", protocol, "server"))
            elif last and found != last and task.id in read:
                # Without its claim, the task would look free to a second runner.
                to_write[state.path] = kept[task.id] or ""
        posted = sorted((t for t in store.open_tasks(tx, bus.id) if t.steps), key=lambda t: RANK[t.priority])
        invariants = projects.get(tx, bus.project_id).invariants
        for task in posted:
            file = bus_files.assignment(task.id)
            old = file.opened(files.get(file.path), bus.server_key)
            if old is None or old.invariants != invariants:
                told = task.model_dump(include={"goal", "steps", "advice", "base"})
                content = Assignment(**told, invariants=invariants)
                to_write |= {
                    file.path: file.sealed(content, key),
                    bus_files.roadmap(task.id): f"{content.text}\n",
                }
        task_list = bus_files.task_list(bus.id)
        there = task_list.opened(files.get(task_list.path), bus.server_key)
        if (ours := self._task_list(tx, bus, posted, there)) != there:
            to_write[task_list.path] = task_list.sealed(ours, key)
        return to_write | ({} if "README.md" in files else {"README.md": bus_files.README}), posted

    def _task_list(self, tx: Connection, bus: Bus, posted: list[Task], there: TaskList | None) -> TaskList:
        """The task list to post. Its serial grows with each change, also after a restore from a backup."""
        stored = tx.scalar(select(buses.c.board).where(buses.c.id == bus.id))
        last = TaskList.model_validate_json(stored) if stored else None
        serial = max((task_list.serial for task_list in (last, there) if task_list), default=0)
        task_list = TaskList(
            serial=serial,
            autonomy=self.app.settings.autonomy and switches.is_on(tx, switches.AUTONOMY),
            tasks=[TaskEntry(id=task.id, runner=task.runner, order=task.order) for task in posted],
        )
        if task_list != last:
            task_list = task_list.replace(serial=max(serial + 1, int(time.time() * 1000)))
            buses.change(tx, bus.id, board=task_list.model_dump_json())
        return task_list

    def _mark_queued(self, tx: Connection, pending: list[Task]) -> None:
        for task in pending:
            if tasks.get(tx, task.id) == task:
                store.change_task(tx, task, status="queued", detail=_waiting_for(tx, task))


def _waiting_for(tx: Connection, task: Task) -> str:
    recent = tasks.all(tx, tasks.c.bus_id == task.bus_id, newest_first=True, limit=100)
    known = sorted({each.progress.runner for each in recent if each.progress})
    if not (name := task.progress.runner if task.progress else task.runner):
        return "It waits for any runner." + ("" if known else " None has taken a task from this remote yet.")
    if name.casefold() in map(str.casefold, known):
        return f'It waits for the runner "{name}".'
    others = f" These have: {listed(known)}." if known else ""
    return f'It waits for the runner "{name}". None of that name has taken a task here lately.{others}'


def _explain(tx: Connection, task: Task, detail: str) -> None:
    if task.detail != detail:
        store.change_task(tx, task, detail=detail)


def _record_progress(
    tx: Connection, task: Task, found: Progress, files: Mapping[str, str], notify: Notify
) -> None:
    values: dict[str, object] = {
        "progress": found.model_dump(mode="json"),
        "signed_state": files[bus_files.state(task.id).path],
    }
    if found.status == "done":
        document = files.get(bus_files.receipt(task.id), "")
        if problem := _receipt_problem(document, found):
            _explain(tx, task, f"{found.runner} reports it done, but its receipt does not count: {problem}.")
            return
        values |= {"receipt": document, "is_open": found.owes_pull_request}
    elif task.status == "done":
        return
    # A report from before the last `resume` does not block the task again.
    if found.status != "blocked" or found.obeyed >= task.order.number:
        values |= {"status": found.status, "detail": found.detail}
        values["cause"] = found.cause and found.cause.model_dump(mode="json")
    after = store.change_task(tx, task, **values)
    if after.status != task.status and after.status in ("done", "blocked"):
        outcome = f"is on {found.branch}" if after.status == "done" else f"is blocked ({after.reason})"
        text = f'The task "{one_line(task.goal)}" {outcome}.'
        work_log.add(tx, LogEntry(project_id=task.project_id, author=found.runner, text=text))
        outbox.add(tx, notify, {"event": after.status, "text": text, "task": after.model_dump(mode="json")})


def _receipt_problem(document: str, state: Progress) -> str | None:
    if problem := signature_problem(document, state.runner_key):
        return one_line(problem)
    try:
        receipt = content_of(document)
    except ValueError:
        return "it cannot be read"
    if (receipt.run, receipt.head, receipt.verdict.status) != (state.run_id, state.head, "verified"):
        return "it does not verify the commit that was pushed"
    return None

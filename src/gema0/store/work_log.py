"""A project's work log: finished runs add to it, and agents get its latest entries."""

from sqlalchemy import Connection

from gema0.core.phases import Phase
from gema0.core.project import LogEntry
from gema0.core.run import RunState
from gema0.core.text import counted, one_line
from gema0.store import events, plan_runs
from gema0.store.projects import projects, work_log

_RECENT_ENTRIES, _ENTRY_LENGTH = 20, 400


def add(tx: Connection, entry: LogEntry) -> LogEntry:
    events.emit(tx, "log.added", entry.project_id, id=entry.id)
    return work_log.add(tx, entry)


def recent(tx: Connection, project_id: str) -> str:
    """Returns the log's latest entries, so that an old project costs an agent no more than a new one."""
    where = work_log.c.project_id == project_id, work_log.c.kind.is_(None)
    entries = work_log.all(tx, *where, newest_first=True, limit=_RECENT_ENTRIES)
    lines = [f"- {entry.author}: {one_line(entry.text, _ENTRY_LENGTH)}" for entry in reversed(entries)]
    return "\n".join(["Recent work in this project, oldest first:", *lines]) if lines else ""


def follow(tx: Connection, before: RunState, after: RunState) -> None:
    """Adds to the project's log when a run comes to rest, and announces that its plan item has changed."""
    project_id = after.spec.project_id
    if project_id is None or bool(before.pending) == bool(after.pending):
        return
    if not projects.first(tx, projects.c.id == project_id):
        return
    plan_runs.announce_item_of(tx, project_id, after.id)
    if after.pending:
        return
    goal = one_line(after.spec.goal, 200)
    text = f"Blocked ({after.reason}): {goal}. {after.cause.message if after.cause else ''}"
    if after.phase is Phase.DONE and after.verdict:
        turns = counted(after.iteration, "iteration")
        text = f"Done: {goal}. On {after.spec.branch} after {turns}; {after.verdict.headline}."
    elif after.phase is Phase.DONE and after.report:
        text = f"Answered: {goal}. {one_line(after.report.summary, 2000)}"
    add(tx, LogEntry(project_id=project_id, author=after.spec.executor.name, text=text, run_id=after.id))

"""Adds the tasks of a Markdown list to a plan, unless an earlier import has."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.backlog import ImportedTask
from gema0.core.plan import events
from gema0.core.plan.state import PlanState
from gema0.core.project import PlanItem
from gema0.core.text import counted
from gema0.notes.task_order import Job, name_of
from gema0.service.plans import plan_items
from gema0.store import plans
from gema0.store.backlog import imported_tasks

# A shorter title, such as "Add tests", may mean other work under another heading.
_TELLING_WORDS = 4


@dataclass(frozen=True)
class Added:
    items: list[PlanItem]
    notices: list[str]


def add(
    tx: Connection,
    caller: User,
    project_id: str,
    jobs: list[Job],
    source: str | None,
    fields: Mapping[str, Any],
) -> Added:
    plan = plans.read(tx, project_id)
    folder = str(PurePosixPath(fields.get("repo_path") or "", PurePosixPath(source or "").parent))
    known = _recognised(jobs, plan, imported_tasks.all(tx, imported_tasks.c.project_id == project_id), folder)
    ids, added = {job: task.item_id for job, task in known.items()}, list[PlanItem]()
    for job in (each for each in jobs if each not in known and each.state != "ticked"):
        own = {"title": job.title, "description": job.description, "depends_on": _awaited(job, ids)}
        new = plan_items.NewItem(**{**fields, **own}, status="todo" if job.state == "open" else "proposed")
        added.append(item := plan_items.add(tx, caller, project_id, new))
        ids[job] = item.id
        task = ImportedTask(
            project_id=project_id, folder=folder, heading=job.heading, name=job.name, item_id=item.id
        )
        imported_tasks.add(tx, task)
    ticked = [plan.items.get(ids.get(job) or "") for job in jobs if job.state == "ticked"]
    unbegun = [item for item in ticked if item and item.status != "done" and not item.run_id]
    for item in unbegun:
        plans.record(tx, project_id, events.Marked(item.id, "done"))
    unticked = [task for job, task in known.items() if job.state != "ticked"]
    counts = {
        "in the plan already": sum(task.item_id is not None for task in unticked),
        "that you removed from the plan. Add such a one by hand": sum(not task.item_id for task in unticked),
        "ticked": len(ticked),
    }
    notices = [f"Not added: {counted(number, 'task')} {what}." for what, number in counts.items() if number]
    notices += [f"Marked as done, since the list has ticked them: {counted(len(unbegun), 'item')}."] * bool(
        unbegun
    )
    return Added(added, notices)


def _recognised(
    jobs: list[Job], plan: PlanState, tasks: list[ImportedTask], folder: str
) -> dict[Job, ImportedTask]:
    """Pairs jobs with what the plan has: in the same place first, then moved, then added in another way."""

    def is_unfinished(task: ImportedTask) -> bool:
        return task.item_id in plan.stored and task.item_id not in plan.finished

    def has_moved(job: Job, task: ImportedTask) -> bool:
        is_telling = len(job.name.split()) >= _TELLING_WORDS or not (job.heading and task.heading)
        return task.folder == folder and (is_telling or is_unfinished(task))

    imported = {task.item_id for task in tasks}
    typed = [
        ImportedTask(
            project_id=item.project_id, folder=".", heading="", name=name_of(item.title), item_id=item.id
        )
        for item in plan.stored.values()
        if item.id not in imported and item.id not in plan.finished
    ]
    free = defaultdict[str, list[ImportedTask]](list)
    for task in (*tasks, *typed):
        free[task.name].append(task)
    matches: list[Callable[[Job, ImportedTask], bool]] = [
        lambda job, task: (task.folder, task.heading) == (folder, job.heading),
        has_moved,
        lambda _, task: "." in (task.folder, folder) and is_unfinished(task),  # A pasted list has no folder.
    ]
    found: dict[Job, ImportedTask] = {}
    for is_match in matches:
        for job in (each for each in jobs if each not in found):
            if match := next((each for each in free[job.name] if is_match(job, each)), None):
                free[job.name].remove(match)
                found[job] = match
    return found


def _awaited(job: Job, ids: Mapping[Job, str | None]) -> list[str]:
    """The items that a job waits for. In place of one that was removed come those that it waited for."""
    found, unseen = dict[Job, str | None](), list(job.after)
    while unseen:
        if (other := unseen.pop(0)) not in found:
            found[other] = ids.get(other)
            unseen += [] if found[other] else other.after
    return list(filter(None, found.values()))

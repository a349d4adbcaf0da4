"""Adds the tasks of a Markdown list to a plan, unless an earlier import has."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.backlog import ImportedTask, digest_of
from gema0.core.plan import events
from gema0.core.plan.state import PlanState, quoted
from gema0.core.project import ItemStatus, PlanItem, refuse_cycles
from gema0.core.text import counted, listed
from gema0.notes.task_order import Job, name_of
from gema0.service.accounts import access
from gema0.service.plans import plan_items
from gema0.store import plans
from gema0.store.backlog import imported_tasks
from gema0.store.projects import plan as plan_table

# A shorter title, such as "Add tests", may mean other work under another heading.
_TELLING_WORDS = 4
_STATUSES: Mapping[str, ItemStatus] = {"open": "todo", "unclear": "proposed", "ticked": "done"}


@dataclass(frozen=True)
class Added:
    items: list[PlanItem]
    notices: list[str]


def add(
    tx: Connection, caller: User, project_id: str, jobs: list[Job], source: str, fields: Mapping[str, Any]
) -> Added:
    """`source` is the list's path in the workspace, or ""."""
    plan, tasks = (
        plans.read(tx, project_id),
        imported_tasks.all(tx, imported_tasks.c.project_id == project_id),
    )
    known = _recognised(jobs, plan, tasks, source.rpartition("/")[0])
    ids, added = {job: task.item_id for job, task in known.items()}, list[PlanItem]()
    changed, too_late, stored = list[PlanItem](), list[PlanItem](), {task.id for task in tasks}
    for job in (each for each in jobs if each in known or each.state != "ticked"):
        now = ImportedTask(
            project_id=project_id,
            source=source,
            heading=job.heading,
            name=job.name,
            item_id=ids.get(job),
            text_digest=digest_of(job.description),
            state=job.state,
            awaited=_awaited(job, ids),
        )
        if (old := known.get(job)) is None:
            own = {"title": job.title, "description": job.description, "depends_on": now.awaited}
            new = plan_items.NewItem(**{**fields, **own}, status=_STATUSES[job.state])
            added.append(item := plan_items.add(tx, caller, project_id, new))
            ids[job] = item.id
        elif old.id in stored and (had := plan.items.get(old.item_id or "")):
            if had.run_id is None and _follow(tx, had, job, old, now):
                changed.append(had)
            elif had.status != "done" and job.state != "ticked" and old.text_digest != now.text_digest:
                too_late.append(had)
        if old and old.id in stored:
            imported_tasks.change(
                tx, old.id, **now.model_dump(exclude={"id", "created_at", *["source"] * (not source)})
            )
        else:
            imported_tasks.add(tx, now.replace(item_id=ids[job]))
    if changed:
        refuse_cycles(plans.items_of(tx, project_id))
        access.announce(tx, caller, "plan.changed", project_id, ids=[item.id for item in changed])
    matched = {task.id for task in known.values()}
    gone = (
        plan.items.get(task.item_id or "")
        for task in tasks
        if task.source == source != "" and task.id not in matched
    )
    unticked = [task for job, task in known.items() if job.state != "ticked"]
    counts = {
        "in the plan already": sum(task.item_id is not None for task in unticked),
        "that you removed from the plan. Add such a one by hand": sum(not task.item_id for task in unticked),
        "ticked": sum(job.state == "ticked" for job in jobs),
    }
    named = {
        "Changed as the list has": changed,
        "The list has another text now, but work has begun. Tell the run of": too_late,
        "No longer in the list, but still in the plan": [
            item for item in gone if item and item.status != "done"
        ],
    }
    notices = [f"Not added: {counted(number, 'task')} {what}." for what, number in counts.items() if number]
    return Added(
        added,
        notices + [f"{what}: {listed([*map(quoted, items)])}." for what, items in named.items() if items],
    )


def _follow(tx: Connection, item: PlanItem, job: Job, old: ImportedTask, now: ImportedTask) -> bool:
    """Gives an item that has not begun what has changed in the list. True if anything has."""
    changes: dict[str, object] = (
        {"description": job.description} if old.text_digest != now.text_digest else {}
    )
    if old.awaited != now.awaited:
        own = [key for key in item.depends_on if key not in old.awaited]
        if (awaited := list(dict.fromkeys([*own, *now.awaited]))) != item.depends_on:
            changes["depends_on"] = awaited
    if job.state == "ticked" or (item.status == "done" and old.state == job.state):
        changes = {}
    plan_table.change(tx, item.id, **changes)
    if is_moved := old.state != job.state and item.status != _STATUSES[job.state]:
        plans.record(tx, item.project_id, events.Marked(item.id, _STATUSES[job.state]))
    return bool(changes) or is_moved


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
            project_id=item.project_id, source="", heading="", name=name_of(item.title), item_id=item.id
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
        lambda _, task: "" in (task.folder, folder) and is_unfinished(task),  # A pasted list has no folder.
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

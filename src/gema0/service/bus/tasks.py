"""Tasks for runners. They are only recorded here; sync.py takes them to the branch."""

import time

from pydantic import Field
from sqlalchemy import Connection, select

from gema0.core.accounts import MemberRole, User
from gema0.core.bus import BRANCH, ResumeCommand, Task, TaskStatus
from gema0.core.causes import AWAITS_APPROVAL
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import Conditional, Id, Name, Page, Paging, Prose, Sentence
from gema0.core.frozen import Frozen
from gema0.core.project import Priority
from gema0.core.text import one_line, printable
from gema0.proof.receipt import content_of
from gema0.proof.report.markdown import receipt_markdown
from gema0.service.accounts import access
from gema0.service.bus import buses, planning
from gema0.service.installation import Installation
from gema0.service.projects import invariants, projects
from gema0.service.projects.transfers import Branch
from gema0.service.runs import remembering
from gema0.service.runs.remembering import Remember
from gema0.service.runs.resuming import valid_message
from gema0.service.runs.runs import SignedReceipt
from gema0.store import bus as store
from gema0.store.bus import tasks
from gema0.store.invariants import save as save_invariants
from gema0.store.projects import seen_by

MOST_OPEN = 500


class NewTask(Frozen):
    """A request for a task. It names no agent and no check, since each runner has its own."""

    project_id: Id
    goal: Prose
    # Needed where the project has several.
    bus_id: Id | None = None
    # The branch to start from. With none, the remote's default one.
    base: Branch | None = None
    priority: Priority = "medium"
    # The only runner that may take it.
    runner: Name | None = None
    architect: Name | None = None
    idempotency_key: Name | None = Field(None, description="Or the header Idempotency-Key.")


class TaskResumeRequest(Conditional):
    message: Sentence | None = None
    remember: Remember = False
    approve: bool = False
    # The findings to approve. If one of them no longer waits, nothing is changed.
    approve_keys: list[Name] = Field([], max_length=500)


async def create(app: Installation, caller: User, new: NewTask) -> tuple[Task, bool]:
    """Returns the task, and whether it is new. A key names one task of the project, whoever sends it."""
    await projects.get(app, caller, new.project_id, "edit")
    if not (goal := await app.mask(printable(new.goal).strip())):
        raise InputError("The goal is empty. Say what should be done.", field="goal")
    if new.base == BRANCH:
        raise InputError(f"{BRANCH} holds no code. Name a code branch as the base.", field="base")
    await planning.architect_named(app, new.architect)

    def add(tx: Connection) -> tuple[Task, bool]:
        project = access.project(tx, caller, new.project_id, "edit")
        bus = buses.chosen(tx, project, new.bus_id)
        task = Task(
            **dict(new) | {"goal": goal, "bus_id": bus.id, "architect": new.architect or bus.architect}
        )
        same_key = (tasks.c.project_id == project.id, tasks.c.idempotency_key == new.idempotency_key)
        if new.idempotency_key and (first := tasks.first(tx, *same_key)):
            if any(getattr(first, name) != getattr(task, name) for name in NewTask.model_fields):
                raise ConflictError(
                    f"That idempotency key made the task {first.id}, which differs. Use a new key."
                )
            return first, False
        tasks.refuse_more_than(tx, MOST_OPEN, tasks.c.bus_id == bus.id, tasks.c.is_open)
        _announce(tx, caller, task, "task.created")
        store.poke(tx, bus.id)
        return tasks.add(tx, task, is_open=True), True

    return await app.db.write(add)


async def listed(
    app: Installation, caller: User, paging: Paging, project_id: str | None, status: TaskStatus | None = None
) -> Page[Task]:
    def read(tx: Connection) -> Page[Task]:
        where = [tasks.c.project_id == access.project(tx, caller, project_id).id] if project_id else []
        where = where or [seen_by(caller, tasks.c.project_id)]
        return tasks.page(
            tx, paging, *where, *([tasks.c.status == status] if status else []), newest_first=True
        )

    return await app.db.read(read)


async def get(app: Installation, caller: User, task_id: str) -> Task:
    return await app.db.read(_allowed, caller, task_id, "view")


async def find(app: Installation, name: str) -> Task:
    """Finds a task by the end of its id."""
    found = await app.db.read(tasks.all, tasks.c.id.endswith(name.strip().lower(), autoescape=True), limit=2)
    if len(found) != 1:
        raise (
            InputError(f'"{name}" fits several tasks. Give more of the id.') if found else tasks.missing(name)
        )
    return found[0]


async def receipt(app: Installation, caller: User, task_id: str) -> SignedReceipt:
    await get(app, caller, task_id)
    document = await app.db.read(lambda tx: tx.scalar(select(tasks.c.receipt).where(tasks.c.id == task_id)))
    if document is None:
        raise ConflictError(f"The task {task_id} is not done, so it has no receipt. Look at its progress.")
    # It was checked when it came in.
    return SignedReceipt(document=document, markdown=receipt_markdown(content_of(document)), problem=None)


async def resume(app: Installation, caller: User, task_id: str, params: TaskResumeRequest) -> Task:
    message = valid_message(params.message)
    message = message and await app.mask(message)
    kept = remembering.chosen(message, params.remember)
    rules = await invariants.from_person(app, kept) if kept else []

    def apply(tx: Connection) -> Task:
        task = _for_change(tx, caller, task_id)
        params.refuse_stale(task)
        if task.status != "blocked":
            raise ConflictError(f"The task {task_id} is {task.status}. Only a blocked one can be resumed.")
        if params.approve and not (task.cause and task.cause.kind in AWAITS_APPROVAL):
            raise InputError(
                f"The task {task_id} has no test changes that wait for approval. Resume without it."
            )
        if set(params.approve_keys) - set(task.cause.keys if task.cause else ()):
            raise ConflictError("The task's work has changed since you looked. Look at its findings again.")
        if rules:
            project = access.project(tx, caller, task.project_id, "edit")
            save_invariants(tx, project, [*project.invariants, *rules], caller.name)
        order = ResumeCommand(
            number=task.order.number + 1,
            at=time.time(),
            message=message,
            approve=params.approve,
            keys=tuple(params.approve_keys),
            by=caller.name,
        )
        _announce(tx, caller, task, "task.resumed", approve=params.approve, keys=params.approve_keys)
        status = "pending" if task.steps else "planning"
        return store.change_task(tx, task, order=order.model_dump(), status=status, detail=None, cause=None)

    return await app.db.write(apply)


async def cancel(app: Installation, caller: User, task_id: str) -> Task:
    """Cancels a task. Its runner stops when it next looks, and pushes the work so far."""

    def apply(tx: Connection) -> Task:
        task = _for_change(tx, caller, task_id)
        if task.status == "done":
            raise ConflictError(f"The task {task_id} is done. If its work is not wanted, delete its branch.")
        _announce(tx, caller, task, "task.cancelled")
        return store.change_task(tx, task, status="cancelled", detail=None, cause=None, is_open=False)

    return await app.db.write(apply)


def _announce(tx: Connection, caller: User, task: Task, action: str, **data: object) -> None:
    access.announce(tx, caller, action, task.project_id, id=task.id, goal=one_line(task.goal), **data)


def _for_change(tx: Connection, caller: User, task_id: str) -> Task:
    task = _allowed(tx, caller, task_id, "edit")
    store.poke(tx, task.bus_id)
    return task


def _allowed(tx: Connection, caller: User, task_id: str, need: MemberRole) -> Task:
    task = tasks.get(tx, task_id)
    try:
        access.project(tx, caller, task.project_id, need)
    except NotFoundError:
        raise tasks.missing(task_id) from None
    return task

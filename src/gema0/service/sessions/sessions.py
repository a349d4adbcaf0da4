"""Sessions and their todos."""

import asyncio

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import InputError
from gema0.core.fields import Change, Id, Name, Page, Paging, Sentence, Title
from gema0.core.session import Message, Mode, Session, Todo, TodoStatus
from gema0.core.text import one_line
from gema0.service.accounts import access, agents
from gema0.service.installation import Installation
from gema0.service.projects import workspaces
from gema0.service.runs import status
from gema0.service.sessions import interruptions, moves
from gema0.store import runs
from gema0.store import sessions as store
from gema0.store.projects import plan
from gema0.store.sessions import messages, sessions, todos
from gema0.workspace import files

MOST_TODOS = 1000


class SessionChange(Change):
    title: Title = ""
    project_id: Id | None = None
    agent: Name | None = None
    mode: Mode = "act"


class TodoChange(Change):
    content: Sentence = ""
    status: TodoStatus = "pending"
    plan_item_id: Id | None = None


class NewTodo(TodoChange):
    content: Sentence


async def create(app: Installation, caller: User, new: SessionChange) -> Session:
    access.require(caller, "write", "start a session")
    if new.agent:
        await agents.for_dialog(app, new.agent)

    def add(tx: Connection) -> Session:
        if new.project_id:
            access.project(tx, caller, new.project_id, "edit")
        session = sessions.add(tx, Session(owner_id=caller.id, **new.named()))
        access.announce(tx, caller, "session.created", session.project_id, session.id, id=session.id)
        return session

    return await app.db.write(add)


async def listed(
    app: Installation, caller: User, paging: Paging, project_id: str | None = None
) -> Page[Session]:
    """Lists sessions. The project "none" stands for those that have no project."""

    def read(tx: Connection) -> Page[Session]:
        where = store.seen_by(caller)
        if project_id in ("none", "null"):
            where &= sessions.c.project_id.is_(None)
        elif project_id:
            where = sessions.c.project_id == access.project(tx, caller, project_id).id
        return sessions.page(tx, paging, where, newest_first=True)

    return await app.db.read(read)


async def get(app: Installation, caller: User, session_id: str) -> Session:
    return await app.db.read(access.session, caller, session_id)


async def find(app: Installation, name: str) -> Session:
    """Finds a session by the end of its id."""
    found = await app.db.read(sessions.all, sessions.c.id.endswith(name, autoescape=True), limit=2)
    if len(found) != 1:
        raise sessions.missing(name)
    return found[0]


async def change(app: Installation, caller: User, session_id: str, params: SessionChange) -> Session:
    """Changes a session. A change of its project or mode ends a reply that is under way."""
    if params.agent:
        await agents.for_dialog(app, params.agent)

    def apply(tx: Connection) -> bool:
        before = access.session(tx, caller, session_id, "edit")
        params.refuse_stale(before)
        if is_move := params.named().get("project_id", before.project_id) != before.project_id:
            moves.move(tx, caller, before, params.project_id)
        after = sessions.change(tx, session_id, **params.named())
        if after.agent != before.agent:
            sessions.change(tx, session_id, memory=None)  # The next agent is told the dialog in words.
        kind = "session.moved" if is_move else "session.changed"
        about = {"id": session_id, "title": after.title, **access.changed(params, before)}
        access.announce(tx, caller, kind, after.project_id, session_id, **about)
        return (is_move or after.mode != before.mode) and interruptions.request_abort(tx, after)

    if await app.db.write(apply):
        await interruptions.until_quiet(app, session_id)
    return await app.db.read(sessions.get, session_id)


async def delete(app: Installation, caller: User, session_id: str) -> None:
    await app.db.read(moves.deletable, caller, session_id)
    await interruptions.abort(app, caller, session_id)

    def remove(tx: Connection) -> None:
        session = moves.deletable(tx, caller, session_id)
        with access.telling_who_loses(tx, caller, session):
            sessions.remove(tx, sessions.c.id == session_id)
        access.announce(tx, caller, "session.deleted", session.project_id, id=session_id, title=session.title)

    await app.db.write(remove)
    await asyncio.to_thread(files.remove, workspaces.empty_dir(app, session_id))


async def list_messages(
    app: Installation, caller: User, session_id: str, paging: Paging, newest_first: bool = False
) -> Page[Message]:
    def read(tx: Connection) -> Page[Message]:
        session = access.session(tx, caller, session_id)
        page = messages.page(tx, paging, messages.c.session_id == session_id, newest_first=newest_first)
        return page.replace(items=[with_run(tx, session, message) for message in page.items])

    return await app.db.read(read)


def with_run(tx: Connection, session: Session, message: Message) -> Message:
    """Returns the message with its run, unless the session has left that run's project."""
    run = runs.get(tx, message.run_id) if message.run_id else None
    return (
        message.replace(run=status.view(tx, run))
        if run and run.spec.project_id == session.project_id
        else message
    )


async def list_todos(app: Installation, caller: User, session_id: str, paging: Paging) -> Page[Todo]:
    def read(tx: Connection) -> Page[Todo]:
        session = access.session(tx, caller, session_id)
        page = todos.page(tx, paging, todos.c.session_id == session_id)
        return page.replace(items=_as_seen_from(tx, session, page.items))

    return await app.db.read(read)


async def get_todo(app: Installation, caller: User, session_id: str, todo_id: str) -> Todo:
    def read(tx: Connection) -> Todo:
        session = access.session(tx, caller, session_id)
        return _as_seen_from(tx, session, [todos.get(tx, todo_id, todos.c.session_id == session_id)])[0]

    return await app.db.read(read)


async def save_todo(
    app: Installation, caller: User, session_id: str, todo_id: str | None, params: TodoChange
) -> Todo:
    """Changes a todo, or with no id adds one."""

    def apply(tx: Connection) -> Todo:
        session, of_session = access.session(tx, caller, session_id, "edit"), todos.c.session_id == session_id
        in_plan = plan.c.project_id == session.project_id
        if params.plan_item_id and not plan.first(tx, plan.c.id == params.plan_item_id, in_plan):
            raise InputError(
                "plan_item_id is not in the plan of this session's project. Give an item of that plan."
            )
        before = None
        if todo_id:
            params.refuse_stale(before := _as_seen_from(tx, session, [todos.get(tx, todo_id, of_session)])[0])
            todo = todos.change(tx, todo_id, **params.named())
        else:
            todos.refuse_more_than(tx, MOST_TODOS, of_session)
            todo = todos.add(tx, Todo(session_id=session_id, **params.named()))
        about = {"id": todo.id, "todo": one_line(todo.content), **access.changed(params, before)}
        access.announce(tx, caller, "todo.changed", session.project_id, session_id, **about)
        return _as_seen_from(tx, session, [todo])[0]

    return await app.db.write(apply)


async def delete_todo(app: Installation, caller: User, session_id: str, todo_id: str) -> None:
    def remove(tx: Connection) -> None:
        session = access.session(tx, caller, session_id, "edit")
        content = one_line(todos.get(tx, todo_id, todos.c.session_id == session_id).content)
        todos.remove(tx, todos.c.id == todo_id)
        access.announce(tx, caller, "todo.removed", session.project_id, session_id, id=todo_id, todo=content)

    await app.db.write(remove)


def _as_seen_from(tx: Connection, session: Session, found: list[Todo]) -> list[Todo]:
    """Returns the todos with each link into another project's plan shown as null."""
    links = plan.c.id.in_([todo.plan_item_id for todo in found if todo.plan_item_id])
    here = {item.id for item in plan.all(tx, links, plan.c.project_id == session.project_id)}
    return [todo if todo.plan_item_id in here else todo.replace(plan_item_id=None) for todo in found]

from fastapi import APIRouter

from gema0.api.context import V2, App, Caller, Paged, Replier
from gema0.core.fields import Page
from gema0.core.run import Run
from gema0.core.session import Message, Session, Todo
from gema0.service.runs import runs
from gema0.service.sessions import handover, interruptions, moves, sessions
from gema0.service.sessions.replies import Prompt

router = APIRouter(prefix=f"{V2}/sessions")


@router.get("")
async def list_sessions(
    app: App, caller: Caller, paging: Paged, project_id: str | None = None
) -> Page[Session]:
    """`project_id=none` lists those with no project."""
    return await sessions.listed(app, caller, paging, project_id)


@router.post("", status_code=201)
async def create_session(app: App, caller: Caller, new: sessions.SessionChange | None = None) -> Session:
    return await sessions.create(app, caller, new or sessions.SessionChange())


@router.get("/{session_id}")
async def get_session(app: App, caller: Caller, session_id: str) -> Session:
    return await sessions.get(app, caller, session_id)


@router.patch("/{session_id}")
async def change_session(
    app: App, caller: Caller, session_id: str, params: sessions.SessionChange
) -> Session:
    """`project_id` attaches or moves it, and null detaches it."""
    return await sessions.change(app, caller, session_id, params)


@router.get("/{session_id}/move")
async def preview_move(
    app: App, caller: Caller, session_id: str, project_id: str | None = None
) -> moves.Move:
    """Who would gain and lose the dialog if it moved to that project, or to none."""
    return await moves.preview(app, caller, session_id, project_id)


@router.delete("/{session_id}", status_code=204)
async def delete_session(app: App, caller: Caller, session_id: str) -> None:
    await sessions.delete(app, caller, session_id)


@router.post("/{session_id}/prompt", status_code=202)
async def send_prompt(replies: Replier, caller: Caller, session_id: str, prompt: Prompt) -> Message:
    """The reply follows as `session.message`, `session.delta` and `session.replied` events."""
    return await replies.prompt(caller, session_id, prompt)


@router.post("/{session_id}/compact", status_code=202)
async def compact_dialog(replies: Replier, caller: Caller, session_id: str) -> Session:
    """Puts a summary in place of what the agent remembers. It ends as a reply does, and the messages stay."""
    return await replies.compact(caller, session_id)


@router.post("/{session_id}/abort")
async def abort_reply(app: App, caller: Caller, session_id: str) -> Session:
    return await interruptions.abort(app, caller, session_id)


@router.get("/{session_id}/messages")
async def list_messages(
    app: App, caller: Caller, session_id: str, paging: Paged, newest_first: bool = False
) -> Page[Message]:
    return await sessions.list_messages(app, caller, session_id, paging, newest_first)


@router.post("/{session_id}/permissions/{message_id}")
async def answer_permission(
    app: App, caller: Caller, session_id: str, message_id: str, answer: interruptions.Answer
) -> Message:
    """Answers a message whose role is `permission`."""
    return await interruptions.answer(app, caller, session_id, message_id, answer)


@router.post("/{session_id}/runs", status_code=201)
async def hand_to_loop(app: App, caller: Caller, session_id: str, params: runs.RunOptions) -> Run:
    """Starts a run, and shows it among the session's messages. Its agents are told the dialog."""
    return await handover.start_run(app, caller, session_id, params)


@router.post("/{session_id}/goal")
async def draft_goal(app: App, caller: Caller, session_id: str) -> handover.DraftGoal:
    """Has the session's agent word a run's goal from the dialog. Nothing is stored."""
    return await handover.draft_goal(app, caller, session_id)


@router.get("/{session_id}/todos")
async def list_todos(app: App, caller: Caller, session_id: str, paging: Paged) -> Page[Todo]:
    return await sessions.list_todos(app, caller, session_id, paging)


@router.post("/{session_id}/todos", status_code=201)
async def create_todo(app: App, caller: Caller, session_id: str, new: sessions.NewTodo) -> Todo:
    return await sessions.save_todo(app, caller, session_id, None, new)


@router.get("/{session_id}/todos/{todo_id}")
async def get_todo(app: App, caller: Caller, session_id: str, todo_id: str) -> Todo:
    return await sessions.get_todo(app, caller, session_id, todo_id)


@router.patch("/{session_id}/todos/{todo_id}")
async def change_todo(
    app: App, caller: Caller, session_id: str, todo_id: str, params: sessions.TodoChange
) -> Todo:
    return await sessions.save_todo(app, caller, session_id, todo_id, params)


@router.delete("/{session_id}/todos/{todo_id}", status_code=204)
async def delete_todo(app: App, caller: Caller, session_id: str, todo_id: str) -> None:
    await sessions.delete_todo(app, caller, session_id, todo_id)

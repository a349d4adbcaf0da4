"""One dialog with an agent."""

from typing import Annotated, Literal

from gema0.core.fields import AnyCase, Record
from gema0.core.run import Run

# Read only; ask before writing or running; never ask.
Mode = Annotated[Literal["plan", "act", "auto"], AnyCase]
TodoStatus = Annotated[Literal["pending", "in_progress", "done"], AnyCase]
MessageRole = Literal["user", "agent", "tool", "permission", "run", "notice"]
MessageStatus = Literal[
    "streaming", "done", "aborted", "failed", "interrupted", "pending", "allowed", "denied"
]


class Session(Record):
    title: str = ""
    project_id: str | None = None
    owner_id: str
    agent: str | None = None
    mode: Mode = "act"
    is_replying: bool = False


class Todo(Record):
    session_id: str
    content: str
    status: TodoStatus = "pending"
    plan_item_id: str | None = None


class Message(Record):
    session_id: str
    role: MessageRole
    text: str = ""
    status: MessageStatus = "done"
    # For a tool or a permission: the change as a unified diff, and the result or the arguments.
    diff: str = ""
    detail: str = ""
    run_id: str | None = None
    run: Run | None = None

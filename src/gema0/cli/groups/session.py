import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Annotated

import typer

from gema0.cli.command import Output
from gema0.cli.groups.as_admin import ALL, Admin, command, given, table
from gema0.cli.shell import Exit, warn
from gema0.core.accounts import User
from gema0.core.stream_event import StreamEvent
from gema0.service.installation import Installation
from gema0.service.projects import feed, projects
from gema0.service.sessions import interruptions, sessions
from gema0.service.sessions.replies import Prompt, Replies, replying

app = typer.Typer()
_COLUMNS = ("id", "title", "project_id", "agent", "mode")
Named = Annotated[str, typer.Argument(metavar="SESSION", help="Its id, or the end of it.")]
Project = Annotated[
    str | None, typer.Option("--project", "-p", metavar="NAME", help="The project that it belongs to.")
]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="Who replies.")]
Mode = Annotated[
    str | None, typer.Option("--mode", metavar="MODE", help="plan (read only), act (asks first) or auto.")
]


@command(app)
async def create(
    me: Admin,
    title: Annotated[str | None, typer.Argument(metavar="TITLE", help="What to call it.")] = None,
    project: Project = None,
    agent: Agent = None,
    mode: Mode = None,
) -> Output:
    """Start a session, with a project or with none."""
    new = me.request(sessions.SessionChange, project_id=await _project_id(me.app, project))
    return table(await sessions.create(me.app, me.user, new), *_COLUMNS)


@command(app, "list")
async def list_sessions(
    me: Admin,
    project: Annotated[
        str | None, typer.Option("--project", "-p", metavar="NAME", help="Only this project's.")
    ] = None,
) -> Output:
    """List sessions, newest first."""
    return table(await sessions.listed(me.app, me.user, ALL, await _project_id(me.app, project)), *_COLUMNS)


@command(app, "set", session=sessions.find)
async def change(
    me: Admin,
    session: Named,
    project: Project = None,
    detach: Annotated[bool, typer.Option("--detach", help="Take it out of its project.")] = False,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    agent: Agent = None,
    mode: Mode = None,
) -> Output:
    """Change a session, or move it to a project."""
    target, cleared = await _project_id(me.app, project), ["project_id"] if detach else []
    params = me.request(sessions.SessionChange, cleared=cleared, project_id=target)
    return table(await sessions.change(me.app, me.user, session, params), *_COLUMNS)


@command(app, session=sessions.find)
async def prompt(
    me: Admin, session: Named, text: Annotated[str, typer.Argument(metavar="TEXT", help="What to say.")]
) -> None:
    """Say something, and follow the reply. With no terminal, whatever needs permission is refused."""
    status = await _reply(me, session, lambda replies: replies.prompt(me.user, session, me.request(Prompt)))
    raise typer.Exit(status)


@command(app, session=sessions.find)
async def compact(me: Admin, session: Named) -> Output:
    """Put a summary in place of what the agent remembers. The messages stay."""
    status = await _reply(me, session, lambda replies: replies.compact(me.user, session))
    text = "The dialog is compacted." if status is Exit.OK else "The dialog is as it was."
    return Output({"compacted": status is Exit.OK}, text, status)


@command(app, session=sessions.find)
async def abort(me: Admin, session: Named) -> str:
    """End the reply that is under way."""
    await interruptions.abort(me.app, me.user, session)
    return "The session is quiet."


@command(app, "show", session=sessions.find)
async def show_session(me: Admin, session: Named) -> Output:
    """Print its messages."""
    messages = (await sessions.list_messages(me.app, me.user, session, ALL, newest_first=True)).items[::-1]
    lines = [
        f"{m.role}: {m.text.strip()}" + (f" [{m.run.id}: {m.run.phase}]" if m.run else "") for m in messages
    ]
    return Output(messages, "\n".join(lines))


@command(app, session=sessions.find)
async def todos(
    me: Admin,
    session: Named,
    add: Annotated[str | None, typer.Option(metavar="TEXT", help="A new todo.")] = None,
) -> Output:
    """List its todos, or add one."""
    if add is not None:
        await sessions.save_todo(me.app, me.user, session, None, given(sessions.NewTodo, content=add))
    return table(await sessions.list_todos(me.app, me.user, session, ALL), "id", "status", "content")


@command(app, session=sessions.find)
async def delete(me: Admin, session: Named) -> str:
    """Delete a session, with its messages and todos."""
    await sessions.delete(me.app, me.user, session)
    return "The session is deleted."


async def _reply(me: Admin, session_id: str, begin: Callable[[Replies], Awaitable[object]]) -> Exit:
    async def identify() -> User:
        return me.user

    event_filter = await feed.opened(me.app, me.user, feed.EventFilter(session_id=session_id))
    async with replying(me.app) as replies, aclosing(feed.follow(me.app, identify, event_filter)) as batches:
        await begin(replies)
        async for batch in batches:
            for stream_event in batch:
                if stream_event.kind == "session.replied":
                    return Exit.OK if stream_event.data["status"] == "done" else Exit.NOT_VERIFIED
                await _follow(me.app, me.user, session_id, stream_event)
    return Exit.NOT_VERIFIED


async def _follow(app: Installation, me: User, session_id: str, stream_event: StreamEvent) -> None:
    match stream_event.kind, stream_event.data:
        case "session.delta", {"text": text}:
            print(text, end="", flush=True)
        case "session.message", {"role": "permission", "status": "pending", "id": question, **asked}:
            warn(f"{asked['text']}\n{asked['diff'] or asked['detail']}".strip())
            allow = sys.stdin.isatty() and await asyncio.to_thread(typer.confirm, "Allow it?", err=True)
            await interruptions.answer(app, me, session_id, question, interruptions.Answer(allow=allow))
        case "session.message", {"role": "tool", "status": "streaming", "text": text} | {
            "role": "notice",
            "text": text,
        }:
            warn(f"· {text}")


async def _project_id(app: Installation, name: str | None) -> str | None:
    return (await projects.find(app, name)).id if name else None

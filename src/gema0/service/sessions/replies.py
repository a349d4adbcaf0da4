"""Answers prompts. A reply runs in the process that took its prompt, and any process can follow or end it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from pydantic import Field
from sqlalchemy import Connection

from gema0.agents import kinds
from gema0.agents.dialog import Dialog, DialogHistory
from gema0.core.accounts import User
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited
from gema0.core.errors import ConflictError, Gema0Error, InputError
from gema0.core.frozen import Frozen
from gema0.core.session import Message, MessageStatus, Session
from gema0.core.text import is_blank, one_line, printable
from gema0.service.accounts import access, agents
from gema0.service.installation import Installation
from gema0.service.sessions import interruptions
from gema0.service.sessions.agent_setup import spoken_in, utterance
from gema0.service.sessions.reply import Reply
from gema0.store import leases
from gema0.store import sessions as store
from gema0.store.database import DatabaseUnavailableError, retrying_disconnects
from gema0.store.sessions import messages, sessions
from gema0.workspace.cancelling import cancel_all

LONGEST_PROMPT = 500_000
MOST_AT_ONCE = 100
IDLE_SECONDS, _MOST_IDLE = 600, 8
_COMPACTED = "The agent now remembers this summary in place of the dialog. The messages stay here for you."
_log = logging.getLogger(__name__)


class Prompt(Frozen):
    text: str = Field(min_length=1, max_length=LONGEST_PROMPT)


@dataclass(frozen=True)
class _Idle:
    """An agent's program that is kept up for the next prompt."""

    dialog: Dialog
    spec: AgentSpec
    last_prompt: str
    memory: str | None
    since: float


class Replies:
    def __init__(self, app: Installation) -> None:
        self.app = app
        self._tasks: set[asyncio.Task[None]] = set()
        self._idle: dict[str, _Idle] = {}

    async def prompt(self, caller: User, session_id: str, prompt: Prompt) -> Message:
        """Returns the user's message once it is stored. The reply follows on the event stream."""
        asked = (await self._begin(caller, session_id, prompt.text)).asked
        assert asked
        return asked

    async def compact(self, caller: User, session_id: str) -> Session:
        """Has the agent put a summary in place of what it remembers. That goes on as a reply does."""
        return (await self._begin(caller, session_id, None)).session.replace(is_replying=True)

    async def _begin(self, caller: User, session_id: str, typed: str | None) -> Reply:
        app = self.app
        spec = await agents.for_dialog(
            app, (await app.db.read(access.session, caller, session_id, "edit")).agent
        )
        text = (await app.mask(printable(typed or ""))).strip()
        if typed is not None and is_blank(text):
            raise InputError("The prompt is empty. Say what you want.")
        if len(self._tasks) >= MOST_AT_ONCE:
            raise InputError(
                f"{MOST_AT_ONCE} replies are under way here. Try again in a moment.", code="TOO_MANY_ATTEMPTS"
            )
        await interruptions.close_orphans(app)

        def begin(tx: Connection) -> Reply:
            session = access.session(tx, caller, session_id, "edit")
            if session.is_replying:
                raise ConflictError("The agent is still replying in this session. Wait for it, or abort it.")
            project = access.project(tx, caller, session.project_id) if session.project_id else None
            if not (text or spoken_in(tx, session_id)):
                raise ConflictError("Nothing has been said in this session, so there is nothing to compact.")
            title = session.title or one_line(text, 60)
            session, lease = sessions.change(tx, session_id, title=title), store.begin_reply(tx, session_id)
            kind = "session.prompted" if text else "session.compacted"
            access.announce(tx, caller, kind, session.project_id, session_id, id=session_id)
            asked = Message(session_id=session_id, role="user", text=text) if text else None
            if asked:
                interruptions.emit_message(tx, session, messages.add(tx, asked))
            return Reply(app, caller, session, project, spec, asked, lease)

        reply = await app.db.write(begin)
        with retrying_disconnects(leases.SECONDS):
            self._tasks.add(task := asyncio.create_task(self._answer(reply)))
        task.add_done_callback(self._tasks.discard)
        return reply

    async def clean_up_periodically(self) -> None:
        while True:
            with suppress(DatabaseUnavailableError):
                await interruptions.close_orphans(self.app)
            await self._close_idle(time.monotonic() - IDLE_SECONDS)
            await asyncio.sleep(leases.SECONDS)

    async def aclose(self) -> None:
        await cancel_all(self._tasks)
        await self._close_idle(float("inf"))

    async def _answer(self, reply: Reply) -> None:
        status: MessageStatus
        dialog, status, notice = None, "interrupted", interruptions.INTERRUPTED
        try:
            dialog = await self._dialog(reply)
            outcome = await leases.while_renewed(self.app.db, reply.lease, reply.given_by(dialog))
            status, notice = _ending(outcome)
            notice = notice or ("" if reply.asked else _COMPACTED)
        except Exception as error:
            if not isinstance(error, Gema0Error | OSError):
                _log.exception("A reply met a fault in Gema0.")
            status, notice = "failed", str(error) or repr(error)
        finally:
            masker, memory = await self.app.masker(), dialog.memory if dialog else None
            notice, memory = masker.mask(printable(notice)), memory and masker.mask(memory)
            if dialog and reply.asked and reply.spec.kind == "acp":
                idle = _Idle(dialog, reply.spec, reply.asked.id, memory, time.monotonic())
                self._idle[reply.session.id] = idle
            await self.app.db.write(interruptions.close, reply.lease, status, notice, memory)
        await self._close_idle(0)

    async def _dialog(self, reply: Reply) -> Dialog:
        spoken = await self.app.db.read(spoken_in, reply.session.id)
        earlier = [message for message in spoken if not (reply.asked and message.id == reply.asked.id)]
        memory = await self.app.db.read(store.memory, reply.session.id)
        if idle := self._idle.pop(reply.session.id, None):
            # Another process may have answered or compacted since, and this program knows nothing of that.
            last_prompt = next((m.id for m in reversed(earlier) if m.role == "user"), None)
            if (idle.spec, idle.last_prompt, idle.memory) == (reply.spec, last_prompt, memory):
                return idle.dialog
            await idle.dialog.aclose()
        past = DialogHistory([utterance(message) for message in earlier], memory)
        return kinds.open_dialog(reply.spec, past, key=await self.app.runtime.key_of(reply.spec))

    async def _close_idle(self, older_than: float) -> None:
        while self._idle:
            session_id, oldest = next(iter(self._idle.items()))
            if oldest.since >= older_than and len(self._idle) <= _MOST_IDLE:
                return
            await self._idle.pop(session_id).dialog.aclose()


@asynccontextmanager
async def replying(app: Installation) -> AsyncIterator[Replies]:
    replies = Replies(app)
    await interruptions.close_orphans(app)
    cleaning = asyncio.create_task(replies.clean_up_periodically())
    try:
        yield replies
    finally:
        cleaning.cancel()
        await replies.aclose()


def _ending(outcome: Outcome | None) -> tuple[MessageStatus, str]:
    match outcome:
        case None:
            return "aborted", "The reply was stopped."
        case Finished(cut_short=True):
            return "aborted", "The agent stopped at a limit of its own. Ask it to go on."
        case Failed(detail=detail):
            return "failed", detail
        case RateLimited(detail=detail):
            return "failed", f"The agent has hit a rate limit. Try again later. {detail}".strip()
        case _:
            return "done", ""

"""Stores a reply as it streams, masked, in small batches."""

import asyncio
from dataclasses import dataclass

from sqlalchemy import Connection

from gema0.agents.dialog import LONGEST_SHOWN, Permission
from gema0.agents.protocol import Activity
from gema0.core.masking import Masker
from gema0.core.session import Message, Session
from gema0.core.text import clip, printable
from gema0.service.sessions.interruptions import emit, emit_message
from gema0.store import sessions as store
from gema0.store.database import Database
from gema0.store.leases import Lease
from gema0.store.sessions import messages

LONGEST_REPLY = 2 * 1024 * 1024
MOST_STEPS = 2000
_LONGEST_DETAIL = 20_000


@dataclass(frozen=True)
class _Addition:
    message_id: str
    offset: int  # In characters, so that a client can tell what it already has.
    text: str


@dataclass(frozen=True)
class _Retraction:
    message_id: str


_Entry = Message | _Addition | _Retraction


class Transcript:
    def __init__(self, db: Database, lease: Lease, session: Session, masker: Masker) -> None:
        self._db, self._lease, self._session, self._masker = db, lease, session, masker
        self.has_updates = asyncio.Event()
        self._writing = asyncio.Lock()
        self._waiting: list[_Entry] = []
        self._speech: Message | None = None
        # By call. One that never gets a result ends as its reply does.
        self._open_tools: dict[str, list[Message]] = {}
        self._length = self._total = self._steps = 0

    def on_activity(self, activity: Activity) -> None:
        if activity.kind == "text":
            self._say(self._masker.feed(printable(activity.text)))
        elif activity.retracts:
            broken = self._speech
            self.end_speech()
            self._waiting += [_Retraction(broken.id)] if broken else []
            self._add(role="tool", text=self._shown(activity.text))
        elif activity.kind == "tool" and self._steps < MOST_STEPS:
            self._steps += 1
            self.end_speech()
            shown = {"text": self._shown(activity.text), "diff": self._shown(activity.diff, LONGEST_SHOWN)}
            self._open_tools.setdefault(activity.call, []).append(
                self._add(role="tool", status="streaming", **shown)
            )
        elif activity.kind == "result":
            for tool in self._open_tools.pop(activity.call, []):
                self._waiting.append(tool.replace(status=activity.status, detail=self._shown(activity.text)))
        self.has_updates.set()

    def ask(self, permission: Permission) -> Message:
        self.end_speech()
        whole = self._shown(permission.shown, None)
        if permission.diff and (calls := self._open_tools.get(permission.call)):
            calls[-1] = calls[-1].replace(
                diff=whole
            )  # It was announced with what its agent claims to change.
        shown = {"text": self._shown(permission.title), "diff" if permission.diff else "detail": whole}
        return self._add(role="permission", status="pending", **shown)

    def end_speech(self, status: str = "done") -> None:
        self._say(self._masker.flush())
        if self._speech:
            self._waiting.append(self._speech.replace(status=status))
        self._speech, self._length = None, 0

    async def save(self) -> None:
        # Shielded with its lock, so that no later batch overtakes one whose caller was cancelled.
        await asyncio.shield(self._save())

    async def _save(self) -> None:
        async with self._writing:
            batch, self._waiting = self._waiting, []
            if batch:
                await self._db.write(self._store, batch)

    def _say(self, text: str) -> None:
        text = text[: LONGEST_REPLY - self._total]
        if not text or not (self._speech or text.strip()):
            return
        self._speech = self._speech or self._add(role="agent", status="streaming")
        last = self._waiting[-1] if self._waiting else None
        if isinstance(last, _Addition):
            self._waiting[-1] = _Addition(last.message_id, last.offset, last.text + text)
        else:
            self._waiting.append(_Addition(self._speech.id, self._length, text))
        self._length += len(text)
        self._total += len(text)

    def _add(self, **fields: str) -> Message:
        self._waiting.append(message := Message.model_validate({"session_id": self._session.id, **fields}))
        return message

    def _shown(self, text: str, longest: int | None = _LONGEST_DETAIL) -> str:
        safe = self._masker.mask(printable(text))
        return clip(safe, longest) if longest else safe

    def _store(self, tx: Connection, batch: list[_Entry]) -> None:
        if not store.sessions.first(tx, self._lease.is_current):
            return
        for entry in batch:
            if isinstance(entry, _Addition):
                store.extend(tx, entry.message_id, entry.text)
                emit(
                    tx,
                    self._session,
                    "session.delta",
                    id=entry.message_id,
                    offset=entry.offset,
                    text=entry.text,
                )
            elif isinstance(entry, _Retraction):
                messages.remove(tx, messages.c.id == entry.message_id)
                emit(tx, self._session, "session.retracted", id=entry.message_id)
            elif messages.first(tx, messages.c.id == entry.id):
                ending = {"status": entry.status, "detail": entry.detail, "diff": entry.diff}
                emit_message(tx, self._session, messages.change(tx, entry.id, **ending))
            else:
                emit_message(tx, self._session, messages.add(tx, entry))

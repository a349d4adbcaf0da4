"""The push queue."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, exists, func, insert, literal, select, update

from gema0.core.errors import TooLargeError
from gema0.core.push import LONGEST_PUSH, Push
from gema0.core.stream_event import StreamEvent
from gema0.store import events, switches
from gema0.store.pubsub import publish_on_commit
from gema0.store.runs import runs
from gema0.store.schema import index, serial, table_of

TOPIC = switches.TOPIC  # Whatever flips a switch may free a push, so both share one topic.
PANIC = "pushes"  # The switch for all pushes. That of one notes folder is this, a colon and the folder.
MOST_QUEUED = 1000
_OPEN = ("queued", "sending")

pushes = table_of(
    "pushes",
    Push,
    serial(),
    index("run_id"),
    index("status"),
    index("notes_dir", "id"),
    index("notes_dir", "key"),
)
_IN_ORDER = (case({"high": 0, "medium": 1}, value=pushes.c.priority, else_=2), pushes.c.id)


def add(tx: Connection, push: Push) -> Push:
    if len(push.text) > LONGEST_PUSH:
        raise TooLargeError(
            f"A push holds at most {LONGEST_PUSH} characters. Save a note, and mention it with @."
        )
    waiting = (pushes.c.notes_dir == push.notes_dir, pushes.c.status == "queued")
    if tx.scalars(select(func.count()).where(*waiting)).one() >= MOST_QUEUED:
        raise TooLargeError(f"{MOST_QUEUED} pushes are waiting already. Resume or clear the queue.")
    push = push.replace(updated_at=time.time())
    number = tx.scalars(insert(pushes).values(push.model_dump(exclude={"id"})).returning(pushes.c.id)).one()
    return _announce(tx, push.replace(id=number))


def add_once(tx: Connection, push: Push) -> None:
    """Queues a run's instruction, unless it is on its way or has arrived. It outdates the run's other pushes."""
    same = last_with_key(tx, push.notes_dir, push.key)
    if same is None or same.status in ("failed", "cancelled"):
        if push.run_id:
            _change_all(tx, {"status": "cancelled"}, pushes.c.run_id == push.run_id, _is("queued", "failed"))
        add(tx, push)


def add_coalesced(tx: Connection, push: Push, cooldown: float) -> None:
    """Gives the new text to a push that still waits, or else queues a new one after the cooldown."""
    same = last_with_key(tx, push.notes_dir, push.key)
    if same and same.status == "queued":
        change(tx, same, text=push.text)
    else:
        add(tx, push.replace(next_at=max(push.next_at, same.updated_at + cooldown if same else 0)))


def last_with_key(tx: Connection, notes_dir: str, key: str | None) -> Push | None:
    return _first(tx, (pushes.c.notes_dir == notes_dir, pushes.c.key == key), pushes.c.id.desc())


def last_automatic(tx: Connection, notes_dir: str) -> Push | None:
    return _first(tx, (pushes.c.notes_dir == notes_dir, pushes.c.automatic), pushes.c.id.desc())


def queue(tx: Connection, notes_dir: str, finished: int = 30) -> list[Push]:
    """Returns the waiting pushes in the order of delivery, and then the last few that have ended."""
    here = select(pushes).where(pushes.c.notes_dir == notes_dir)
    parts = (
        here.where(_is(*_OPEN)).order_by(*_IN_ORDER),
        here.where(~_is(*_OPEN)).order_by(pushes.c.id.desc()).limit(finished),
    )
    return [Push(**row) for part in parts for row in tx.execute(part).mappings()]


def next_for(tx: Connection, desktop: str, *, autonomy: bool) -> Push | None:
    """Returns a push left in `sending`; else the most urgent one that is due; else the next to come due."""
    if orphan := _first(tx, (pushes.c.desktop == desktop, _is("sending")), pushes.c.id):
        return orphan
    off = switches.switches
    is_paused = exists().where(
        ~off.c.enabled, off.c.name.in_([PANIC, literal(f"{PANIC}:") + pushes.c.notes_dir])
    )
    run_rests = exists().where(
        runs.c.id == pushes.c.run_id, runs.c.phase.in_(("blocked", "done")) | runs.c.stop_requested
    )
    free = [pushes.c.desktop == desktop, _is("queued"), ~is_paused, ~run_rests]
    if not (autonomy and switches.is_on(tx, switches.AUTONOMY)):
        free.append(~pushes.c.automatic)
    return _first(tx, (*free, pushes.c.next_at <= time.time()), *_IN_ORDER) or _first(
        tx, free, pushes.c.next_at
    )


def change(tx: Connection, push: Push, /, **values: Any) -> Push | None:
    """Changes a push. Returns None if its status has changed since it was read, as when the queue was cleared."""
    changed = _change_all(tx, values, pushes.c.id == push.id, pushes.c.status == push.status)
    return changed[0] if changed else None


def clear(tx: Connection, notes_dir: str) -> list[Push]:
    return _change_all(tx, {"status": "cancelled"}, pushes.c.notes_dir == notes_dir, _is("queued"))


def retry(tx: Connection, run_id: str, *, unanswered: bool) -> None:
    """Queues a resumed run's pushes again. With `unanswered`, so is an instruction that arrived."""
    if unanswered:
        tx.execute(update(pushes).where(pushes.c.run_id == run_id, _is("delivered")).values(key=None))
    last = _first(tx, (pushes.c.run_id == run_id,), pushes.c.id.desc())
    if last and last.status in ("failed", "cancelled"):
        change(tx, last, status="queued", attempts=0, next_at=0)


def withdraw(tx: Connection, run_id: str) -> None:
    """Withdraws a run's waiting pushes, since it has its answer."""
    _change_all(
        tx, {"status": "cancelled", "run_id": None}, pushes.c.run_id == run_id, _is("queued", "failed")
    )


def is_paused(tx: Connection, notes_dir: str) -> bool:
    return not (switches.is_on(tx, PANIC) and switches.is_on(tx, f"{PANIC}:{notes_dir}"))


def set_paused(tx: Connection, notes_dir: str, paused: bool) -> None:
    switches.turn(tx, f"{PANIC}:{notes_dir}", not paused)
    if not paused:
        switches.turn(tx, PANIC, True)


def _is(*statuses: str) -> ColumnElement[bool]:
    return pushes.c.status.in_(statuses)


def _first(tx: Connection, where: Collection[ColumnElement[bool]], *order: ColumnElement[Any]) -> Push | None:
    row = tx.execute(select(pushes).where(*where).order_by(*order).limit(1)).mappings().first()
    return Push(**row) if row else None


def _change_all(tx: Connection, values: dict[str, Any], *where: ColumnElement[bool]) -> list[Push]:
    rows = tx.execute(update(pushes).where(*where).values(**values, updated_at=time.time()).returning(pushes))
    return [_announce(tx, Push(**row)) for row in rows.mappings().all()]


def _announce(tx: Connection, push: Push) -> Push:
    data = push.model_dump(include={"id", "target", "status", "attempts", "last_error"})
    events.append(
        tx,
        StreamEvent(kind="push", project_id=push.project_id, run_id=push.run_id, data=data),
    )
    publish_on_commit(tx, TOPIC)
    return push

"""What `[auto_land]` has made of each receipt. A row is written with the receipt, so no crash can lose a landing."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import JSON, Boolean, ColumnElement, Connection, Double, Integer, delete, select, update

from gema0.core.auto_land import WENT_OUT, AutoLanding, Hold, Status
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.store import events, receipts, run_queue, schema
from gema0.store.pubsub import publish_on_commit
from gema0.store.runs import runs
from gema0.store.schema import key, link, required, table

TOPIC = "auto_landings"

auto_landings = table(
    "auto_landings",
    link("run_id", "runs", primary_key=True),
    key("number", Integer),  # Of the receipt.
    required("status", index=True),
    required("held_back", JSON),
    required("at", Double),
    required("was_queued", Boolean),
    required("has_begun", Boolean),
)
_c = auto_landings.c
_WAITS = _c.status == "waiting"


@dataclass(frozen=True)
class Waiting:
    run_id: str
    number: int
    was_queued: bool  # If not, a command in somebody's terminal finished the run.
    has_begun: bool  # The branch may have moved, or the pull request may be open.


def add(tx: Connection, run: RunState, held_back: tuple[Hold, ...]) -> None:
    tx.execute(delete(auto_landings).where(_c.run_id == run.id, _WAITS))
    schema.put(
        tx,
        auto_landings,
        run_id=run.id,
        number=receipts.count(tx, run.id),
        status="held_back" if held_back else "waiting",
        held_back=[each.model_dump() for each in held_back],
        at=run.clock,
        was_queued=run_queue.has(tx, run.id),
        has_begun=False,
    )
    publish_on_commit(tx, TOPIC)


def of(tx: Connection, run: RunState) -> AutoLanding | None:
    """Returns what the rule has made of the run as it is now."""
    if run.spec.auto_land is None or run.phase is not Phase.DONE:
        return None
    row = tx.execute(select(auto_landings).where(_c.run_id == run.id).order_by(_c.number.desc())).first()
    if row is None:
        return None
    return AutoLanding(rule=run.spec.auto_land, status=row.status, held_back=row.held_back, at=row.at)


def among(tx: Connection, run_ids: Iterable[str | None]) -> set[str]:
    """Returns those of these runs that a rule has judged."""
    return set(tx.scalars(select(_c.run_id).where(_c.run_id.in_([each for each in run_ids if each]))))


def waiting(tx: Connection, *run_ids: str) -> list[Waiting]:
    """Returns the landings to make, oldest first: those of the named runs, or else of all."""
    query = select(_c.run_id, _c.number, _c.was_queued, _c.has_begun).join(runs).order_by(_c.at)
    found = tx.execute(query.where(_WAITS, runs.c.phase == Phase.DONE.value))
    return [Waiting(*row) for row in found if not run_ids or row.run_id in run_ids]


def begin(tx: Connection, landing: Waiting) -> None:
    tx.execute(update(auto_landings).where(_is(landing)).values(has_begun=True))


def end(tx: Connection, landing: Waiting, status: Status, held_back: tuple[Hold, ...] = ()) -> bool:
    """False if it had ended already."""
    values = {"status": status, "held_back": [each.model_dump() for each in held_back], "at": time.time()}
    if not tx.execute(update(auto_landings).where(_is(landing)).values(values)).rowcount:
        return False
    project_id = tx.scalar(select(runs.c.project_id).where(runs.c.id == landing.run_id))
    events.emit(tx, "run.changed", project_id, id=landing.run_id)
    publish_on_commit(tx, TOPIC)
    return True


def has_status(*statuses: Status, number: int | None = None) -> ColumnElement[bool]:
    """A condition on runs, about any of their receipts or about the one with this number."""
    where = [_c.status.in_(statuses), *([_c.number == number] if number else [])]
    return runs.c.id.in_(select(_c.run_id).where(*where))


WENT_OUT_ALONE = has_status(*WENT_OUT)


def _is(landing: Waiting) -> ColumnElement[bool]:
    return (_c.run_id == landing.run_id) & (_c.number == landing.number) & _WAITS

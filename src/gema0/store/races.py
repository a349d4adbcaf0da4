"""What the rivals of a race have found out about each other, and which of them a person picked."""

from collections.abc import Sequence

from sqlalchemy import Connection, select, update

from gema0.core.race import CrossCheck
from gema0.core.run import RunSpec, RunState
from gema0.store import events, runs, schema
from gema0.store.schema import key, link, required, table

cross_checks = table(
    "cross_checks",
    link("run_id", "runs", primary_key=True),  # Whose code was tested.
    key("tests_of"),
    required("heads"),  # The heads of both runs. A follow-up of either makes the result stale.
    required("result"),
)
_c = cross_checks.c


def rivals_of(tx: Connection, spec: RunSpec) -> list[RunState]:
    """Returns a run's rivals in their order. Retention may have removed some."""
    found = runs.by_id(tx, spec.rivals)
    return [found[each] for each in spec.rivals if each in found]


def cost_of_rivals(tx: Connection, spec: RunSpec) -> float:
    """Returns what a run's rivals have cost, with their turns under way."""
    return sum(events.usage_so_far(tx, rival).cost_usd or 0 for rival in rivals_of(tx, spec))


def cross_check(tx: Connection, author: RunState, other: RunState) -> CrossCheck | None:
    pair = _c.run_id == other.id, _c.tests_of == author.id
    result = tx.scalar(select(_c.result).where(*pair, _c.heads == _heads(author, other)))
    return CrossCheck.model_validate_json(result) if result else None


def save(tx: Connection, author: RunState, other: RunState, result: CrossCheck) -> None:
    row = {"run_id": other.id, "tests_of": author.id, "heads": _heads(author, other)}
    schema.put(tx, cross_checks, **row, result=result.model_dump_json())


def picked(tx: Connection, race: Sequence[str]) -> str | None:
    found: str | None = tx.scalar(
        select(runs.runs.c.id).where(runs.runs.c.id.in_(race), runs.runs.c.is_picked)
    )
    return found


def pick(tx: Connection, spec: RunSpec) -> None:
    tx.execute(
        update(runs.runs).where(runs.runs.c.id.in_(spec.race)).values(is_picked=runs.runs.c.id == spec.id)
    )


def _heads(author: RunState, other: RunState) -> str:
    return f"{author.head} {other.head}"

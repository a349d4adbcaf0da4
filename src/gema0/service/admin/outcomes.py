"""What became of finished work, by its assurance. It tells a team whether `[auto_land]` would have been right."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlalchemy import Connection, select

from gema0.core.auto_land import WENT_OUT
from gema0.core.frozen import Frozen
from gema0.core.phases import Phase
from gema0.core.run import RunState
from gema0.core.verdict import Verdict
from gema0.service.installation import Installation
from gema0.service.runs import reverts
from gema0.store import auto_landings, receipts, runs
from gema0.store.plan_runs import attempts

Group = Literal["proven", "nothing_broke", "within_rule"]
Fate = Literal["accepted", "followed_up", "discarded", "reverted", "landed_by_itself", "undecided"]
_GROUPS: tuple[Group, ...] = ("proven", "nothing_broke", "within_rule")


class Outcomes(Frozen):
    """Each run counts once in a row, by the last word that people had."""

    # The assurance when it was first done. `within_rule` are the proven runs that `[auto_land]` let through.
    group: Group
    runs: int
    accepted: int = 0  # By a person, with no follow-up.
    followed_up: int = 0
    discarded: int = 0
    reverted: int = 0
    landed_by_itself: int = 0  # And was left as it was.
    undecided: int = 0


@dataclass(frozen=True)
class Finished:
    run: RunState
    groups: Sequence[Group]
    fate: Fate


def read(tx: Connection, found: Sequence[RunState]) -> list[Finished]:
    """Returns the runs that have been verified, without those that Gema0 itself put aside for another."""
    c = runs.runs.c
    rows = {row.id: row for row in tx.execute(select(c.id, c.accepted_into, c.discarded_at))}
    within = set(tx.scalars(select(c.id).where(auto_landings.has_status("would_land", *WENT_OUT, number=1))))
    replaced = {key for keys in tx.scalars(select(attempts.c.earlier_runs)) for key in keys}
    alone = landed_by_itself(tx)
    followed = {run.spec.follows for run in found}
    counts = Counter(tx.scalars(select(receipts.receipts.c.run_id)))
    finished = []
    for run in (run for run in found if counts[run.id] and run.id not in replaced):
        row = rows[run.id]
        if not row.accepted_into and any(rows[key].accepted_into for key in run.spec.rivals if key in rows):
            continue
        verdict, is_followed = run.verdict, run.id in followed
        if (
            counts[run.id] > 1 or run.phase is not Phase.DONE
        ):  # An update also signs again, and is no follow-up.
            first = json.loads(receipts.get(tx, run.id, 1) or "")["receipt"]
            verdict = Verdict.model_validate(first["verdict"])
            is_followed |= first.get("messages", []) != [*run.earlier_messages, *run.messages]
        fates: dict[Fate, object] = {
            "discarded": row.discarded_at and not row.accepted_into,
            "followed_up": is_followed,
            "landed_by_itself": run.id in alone,
            "accepted": row.accepted_into,
            "undecided": True,
        }
        if verdict and verdict.assurance:
            groups: list[Group] = (
                [verdict.assurance, "within_rule"] if run.id in within else [verdict.assurance]
            )
            finished.append(Finished(run, groups, next(filter(fates.get, fates))))
    return finished


def landed_by_itself(tx: Connection) -> set[str]:
    return set(tx.scalars(select(runs.runs.c.id).where(auto_landings.has_status("landed"))))


async def with_reverts(app: Installation, finished: Sequence[Finished]) -> list[Finished]:
    """Marks the runs that are reverted now."""
    await reverts.refresh(app, [each.run.id for each in finished])
    query = select(runs.runs.c.id).where(runs.runs.c.reverted_as.is_not(None))
    reverted = await app.db.read(lambda tx: set(tx.scalars(query)))
    return [replace(each, fate="reverted") if each.run.id in reverted else each for each in finished]


def added_up(finished: Iterable[Finished]) -> list[Outcomes]:
    fates = defaultdict[Group, Counter[str]](Counter)
    for each in finished:
        for group in each.groups:
            fates[group][each.fate] += 1
    return [
        Outcomes(group=name, runs=fates[name].total(), **fates[name]) for name in _GROUPS if name in fates
    ]

"""Where a race stands. It is worked out from the runs whenever it is read, so no crash can leave it undecided."""

from collections.abc import Sequence
from itertools import permutations

from sqlalchemy import Connection

from gema0.core.phases import Phase
from gema0.core.race import Race, ranked, standing
from gema0.core.run import RunState
from gema0.proof.change.roles import is_test_side
from gema0.store import races, runs


def of(tx: Connection, rivals: Sequence[RunState]) -> Race:
    """Returns where a race stands. `rivals` are all its runs."""
    rivals = sorted(rivals, key=lambda run: run.spec.race.index(run.id))
    outcomes = {run.id: runs.outcome_of(tx, run.id) for run in rivals}
    accepted = next((key for key, outcome in outcomes.items() if outcome.accepted_into), None)
    # Once the race is over, its losers are discarded, and the table stays as it was.
    done = [
        r
        for r in rivals
        if r.phase is Phase.DONE and r.verdict and (accepted or not outcomes[r.id].discarded_at)
    ]
    matrix = [check for pair in permutations(done, 2) if (check := races.cross_check(tx, *pair))]
    standings = ranked([standing(r.id, r.verdict, _lines(r), matrix) for r in done if r.verdict])
    picked = races.picked(tx, list(outcomes))
    chosen = accepted or next((run.id for run in done if run.id == picked), None)
    best = standings[0].run if standings and not any(run.pending for run in rivals) else None
    is_picked = chosen is not None and (chosen == picked or chosen != best)
    return Race(winner=chosen or best, is_picked=is_picked, standings=standings, matrix=tuple(matrix))


def _lines(run: RunState) -> int:
    files = run.verdict.files if run.verdict else []
    return sum(file.added + file.removed for file in files if not is_test_side(file.path))

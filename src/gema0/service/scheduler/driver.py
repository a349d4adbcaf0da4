"""The one fault policy. Every run is driven through here, by a worker or in the foreground."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gema0.core import events
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import Gema0Error, InputError, LeaseLostError
from gema0.core.run import Action, RunSpec, RunState
from gema0.loop.advance import advance, halt
from gema0.loop.leased_run import LeasedRun
from gema0.store.database import DatabaseUnavailableError

# After these nothing can be recorded. The run stands as it was, for whoever holds it next.
TRANSIENT = (LeaseLostError, DatabaseUnavailableError)

_log = logging.getLogger("gema0")


async def drive(
    leased: LeasedRun,
    opening: events.Event | None = None,
    *,
    by_hand: bool = False,
    until: Callable[[RunState], bool] = lambda _: False,
) -> RunState:
    """Advances a run. An unexpected error blocks it first, since retrying unasked could pay for endless turns."""
    try:
        return await advance(leased, opening, by_hand=by_hand, until=until)
    except TRANSIENT:
        raise
    except Exception as error:
        if not isinstance(error, Gema0Error | OSError):
            _log.exception("The run %s met a fault in Gema0.", leased.run.id)
        with suppress(Exception):  # The same fault may strike again, as a full disk does.
            await halt(leased, _cause_of(error, leased))
        raise


def is_handed_on(run: RunState, after: int) -> bool:
    """True once a later turn than `after` is reviewed, and the next instruction is written. A handoff ends there."""
    return run.iteration > after and run.action is Action.TURN


def missing_repository(spec: RunSpec) -> Cause | None:
    gone = next((root for root in spec.repos if not Path(root).is_dir()), None)
    return Cause.of(CauseKind.REPOSITORY_MISSING, path=gone) if gone else None


def _cause_of(error: Exception, leased: LeasedRun) -> Cause:
    if not leased.run.spec.origin and (missing := missing_repository(leased.run.spec)):
        return missing
    kind = CauseKind.SETUP_FAILED if isinstance(error, InputError) else CauseKind.INTERNAL_ERROR
    return Cause.of(
        kind, leased.log.mask(str(error) if isinstance(error, Gema0Error | OSError) else repr(error))
    )

"""The next step for a person, for each reason to stop."""

from collections.abc import Mapping

from gema0.core.phases import Reason

_RESUME = "`gema0 resume {run}`"
_ADVISE = '`gema0 resume {run} --message "..."`'

TOLERATE = (
    "The red tests were red before too. If they are beside the goal, start again with --tolerate-failing."
)
REMEDY: Mapping[Reason, str] = {
    Reason.MAX_ITERATIONS: f"Allow as many again with {_RESUME}, or set a total with --max-iterations.",
    Reason.MAX_TIME: f"Allow as much again with {_RESUME}, or set a total with --max-time.",
    Reason.MAX_COST: f"Allow as much again with {_RESUME}, or set a total with --max-cost.",
    Reason.NO_PROGRESS: f"Give the agent a hint with {_ADVISE}.",
    Reason.AGENT_BLOCKED: f"Answer it with {_ADVISE}.",
    Reason.AGENT_FAILED: f"Once that is fixed, go on with {_RESUME}.",
    Reason.TIMEOUT: f"Its work so far is on the branch. Go on with {_RESUME}.",
    Reason.NEEDS_APPROVAL: f"Allow that with `gema0 resume {{run}} --approve`, or refuse with {_ADVISE}.",
    Reason.HANDOFF_BLOCK: f"Delete that file, then go on with {_RESUME}.",
    Reason.AUTONOMY_OFF: f"Switch autonomy on, then go on with {_RESUME}.",
    Reason.DELIVERY_FAILED: f"Check the editor window, then go on with {_RESUME}.",
    Reason.SETUP_FAILED: f"Then go on with {_RESUME}.",
    Reason.MERGE_CONFLICT: f"Say how to resolve it with {_ADVISE}.",
    Reason.ILLEGAL_TRANSITION: f"Nothing was changed. Go on with {_RESUME}.",
    Reason.STOPPED: f"Go on with {_RESUME}.",
}

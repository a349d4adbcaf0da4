"""Where a run stands, in the words that the terminal and the panel show."""

from typing import TYPE_CHECKING

from gema0.core.frozen import Frozen
from gema0.core.headline import ASSURANCES
from gema0.core.sections import Tone

if TYPE_CHECKING:
    from gema0.core.run import Run

# By a run's action.
_DOING = {
    "prepare": "Preparing",
    "plan": "Planning",
    "instruct": "Instructing",
    "turn": "Working",
    "save": "Saving",
    "verify": "Verifying",
    "audit": "Auditing",
    "seal": "Signing",
}


class RunStanding(Frozen):
    label: str  # A word or two, for a badge.
    title: str  # For a heading or a notification. Of a blocked run, it says why.
    state: str  # The phase and what qualifies it, for the terminal.
    tone: Tone


def standing_of(run: "Run") -> RunStanding:
    if run.discarded:
        return RunStanding(label="Discarded", title="Discarded", state="discarded", tone="plain")
    if run.cause:
        reason = run.cause.reason
        return RunStanding(label="Blocked", title=reason.heading, state=f"blocked ({reason})", tone="warn")
    if run.action is None:
        assurance = run.verdict and run.verdict.assurance
        word = ASSURANCES[assurance] if assurance else "answered"
        title = f"Done, and {word}" if assurance else "Answered, with no change"
        is_by_rule = run.auto_land and run.auto_land.status == "landed"
        fate = "reverted" if run.reverted_as else "landed by itself" if is_by_rule else "accepted"
        state = f"done ({fate if run.accepted_into else word})"
        return RunStanding(
            label=word.capitalize(),
            title=title,
            state=state,
            tone="good" if assurance == "proven" else "info",
        )
    if run.is_held:
        return RunStanding(label=_DOING[run.action], title=_DOING[run.action], state=run.phase, tone="info")
    return RunStanding(label="Queued", title="Queued", state=f"{run.phase} (unattended)", tone="plain")

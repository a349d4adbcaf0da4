"""A person's messages to a run. Every turn is told all of them, in the order in which they were sent."""

from gema0.core import stagnation
from gema0.core.run import Action, RunState


def added(run: RunState, texts: tuple[str, ...]) -> RunState:
    """Messages extend the goal, so neither an earlier audit nor an instruction that lacks them holds."""
    return run.replace(
        messages=(*run.messages, *texts),
        action=Action.INSTRUCT if run.action is Action.TURN else run.action,
        audited_tree=None,
        stagnation=stagnation.forgiven(run.stagnation),
    )

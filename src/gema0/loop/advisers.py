"""Asks the architect or the auditor, whichever agent or model has the role."""

from gema0.core import events
from gema0.core.agent import AgentSpec, Failed, Finished, RateLimited
from gema0.core.phases import Reason, Role
from gema0.core.text import clip
from gema0.loop.holding import Holding
from gema0.loop.trees import Trees
from gema0.loop.turns import give_turn
from gema0.notes.folder import BRIEF, CMD, ROADMAP, Notes
from gema0.notes.report import LARGEST_REPORT
from gema0.workspace.files import remove
from gema0.workspace.repository import NOTES_FOLDER

_ANSWER_FILE = {Role.ARCHITECT: ROADMAP, Role.AUDITOR: BRIEF}


async def ask(
    held: Holding, trees: Trees, agent: AgentSpec, role: Role, question: str
) -> str | events.Throttled | events.Halted:
    """The adviser's answer: the file that it saved, or else its last message."""
    await trees.advice.provide(held.run.head, held.run.spec.branch)
    await trees.advice.tree.checkout(held.run.head)
    notes = held.notes if agent.works_in_editor else Notes(trees.advice.path / NOTES_FOLDER)
    answer = notes.path / _ANSWER_FILE[role]
    notes.ensure()
    remove(answer)
    if agent.works_in_editor:
        question += f"\nSave your reply to {answer}\n"
    notes.restore(CMD, question)
    match await give_turn(held, agent, role, question, trees.advice.site, answer=answer):
        case Finished(message=message):
            return clip(held.journal.mask(notes.text(answer.name).strip() or message), LARGEST_REPORT)
        case RateLimited(retry_after=retry_after):
            return events.Throttled(retry_after)
        case Failed(detail=detail):
            return events.Halted(Reason.AGENT_FAILED, f"The {role} failed. {detail}")
        case _:
            return events.Halted(Reason.TIMEOUT, f"The {role} did not answer in time.")

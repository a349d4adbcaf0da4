"""Asks the architect or the auditor, whichever agent or model has the role."""

from gema0.core import events
from gema0.core.agent import AgentSpec, Failed, Finished, RateLimited, TimedOut
from gema0.core.causes import Cause, CauseKind
from gema0.core.phases import Role
from gema0.core.text import clip
from gema0.loop.leased_run import LeasedRun
from gema0.loop.trees import Trees
from gema0.loop.turns import give_turn
from gema0.notes.folder import BRIEF, CMD, ROADMAP, Notes
from gema0.notes.report import LARGEST_REPORT
from gema0.workspace.files import remove
from gema0.workspace.repository import NOTES_FOLDER

ANSWER_FILE = {Role.ARCHITECT: ROADMAP, Role.AUDITOR: BRIEF}


class NoAnswerError(Exception):
    def __init__(self, event: events.Throttled | events.Halted) -> None:
        self.event = event


async def ask(leased: LeasedRun, trees: Trees, agent: AgentSpec, role: Role, question: str) -> str:
    """The adviser's answer: the file that it saved, or else its last message. Its tree must be ready."""
    notes = leased.notes if agent.works_in_editor else Notes(trees.advice.path / NOTES_FOLDER)
    answer = notes.path / ANSWER_FILE[role]
    notes.ensure()
    remove(answer)
    if agent.works_in_editor:
        question += f"\nSave your reply to {answer}\n"
    notes.restore(CMD, question)
    outcome = await give_turn(leased, agent, role, question, trees.advice.exec_env, answer=answer)
    is_cut = isinstance(outcome, TimedOut) or (isinstance(outcome, Finished) and outcome.cut_short)
    used, most = leased.run.budget_used + (leased.unrecorded.cost_usd or 0), leased.run.limits.max_cost
    if is_cut and most is not None and used >= most:
        raise NoAnswerError(events.Halted(Cause.of(CauseKind.MAX_COST, used=used, limit=most)))
    match outcome:
        case Finished(message=message):
            return clip(leased.log.mask(notes.text(answer.name).strip() or message), LARGEST_REPORT)
        case RateLimited(retry_after=retry_after):
            raise NoAnswerError(events.Throttled(retry_after))
        case Failed(detail=detail):
            raise NoAnswerError(
                events.Halted(Cause.of(CauseKind.AGENT_FAILED, f"The {role} failed. {detail}"))
            )
        case _:
            raise NoAnswerError(
                events.Halted(Cause.of(CauseKind.TIMEOUT, f"The {role} did not answer in time."))
            )

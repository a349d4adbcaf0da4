"""Asks the architect or the auditor a question, in a run or outside any."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from gema0.agents import kinds
from gema0.agents.protocol import Turn
from gema0.core import events
from gema0.core.agent import AgentSpec, Failed, Finished, Outcome, RateLimited, TimedOut
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import ConflictError
from gema0.core.phases import Role
from gema0.core.policy import Policy
from gema0.core.text import clip, printable
from gema0.loop.leased_run import LeasedRun
from gema0.loop.runtime import Runtime
from gema0.loop.trees import Trees
from gema0.loop.turns import agent_env, give_turn
from gema0.notes.folder import BRIEF, CMD, ROADMAP, Notes
from gema0.notes.report import LARGEST_REPORT
from gema0.workspace import clock
from gema0.workspace.files import remove
from gema0.workspace.private_git import PrivateGitDir
from gema0.workspace.repository import NOTES_FOLDER
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree

_ANSWER_FILE = {Role.ARCHITECT: ROADMAP, Role.AUDITOR: BRIEF}


class NoAnswerError(ConflictError):
    """An adviser gave no answer. A run records the `event`; outside a run, a person reads the message."""

    def __init__(self, event: events.Throttled | events.Halted, role: Role) -> None:
        super().__init__(
            event.cause.text
            if isinstance(event, events.Halted)
            else f"The {role} is rate-limited. Try later."
        )
        self.event = event


async def ask(leased: LeasedRun, trees: Trees, agent: AgentSpec, role: Role, question: str) -> str:
    """Asks within a run's limits, and in its log. The adviser's tree must be ready."""
    notes = leased.notes if agent.works_in_editor else Notes(trees.advice.path / NOTES_FOLDER)
    if agent.works_in_editor:
        question += f"\nSave your reply to {notes.path / _ANSWER_FILE[role]}\n"

    async def take_turn(answer: Path) -> Outcome:
        exec_env = trees.base.opened_to(trees.advice.exec_env)
        outcome = await give_turn(leased, agent, role, question, exec_env, answer=answer)
        is_cut = isinstance(outcome, TimedOut) or (isinstance(outcome, Finished) and outcome.cut_short)
        most = leased.run.limits.max_cost
        if is_cut and most is not None and leased.cost_used >= most:
            raise NoAnswerError(
                events.Halted(Cause.of(CauseKind.MAX_COST, used=leased.cost_used, limit=most)), role
            )
        return outcome

    return await _ask(notes, role, question, take_turn, leased.log.mask)


@dataclass(frozen=True)
class Adviser:
    """An architect or an auditor outside any run."""

    runtime: Runtime
    agent: AgentSpec
    role: Role
    tree: WorkTree
    timeout: float
    mask: Callable[[str], str]
    base: WorkTree | None = None  # A second tree in which it may run commands.

    async def ask(self, question: str) -> str:
        question = self.mask(question)

        async def take_turn(answer: Path) -> Outcome:
            key = await self.runtime.key_of(self.agent)
            exec_env = self.base.opened_to(self.tree.exec_env) if self.base else self.tree.exec_env
            exec_env = agent_env(exec_env, self.agent, self.role, answer, key, GEMA0_ITERATION="1")
            turn = Turn(self.role, question, exec_env, answer, lambda _: None, lambda _: None, key=key)
            try:
                async with clock.timeout(self.timeout):
                    return await kinds.create(self.agent).take_turn(turn)
            except TimeoutError:
                return TimedOut()

        return await _ask(Notes(self.tree.path / NOTES_FOLDER), self.role, question, take_turn, self.mask)


async def scratch_tree(
    runtime: Runtime, scratch: PrivateGitDir, policy: Policy, project_id: str | None, name: str = "advice"
) -> WorkTree:
    """A tree for an `Adviser`, which is removed with `scratch`."""
    sandbox = None if await runtime.why_unconfined() else runtime.sandbox
    tree = Tree(scratch, scratch.path.parent / name, name)
    work = WorkTree(tree, policy, sandbox, runtime.cache(project_id) / "agents")
    scratch.closing.push_async_callback(work.tear_down)
    return work


async def _ask(
    notes: Notes,
    role: Role,
    question: str,
    take_turn: Callable[[Path], Awaitable[Outcome]],
    mask: Callable[[str], str],
) -> str:
    """Returns the file that the adviser saved, or else its last message."""
    notes.ensure()
    remove(answer := notes.path / _ANSWER_FILE[role])
    notes.restore(CMD, question)
    match await take_turn(answer):
        case Finished(message=message):
            return clip(mask(printable(notes.text(answer.name).strip() or message)), LARGEST_REPORT)
        case RateLimited(retry_after=retry_after):
            raise NoAnswerError(events.Throttled(retry_after), role)
        case Failed(detail=detail):
            cause = Cause.of(CauseKind.AGENT_FAILED, f"The {role} failed. {mask(detail)}")
        case _:
            cause = Cause.of(CauseKind.TIMEOUT, f"The {role} did not answer within turn_timeout.")
    raise NoAnswerError(events.Halted(cause), role)

"""Asks an architect to turn a goal into plan items. It works in a tree that is thrown away."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from gema0.agents import kinds, presets
from gema0.agents.access import with_own_files
from gema0.agents.protocol import Turn
from gema0.core.agent import AgentSpec, Failed, Finished
from gema0.core.errors import ConflictError, InputError
from gema0.core.phases import Role
from gema0.core.project import PlanItem, Project
from gema0.core.text import clip, one_line, printable
from gema0.notes.folder import CMD, ROADMAP, Notes
from gema0.notes.plan_answer import FORM, MOST_PROPOSED, Proposed, parse_plan
from gema0.notes.report import LARGEST_REPORT
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.running import rules
from gema0.service.running.scratch import scratch_ledger
from gema0.workspace.environment import inherited
from gema0.workspace.files import remove
from gema0.workspace.process import Site
from gema0.workspace.repository import NOTES_FOLDER, Repository
from gema0.workspace.tree import Tree
from gema0.workspace.worktree import WorkTree


async def propose(
    app: Installation,
    project: Project,
    repo: Repository,
    goal: str,
    name: str | None,
    known: Sequence[PlanItem],
) -> list[Proposed]:
    wanted = await rules.for_repository(app, repo)
    name = name or (wanted.architect if (wanted.architect or "").lower() != "rules" else None) or wanted.agent
    architect = presets.resolve(name, wanted.agents) if name else None
    if architect is None or architect.works_in_editor:
        raise InputError("Drafting needs an agent that is a program or a model. Name one with --architect.")
    question = _question(goal, project, wanted, known)
    async with consulting(app, project, repo, await repo.commit("HEAD"), architect, wanted) as ask:
        for _ in range(2):
            answer = await ask(question)
            try:
                return parse_plan(answer)
            except InputError as error:
                problem = str(error)
                question += f"\n## Your last answer was not accepted\n\n{problem}\n"
    raise ConflictError(f'{architect.name} gave no usable plan. {problem} It said: "{one_line(answer, 400)}"')


@asynccontextmanager
async def consulting(
    app: Installation, project: Project, repo: Repository, commit: str, architect: AgentSpec, wanted: Config
) -> AsyncIterator[Callable[[str], Awaitable[str]]]:
    """A way to put questions about that commit."""
    mask, unconfined = (await app.masker()).mask, await app.why_unconfined()
    hidden = str(rules.hidden_folder(wanted, repo)) if wanted.hidden else None
    async with scratch_ledger(app.home, repo) as ledger:
        work = WorkTree(
            Tree(ledger, ledger.path.parent / "advice", "advice"),
            wanted.policy().replace(setup=None, hidden=hidden),
            None if unconfined else app.station.sandbox,
            app.station.cache(project.id) / "agents",
        )
        await work.provide(commit, "gema0-draft")

        async def ask(question: str) -> str:
            return mask(await _ask(app, architect, work.site, mask(question), wanted.limits.turn_timeout))

        yield ask


async def _ask(app: Installation, agent: AgentSpec, site: Site, question: str, timeout: float) -> str:
    notes, key = Notes(site.path / NOTES_FOLDER), await app.station.key_of(agent)
    notes.ensure()
    notes.restore(CMD, question)
    remove(answer := notes.path / ROADMAP)
    variables = agent.key_variables(key) | {
        "GEMA0_ROLE": Role.ARCHITECT.value,
        "GEMA0_ITERATION": "1",
        "GEMA0_NOTES_DIR": str(notes.path),
        "GEMA0_CMD": str(notes.path / CMD),
        "GEMA0_REPORT": str(answer),
    }
    site = with_own_files(site, agent).with_env(inherited(agent.pass_env) | dict(site.env) | variables)
    turn = Turn(Role.ARCHITECT, question, site, answer, lambda _: None, lambda _: None, key=key)
    try:
        async with asyncio.timeout(timeout):
            outcome = await kinds.create(agent).take_turn(turn)
    except TimeoutError:
        raise ConflictError(
            f"{agent.name} did not answer in time. Raise turn_timeout, or ask for less."
        ) from None
    if isinstance(outcome, Finished):
        return clip(printable(notes.text(ROADMAP).strip() or outcome.message), LARGEST_REPORT)
    raise ConflictError(
        outcome.detail if isinstance(outcome, Failed) else f"{agent.name} is rate-limited. Try later."
    )


def _question(goal: str, project: Project, wanted: Config, known: Sequence[PlanItem]) -> str:
    lists = {
        "Invariants": [*project.invariants, *wanted.invariants],
        "The project's checks": wanted.checks,
        "In the plan already": [f"{one_line(item.title)} ({item.status})" for item in known[-200:]],
    }
    parts = [
        "# Split this goal into plan items\n\nYou are the architect. Other agents will do them, side by side.",
        f"## Goal\n\n{goal}",
        *(f"## {title}\n\n" + "\n".join(f"- {row}" for row in rows) for title, rows in lists.items() if rows),
        f"## Your answer\n\nRead what you need, and edit nothing. Reply with at most {MOST_PROPOSED} items, as JSON. "
        "Each is one sitting's work, complete in itself. `depends_on` holds the places of earlier items, from 1. "
        "Items that would edit the same lines should depend on each other. `checks` are commands that can start "
        "today and pass once the item is done; without them the project's checks must pass.",
        FORM,
    ]
    return "\n\n".join(parts) + "\n"

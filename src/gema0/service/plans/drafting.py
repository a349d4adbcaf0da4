"""Asks an architect to turn a goal into plan items. It works in a tree that is thrown away."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from gema0.core.agent import AgentSpec
from gema0.core.errors import ConflictError, InputError
from gema0.core.phases import Role
from gema0.core.project import PlanItem, Project
from gema0.core.text import one_line
from gema0.loop.advisers import Adviser, scratch_tree
from gema0.notes.plan_answer import FORM, MOST_PROPOSED, Proposed, parse_plan
from gema0.service import rules
from gema0.service.config import Config
from gema0.service.installation import Installation
from gema0.service.runs import roles
from gema0.workspace.repository import Repository
from gema0.workspace.scratch import scratch_git


async def propose(
    app: Installation,
    project: Project,
    repo: Repository,
    goal: str,
    name: str | None,
    known: Sequence[PlanItem],
) -> list[Proposed]:
    configuration = await rules.for_repository(app, repo)
    names = [name] if name else [configuration.architect, configuration.agent]
    architect = next(filter(None, (roles.adviser(each, configuration) for each in names)), None)
    if architect is None or architect.works_in_editor:
        raise InputError(
            "Drafting needs an agent that is a program or a model. Choose one.",
            advice="Name it with --architect.",
            field="architect",
        )
    question = _question(goal, project, configuration, known)
    async with consulting(app, project, repo, await repo.commit("HEAD"), architect, configuration) as ask:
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
    app: Installation,
    project: Project,
    repo: Repository,
    commit: str,
    architect: AgentSpec,
    configuration: Config,
) -> AsyncIterator[Callable[[str], Awaitable[str]]]:
    """Yields a function that asks the architect a question about `commit`."""
    hidden = rules.hidden_folder(configuration, repo.root)
    async with scratch_git(app.home, repo) as private_git:
        policy = configuration.policy().replace(setup=None, teardown=None, hidden=hidden)
        tree = await scratch_tree(app.runtime, private_git, policy, project.id)
        await tree.provide(commit, "gema0-draft")
        timeout, mask = configuration.limits.turn_timeout, (await app.masker()).mask
        yield Adviser(app.runtime, architect, Role.ARCHITECT, tree, timeout, mask).ask


def _question(goal: str, project: Project, configuration: Config, known: Sequence[PlanItem]) -> str:
    lists = {
        "Invariants": [*project.invariants, *configuration.invariants],
        "The project's checks": configuration.checks,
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

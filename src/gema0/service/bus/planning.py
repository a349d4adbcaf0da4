"""Splits a task into steps before it goes on the branch."""

from sqlalchemy import Connection

from gema0.core import advice
from gema0.core.agent import AgentSpec
from gema0.core.bus import Task
from gema0.core.causes import Cause, CauseKind
from gema0.core.errors import InputError, NotFoundError
from gema0.notes.answers import MOST_STEPS, parse_roadmap
from gema0.service import rules
from gema0.service.installation import Installation
from gema0.service.plans import drafting
from gema0.service.runs import roles
from gema0.store import bus as store
from gema0.store import leases
from gema0.store.bus import tasks
from gema0.store.database import retrying_disconnects
from gema0.store.projects import projects
from gema0.workspace.channel import Channel
from gema0.workspace.repository import Repository


async def architect_named(app: Installation, name: str | None) -> AgentSpec | None:
    """Returns the named architect, or else the server's own. None means that rules plan."""
    configuration = await rules.for_server(app)
    architect = roles.adviser(name := name or configuration.architect, configuration)
    if architect and architect.works_in_editor:
        raise InputError(f'"{name}" works in an editor. Name an architect that is a program or a model.')
    return architect


async def plan(app: Installation, channel: Channel, task_id: str) -> None:
    """Plans one task. If the remote is out of reach, the task is planned again once its lease is up."""
    with retrying_disconnects(leases.SECONDS):
        lease = await app.db.write(leases.acquire, tasks.table, task_id)
        task = await app.db.read(tasks.get, task_id)
        outcome: dict[str, object]
        try:
            steps, notes = await leases.while_renewed(app.db, lease, _planned(app, channel, task))
            outcome = {"status": "pending", "steps": steps, "advice": notes}
        except InputError as error:
            kind = CauseKind.SETUP_FAILED if isinstance(error, NotFoundError) else CauseKind.AGENT_FAILED
            cause = Cause.of(kind, await app.mask(f"It could not be planned. {error}"))
            outcome = {"status": "blocked", "cause": cause.model_dump(mode="json")}
            outcome["detail"] = advice.for_task(cause, task.id)

        def record(tx: Connection) -> None:
            leases.release(tx, lease)
            store.poke(tx, task.bus_id)
            if tasks.first(tx, lease.is_current, tasks.c.status == "planning"):
                store.change_task(tx, task, **outcome)

        await app.db.write(record)


async def _planned(app: Installation, channel: Channel, task: Task) -> tuple[list[str], str]:
    if (architect := await architect_named(app, task.architect)) is None:
        return [task.goal], ""
    project = await app.db.read(projects.get, task.project_id)
    parts = [
        "# Plan this work\n\nYou are the architect. Another agent will make the change.",
        f"## Goal\n\n{task.goal}",
        "\n- ".join(["## Invariants\n", *project.invariants]) if project.invariants else "",
        f"## Your answer\n\nRead what you need, and edit nothing. Reply with `## Steps` and a numbered list of at "
        f"most {MOST_STEPS} steps, each with its acceptance criteria. You may add `## Advice`.\n",
    ]
    repo, base = Repository(channel.git.cwd, channel.git_dir), await channel.start_of(task.base)
    async with drafting.consulting(app, project, repo, base, architect, await rules.for_server(app)) as ask:
        steps, notes = parse_roadmap(await ask("\n\n".join(filter(None, parts))))
    return list(steps) or [task.goal], notes

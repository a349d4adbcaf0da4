"""What the agent of a session is always told."""

from sqlalchemy import Connection

from gema0.core.invariants import as_list
from gema0.core.project import PlanItem, Project
from gema0.core.session import Session, Todo
from gema0.core.text import one_line
from gema0.store import lessons, plans, runs, work_log
from gema0.store.projects import repos
from gema0.store.sessions import messages, todos

_MOST_LINES = 50
_NO_PROJECT = (
    "This session has no project, so it has no workspace and no plan. You can talk and keep todos. File, shell and "
    "git tools are refused. When a task needs a plan or lasting work on files, suggest that the user create a project "
    "or attach this session to one."
)


def briefing(tx: Connection, session: Session, project: Project | None, confinement: str) -> str:
    own_todos = todos.all(tx, todos.c.session_id == session.id, todos.c.status != "done")
    parts = [f"The mode is {session.mode}.", _listed("Open todos:", [todo_line(todo) for todo in own_todos])]
    if project is None:
        return "\n\n".join(filter(None, [_NO_PROJECT, *parts]))
    place = (
        f"Its workspace is {project.workspace}, and you may work only there. {confinement}"
        if project.workspace
        else "It has no workspace, so file, shell and git tools are refused. Ask the user to set one."
    )
    registry = repos.all(tx, repos.c.project_id == project.id)
    handed = messages.all(
        tx, messages.c.session_id == session.id, messages.c.run_id.is_not(None), newest_first=True, limit=5
    )
    results = [runs.get(tx, message.run_id or "") for message in handed]
    about = [
        f'This session belongs to the project "{project.name}". {place}',
        one_line(project.description, 2000),
        f"Invariants, which must always hold:\n{as_list(project.invariants)}" if project.invariants else "",
        _listed("Repositories:", [f"{repo.repo_path} {one_line(repo.purpose)}" for repo in registry]),
        _listed(
            "Open plan items:",
            [item_line(item) for item in plans.items_of(tx, project.id) if item.status != "done"],
        ),
        _listed(
            "Runs started from this session:",
            [
                f"{run.id}: {run.phase}. {run.cause.message if run.cause else ''}"
                for run in results
                if run.spec.project_id == project.id
            ],
        ),
        work_log.recent(tx, project.id),
        lessons.for_agent(tx, lessons.in_project(project)),
    ]
    return "\n\n".join(filter(None, [*about, *parts]))


def item_line(item: PlanItem) -> str:
    after = f" (after {', '.join(other[-6:] for other in item.depends_on)})" if item.depends_on else ""
    return f"{item.id[-6:]} [{item.status}, {item.priority}] {one_line(item.title, 200)}{after}"


def todo_line(todo: Todo) -> str:
    return f"{todo.id[-6:]} [{todo.status}] {one_line(todo.content, 200)}"


def _listed(title: str, lines: list[str]) -> str:
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([title, *(f"- {line}".rstrip() for line in lines[:_MOST_LINES]), *more]) if lines else ""

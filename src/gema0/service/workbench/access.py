"""Who may do what. What a caller may not see is not found; what they may see but not change is forbidden."""

import time

from sqlalchemy import Connection

from gema0.core.errors import ForbiddenError, NotFoundError
from gema0.core.news import News
from gema0.core.people import AuditEntry, MemberRole, ServerRole, User, suffices
from gema0.core.project import Project
from gema0.core.run import RunState
from gema0.core.session import Session
from gema0.store import events, runs
from gema0.store.people import audit
from gema0.store.projects import memberships, projects
from gema0.store.sessions import seen_by, sessions

WRITERS: tuple[ServerRole, ...] = ("admin", "lead", "user")
KEEPERS: tuple[ServerRole, ...] = ("admin", "lead")  # Of agents, keys and the kill switch.


def require(caller: User, roles: tuple[ServerRole, ...], deed: str) -> None:
    if caller.role not in roles:
        raise ForbiddenError(
            f"To {deed} you need the role {' or '.join(roles)}, and yours is {caller.role}. Ask an admin."
        )


def with_roles(tx: Connection, caller: User, found: list[Project]) -> list[Project]:
    shared = memberships(tx, caller, [project.id for project in found])
    return [p.replace(role=caller.role_in_project(p.owner_id, shared.get(p.id))) for p in found]


def project(tx: Connection, caller: User, project_id: str, need: MemberRole = "view") -> Project:
    [found] = with_roles(tx, caller, [projects.get(tx, project_id)])
    if found.role is None:
        raise projects.missing(project_id)
    if not suffices(found.role, need):
        raise ForbiddenError(
            f'That needs the right to {need} "{found.name}", and yours is {found.role}. Ask its owner.'
        )
    return found


def session(tx: Connection, caller: User, session_id: str, need: MemberRole = "view") -> Session:
    found = sessions.get(tx, session_id, seen_by(caller))
    if found.project_id:
        project(tx, caller, found.project_id, need)
    elif need != "view":
        require(caller, WRITERS, "change a session")
    return found


def run(tx: Connection, caller: User, run_id: str, need: MemberRole = "view") -> RunState:
    found = runs.get(tx, run_id)
    if caller.sees_everything:
        if need != "view":
            require(caller, WRITERS, "change a run")
        return found
    try:
        project(tx, caller, found.spec.project_id or "", need)
    except NotFoundError:
        raise runs.missing(run_id) from None
    return found


def announce(
    tx: Connection,
    caller: User,
    action: str,
    project_id: str | None = None,
    session_id: str | None = None,
    /,
    **data: object,
) -> None:
    """Put a change in the audit log and on the event stream. `data` holds ids and names, never content."""
    audit.add(tx, AuditEntry(user=caller.name, action=action, project_id=project_id, data=data))
    events.append(
        tx, News(at=time.time(), kind=action, project_id=project_id, session_id=session_id, data=data)
    )

"""Who gains and who loses a dialog when its session moves or is deleted."""

from sqlalchemy import Connection

from gema0.core.accounts import User
from gema0.core.errors import ForbiddenError
from gema0.core.frozen import Frozen
from gema0.core.project import LogEntry
from gema0.core.session import Session
from gema0.core.text import listed, one_line
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.store import work_log
from gema0.store.sessions import sessions


class Move(Frozen):
    # The names of the users who would begin, and who would cease, to see the whole dialog.
    gains: list[str]
    loses: list[str]
    owner_id: str


async def preview(app: Installation, caller: User, session_id: str, project_id: str | None) -> Move:
    return await app.db.read(
        lambda tx: _planned(tx, caller, access.session(tx, caller, session_id, "edit"), project_id)
    )


def move(tx: Connection, caller: User, session: Session, project_id: str | None) -> None:
    planned = _planned(tx, caller, session, project_id)
    with access.telling_who_loses(tx, caller, session):
        sessions.change(tx, session.id, project_id=project_id, owner_id=planned.owner_id)
    access.announce(tx, caller, "session.left", session.project_id, id=session.id, title=session.title)
    if session.project_id and planned.loses:
        text = f'Moved the session "{one_line(session.title)}" away, out of sight of {listed(planned.loses)}.'
        work_log.add(tx, LogEntry(project_id=session.project_id, author=caller.name, text=text))


def deletable(tx: Connection, caller: User, session_id: str) -> Session:
    """Returns a session that the caller may delete."""
    session = access.session(tx, caller, session_id, "edit")
    _require_control(tx, caller, session, "delete")
    return session


def _require_control(tx: Connection, caller: User, session: Session, action: str) -> None:
    """Refuses to take a session from the member who began it, unless the caller manages its project."""
    if not session.project_id or caller.id == session.owner_id:
        return
    project = access.project(tx, caller, session.project_id)
    if not project.may_manage and (owner := access.readers(tx, project.id).get(session.owner_id)):
        raise ForbiddenError(
            f"{owner} began this session, and could lose it. "
            f'Ask them to {action} it, or somebody who manages "{project.name}".'
        )


def _planned(tx: Connection, caller: User, session: Session, project_id: str | None) -> Move:
    target = access.project(tx, caller, project_id, "edit") if project_id else None
    before = access.readers(tx, session.project_id, session.owner_id)
    # A session with no project is its owner's alone. Its mover must not lose it, nor a former member gain it.
    owner_stays = session.owner_id in before and (project_id or caller.may("audit"))
    owner_id = session.owner_id if owner_stays else caller.id
    after = access.readers(tx, project_id, owner_id)
    loses = before.keys() - after.keys()
    # Whoever manages the new project could take the session from its owner there.
    if session.owner_id in loses or (target and target.may_manage):
        _require_control(tx, caller, session, "move")
    return Move(
        gains=sorted(after[user_id] for user_id in after.keys() - before.keys()),
        loses=sorted(before[user_id] for user_id in loses),
        owner_id=owner_id,
    )

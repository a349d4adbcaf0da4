"""Who may do what. What a caller may not see is not found; what they may see but not change is forbidden."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import Connection, delete, select

from gema0.core.accounts import ROLES_WITH, AuditEntry, MemberRole, Right, User, suffices
from gema0.core.errors import ForbiddenError, NotFoundError
from gema0.core.fields import Change
from gema0.core.project import LogEntry, Project
from gema0.core.run import RunState
from gema0.core.session import Session
from gema0.core.stream_event import StreamEvent
from gema0.core.text import one_line
from gema0.store import events, runs, work_log
from gema0.store.accounts import audit, users
from gema0.store.projects import members, memberships, overlapping, overlaps, projects
from gema0.store.sessions import seen_by, sessions
from gema0.workspace.environment import live_masker

# The kinds of event that reach the user whom they name, whatever that user may see.
ACCESS_ENDED, ROLE_CHANGED = "access.ended", "access.changed"


def require(caller: User, right: Right, action: str) -> None:
    if not caller.may(right):
        raise ForbiddenError(
            f"To {action} you need the role {' or '.join(ROLES_WITH[right])}, and yours is {caller.role}. Ask an admin."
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
        require(caller, "write", "change a session")
    return found


def run(tx: Connection, caller: User, run_id: str, need: MemberRole = "view") -> RunState:
    found = runs.get(tx, run_id)
    if caller.may("audit"):
        if need != "view":
            require(caller, "write", "change a run")
        return found
    try:
        project(tx, caller, found.spec.project_id or "", need)
    except NotFoundError:
        raise runs.missing(run_id) from None
    for root in found.spec.repos:
        repository(tx, caller, root, need)
    return found


def repository(tx: Connection, caller: User, root: str, need: MemberRole) -> None:
    """Refuses a repository that only others' projects hold. Work outlives the workspace in which it began."""
    holders = with_roles(tx, caller, overlapping(tx, Path(root)))
    if holders and not any(suffices(holder.role, need) for holder in holders):
        raise ForbiddenError(
            f"That repository is in the workspace of a project that you may not {need}. Ask that project's owner."
        )


def readers(tx: Connection, project_id: str | None, owner_id: str = "") -> dict[str, str]:
    """Names by id of those who see what is in a project. What is in none belongs to `owner_id`."""
    if project_id:
        member_ids = select(members.c.user_id).where(members.c.project_id == project_id)
        owner = select(projects.c.owner_id).where(projects.c.id == project_id)
        sees = users.c.id.in_(member_ids.union(owner)) | users.c.role.in_(ROLES_WITH["oversee"])
    else:
        sees = (users.c.id == owner_id) | users.c.role.in_(ROLES_WITH["audit"])
    return {user.id: user.name for user in users.all(tx, sees)}


@contextmanager
def telling_who_loses(tx: Connection, caller: User, subject: Project | Session) -> Iterator[None]:
    """Sends a last event about the subject to each user who no longer sees it after the block."""

    def current_readers() -> set[str]:
        if isinstance(subject, Project):
            return {*readers(tx, subject.id)} if projects.first(tx, projects.c.id == subject.id) else set()
        now = sessions.first(tx, sessions.c.id == subject.id)
        return {*readers(tx, now.project_id, now.owner_id)} if now else set()

    before = current_readers()
    yield
    name = subject.name if isinstance(subject, Project) else subject.title or "New session"
    project_id = subject.id if isinstance(subject, Project) else subject.project_id
    for user_id in sorted(before - current_readers()):
        events.emit(tx, ACCESS_ENDED, project_id, user_id=user_id, id=subject.id, name=name, by=caller.name)


def end_overlaps(tx: Connection, caller: User) -> None:
    """Takes its workspace from each project that has it by rights in another project which have ended."""
    for overlap in tx.execute(select(overlaps)).all():
        user = users.get(tx, overlap.user_id)
        [host] = with_roles(tx, user, [projects.get(tx, overlap.host_id)])
        if not host.may_edit and (guest := projects.get(tx, overlap.project_id)).workspace:
            projects.change(tx, guest.id, workspace=None)
            tx.execute(delete(overlaps).where(overlaps.c.project_id == guest.id))
            text = f"The project lost its workspace, since {user.name} may no longer edit a project that shares it."
            work_log.add(tx, LogEntry(project_id=guest.id, author=caller.name, text=text))
            announce(
                tx,
                caller,
                "project.changed",
                guest.id,
                name=guest.name,
                **changed({"workspace": None}, guest),
            )


def changed(
    new: Change | Mapping[str, object],
    old: BaseModel | Mapping[str, object] | None = None,
    /,
    **instead: object,
) -> dict[str, object]:
    """Returns, for `announce`, the fields that a change named, and the start of each value after and before it.

    A request's field with `repr=False` is a secret, and only its name is told. Known secrets are masked in the rest.
    """
    named, masker = new.named() if isinstance(new, Change) else new, live_masker()
    fields = type(new).model_fields if isinstance(new, Change) else {}

    def short(value: object) -> object:
        if isinstance(value, dict | list | tuple):
            return [short(each) for each in list(value)[:20]]
        return one_line(masker.mask(value), 200) if isinstance(value, str) else value

    values = {name: named[name] for name in named if name not in fields or fields[name].repr} | instead
    before = dict(old or {})
    return {
        "fields": sorted(named),
        "values": {name: short(values[name]) for name in sorted(values)},
        "before": {name: short(before[name]) for name in sorted(values) if name in before},
    }


def announce(
    tx: Connection,
    caller: User,
    action: str,
    project_id: str | None = None,
    session_id: str | None = None,
    /,
    **data: object,
) -> None:
    """Put a change in the audit log and on the event stream. `data` holds no secret and no long text."""
    audit.add(tx, AuditEntry(user=caller.name, action=action, project_id=project_id, data=data))
    data.pop("before", None)  # Whoever may see a thing now may not have been allowed to see what it was.
    events.append(tx, StreamEvent(kind=action, project_id=project_id, session_id=session_id, data=data))

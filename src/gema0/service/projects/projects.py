"""Projects, their members and their work log."""

from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy import Connection, delete, insert, select

from gema0.core.accounts import Member, MemberRole, User
from gema0.core.errors import ConflictError, InputError, NotFoundError
from gema0.core.fields import (
    Change,
    Conditional,
    Id,
    Location,
    Name,
    Page,
    Paging,
    Prose,
    Sentence,
    Sentences,
    explained,
)
from gema0.core.frozen import Frozen
from gema0.core.project import LogEntry, Project
from gema0.core.text import did_you_mean, one_line
from gema0.service.accounts import access
from gema0.service.installation import Installation
from gema0.service.projects import invariants, workspaces
from gema0.store import accounts, bus, lessons, runs, work_log
from gema0.store import projects as store
from gema0.store.accounts import users
from gema0.store.projects import forge_secrets, members, projects
from gema0.store.sessions import sessions

_ICON = explained(r"^[^\x00-\x1f]*$", "Give an icon's name, or one character.")
_COLOR = explained(r"^(#[0-9a-fA-F]{3,8}|[a-zA-Z]{0,30})$", "Give a colour such as #5661d8 or teal.")
Icon = Annotated[str, StringConstraints(strip_whitespace=True, max_length=64, pattern=_ICON)]
# A page uses it as a style, so it is a hex colour or a colour's name and nothing else.
Color = Annotated[str, StringConstraints(strip_whitespace=True, pattern=_COLOR)]


class ProjectChange(Change):
    name: Name = ""
    description: Prose = ""
    icon: Icon = ""
    color: Color = ""
    invariants: Sentences = []
    # An absolute path; "" for a new folder under the root; null for none.
    workspace: Location | None = ""
    confirm_outside_root: bool = False
    owner_id: Id = ""


class NewProject(ProjectChange):
    name: Name


class Membership(Conditional):
    role: MemberRole


class NewLogEntry(Frozen):
    text: Sentence


async def create(app: Installation, caller: User, new: NewProject) -> Project:
    if new.invariants:
        new = new.replace(invariants=await invariants.from_person(app, new.invariants))
    return await app.db.write(_add, app, caller, new)


async def of_repository(app: Installation, operator: User, root: Path) -> Project:
    """Returns the project around a repository, and makes one if there is none. Only for the terminal's own user."""
    return await app.db.read(store.around, root) or await app.db.write(around_or_new, app, operator, root)


def around_or_new(tx: Connection, app: Installation, operator: User, root: Path) -> Project:
    name = one_line(root.name, 100) or "project"
    new = NewProject(name=name, workspace=str(root), confirm_outside_root=True)
    return store.around(tx, root) or _add(tx, app, operator, new)


def _add(tx: Connection, app: Installation, caller: User, new: NewProject) -> Project:
    access.require(caller, "write", "create a project")
    given = new.named(but=("workspace", "confirm_outside_root", "owner_id"))
    project = projects.add(tx, Project(owner_id=caller.id, **given))
    folder = workspaces.provide(tx, app, caller, project, new.workspace or "", new.confirm_outside_root)
    access.announce(tx, caller, "project.created", project.id, name=project.name, workspace=folder)
    return projects.change(tx, project.id, workspace=folder).replace(role="manage")


async def listed(app: Installation, caller: User, paging: Paging) -> Page[Project]:
    def read(tx: Connection) -> Page[Project]:
        page = projects.page(tx, paging, store.seen_by(caller, projects.c.id), newest_first=True)
        return page.replace(items=access.with_roles(tx, caller, page.items))

    return await app.db.read(read)


async def get(app: Installation, caller: User, project_id: str, need: MemberRole = "view") -> Project:
    return await app.db.read(access.project, caller, project_id, need)


async def find(app: Installation, name: str | None) -> Project:
    """Finds a project by its id or name, or the one around the current folder."""
    if name is None:
        if project := await app.db.read(store.around, Path.cwd()):
            return project
        raise InputError(
            "This folder is in no project's workspace. Give --project NAME, or make it one: "
            "gema0 project create NAME --workspace . --confirm-outside-root"
        )
    everyone = await app.db.read(projects.all)
    found = [
        p for p in everyone if p.name.casefold() == name.casefold() or (len(name) > 5 and p.id.endswith(name))
    ]
    if len(found) > 1:
        raise InputError(
            f'Several projects are called "{name}". Give an id: {", ".join(p.id for p in found)}.'
        )
    if not found:
        hint = did_you_mean(name, (p.name for p in everyone)) or " `gema0 project list` shows them."
        raise NotFoundError(f'There is no project "{name}".{hint}')
    return found[0]


async def change(app: Installation, caller: User, project_id: str, params: ProjectChange) -> Project:
    if "invariants" in params.model_fields_set:
        params = params.replace(invariants=await invariants.from_person(app, params.invariants))

    def apply(tx: Connection) -> Project:
        values = params.named(but=("confirm_outside_root",))
        project = access.project(
            tx, caller, project_id, "edit" if set(values) == {"invariants"} else "manage"
        )
        params.refuse_stale(project)
        if params.owner_id and users.get(tx, params.owner_id).id != project.owner_id != caller.id:
            access.require(caller, "administer", "give away another's project")
        if values.get("workspace") is not None:
            values["workspace"] = workspaces.provide(
                tx, app, caller, project, values["workspace"], params.confirm_outside_root
            )
        access.announce(
            tx, caller, "project.changed", project_id, name=project.name, **access.changed(values, project)
        )
        with access.telling_who_loses(tx, caller, project):
            projects.change(tx, project_id, **values)
        access.end_overlaps(tx, caller)
        return access.with_roles(tx, caller, [projects.get(tx, project_id)])[0]

    return await app.db.write(apply)


async def delete_project(app: Installation, caller: User, project_id: str) -> None:
    """Deletes a project. Its files stay, and each session goes to whoever began it, or else to the caller."""

    def remove(tx: Connection) -> None:
        project = access.project(tx, caller, project_id, "manage")
        if working := runs.working_in(tx, project_id):
            raise ConflictError(f'The run {working} of "{project.name}" is not finished. Stop it first.')
        for each in bus.buses.all(tx, bus.buses.c.project_id == project_id):
            bus.remove(tx, app.vault, each.id)
        for name in forge_secrets(project_id):
            app.vault.put(tx, name, None)
        of_outsiders = sessions.c.owner_id.not_in(list(access.readers(tx, project_id)))
        for session in sessions.all(tx, sessions.c.project_id == project_id, of_outsiders):
            sessions.change(tx, session.id, owner_id=caller.id)
        with access.telling_who_loses(tx, caller, project):
            projects.remove(tx, projects.c.id == project_id)
        access.announce(
            tx, caller, "project.deleted", project_id, name=project.name, workspace=project.workspace
        )

    await app.db.write(remove)


async def list_members(app: Installation, caller: User, project_id: str) -> Page[Member]:
    def read(tx: Connection) -> Page[Member]:
        owner = users.get(tx, access.project(tx, caller, project_id).owner_id)
        query = (
            select(members.c.user_id, users.c.name, members.c.role).join(users.table).order_by(users.c.login)
        )
        rows = tx.execute(query.where(members.c.project_id == project_id, users.c.id != owner.id)).mappings()
        first = Member(user_id=owner.id, name=owner.name, role="manage", is_owner=True)
        return Page(items=[first, *(Member(**row) for row in rows)])

    return await app.db.read(read)


async def set_member(
    app: Installation,
    caller: User,
    project_id: str,
    who: str,
    role: MemberRole | None,
    condition: Conditional | None = None,
) -> Member:
    """Sets a member's role, or with none ends the membership. `who` is a user's id or name."""

    def apply(tx: Connection) -> Member:
        project = access.project(
            tx, caller, project_id, "view" if role is None and who == caller.id else "manage"
        )
        access.require(caller, "write", "change members")
        user = users.first(tx, users.c.id == who) or accounts.named(tx, who)
        if user is None:
            raise NotFoundError(f'There is no user "{one_line(who)}". Check the name.', field="user_id")
        before = {"role": store.memberships(tx, user, [project_id]).get(project_id)}
        if user.id == project.owner_id:
            raise ConflictError(f"{user.name} owns the project. Give it another owner first.")
        if condition:
            condition.refuse_stale(
                before,
                taken=f"{user.name} is a member already, and may {before['role']}. Change that role instead.",
                gone=f"{user.name} is no longer a member. Add them again.",
            )
        with access.telling_who_loses(tx, caller, project):
            tx.execute(
                delete(members).where(members.c.project_id == project_id, members.c.user_id == user.id)
            )
            if role:
                tx.execute(insert(members).values(project_id=project_id, user_id=user.id, role=role))
        access.announce(
            tx,
            caller,
            "member.changed",
            project_id,
            name=user.name,
            role=role,
            **access.changed({"role": role}, before),
        )
        access.end_overlaps(tx, caller)
        return Member(user_id=user.id, name=user.name, role=role or "view")

    return await app.db.write(apply)


async def read_log(app: Installation, caller: User, project_id: str, paging: Paging) -> Page[LogEntry]:
    """Returns what was done and decided. The lessons are apart."""
    await get(app, caller, project_id)
    where = store.work_log.c.project_id == project_id, store.work_log.c.kind.is_(None)
    return await app.db.read(store.work_log.page, paging, *where, newest_first=True)


async def read_lessons(app: Installation, caller: User, project_id: str, paging: Paging) -> Page[LogEntry]:
    where = lessons.in_project(await get(app, caller, project_id))
    return await app.db.read(store.work_log.page, paging, where, newest_first=True)


async def drop_lesson(app: Installation, caller: User, project_id: str, entry_id: str) -> None:
    def drop(tx: Connection) -> None:
        project = access.project(tx, caller, project_id, "edit")
        lesson = store.work_log.get(tx, entry_id, lessons.in_project(project))
        lessons.remove(tx, [lesson], project_id)

    await app.db.write(drop)


async def add_to_log(
    app: Installation, caller: User, project_id: str, new: NewLogEntry, author: str | None = None
) -> LogEntry:
    await get(app, caller, project_id, "edit")
    text = await app.mask(new.text)
    return await app.db.write(
        work_log.add, LogEntry(project_id=project_id, author=author or caller.name, text=text)
    )

"""The console as one caller may use it."""

from pydantic import Field

from gema0.core.errors import ForbiddenError, InputError
from gema0.core.fields import Id, Location, Page
from gema0.core.frozen import Frozen
from gema0.core.people import MemberRole, User
from gema0.service import managed
from gema0.service.console import push_files, push_queue, saved_notes
from gema0.service.console.chat import Console, Reply, understood
from gema0.service.console.commands import OPENINGS, USAGE
from gema0.service.installation import Installation
from gema0.service.supervisor import sources
from gema0.service.supervisor.post import Post
from gema0.service.workbench import access, projects, repos, workspaces
from gema0.store import run_queue
from gema0.store.note_versions import NoteVersion

NoteVersions = Page[NoteVersion]


class Place(Frozen):
    """Names a notes folder."""

    project_id: Id | None = Field(None, description="With none, the repository that the server started in.")
    repo_path: Location | None = Field(None, description="A repository's own notes, not the workspace's.")


class ChatMessage(Frozen):
    message: str


class ConsoleCommand(Frozen):
    name: str
    # What completion may insert.
    openings: list[str]
    usage: str
    description: str


def commands() -> Page[ConsoleCommand]:
    return Page(
        items=[
            ConsoleCommand(name=name, openings=list(OPENINGS[name]), usage=usage, description=description)
            for name, (usage, description) in USAGE.items()
        ]
    )


async def chat(app: Installation, caller: User, place: Place, message: str) -> Reply:
    post, command = await _post(app, caller, place, "edit"), understood(message)
    if command.name in ("push", "broadcast"):
        _refuse_if_managed(app)
    if command.name == "healthcheck" and place.project_id and post.code:
        await managed.vet_repository(app, post.code, await projects.get(app, caller, place.project_id))

    async def drive(run_id: str) -> None:
        await app.db.write(run_queue.put, run_id)

    reply = await Console(app, post, caller.name, drive, caller.role in access.KEEPERS).obey(command)
    if reply.pushes or reply.note or (reply.run and command.text):
        await _announce(app, caller, post, "console.used", command=reply.command)
    return reply


async def queue(app: Installation, caller: User, place: Place) -> push_queue.PushQueue:
    return await push_queue.show(app, await _post(app, caller, place))


async def set_paused(app: Installation, caller: User, place: Place, paused: bool) -> push_queue.PushQueue:
    post = await _post(app, caller, place, "edit")
    shown = await push_queue.set_paused(app, post, paused)
    await _announce(app, caller, post, "queue.paused" if paused else "queue.resumed")
    return shown


async def clear(app: Installation, caller: User, place: Place) -> push_queue.PushQueue:
    post = await _post(app, caller, place, "edit")
    shown = await push_queue.clear(app, post)
    await _announce(app, caller, post, "queue.cleared")
    return shown


async def notes(app: Installation, caller: User, place: Place) -> Page[NoteVersion]:
    return Page(items=await saved_notes.listing(app, await _post(app, caller, place)))


async def note(
    app: Installation, caller: User, place: Place, name: str, version: int | None = None
) -> saved_notes.Note:
    return await saved_notes.read(app, await _post(app, caller, place), name, version)


async def versions(app: Installation, caller: User, place: Place, name: str) -> NoteVersions:
    return Page(items=(await note(app, caller, place, name)).versions)


async def rules(app: Installation, caller: User, place: Place) -> push_files.AutoPushFile:
    return push_files.read_rules(app, await _post(app, caller, place))


async def save_rules(
    app: Installation, caller: User, place: Place, wish: push_files.AutoPushRules
) -> push_files.AutoPushFile:
    post = await _post(app, caller, place, "edit")
    _refuse_if_managed(app)
    saved = push_files.save_rules(app, post, wish)
    await _announce(app, caller, post, "auto_push.changed")
    return saved


async def windows(app: Installation, caller: User, place: Place) -> push_files.WindowMapFile:
    return push_files.read_windows(app, await _post(app, caller, place))


async def save_windows(
    app: Installation, caller: User, place: Place, wish: push_files.Windows
) -> push_files.WindowMapFile:
    post = await _post(app, caller, place, "edit")
    _refuse_if_managed(app)
    saved = push_files.save_windows(app, post, wish)
    await _announce(app, caller, post, "windows.changed")
    return saved


async def _post(app: Installation, caller: User, place: Place, need: MemberRole = "view") -> Post:
    if place.project_id:
        project = await projects.get(app, caller, place.project_id, need)
        folder = repos.existing(app, project, place.repo_path) if place.repo_path else None
        return await sources.post_of_project(app, project, folder or workspaces.folder_of(project))
    remedy = "Name a project with ?project_id=."
    if app.settings.is_managed or caller.role not in ("admin", *(["auditor"] if need == "view" else [])):
        raise ForbiddenError(f"The server's own folder is not open to you. {remedy}")
    try:
        return await sources.post_of_repository(app, None)
    except InputError:
        raise InputError(f"The server was not started in a repository. {remedy}") from None


def _refuse_if_managed(app: Installation) -> None:
    if app.settings.is_managed:
        raise ForbiddenError(
            "Managed mode types into no window, since that is outside the sandbox. Use a runner on that desktop."
        )


async def _announce(app: Installation, caller: User, post: Post, action: str, **data: object) -> None:
    await app.db.write(access.announce, caller, action, post.project_id, None, **data)

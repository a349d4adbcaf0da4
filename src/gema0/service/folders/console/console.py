"""The console as one caller may use it."""

from collections.abc import Mapping

from pydantic import Field
from sqlalchemy import Connection

from gema0.core.accounts import MemberRole, User
from gema0.core.errors import ForbiddenError, InputError
from gema0.core.fields import Id, Location, Page
from gema0.core.frozen import Frozen
from gema0.service import managed
from gema0.service.accounts import access
from gema0.service.folders import sources
from gema0.service.folders.console import push_files, push_queue, saved_notes
from gema0.service.folders.console.chat import Console, Reply, parse_message
from gema0.service.folders.console.commands import OPENINGS, USAGE
from gema0.service.folders.watched_folder import WatchedFolder
from gema0.service.installation import Installation
from gema0.service.projects import projects, repos, workspaces
from gema0.store.note_versions import NoteVersion

NoteVersions = Page[NoteVersion]


class FolderRef(Frozen):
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


async def chat(app: Installation, caller: User, ref: FolderRef, message: str) -> Reply:
    watched, command = await _watched_folder(app, caller, ref, "edit"), parse_message(message)
    if command.name in ("push", "broadcast"):
        _refuse_if_managed(app)
    if command.name == "healthcheck" and ref.project_id and watched.code:
        await managed.vet_repository(app, watched.code, await projects.get(app, caller, ref.project_id))

    reply = await Console(app, watched, caller.name, caller.may("operate")).execute(command)
    if reply.pushes or reply.note or (reply.run and command.text):
        await _announce(app, caller, watched, "console.used", command=reply.command, **_subject_of(reply))
    return reply


async def queue(app: Installation, caller: User, ref: FolderRef) -> push_queue.PushQueue:
    return await push_queue.show(app, await _watched_folder(app, caller, ref))


async def set_paused(app: Installation, caller: User, ref: FolderRef, paused: bool) -> push_queue.PushQueue:
    watched = await _watched_folder(app, caller, ref, "edit")
    shown = await push_queue.set_paused(app, watched, paused)
    await _announce(app, caller, watched, "queue.paused" if paused else "queue.resumed")
    return shown


async def clear(app: Installation, caller: User, ref: FolderRef) -> push_queue.PushQueue:
    watched = await _watched_folder(app, caller, ref, "edit")
    shown = await push_queue.clear(app, watched)
    await _announce(app, caller, watched, "queue.cleared")
    return shown


async def notes(app: Installation, caller: User, ref: FolderRef) -> Page[NoteVersion]:
    return Page(items=await saved_notes.listing(app, await _watched_folder(app, caller, ref)))


async def note(
    app: Installation, caller: User, ref: FolderRef, name: str, version: int | None = None
) -> saved_notes.Note:
    return await saved_notes.read(app, await _watched_folder(app, caller, ref), name, version)


async def save_note(
    app: Installation, caller: User, ref: FolderRef, name: str, params: saved_notes.NoteWrite
) -> saved_notes.Note:
    watched = await _watched_folder(app, caller, ref, "edit")
    saved = await saved_notes.save(app, watched, name, params.content, caller.name, condition=params)
    await _announce(app, caller, watched, "console.used", command="save", **_about_note(saved))
    return await saved_notes.read(app, watched, saved.name, saved.version)


async def versions(app: Installation, caller: User, ref: FolderRef, name: str) -> NoteVersions:
    return Page(items=(await note(app, caller, ref, name)).versions)


async def rules(app: Installation, caller: User, ref: FolderRef) -> push_files.AutoPushFile:
    return push_files.read_rules(app, await _watched_folder(app, caller, ref))


async def save_rules(
    app: Installation, caller: User, ref: FolderRef, params: push_files.AutoPushRules
) -> push_files.AutoPushFile:
    watched = await _watched_folder(app, caller, ref, "edit")
    _refuse_if_managed(app)

    def save(tx: Connection) -> push_files.AutoPushFile:
        before, saved = push_files.read_rules(app, watched), push_files.save_rules(app, watched, params)
        named = [f"{rule.pattern} → {rule.target}" for rule in saved.rules]
        told = access.changed(*_differences(_by_rule(saved), _by_rule(before)))
        access.announce(tx, caller, "auto_push.changed", watched.project_id, rules=named, **told)
        return saved

    return await app.db.write(save)


async def windows(app: Installation, caller: User, ref: FolderRef) -> push_files.WindowMapFile:
    return push_files.read_windows(app, await _watched_folder(app, caller, ref))


async def save_windows(
    app: Installation, caller: User, ref: FolderRef, params: push_files.Windows
) -> push_files.WindowMapFile:
    watched = await _watched_folder(app, caller, ref, "edit")
    _refuse_if_managed(app)

    def save(tx: Connection) -> push_files.WindowMapFile:
        before, saved = push_files.read_windows(app, watched), push_files.save_windows(app, watched, params)
        told = access.changed(
            *_differences(saved.windows | {"keys": saved.keys}, before.windows | {"keys": before.keys})
        )
        access.announce(
            tx, caller, "windows.changed", watched.project_id, windows=list(saved.windows), **told
        )
        return saved

    return await app.db.write(save)


async def _watched_folder(
    app: Installation, caller: User, ref: FolderRef, need: MemberRole = "view"
) -> WatchedFolder:
    if ref.project_id:
        project = await projects.get(app, caller, ref.project_id, need)
        folder = repos.existing(app, project, ref.repo_path) if ref.repo_path else None
        return await sources.folder_of_project(app, project, folder or workspaces.folder_of(project))
    remedy = "Choose a project."
    if app.settings.is_managed or not caller.may("audit" if need == "view" else "administer"):
        raise ForbiddenError(f"The server's own folder is not open to you. {remedy}")
    try:
        return await sources.folder_of_repository(app, None)
    except InputError:
        raise InputError(f"The server was not started in a repository. {remedy}") from None


def _refuse_if_managed(app: Installation) -> None:
    if app.settings.is_managed:
        raise ForbiddenError(
            "Managed mode types into no window, since that is outside the sandbox. Use a runner on that desktop."
        )


def _subject_of(reply: Reply) -> dict[str, object]:
    if reply.note:
        return _about_note(reply.note)
    if reply.run:
        return {"run": reply.run.id, "phase": reply.run.phase}
    return {"windows": [push.target for push in reply.pushes]}


def _about_note(note: NoteVersion) -> dict[str, object]:
    return {
        "name": note.name,
        **access.changed({"version": note.version}, {"version": note.version - 1 or None}),
    }


def _by_rule(file: push_files.AutoPushFile) -> dict[str, Frozen]:
    return {f"{rule.pattern} to {rule.target}": rule for rule in file.rules}


def _differences(new: Mapping[str, Frozen], old: Mapping[str, Frozen]) -> list[dict[str, object]]:
    """The entries that differ, in words: as they are now, and as they were."""
    names = [name for name in {**old, **new} if new.get(name) != old.get(name)]
    return [
        {name: ", ".join(f"{key}={value}" for key, value in side.get(name, ())) or None for name in names}
        for side in (new, old)
    ]


async def _announce(
    app: Installation, caller: User, watched: WatchedFolder, action: str, **data: object
) -> None:
    await app.db.write(access.announce, caller, action, watched.project_id, None, **data)

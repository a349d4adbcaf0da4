from typing import Annotated

from fastapi import APIRouter, Depends, Query

from gema0.api.context import App, Caller
from gema0.core.fields import Id, Location, Page
from gema0.service.console.chat import Reply
from gema0.service.console.push_files import AutoPushFile, AutoPushRules, WindowMapFile, Windows
from gema0.service.console.push_queue import PushQueue
from gema0.service.console.saved_notes import Note
from gema0.service.workbench import console

router = APIRouter(prefix="/api")


async def _place(project_id: Id | None = None, repo_path: Location | None = None) -> console.Place:
    return console.Place(project_id=project_id, repo_path=repo_path)


Place = Annotated[console.Place, Depends(_place)]


@router.post("/chat")
async def chat(app: App, caller: Caller, place: Place, line: console.ChatMessage) -> Reply:
    """Carries out a command, and echoes other text."""
    return await console.chat(app, caller, place, line.message)


@router.get("/chat/commands")
async def list_chat_commands(caller: Caller) -> Page[console.ConsoleCommand]:
    return console.commands()


@router.get("/queue")
async def get_queue(app: App, caller: Caller, place: Place) -> PushQueue:
    return await console.queue(app, caller, place)


@router.post("/queue/pause")
async def pause_queue(app: App, caller: Caller, place: Place) -> PushQueue:
    return await console.set_paused(app, caller, place, True)


@router.post("/queue/resume")
async def resume_queue(app: App, caller: Caller, place: Place) -> PushQueue:
    """Also after the panic key."""
    return await console.set_paused(app, caller, place, False)


@router.post("/queue/clear")
async def clear_queue(app: App, caller: Caller, place: Place) -> PushQueue:
    """A run whose instruction is cleared stops."""
    return await console.clear(app, caller, place)


@router.get("/notes")
async def list_notes(app: App, caller: Caller, place: Place) -> console.NoteVersions:
    """The newest version of each."""
    return await console.notes(app, caller, place)


@router.get("/notes/{name}")
async def get_note(
    app: App,
    caller: Caller,
    place: Place,
    name: str,
    version: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> Note:
    """`name` is one such as plan.md. With no version, the newest."""
    return await console.note(app, caller, place, name, version)


@router.get("/notes/{name}/versions")
async def list_note_versions(app: App, caller: Caller, place: Place, name: str) -> console.NoteVersions:
    return await console.versions(app, caller, place, name)


@router.get("/auto-push")
async def get_auto_push(app: App, caller: Caller, place: Place) -> AutoPushFile:
    return await console.rules(app, caller, place)


@router.put("/auto-push")
async def save_auto_push(app: App, caller: Caller, place: Place, wish: AutoPushRules) -> AutoPushFile:
    """Each enabled rule's target must be in the window map."""
    return await console.save_rules(app, caller, place, wish)


@router.get("/windows")
async def get_window_map(app: App, caller: Caller, place: Place) -> WindowMapFile:
    return await console.windows(app, caller, place)


@router.put("/windows")
async def save_window_map(app: App, caller: Caller, place: Place, wish: Windows) -> WindowMapFile:
    return await console.save_windows(app, caller, place, wish)
